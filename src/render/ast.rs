//! Structural matches and rewrites as text.
