//! A launch's kernel as flat code: the arithmetic that the slice needs, the accesses, what the
//! instructions between them cost, and the points at which a warp waits.

use super::pipes::Cost;
use super::values::{CauseId, Reg, Value};
use crate::diagnostic::Span;
use crate::hint::{Hint, Operation};
use crate::ir::{AtomicOp, BinaryOp, Builtin, Float, FloatOp, Int, Pipe, PipeOp, Queue, Space, UnaryOp};
use crate::report::AccessKind;
use std::ops::{Index, Range};

pub type Pc = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

#[derive(Default)]
pub struct Code {
    pub steps: Vec<Step>,
    /// For each step: where it stands in the text.
    pub spans: Vec<Span>,
    pub sites: Vec<Site>,
    pub costs: Vec<Cost>,
    /// The registers' values at the start, constants included.
    pub registers: Vec<Value>,
    /// A warp that stops takes along this many of the first registers.
    pub saved: usize,
    /// The registers that are not constants or scratch come first.
    pub variables: usize,
    /// Whether a warp's lanes can wait for each other.
    pub lanes_can_wait: bool,
    /// Free for the work of a single step.
    pub scratch: [Reg; 2],
    /// For each buffer.
    pub formulas: Vec<Option<Formula>>,
    pub routines: Vec<Routine>,
    pub causes: Vec<(Span, Cause)>,
    pub arrays: Vec<ArrayLayout>,
    /// A thread's local memory, in 4-byte words.
    pub local_words: u64,
    /// About how many instructions the assembler would write.
    pub instructions: f64,
    /// How long one of the SMs' cycles is in this launch, in cycles of the usual clock.
    pub slowdown: f64,
}

impl Code {
    pub fn end(&self) -> Pc {
        self.steps.len() as Pc - 1
    }

    /// The steps from `pc` on, and from the start of the loops around it.
    pub fn reachable_from(&self, pc: Pc) -> &[Step] {
        let back_to = |step: &Step| if let Op::Repeat { target, .. } = step.op { target } else { pc };
        &self.steps[self.steps[pc as usize..].iter().map(back_to).fold(pc, Pc::min) as usize..]
    }

    pub fn is_zero(&self, reg: Reg) -> bool {
        reg as usize >= self.variables && self.registers[reg as usize] == Value::uniform(0)
    }

    /// Whether a step writes values that are kept, where other threads can read them.
    pub fn changes_values(&self, step: &Step) -> bool {
        let (Op::Global(site) | Op::Array(site)) = step.op else { return false };
        self[site].writes_values && self[site].array.is_none_or(|array| self.arrays[array].space == Space::Shared)
    }

    /// The `else` side that starts at `pc`, or nothing.
    pub fn else_side(&self, pc: Pc) -> &[Step] {
        match self.steps.get((pc as usize).wrapping_sub(1)).map(|step| step.op) {
            Some(Op::Jump { target }) => self.steps.get(pc as usize..target as usize).unwrap_or_default(),
            _ => &[],
        }
    }

    /// The `else` side that holds `pc`, of a branch whose other side holds `here`.
    pub fn other_side(&self, here: Pc, pc: Pc) -> Option<Range<Pc>> {
        let is_led_to = |start: Pc| {
            let leads_there = |step: &Step| matches!(step.op, Op::Branch { target, .. } if target == start);
            start == pc || self.steps[..here as usize].iter().rev().any(leads_there)
        };
        let mut sides = (here + 1..=pc).rev().map(|start| start..start + self.else_side(start).len() as Pc);
        sides.find(|side| side.contains(&pc) && is_led_to(side.start))
    }

    /// Whether a warp can learn anything from the others of its block.
    pub fn warps_talk(&self) -> bool {
        self.arrays.iter().any(|array| array.kept && array.space == Space::Shared)
            || self.steps.iter().any(|step| matches!(step.op, Op::Counted))
    }
}

impl Index<SiteId> for Code {
    type Output = Site;

    #[inline(always)]
    fn index(&self, site: SiteId) -> &Site {
        &self.sites[site.0 as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    /// Registers that the operation has no use for are a constant 0.
    pub to: Reg,
    pub from: [Reg; 3],
    /// Idle lanes that go on before this place still need what `to` held.
    pub keeps_until: Pc,
}

impl Step {
    /// Whether it may count towards an mbarrier's phase.
    pub fn arrives(&self) -> bool {
        matches!(
            self.op,
            Op::Mbarrier(_, MbarrierStep::Arrive { .. } | MbarrierStep::AfterCopies { .. })
                | Op::TensorCopy(_, TensorDirection::ToShared(_))
        )
    }
}

/// The comments name what is in `Step::from`.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Move,
    /// With the cause for a lane that divides by zero.
    Binary(BinaryOp, Int, CauseId),
    Unary(UnaryOp, Int),
    Select,
    Float(FloatOp, Float),
    /// Stands in for the first step of one of `Code::routines`, and does them all.
    Routine(u32),
    Builtin(Builtin, u8),
    /// `blockIdx * per_block + threadIdx`, which cannot overflow.
    ThreadIndex {
        axis: u8,
        per_block: u32,
    },
    /// A value, a lane and a mask.
    Shuffle,
    /// These three take a value and a mask.
    Ballot,
    Match,
    Reduce(BinaryOp, Int),

    /// Lanes in which the condition's truth is `when` go to `target`.
    Branch {
        when: bool,
        target: Pc,
    },
    Jump {
        target: Pc,
    },
    /// A loop's way back, which costs a branch every `batch` trips. It then `waits` for the loads that they used.
    /// A loop that `polls` reads what other warps may change.
    Repeat {
        target: Pc,
        batch: u32,
        waits: bool,
        polls: bool,
    },
    Trap,
    End,

    /// Runs the instructions with this index in `Code::costs`. After a `long` run, the warp gives way.
    Spend {
        cost: u32,
        long: bool,
    },
    /// The same, but only once the warp's loads are back.
    Owe {
        cost: u32,
    },
    /// Until the warp's loads are back. In an unrolled loop, a `batched` wait holds only a batch's first trip.
    Wait {
        batched: bool,
    },
    Commit(Queue),
    Await(Queue, u32),
    /// Nanoseconds.
    Pause,
    Fence,
    /// Passes over shared memory's banks that are no access: shuffles.
    Banks(u32),
    /// Work for the tensor cores that the warp does not wait for: its cost, and the bytes that it reads from shared memory.
    Matrix {
        cost: u32,
        shared_bytes: u32,
    },

    /// The index.
    Global(SiteId),
    Array(SiteId),
    /// The index, the index in shared memory of the second site, and the bytes that are read.
    AsyncLoad(SiteId, SiteId),
    TensorCopy(SiteId, TensorDirection),
    /// Ascend's instructions, which join a pipe's queue.
    Copy(SiteId, Pipe),
    Pipe(Pipe, PipeOp),
    /// Runs those that are due, until the scalar unit can go on.
    RunPipes,
    /// The bytes and the tiles.
    Reserve,

    /// The barrier's number, the threads that meet at it or 0 for all, and a condition to count.
    Barrier {
        waits: bool,
    },
    /// The mask of the lanes that meet.
    SyncWarp,
    /// What the last barrier counted.
    Counted,
    /// The offset, and then the operation's own operands.
    Mbarrier(u16, MbarrierStep),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorDirection {
    /// With the array of its mbarrier.
    ToShared(u16),
    ToGlobal,
    ToL2,
}

#[derive(Clone, Copy, Debug)]
pub enum MbarrierStep {
    Init,
    Arrive {
        leaves: bool,
    },
    AfterCopies {
        counts: bool,
    },
    /// A test that `spins` is all that its loop does, so the warp may as well sleep until it passes.
    Test {
        spins: bool,
    },
}

impl Op {
    /// Whether its result follows from its operands, lane by lane.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Move | Self::Binary(..) | Self::Unary(..) | Self::Select | Self::Float(..))
    }

    /// Whether other warps may run before this one's next step.
    pub fn may_stop(self) -> bool {
        matches!(
            self,
            Self::Spend { long: true, .. }
                | Self::Repeat { .. }
                | Self::Wait { .. }
                | Self::Await(..)
                | Self::Pause
                | Self::RunPipes
                | Self::Barrier { .. }
                | Self::Mbarrier(_, MbarrierStep::Test { .. })
        )
    }
}

/// One access in the source. A lane's address is `index * scale + offset`.
pub struct Site {
    pub kind: AccessKind,
    pub operation: Operation,
    pub array: Option<usize>,
    pub scale: i64,
    pub offset: i64,
    pub bytes: u8,
    /// The scalars whose values matter.
    pub fields: Vec<SiteField>,
    /// An atomic's operand and expected value, or the description of a bulk copy.
    pub operands: Vec<Reg>,
    pub atomic: Option<(AtomicOp, Int)>,
    pub hints: Vec<Hint>,
    pub read_only: bool,
    pub unseen: bool,
    /// An atomic whose result is used.
    pub awaited: bool,
    /// What it loads steers the kernel, so that made-up floats deserve a note.
    pub steers: bool,
    /// What it stores may be kept.
    pub writes_values: bool,
    /// How many times a run of it stands for: more than once in a loop that was collapsed.
    pub weight: u64,
    pub span: Span,
    pub cause: CauseId,
}

impl Site {
    #[inline(always)]
    pub fn address(&self, index: i64) -> i64 {
        index.wrapping_mul(self.scale).wrapping_add(self.offset)
    }
}

#[derive(Clone, Copy)]
pub struct SiteField {
    pub offset: u8,
    pub int: Option<Int>,
    pub reg: Reg,
}

/// Computes a buffer's element from its index.
pub struct Formula {
    pub steps: Vec<Step>,
    pub index: Reg,
    pub result: Reg,
}

/// A run of arithmetic that starts with a float. Constants are not among its inputs.
#[derive(Default)]
pub struct Routine {
    pub steps: Vec<Step>,
    pub inputs: Vec<Reg>,
    pub outputs: Vec<Reg>,
}

#[derive(Clone, Copy, Debug)]
pub struct ArrayLayout {
    pub space: Space,
    pub bytes: u64,
    /// Where it starts in a thread's local memory.
    pub first_word: u64,
    /// Its contents steer something, so they are kept.
    pub kept: bool,
}

/// Why a value is not computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// An instruction whose result the model cannot work out, or has no need to.
    Opaque,
    Argument,
    DivisionByZero,
    /// What this access returned.
    Site(SiteId),
}
