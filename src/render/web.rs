//! A web answer and its sources as text.
