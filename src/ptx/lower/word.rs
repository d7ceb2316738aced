//! Builds expressions, folding what is constant.

use crate::diagnostic::Span;
use crate::ir::{BinaryOp, Expr, Int, UnaryOp};

pub fn binary(op: BinaryOp, int: Int, a: Expr, b: Expr, span: Span) -> Expr {
    use BinaryOp::*;
    match (op, &a, &b) {
        (_, &Expr::Const(a), &Expr::Const(b)) if let Some(result) = op.apply(int, a, b) => Expr::Const(result),
        (Add | Sub | Or | Xor | Shl | Shr, _, Expr::Const(0)) | (Mul, _, Expr::Const(1)) => a,
        (Add | Or | Xor, Expr::Const(0), _) => b,
        (Mul | And, _, Expr::Const(0)) | (Mul | And, Expr::Const(0), _) => Expr::Const(0),
        _ => Expr::Binary(op, int, Box::new([a, b]), span),
    }
}

pub fn unary(op: UnaryOp, int: Int, operand: Expr) -> Expr {
    match operand {
        Expr::Const(value) => Expr::Const(op.apply(int, value)),
        _ => Expr::Unary(op, int, Box::new(operand)),
    }
}

/// Whether every value of `from` is held in the same way in `to`.
pub fn fits(from: Int, to: Int) -> bool {
    from == to || to.bits == 64 || from.bits < to.bits && (to.signed || !from.signed)
}

pub fn cast(expr: Expr, from: Int, to: Int) -> Expr {
    if fits(from, to) { expr } else { unary(UnaryOp::Cast, to, expr) }
}

pub fn select(condition: Expr, a: Expr, b: Expr) -> Expr {
    match condition {
        Expr::Const(0) => b,
        Expr::Const(_) => a,
        _ => Expr::Select(Box::new([condition, a, b])),
    }
}

/// An expression that stands for this many instructions, unless it has come to none.
pub fn fused(instructions: u8, expr: Expr) -> Expr {
    if expr.operands().is_empty() { expr } else { Expr::Fused(instructions, Box::new(expr)) }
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
