//! The program form that both front ends make, and that everything after them reads.
//!
//! Calls are inlined, templates instantiated, and structs and vectors split into scalars. A variable
//! holds 64 bits: an integer, a pointer, or the bits of a float. Nothing here depends on the device.

mod dump;
mod expr;
mod float;
pub(crate) mod fold;
mod stmt;
mod walk;

pub use expr::{BinaryOp, Builtin, Expr, Int, UnaryOp, Var, hash};
pub use float::{Float, FloatOp, Function, Precision, Roundable, Rounding, SOME_FLOAT, SOME_FLOATS};
pub use stmt::*;
pub use walk::{each_statement, each_statement_mut};

use crate::diagnostic::{Diagnostic, Span};
use crate::hint::{Hint, OwnHints};
use crate::sources::Sources;
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The texts that its spans point into.
    pub sources: Sources,
    /// The id on the `device` line.
    pub device: Option<(String, Span)>,
    pub buffers: Vec<Buffer>,
    /// One entry for each kernel or template instance that is launched.
    pub kernels: Vec<Kernel>,
    /// The top level in order, with its loops unrolled.
    pub steps: Vec<Step>,
    pub start: Start,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// What L2 holds when the first step runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Clean lines that the pattern never touches.
    #[default]
    Cold,
    /// What a large fill of other memory leaves.
    Dirty,
    /// What three passes through the steps leave.
    Steady,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    pub element_bytes: u32,
    pub length: u64,
    /// With the caller's override applied, and checked for conflicts.
    pub hints: Vec<Hint>,
    pub contents: Contents,
}

/// What a buffer holds before the first launch.
#[derive(Clone, Debug)]
pub enum Contents {
    /// Integers that are not given. Nothing may depend on them.
    Unknown,
    /// Floats that are not given. They read as small positive numbers.
    SomeFloats,
    /// An element's bits, from its index in `Var(0)`.
    Formula(Expr),
    /// Little-endian, and followed by zeros up to the buffer's end.
    Bytes(Arc<[u8]>),
}

impl Buffer {
    pub fn bytes(&self) -> u64 {
        self.length * u64::from(self.element_bytes)
    }
}

pub const MOST_BUFFERS: usize = 250;

/// A global pointer holds its buffer's number above these bits, so a buffer has under 2^40 bytes.
pub const POINTER_BITS: u32 = 44;

/// The pointer to the first byte of `Program::buffers[buffer]`.
pub const fn pointer_to(buffer: usize) -> i64 {
    (buffer as i64 + 1) << POINTER_BITS
}

/// The number of the buffer that a pointer belongs to. It rounds, so that a negative index still names its own.
pub const fn buffer_of(pointer: i64) -> i64 {
    (pointer.wrapping_add(1 << (POINTER_BITS - 1)) >> POINTER_BITS) - 1
}

impl Program {
    /// Where the compiled access at this span came from.
    pub fn origin(&self, span: Span) -> Option<&Origin> {
        self.kernels.iter().find_map(|kernel| kernel.origins.get(&span))
    }

    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.steps.iter().filter_map(|step| if let Step::Launch(launch) = step { Some(launch) } else { None })
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Launch(Launch),
    FlushL2,
    ResetPersisting,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: usize,
    pub span: Span,
    pub grid: [u32; 3],
    /// `[1, 1, 1]` for an Ascend kernel.
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// The starting values of `Var(0)`, `Var(1)` and so on; `None` for one that is not computed.
    pub arguments: Vec<Option<i64>>,
    pub settings: Settings,
}

impl Launch {
    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&side| u64::from(side)).product()
    }
}

/// The `set` lines in force at a launch, for its kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    pub l2_set_aside: Option<(u64, Span)>,
    pub l2_fetch_bytes: Option<u32>,
    pub shared_carveout: Option<u32>,
    /// The kernel's preference, or else the device's.
    pub cache_config: Option<CacheConfig>,
    pub dlcm: Option<Dlcm>,
    pub registers: Option<u32>,
    pub accesses: Accesses,
    pub own_hints: OwnHints,
}

/// How a source kernel's global accesses become instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accesses {
    /// As nvcc makes them.
    #[default]
    Compiled,
    /// Each is one instruction, as if it were `asm volatile`.
    AsWritten,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheConfig {
    PreferL1,
    PreferShared,
    PreferEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dlcm {
    Ca,
    Cg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Cuda,
    Ascend,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub span: Span,
    pub dialect: Dialect,
    /// How many variables the body uses, parameters first.
    pub variables: u32,
    pub arrays: Vec<Array>,
    pub body: Vec<Stmt>,
    /// A compiler has been over it already, which leaves only the assembler's work.
    pub optimised: bool,
    /// For compiled code, where each access came from, by the access's span.
    pub origins: FxHashMap<Span, Origin>,
    /// The pointers that are declared `__restrict__`, in order: parameters, or variables that are assigned once.
    pub restricted: Vec<Var>,
    /// From `__launch_bounds__`: the most threads in a block, and the fewest blocks that an SM should hold.
    pub max_threads: Option<u32>,
    pub min_blocks: Option<u32>,
    /// A thread's, as the passes estimate them.
    pub registers: Option<u32>,
}

/// A line of the source that a kernel was compiled from. For a library's code, it is the line that calls it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Origin {
    /// As the compiler wrote it.
    pub file: String,
    pub line: u32,
}

/// An array declared in a kernel.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub span: Span,
    pub space: Space,
    pub bytes: u32,
    /// The launch's dynamic shared memory follows those bytes. At most one array has it.
    pub dynamic: bool,
    /// What a constant array holds.
    pub contents: Option<Arc<[u8]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Shared,
    Local,
    Registers,
    /// Read through the constant cache, which costs an instruction and no traffic.
    Constant,
}
