//! Predicts what GPU and NPU cache hints do to a kernel, without the hardware.

pub mod advise;
pub mod compare;
pub mod diagnostic;
pub mod examples;
pub mod export;
pub mod hint;
pub mod lang;
pub mod options;
pub mod report;
pub mod sweep;
#[cfg(test)]
mod typescript;
#[cfg(target_arch = "wasm32")]
pub mod wasm;

pub use diagnostic::Diagnostic;
pub use options::Options;
pub use report::Report;
