//! Expressions, and integer arithmetic as one lane does it.

use super::{Float, FloatOp};
use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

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
    /// Dividing by zero is an error only if an address or a branch comes to depend on the result.
    Binary(BinaryOp, Int, Box<[Expr; 2]>, Span),
    /// The operand has the given type, except for `Cast`, which converts to it.
    Unary(UnaryOp, Int, Box<Expr>),
    /// `condition ? a : b`.
    Select(Box<[Expr; 3]>),
    /// Floats are held as their bits, extended by zeros.
    Float(FloatOp, Float, Vec<Expr>, Span),
    /// Spells out what the chip does in this many integer instructions, which may be none: a byte permutation, say.
    /// Its variables are its operands.
    Fused(u8, Box<Expr>),
    /// One instruction whose result cannot be computed, or none if it has no operands.
    Opaque(Vec<Expr>, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
    /// These have no axes: a thread's place in its warp, the warp's in its block, and the block's SM.
    Lane,
    Warp,
    Sm,
    SmCount,
    DynamicSharedBytes,
    /// The simulated time.
    Cycles,
    Nanoseconds,
}

/// Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the product.
    MulHigh,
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

impl Expr {
    /// The value of a formula, whose one variable is an element's index. `None` if it divides by zero.
    pub fn evaluate(&self, index: i64) -> Option<i64> {
        let operand = |number: usize| self.operands().get(number).map_or(Some(0), |operand| operand.evaluate(index));
        match *self {
            Self::Const(value) => Some(value),
            Self::Var(_) => Some(index),
            Self::Binary(op, int, ..) => op.apply(int, operand(0)?, operand(1)?),
            Self::Unary(op, int, _) => Some(op.apply(int, operand(0)?)),
            Self::Select(_) => operand(if operand(0)? != 0 { 1 } else { 2 }),
            Self::Float(op, format, ..) => Some(op.apply(format, [operand(0)?, operand(1)?, operand(2)?])),
            Self::Fused(..) => operand(0),
            Self::Builtin(..) | Self::Opaque(..) => None,
        }
    }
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
            Self::MulHigh if int.signed => ((i128::from(a) * i128::from(b)) >> int.bits) as i64,
            Self::MulHigh => ((u128::from(a as u64) * u128::from(b as u64)) >> int.bits) as i64,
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
            Self::Min => std::hint::select_unpredictable(less(a, b), a, b),
            Self::Max => std::hint::select_unpredictable(less(a, b), b, a),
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
