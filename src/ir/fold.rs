//! Builds the program's expressions, folding what is constant or needless.

use super::BinaryOp::{self, *};
use super::{Expr, Float, FloatOp, Int, UnaryOp, Var};
use crate::collect::Collect;
use crate::diagnostic::Span;

pub fn size(expr: &Expr) -> usize {
    1 + expr.operands().iter().map(size).sum::<usize>()
}

/// Whether any node passes the test.
pub fn contains(expr: &Expr, test: &dyn Fn(&Expr) -> bool) -> bool {
    test(expr) || expr.operands().iter().any(|operand| contains(operand, test))
}

pub fn may_divide_by_zero(expr: &Expr) -> bool {
    contains(
        expr,
        &|node| matches!(node, Expr::Binary(Div | Rem, _, pair, _) if constant(&pair[1]).is_none_or(|by| by == 0)),
    )
}

pub fn constant(expr: &Expr) -> Option<i64> {
    if let Expr::Const(value) = expr { Some(*value) } else { None }
}

/// A value that is not computed and costs nothing.
pub fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Opaque(operands, _) if operands.is_empty())
}

/// Replaces variables, and folds again.
pub fn substitute(expr: &Expr, value: &dyn Fn(Var) -> Option<Expr>) -> Expr {
    match expr {
        Expr::Var(var) => value(*var).unwrap_or(Expr::Var(*var)),
        _ => rebuild(expr, &|index| substitute(&expr.operands()[index], value)),
    }
}

/// The same operation on new operands.
fn rebuild(expr: &Expr, operand: &dyn Fn(usize) -> Expr) -> Expr {
    match expr {
        Expr::Binary(op, int, _, span) => binary(*op, *int, operand(0), operand(1), *span),
        Expr::Unary(op, int, _) => unary(*op, *int, operand(0)),
        Expr::Select(_) => select(operand(0), operand(1), operand(2)),
        Expr::Opaque(operands, span) => Expr::Opaque((0..operands.len()).map(operand).collect_vec(), *span),
        Expr::Float(op, format, operands, span) => {
            float(*op, *format, (0..operands.len()).map(operand).collect_vec(), *span)
        }
        Expr::Fused(instructions, _) => fused(*instructions, operand(0)),
        leaf => leaf.clone(),
    }
}

pub fn binary(op: BinaryOp, int: Int, a: Expr, b: Expr, span: Span) -> Expr {
    match (op, constant(&a), constant(&b)) {
        (_, Some(x), Some(y)) if let Some(result) = op.apply(int, x, y) => Expr::Const(result),
        (Add | Mul | And | Or | Xor, Some(_), None) => binary(op, int, b, a, span),
        (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
        (Mul | And, _, Some(0)) | (Rem, _, Some(1)) if !may_divide_by_zero(&a) => Expr::Const(0),
        (Add | Mul, None, Some(y)) => match a {
            Expr::Binary(inner, same, pair, _) if inner == op && same == int && constant(&pair[1]).is_some() => {
                let [a, x] = *pair;
                binary(op, int, a, binary(op, int, x, Expr::Const(y), span), span)
            }
            a => Expr::Binary(op, int, Box::new([a, b]), span),
        },
        _ => Expr::Binary(op, int, Box::new([a, b]), span),
    }
}

/// A sum takes in a product, as nvcc contracts them.
pub fn float(op: FloatOp, format: Float, mut operands: Vec<Expr>, span: Span) -> Expr {
    if operands.iter().all(|operand| constant(operand).is_some()) {
        let bits = std::array::from_fn(|index| operands.get(index).and_then(constant).unwrap_or(0));
        return Expr::Const(op.apply(format, bits));
    }
    let is_product = |operand: &Expr| matches!(operand, Expr::Float(FloatOp::Mul, same, ..) if *same == format);
    let product = operands.iter().position(is_product).filter(|_| matches!(op, FloatOp::Add | FloatOp::Sub));
    let Some(product) = product else { return Expr::Float(op, format, operands, span) };
    let mut terms = operands.remove(product).operands().to_vec();
    terms.append(&mut operands);
    if op == FloatOp::Sub {
        let negated = if product == 0 { 2 } else { 1 };
        terms[negated] = float(FloatOp::Neg, format, vec![terms[negated].clone()], span);
    }
    Expr::Float(FloatOp::MulAdd, format, terms, span)
}

pub fn fused(instructions: u8, value: Expr) -> Expr {
    if value.operands().is_empty() { value } else { Expr::Fused(instructions, Box::new(value)) }
}

/// `address + bytes`.
pub fn offset(address: Expr, bytes: u64) -> Expr {
    binary(Add, Int::I64, address, Expr::Const(bytes as i64), Span::default())
}

pub fn unary(op: UnaryOp, int: Int, operand: Expr) -> Expr {
    constant(&operand)
        .map_or_else(|| Expr::Unary(op, int, Box::new(operand)), |value| Expr::Const(op.apply(int, value)))
}

/// Converts between integer types. `from` is `None` where any bits may come.
pub fn cast(expr: Expr, from: Option<Int>, to: Int) -> Expr {
    let widens = |from: Int| from == to || from.bits < to.bits && (to.signed || !from.signed);
    if to.bits == 64 || from.is_some_and(widens) {
        return expr;
    }
    retyped(&expr, to).unwrap_or_else(|| unary(UnaryOp::Cast, to, expr))
}

/// The same 32 bits, computed in another type. It spares the cast in `int i = blockIdx.x * blockDim.x + threadIdx.x`.
fn retyped(expr: &Expr, to: Int) -> Option<Expr> {
    match expr {
        Expr::Const(value) => Some(Expr::Const(to.wrap(*value))),
        _ if to.bits != 32 => None,
        Expr::Builtin(..) => Some(expr.clone()),
        Expr::Binary(op @ (Add | Sub | Mul), Int { bits: 32, .. }, pair, span) => {
            Some(Expr::Binary(*op, to, Box::new([retyped(&pair[0], to)?, retyped(&pair[1], to)?]), *span))
        }
        _ => None,
    }
}

pub fn select(condition: Expr, a: Expr, b: Expr) -> Expr {
    match constant(&condition) {
        Some(0) => b,
        Some(_) => a,
        None => Expr::Select(Box::new([condition, a, b])),
    }
}

/// Negates a `bool`.
pub fn not(condition: Expr) -> Expr {
    match condition {
        Expr::Binary(op @ (Eq | Ne | Lt | Le), int, pair, span) => {
            let [a, b] = *pair;
            match op {
                Eq => binary(Ne, int, a, b, span),
                Ne => binary(Eq, int, a, b, span),
                Lt => binary(Le, int, b, a, span),
                _ => binary(Lt, int, b, a, span),
            }
        }
        Expr::Opaque(..) => condition,
        _ => binary(Eq, Int::I32, condition, Expr::Const(0), Span::default()),
    }
}

/// One instruction on these operands, or none if they are all literals.
pub fn opaque(mut operands: Vec<Expr>, span: Span) -> Expr {
    operands.retain(|operand| !is_literal(operand) && constant(operand).is_none());
    operands.dedup();
    Expr::Opaque(operands, span)
}

/// Divides by 1 wherever `reached` is false, so that the expression is safe to evaluate everywhere.
pub fn guard_divisions(expr: &Expr, reached: &Expr) -> Expr {
    let operand = |index: usize| guard_divisions(&expr.operands()[index], reached);
    match expr {
        _ if !may_divide_by_zero(expr) => expr.clone(),
        Expr::Binary(op @ (Div | Rem), int, _, span) => {
            binary(*op, *int, operand(0), select(reached.clone(), operand(1), Expr::Const(1)), *span)
        }
        _ => rebuild(expr, &operand),
    }
}
