//! Predicts what GPU and NPU cache hints do to a kernel, without the hardware.

pub mod advise;
#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub mod cli;
mod collect;
pub mod compare;
pub mod device;
pub mod diagnostic;
pub mod examples;
mod exec;
pub mod export;
pub mod files;
pub mod hint;
pub mod ir;
pub mod lang;
pub mod map;
mod memory;
pub mod options;
mod passes;
mod ptx;
#[cfg(feature = "python")]
mod python;
#[doc(hidden)]
pub mod real;
pub mod report;
mod run;
mod scaffold;
pub mod snapshot;
mod sort;
pub mod sources;
pub mod sweep;
#[cfg(test)]
mod typescript;
mod utf16;
#[cfg(target_arch = "wasm32")]
pub mod wasm;

pub use device::Device;
pub use diagnostic::Diagnostic;
pub use options::Options;
pub use report::Report;
pub use run::{Run, simulate};

/// The model's version: the crate's, and a digest of the code and device files behind every prediction.
pub const MODEL: &str = env!("WARMLINE_MODEL");
