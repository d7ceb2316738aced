//! Predicts what GPU and NPU cache hints do to a kernel, without the hardware.

pub mod diagnostic;
pub mod hint;
pub mod lang;
pub mod options;
pub mod report;

pub use diagnostic::Diagnostic;
pub use options::Options;
pub use report::Report;
