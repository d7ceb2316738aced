//! What is worked out from a program before it runs.

pub(crate) mod own_hints;
pub(crate) mod points_to;
pub(crate) mod slice;
