//! Results as text for a model, within a budget.
