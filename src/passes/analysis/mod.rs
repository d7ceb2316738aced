//! What the passes know about a kernel. Like a compiler, they see no launch: no argument, and no block's shape.

mod facts;
mod place;
mod survey;
mod trips;
mod usage;
mod values;

pub use facts::{Facts, LowBits};
pub use place::{Effect, Place};
pub use survey::{Notes, Slot, Survey};
pub use trips::{Carried, Repetition};
pub use usage::Usage;
pub use values::Value;

/// How many accesses a pass looks past before it gives up, which keeps its time linear.
pub const REACH: usize = 128;
