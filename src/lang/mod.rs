//! From a pattern's text to a checked [`program::Program`].

pub mod program;
