//! A checked pattern: what `lang` hands to `exec`.
//!
//! Constants are folded, calls inlined, templates instantiated, and structs and vectors split into
//! scalars. A variable holds an integer or a value that is not computed; a pointer is an integer.
//! Nothing here depends on the device.

use crate::diagnostic::{Diagnostic, Span};
use crate::hint::Hint;

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The id on the `device` line.
    pub device: Option<(String, Span)>,
    pub buffers: Vec<Buffer>,
    /// One entry for each kernel or template instance that is launched.
    pub kernels: Vec<Kernel>,
    /// The top level in order, with its loops unrolled.
    pub steps: Vec<Step>,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    pub element_bytes: u32,
    pub length: u64,
    /// With the caller's override applied, and checked for conflicts.
    pub hints: Vec<Hint>,
    /// An element's value, from its index in `Var(0)`.
    pub formula: Option<Expr>,
}

/// A global pointer holds its buffer's number above these bits, so a buffer has under 2^40 bytes.
pub const POINTER_BITS: u32 = 44;

/// The pointer to the first byte of `Program::buffers[buffer]`.
pub const fn pointer_to(buffer: usize) -> i64 {
    (buffer as i64 + 1) << POINTER_BITS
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
}

/// An array declared in a kernel.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub span: Span,
    pub space: Space,
    /// `None` for `extern __shared__`, which the launch sizes. All such declarations share one entry.
    pub bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Shared,
    Local,
    Registers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// An integer type. Its values are held in an `i64`, extended by sign or by zeros. A `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    /// 8, 16, 32 or 64.
    pub bits: u8,
    pub signed: bool,
}

/// A computation with no side effect.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Const(i64),
    Var(Var),
    /// An axis, 0 to 2, of a built-in index. Ascend's `GetBlockIdx()` is `BlockIdx` on axis 0.
    Builtin(Builtin, u8),
    /// Both operands already have the given type, except for a shift's count. The result wraps.
    Binary(BinaryOp, Int, Box<[Expr; 2]>, Span),
    /// The operand has the given type, except for `Cast`, which converts to it.
    Unary(UnaryOp, Int, Box<Expr>),
    /// `condition ? a : b`. Both sides are evaluated, so a side that divides by a variable needs an `If`.
    Select(Box<[Expr; 3]>),
    /// One instruction whose result is not computed, such as floating-point arithmetic on these operands.
    Opaque(Vec<Expr>, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

/// Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Cast,
    Hash,
    PopCount,
    LeadingZeros,
    ReverseBits,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Var, Expr),
    /// One load instruction, which fills each field's variable.
    Load(Access, Vec<Field<Var>>),
    Store(Access, Vec<Field<Expr>>),
    /// A read-modify-write with this operand. What it returns is not computed.
    Atomic(Access, Expr, Option<Var>),
    /// `cp.async`: a global load whose data goes to this shared array and is awaited at `AwaitCopies`.
    AsyncLoad(Access, usize),
    AwaitCopies,
    /// Brings the line that holds an address into L2.
    Prefetch(Access),
    /// Each lane takes `value` from the lane numbered `lane`, modulo 32.
    Shuffle {
        result: Var,
        value: Expr,
        lane: Expr,
    },
    /// A bit for each active lane in which the condition is not 0.
    Ballot(Var, Expr),
    Barrier(Span),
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
    /// Ascend's `DataCopy` and `DataCopyPad`.
    Copy(Box<BulkCopy>),
    /// Ascend's `InitBuffer`: takes `count` tiles of the scratchpad. A queue's count is its depth of buffering.
    Reserve {
        count: Expr,
        tile_bytes: Expr,
        queue: bool,
        span: Span,
    },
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

#[derive(Clone, Debug)]
pub struct Access {
    /// An index into `Kernel::arrays`, or `None` for global memory.
    pub array: Option<usize>,
    /// A global pointer, or a byte offset into the array.
    pub address: Expr,
    /// For each lane: 1, 2, 4, 8 or 16. Wider or less aligned types are split, as nvcc splits them.
    pub bytes: u8,
    /// From an intrinsic, inline PTX or a `volatile` pointer. They override the buffer's hints.
    pub hints: Vec<Hint>,
    /// Through a `const __restrict__` pointer: `ld_nc`, unless a hint names another operator.
    pub read_only: bool,
    pub span: Span,
}

/// One scalar of an access.
#[derive(Clone, Debug)]
pub struct Field<T> {
    pub offset: u8,
    /// `None` for floating point. All such scalars of an access may share one field.
    pub int: Option<Int>,
    pub value: T,
}

/// `bursts` runs of `burst_bytes` between global memory and the scratchpad, `gap_bytes` apart in global memory.
#[derive(Clone, Debug)]
pub struct BulkCopy {
    pub to_global: bool,
    pub address: Expr,
    pub bursts: Expr,
    pub burst_bytes: Expr,
    pub gap_bytes: Expr,
    /// The tensor's `SetL2CacheHint`: 0 for disable, 1 for normal, or -1 to follow the buffer's hints.
    pub cache_mode: Expr,
    pub span: Span,
}

impl Int {
    pub const I32: Self = Self { bits: 32, signed: true };
    pub const U32: Self = Self { bits: 32, signed: false };
    pub const I64: Self = Self { bits: 64, signed: true };
    pub const U64: Self = Self { bits: 64, signed: false };

    /// Converts as C does.
    #[inline(always)]
    pub fn wrap(self, value: i64) -> i64 {
        let spare = 64 - self.bits;
        if self.signed { (value << spare) >> spare } else { ((value as u64) << spare >> spare) as i64 }
    }
}

impl BinaryOp {
    /// The result in one lane, or `None` for a division by zero.
    #[inline(always)]
    pub fn apply(self, int: Int, a: i64, b: i64) -> Option<i64> {
        let less = |a: i64, b: i64| if int.signed { a < b } else { (a as u64) < b as u64 };
        Some(int.wrap(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div | Self::Rem if b == 0 => return None,
            Self::Div if int.signed => a.wrapping_div(b),
            Self::Div => (a as u64 / b as u64) as i64,
            Self::Rem if int.signed => a.wrapping_rem(b),
            Self::Rem => (a as u64 % b as u64) as i64,
            // The hardware clamps a shift's count.
            Self::Shr if int.signed => a >> (b as u64).min(63),
            Self::Shl | Self::Shr if b as u64 > 63 => 0,
            Self::Shl => a << b,
            Self::Shr => (a as u64 >> b) as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Min => {
                if less(a, b) {
                    a
                } else {
                    b
                }
            }
            Self::Max => {
                if less(a, b) {
                    b
                } else {
                    a
                }
            }
            Self::Eq => (a == b) as i64,
            Self::Ne => (a != b) as i64,
            Self::Lt => less(a, b) as i64,
            Self::Le => !less(b, a) as i64,
        }))
    }
}

impl UnaryOp {
    #[inline(always)]
    pub fn apply(self, int: Int, a: i64) -> i64 {
        let spare = 64 - int.bits;
        match self {
            Self::Cast => int.wrap(a),
            Self::Hash => hash(a as u32).into(),
            Self::PopCount => (a << spare).count_ones().into(),
            Self::LeadingZeros => (a << spare).leading_zeros().min(int.bits.into()).into(),
            Self::ReverseBits => int.wrap((a << spare).reverse_bits()),
        }
    }
}

/// The 32-bit MurmurHash3 finaliser.
#[inline(always)]
pub fn hash(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}
