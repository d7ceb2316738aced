//! A launch's kernel as flat code: only the arithmetic that feeds an address or a branch, the
//! accesses, and the points at which a warp waits for its loads.

use super::frame::{Reg, Value};
use crate::diagnostic::Span;
use crate::hint::Hint;
use crate::ir::{BinaryOp, Int, Space, UnaryOp};
use crate::report::AccessKind;

pub type Pc = u32;

#[derive(Default)]
pub struct Code {
    pub steps: Vec<Step>,
    /// For each step: where it stands in the text.
    pub spans: Vec<Span>,
    pub sites: Vec<Site>,
    /// The registers' values at the start, constants included.
    pub registers: Vec<Value>,
    /// Registers that a warp takes along when it stops, and those of them that it may read before writing.
    pub saved: Vec<Reg>,
    pub zeroed: Vec<Reg>,
    pub formulas: Vec<Option<Formula>>,
    /// Free for the work of a single step.
    pub scratch: [Reg; 3],
    pub causes: Vec<(Span, Cause)>,
    pub arrays: Vec<ArrayLayout>,
    /// A thread's local memory, in 4-byte words.
    pub local_words: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    /// The machine instructions since the last step that carried a cost, in sixteenths.
    pub cost: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Binary {
        op: BinaryOp,
        int: Int,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Unary {
        op: UnaryOp,
        int: Int,
        to: Reg,
        a: Reg,
    },
    Select {
        to: Reg,
        condition: Reg,
        a: Reg,
        b: Reg,
    },
    Shuffle {
        to: Reg,
        from: Reg,
        lane: Reg,
    },
    Ballot {
        to: Reg,
        condition: Reg,
    },
    /// `blockIdx * per_block + threadIdx`, which cannot overflow.
    ThreadIndex {
        to: Reg,
        axis: u8,
        per_block: u32,
    },
    BlockIndex {
        to: Reg,
        axis: u8,
    },
    /// With `blend`, lanes that are idle but will run again keep what they had.
    Move {
        to: Reg,
        from: Reg,
        blend: bool,
    },
    Access {
        site: u32,
    },
    /// Until the warp's loads are back. In an unrolled loop, a `batched` wait holds only a batch's first trip.
    Wait {
        batched: bool,
    },
    AwaitCopies,
    Barrier,
    /// Lanes in which the condition's truth is `when` go to `target`.
    Branch {
        condition: Reg,
        when: bool,
        target: Pc,
    },
    Jump {
        target: Pc,
    },
    /// A loop's way back. Every `batch` trips it costs a branch, and `waits` for the loads that it used.
    Repeat {
        target: Pc,
        batch: u32,
        waits: bool,
    },
    /// Carries a cost alone.
    Spend,
    /// The operands are the bursts, their length, the gap and the cache mode, in registers from `operands` on.
    Copy {
        site: u32,
        operands: Reg,
    },
    Reserve {
        count: Reg,
        tile_bytes: Reg,
        queue: bool,
    },
    End,
}

/// One access in the source. A lane's address is `index * scale + offset`.
pub struct Site {
    pub kind: AccessKind,
    pub array: Option<usize>,
    pub index: Reg,
    pub scale: i64,
    pub offset: i64,
    pub bytes: u8,
    /// The scalars whose values matter.
    pub fields: Vec<SiteField>,
    pub read_only: bool,
    pub hints: Vec<Hint>,
    /// `cp.async`.
    pub asynchronous: bool,
    /// An atomic whose result is used.
    pub awaited: bool,
    /// How many times a run of it stands for: more than once in a loop that was collapsed.
    pub weight: u64,
    pub span: Span,
    pub cause: u16,
}

#[derive(Clone, Copy)]
pub struct SiteField {
    pub offset: u8,
    pub int: Option<Int>,
    pub reg: Reg,
}

/// Computes a buffer's element from its index.
pub struct Formula {
    pub steps: Vec<(Op, Span)>,
    pub index: Reg,
    pub result: Reg,
}

#[derive(Clone, Copy, Debug)]
pub struct ArrayLayout {
    pub space: Space,
    pub bytes: u64,
    /// Where it starts in a thread's local memory.
    pub first_word: u64,
    /// Its contents feed an address or a branch, so they are kept.
    pub tracked: bool,
}

/// Why a value is not computed.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    FloatingPoint,
    Argument,
    /// What the access at this site returned.
    Site(usize),
}
