//! A map for a few entries, in the order of their keys.
//!
//! A `BTreeMap` brings its tree's code to the WebAssembly module once for each kind of key and value, so there a sorted
//! list stands in for it. An insertion moves the entries after it: this is not for a map that grows with a kernel's length.

#[cfg(any(test, target_arch = "wasm32"))]
pub mod list;

#[cfg(all(target_arch = "wasm32", not(test)))]
pub use list::Map;
// Unit tests derive TypeScript types, which are known only for the standard maps.
#[cfg(any(test, not(target_arch = "wasm32")))]
pub use std::collections::BTreeMap as Map;
