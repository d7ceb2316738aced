//! C's operators on numbers and pointers.

use super::value::{Operand, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Expr, FloatOp, Int};
use crate::lang::Fallible;
use crate::lang::types::{INT, LONG, Type};

/// The operation, and whether its operands are swapped.
fn operation_of(operator: &str) -> (BinaryOp, bool) {
    let op = match operator {
        "+" => Add,
        "-" => Sub,
        "*" => Mul,
        "/" => Div,
        "%" => Rem,
        "<<" => Shl,
        ">>" => Shr,
        "&" => And,
        "|" => Or,
        "^" => Xor,
        "==" => Eq,
        "!=" => Ne,
        "<" | ">" => Lt,
        "<=" | ">=" => Le,
        "min" => Min,
        _ => Max,
    };
    (op, matches!(operator, ">" | ">="))
}

impl Lowerer {
    pub(super) fn operation(&mut self, op: BinaryOp, int: Int, a: Expr, b: Expr) -> Expr {
        self.bounded(fold::binary(op, int, a, b, self.site.span))
    }

    /// `operator` is a binary operator's text, `min` or `max`.
    pub(super) fn arithmetic(&mut self, operator: &str, a: Value, b: Value) -> Fallible<Value> {
        let operands = if self.is_rehearsing() { vec![a.clone(), b.clone()] } else { Vec::new() };
        let result = self.operate(operator, a, b)?;
        Ok(self.derived(result, operator, &operands))
    }

    fn operate(&mut self, operator: &str, a: Value, b: Value) -> Fallible<Value> {
        let (op, swapped) = operation_of(operator);
        let (a, b) = if swapped || op == Add && b.ty.is_pointer() { (b, a) } else { (a, b) };
        let compares = matches!(op, Eq | Ne | Lt | Le);
        let on_floats = !matches!(op, Rem | Shl | Shr | And | Or | Xor);
        match (&a.ty, &b.ty) {
            (x, y) if x.is_integer() && y.is_integer() => self.on_integers(op, a, b),
            (x, y) if x.is_number() && y.is_number() && on_floats => self.on_floats(op, a, b),
            (Type::Pointer(element, _), y) if y.is_integer() && matches!(op, Add | Sub) => {
                let bytes = Expr::Const(self.layouts.bytes(element) as i64);
                let (ty, pointer) = (a.ty.clone(), a.scalar().present());
                let offset = self.operation(Mul, Int::I64, b.expr(), bytes);
                Ok(Value::new(ty, Scalar { expr: self.operation(op, Int::I64, pointer.expr, offset), ..pointer }))
            }
            (Type::Pointer(element, _), Type::Pointer(..)) if op == Sub => {
                let bytes = Expr::Const(self.layouts.bytes(element).max(1) as i64);
                let [a, b] = self.comparable(a.scalar(), b.scalar())?;
                let distance = self.operation(Sub, Int::I64, a.expr, b.expr);
                Ok(Value::new(LONG, self.operation(Div, Int::I64, distance, bytes)))
            }
            (x, y) if compares && x.int().is_some() && y.int().is_some() => {
                let [a, b] = self.comparable(a.scalar(), b.scalar())?;
                let space = |scalar: &Scalar| {
                    Some(scalar.region()).filter(|region| matches!(region, Region::Shared(_) | Region::Object(_)))
                };
                let apart = space(&a) != space(&b) && matches!(op, Eq | Ne);
                if apart && (a.tag.may_be_null() || b.tag.may_be_null()) {
                    return self.untestable_pointer();
                }
                let result =
                    if apart { Expr::Const((op == Ne).into()) } else { self.operation(op, Int::I64, a.expr, b.expr) };
                Ok(Value::new(Type::Bool, result))
            }
            (x, y) if x == y && on_floats && self.is_packed_pair(x) => self.on_floats(op, a, b),
            (x, y) => self.fail(format!(
                "`{operator}` does not apply to `{}` and `{}`",
                self.layouts.name(x),
                self.layouts.name(y)
            )),
        }
    }

    /// `half2` and its kin, on which one instruction works.
    fn is_packed_pair(&self, ty: &Type) -> bool {
        self.pair_format(ty).is_some()
    }

    fn on_integers(&mut self, op: BinaryOp, a: Value, b: Value) -> Fallible<Value> {
        let shifts = matches!(op, Shl | Shr);
        let ty = if shifts { a.ty.promoted() } else { a.ty.common(&b.ty) };
        let int = ty.int().unwrap_or(Int::I32);
        let a = self.convert(Operand::Value(a), &ty)?.scalar();
        let b = if shifts { b } else { self.convert(Operand::Value(b), &ty)? }.scalar();
        if let (true, Expr::Const(x), Expr::Const(y)) = (self.folding, &a.expr, &b.expr) {
            self.check_constant(op, int, *x, *y)?;
        }
        // An address in shared memory stays one through the arithmetic of inline PTX's operands.
        let tag = match (op, a.tag, b.tag) {
            (Add | Sub | And | Or | Xor, tag, Tag::None) | (Add, Tag::None, tag) => tag,
            _ => Tag::None,
        };
        let expr = self.operation(op, int, a.expr, b.expr);
        Ok(Value::new(if matches!(op, Eq | Ne | Lt | Le) { Type::Bool } else { ty }, Scalar { expr, tag }))
    }

    fn check_constant(&self, op: BinaryOp, int: Int, x: i64, y: i64) -> Fallible<()> {
        let exact = match op {
            Div | Rem if y == 0 => return self.fail("division by zero"),
            Shl | Shr if y as u64 >= u64::from(int.bits) => return self.overflow(int),
            Add => x.checked_add(y),
            Sub => x.checked_sub(y),
            Mul => x.checked_mul(y),
            Div => x.checked_div(y),
            // C++ lets a 1 be shifted into the sign bit.
            Shl if x == 1 => return Ok(()),
            Shl => Some(x << y).filter(|shifted| shifted >> y == x),
            _ => return Ok(()),
        };
        if int.signed && exact.is_none_or(|exact| int.wrap(exact) != exact) { self.overflow(int) } else { Ok(()) }
    }

    fn overflow(&self, int: Int) -> Fallible<()> {
        let error = self.error(format!("this overflows `{}`", self.layouts.name(&Type::Int(int))));
        Err(if int.bits < 64 {
            error.with_help("compute it in 64 bits, as in `4LL * 1024 * MiB` or `4 * GiB`")
        } else {
            error
        }
        .into())
    }

    /// `-`, `+`, `~` or `!`.
    pub(super) fn unary(&mut self, operator: &str, value: Value) -> Fallible<Value> {
        match operator {
            "!" => {
                let truth = self.truth(value)?;
                Ok(Value::new(Type::Bool, self.bounded(fold::not(truth))))
            }
            "~" => self.arithmetic("^", value, Value::constant(INT, -1)),
            "-" if value.ty.is_integer() => self.arithmetic("-", Value::constant(INT, 0), value),
            "-" if value.ty.is_number() || self.is_packed_pair(&value.ty) => {
                self.float_operation(FloatOp::Neg, &value.ty.clone(), vec![value])
            }
            _ if value.ty.is_integer() => self.convert(Operand::Value(value.clone()), &value.ty.promoted()),
            _ if value.ty.is_number() || self.is_packed_pair(&value.ty) => Ok(value),
            _ => self.mismatch("a number", &value.ty),
        }
    }
}
