//! How large nvcc takes code to be, when it decides how far to unroll it.

use super::tree::{Node, each};
use crate::ir::{BinaryOp, Expr, Float, FloatOp, Function, Precision, Stmt, UnaryOp, fold};

/// About the operations of a function from the maths library, without and with branches.
const CALL: u64 = 12;
const BRANCHING_CALL: u64 = 80;

/// In operations.
pub fn size(body: &[Node]) -> u64 {
    let mut size = 0;
    each(body, &mut |node| {
        let is_free = node.is_assignment() || matches!(node.stmt, Stmt::Exit(_) | Stmt::Block(..));
        size += u64::from(!is_free) + node.stmt.exprs().into_iter().map(operations).sum::<u64>();
    });
    size
}

fn operations(expr: &Expr) -> u64 {
    let own = match expr {
        Expr::Const(_) | Expr::Var(_) | Expr::Builtin(..) | Expr::Unary(UnaryOp::Cast, ..) => 0,
        // Scaling an index is part of making an address.
        Expr::Binary(BinaryOp::Mul, _, pair, _) if fold::constant(&pair[1]).is_some() => 0,
        Expr::Fused(instructions, _) => return (*instructions).into(),
        Expr::Float(FloatOp::MulAdd, ..) => 2,
        _ if is_branching_call(expr) => BRANCHING_CALL,
        Expr::Float(FloatOp::Call(Function::Div | Function::Reciprocal | Function::Sqrt | Function::Rsqrt, _), ..) => 1,
        Expr::Float(FloatOp::Call(_, Precision::Full), ..) => CALL,
        _ => 1,
    };
    own + expr.operands().iter().map(operations).sum::<u64>()
}

/// Whether the maths library's code for it has branches.
pub fn is_branching_call(expr: &Expr) -> bool {
    use Function::*;
    let Expr::Float(FloatOp::Call(function, Precision::Full), format, ..) = expr else { return false };
    matches!(function, Log | Log2 | Pow | Rem | Sin | Cos | Tan | Atan | Atan2 | Erf)
        || *format == Float::Double && matches!(function, Exp | Tanh)
}
