//! Spells out instructions as expressions.

use crate::diagnostic::Span;
use crate::ir::fold::{binary, fused, select, unary};
use crate::ir::{BinaryOp, Expr, Int, UnaryOp};

/// Whether every value of `from` is held in the same way in `to`.
pub fn fits(from: Int, to: Int) -> bool {
    from == to || to.bits == 64 || from.bits < to.bits && (to.signed || !from.signed)
}

pub fn cast(expr: Expr, from: Int, to: Int) -> Expr {
    if fits(from, to) { expr } else { unary(UnaryOp::Cast, to, expr) }
}

/// Any instruction can take a predicate's opposite, at no cost.
pub fn not(condition: Expr) -> Expr {
    fused(0, Word(condition).equals(0).0)
}

/// 64 bits, with operators for spelling out an instruction. `>>` brings in zeros.
#[derive(Clone)]
pub struct Word(pub Expr);

impl From<i64> for Word {
    fn from(value: i64) -> Self {
        Self(Expr::Const(value))
    }
}

impl Word {
    pub fn with(self, op: BinaryOp, int: Int, other: impl Into<Self>) -> Self {
        Self(binary(op, int, self.0, other.into().0, Span::default()))
    }

    pub fn equals(self, other: impl Into<Self>) -> Self {
        self.with(BinaryOp::Eq, Int::I64, other)
    }

    /// As signed numbers.
    pub fn below(self, other: impl Into<Self>) -> Self {
        self.with(BinaryOp::Lt, Int::I64, other)
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        self.with(BinaryOp::Min, Int::I64, other)
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        self.with(BinaryOp::Max, Int::I64, other)
    }

    pub fn choose(self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Self(select(self.0, yes.into().0, no.into().0))
    }

    /// So many ones, from the lowest bit up.
    pub fn ones(count: impl Into<Self>) -> Self {
        (Self::from(1) << count) - 1
    }

    /// The integer of this type whose lowest bit is at `position`.
    pub fn field(self, position: impl Into<Self>, int: Int) -> Self {
        Self((self >> position).to(int))
    }

    pub fn to(self, int: Int) -> Expr {
        cast(self.0, Int::I64, int)
    }

    /// As the result of one instruction.
    pub fn instruction(self, int: Int) -> Expr {
        fused(1, self.to(int))
    }

    /// As a part of another instruction.
    pub fn free(self) -> Expr {
        fused(0, self.0)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident $int:ident,)*) => {$(
        impl<T: Into<Word>> std::ops::$trait<T> for Word {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(BinaryOp::$op, Int::$int, other)
            }
        }
    )*};
}

operators! {
    Add add Add I64,
    Sub sub Sub I64,
    Mul mul Mul I64,
    Div div Div I64,
    Rem rem Rem I64,
    Shl shl Shl I64,
    Shr shr Shr U64,
    BitAnd bitand And I64,
    BitOr bitor Or I64,
    BitXor bitxor Xor I64,
}

impl std::ops::Not for Word {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
