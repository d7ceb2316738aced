//! Statements: what a warp does, in structured control flow.

use super::{BinaryOp, Expr, Float, FloatOp, Int, Var};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::hint::Hint;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Var, Expr),
    /// One load instruction, which fills each field's variable.
    Load(Access, Vec<Field<Var>>),
    Store(Access, Vec<Field<Expr>>),
    Atomic(Box<Atomic>),
    /// `cp.async`: a global load whose data goes to shared memory, in the open group of `Queue::Copies`.
    AsyncLoad {
        from: Access,
        to: Access,
        /// How many of the bytes it reads. Zeros fill the rest.
        read: Expr,
    },
    /// `cp.async.bulk`, made by each active lane.
    TensorCopy(Box<TensorCopy>),
    Matrix(Box<Matrix>),
    /// Closes the queue's open group.
    Commit(Queue),
    /// Until at most so many of the queue's closed groups are unfinished.
    Await(Queue, u32),
    /// Brings the line that holds an address into L2.
    Prefetch(Access),
    /// Each lane takes `value` from the lane numbered `lane`, modulo 32.
    Shuffle {
        result: Var,
        value: Expr,
        lane: Expr,
        /// The lanes that it waits for, beside those that it reads.
        members: Expr,
        /// It only spells out where another instruction puts its values, and costs nothing.
        unseen: bool,
    },
    /// A bit for each lane taking part in which the condition is not 0. Those are the active lanes, and any that
    /// the last operand names and that come to such a statement on the other side of a branch.
    Ballot(Var, Expr, Expr),
    /// Likewise, a bit for each lane that has the same value as this one.
    Match(Var, Expr, Expr),
    /// Likewise, combines the values of the lanes that the mask names.
    Reduce {
        result: Var,
        op: BinaryOp,
        int: Int,
        value: Expr,
        mask: Expr,
    },
    Barrier(Box<Barrier>),
    Mbarrier(Box<Mbarrier>),
    /// Orders memory across the device, for which the SM drops what its L1 holds.
    Fence,
    /// No compiler moves an access past it, and it costs nothing: a block's fence or a `"memory"` clobber.
    Order,
    /// The same, and the lanes in this mask wait for each other.
    SyncWarp(Expr),
    /// An error if a lane gets here. Its condition is computed only where that is cheap.
    Trap(Span),
    /// Sleeps for this many nanoseconds.
    Pause(Expr),
    If {
        condition: Expr,
        span: Span,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// Runs once; `Exit` jumps past its end.
    Block(Label, Vec<Stmt>),
    /// Repeats until `Exit` jumps past its end.
    Loop {
        label: Label,
        span: Span,
        unroll: Unroll,
        /// The trip count, if it is a constant.
        trips: Option<u64>,
        body: Vec<Stmt>,
    },
    /// Leaves the enclosing block or loop with this label: `break`, `continue` and `return` alike.
    Exit(Label),
    /// Ascend's `DataCopy` and its kin.
    Copy(Box<BulkCopy>),
    /// Ascend's tiles now take so many bytes of the scratchpad. If the last are a queue's, it has so many `tiles`.
    Reserve {
        bytes: Expr,
        tiles: Expr,
        span: Span,
    },
    /// Any other instruction for a pipe of an Ascend core.
    Pipe(Pipe, PipeOp, Expr),
}

impl Stmt {
    /// What an asynchronous copy does that reads nothing.
    pub fn zero_fill(to: Access) -> Self {
        let zero = |offset| Field { offset, int: Some(Int::U32), value: Expr::Const(0) };
        let zeros = (0..to.bytes).step_by(4).map(zero).collect_vec();
        Self::Store(Access { unseen: true, ..to }, zeros)
    }
}

/// The units of an Ascend core. The scalar unit runs the kernel, and gives each of the others its instructions in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Scalar,
    Vector,
    Cube,
    /// From the cube unit's L1 buffer to its operands.
    CubeIn,
    CopyIn,
    CopyOut,
    CubeOut,
}

impl Pipe {
    pub const ALL: [Self; 7] =
        [Self::Scalar, Self::Vector, Self::Cube, Self::CubeIn, Self::CopyIn, Self::CopyOut, Self::CubeOut];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PipeOp {
    /// Sets the flag with this number, once the pipe's earlier instructions are done.
    Set,
    /// Holds the pipe until the flag is set, and clears it. With no `Set` before it in the program, it does nothing.
    Wait,
    /// Holds the pipe until its earlier instructions are done. The scalar unit waits for those of all pipes.
    Barrier,
    /// So many bytes for the vector unit, or multiply-adds for the cube unit.
    Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// The step is known only at run time.
    Never,
    /// The step is constant, so the compiler chooses.
    Auto,
    /// `#pragma unroll`, with its factor or the whole trip count.
    By(u64),
}

impl Unroll {
    /// The factor of a pragma that names none, until the passes have counted the trips.
    pub const WHOLE: u64 = u64::MAX;
}

#[derive(Clone, Debug)]
pub struct Access {
    /// An index into `Kernel::arrays`, or `None` for global memory.
    pub array: Option<usize>,
    /// A global pointer, or a byte offset into the array.
    pub address: Expr,
    /// For each lane: 1, 2, 4, 8, 16 or 32. Wider or less aligned types are split, as nvcc splits them.
    pub bytes: u8,
    /// From an intrinsic, PTX or a `volatile` pointer. `hint::Hinting` says how they meet the buffer's.
    pub hints: Vec<Hint>,
    /// Through a `const __restrict__` pointer: `ld_nc`, unless a hint names another operator.
    pub read_only: bool,
    /// Moves values alone, with no request and no row in the report: a read through the constant cache, say.
    pub unseen: bool,
    pub known: Known,
    pub span: Span,
}

/// What a compiler can tell of an access, apart from its address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    /// It stays as written: it is `volatile`, say, or in `asm volatile`.
    pub fixed: bool,
    pub member: Option<Member>,
    /// `__ldg` and its kin do not take its type: a struct, `float3` or `bool`, say.
    pub lacks_intrinsics: bool,
}

/// Where an access lies in the struct through which it was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// The same number stands for the same type.
    pub record: u32,
    pub record_align: u8,
    pub offset: u32,
}

/// One scalar of an access.
#[derive(Clone, Debug)]
pub struct Field<T> {
    pub offset: u8,
    /// A float is the unsigned integer of its width. With `None` the value cannot be computed, and one such field
    /// may stand for several.
    pub int: Option<Int>,
    pub value: T,
}

/// `bursts` runs of `burst_bytes` between global memory and the scratchpad, `gap_bytes` apart in global memory.
#[derive(Clone, Debug)]
pub struct BulkCopy {
    pub pipe: Pipe,
    pub address: Expr,
    pub bursts: Expr,
    pub burst_bytes: Expr,
    pub gap_bytes: Expr,
    /// The tensor's `SetL2CacheHint`: 0 for disable, 1 for normal, or -1 to follow the buffer's hints.
    pub cache_mode: Expr,
    /// `DataCopyPad`, which some devices lack.
    pub padded: bool,
    /// Not 0 if the tile is in the cube unit's buffers, and not in the scratchpad.
    pub in_cube: Expr,
    pub span: Span,
}

impl BulkCopy {
    pub fn to_global(&self) -> bool {
        self.pipe != Pipe::CopyIn
    }
}

/// A read-modify-write. Lanes take their turns in order.
#[derive(Clone, Debug)]
pub struct Atomic {
    pub access: Access,
    pub op: AtomicOp,
    /// The type in memory, as in a [`Field`].
    pub int: Int,
    pub operand: Expr,
    /// Takes the old value.
    pub result: Option<Var>,
}

#[derive(Clone, Debug)]
pub enum AtomicOp {
    Int(BinaryOp),
    Float(FloatOp, Float),
    Exchange,
    /// Exchanges where the old value equals this one.
    ExchangeIf(Expr),
    /// Counts up or down, and wraps round between 0 and the operand.
    Increment,
    Decrement,
    /// On vectors, say. It leaves bytes that cannot be computed.
    Opaque,
}

/// Asynchronous work that a thread commits in groups, and awaits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Copies,
    TensorCopies,
    Matrices,
}

/// A box of elements that the copy engine moves. A plain run of bytes is a box with one axis.
#[derive(Clone, Debug)]
pub struct TensorCopy {
    pub direction: Direction,
    /// A global pointer to the tensor's first element.
    pub base: Expr,
    pub element_bytes: Expr,
    /// Innermost first. What lies outside the tensor is not moved, but counts at the barrier.
    pub axes: Vec<Axis>,
    /// The shared array, and the box's offset in it.
    pub array: usize,
    pub offset: Expr,
    pub hints: Vec<Hint>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Direction {
    /// Its bytes count at the mbarrier in this array, at this offset.
    ToShared(usize, Expr),
    /// These two join the open group of `Queue::TensorCopies`.
    ToGlobal,
    ReduceToGlobal,
    /// A prefetch, which uses no shared memory.
    ToL2,
}

#[derive(Clone, Debug)]
pub struct Axis {
    /// The tensor's elements on this axis, and the bytes from one to the next.
    pub size: Expr,
    pub stride: Expr,
    /// The box's first element, which may be negative, and its length.
    pub start: Expr,
    pub length: Expr,
}

/// One warp's share of a tensor-core instruction. Its results cannot be computed.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub multiply_adds: u32,
    /// Of a factor as it is stored: 32 for TF32.
    pub factor_bits: u8,
    /// What it reads from shared memory by itself.
    pub shared_bytes: u32,
    /// It joins the open group of `Queue::Matrices`, and the warp goes on.
    pub asynchronous: bool,
    pub inputs: Vec<Expr>,
    pub outputs: Vec<Var>,
    pub span: Span,
}

/// One of a block's sixteen barriers.
#[derive(Clone, Debug)]
pub struct Barrier {
    pub id: Expr,
    /// How many threads meet at it, if not all that are still running.
    pub threads: Option<Expr>,
    /// Without this, the warp arrives and goes on.
    pub waits: bool,
    /// The variable takes the number of threads in which the condition is not 0.
    pub count: Option<(Var, Expr)>,
    pub span: Span,
}

impl Barrier {
    /// `__syncthreads()`.
    pub fn of_block(span: Span) -> Self {
        Self { id: Expr::Const(0), threads: None, waits: true, count: None, span }
    }
}

/// What each active lane does to a barrier in shared memory. A phase ends when all arrivals and bytes are in.
#[derive(Clone, Debug)]
pub struct Mbarrier {
    pub array: usize,
    pub offset: Expr,
    pub op: MbarrierOp,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum MbarrierOp {
    /// With the arrivals in each phase.
    Init(Expr),
    /// Expects more bytes (or fewer, if negative) and then arrives `count` times, which may be 0.
    Arrive {
        count: Expr,
        bytes: Expr,
        /// Later phases no longer wait for these arrivals.
        leaves: bool,
        /// Takes the parity of the phase in which it arrived.
        parity: Option<Var>,
    },
    /// Holds the phase until the thread's `cp.async` copies are in. With `counts`, that is one of its arrivals.
    AfterCopies { counts: bool },
    /// Whether the phase of this parity has ended. With `suspends`, the warp waits for that while others can go on.
    Test { parity: Expr, suspends: bool, result: Var },
}

/// The first bytes of a load, which must lie inside its array. One wide load may stand for three words at the end.
pub fn surely_used(bytes: u8) -> u8 {
    if bytes == 16 { 12 } else { bytes }
}
