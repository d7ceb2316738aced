//! The atomic functions.

use super::Lowerer;
use super::value::{Operand, Place, Region, Value};
use crate::ir::{Access, Atomic, AtomicOp, BinaryOp, Dialect, Expr, FloatOp, Int, Stmt};
use crate::lang::Fallible;
use crate::lang::lexer::among;

pub const ATOMICS: &str =
    "atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor";

/// An atomic function's name without its scope.
pub fn atomic_named(name: &str) -> Option<&str> {
    Some(name.trim_end_matches("_block").trim_end_matches("_system")).filter(|name| among(ATOMICS, name))
}

impl Lowerer {
    pub(super) fn atomic(&mut self, name: &str, place: Place, mut operands: Vec<Value>) -> Fallible<Value> {
        if place.region == Region::Generic {
            return self.through_generic(place, true, &mut |this, place| this.atomic(name, place, operands.clone()));
        }
        self.require(self.body.dialect.unwrap_or(Dialect::Cuda))?;
        let (bytes, count) = (self.layouts.bytes(&place.ty), self.leaves(&place.ty)?.len());
        if !bytes.is_power_of_two() || bytes > 16 {
            return self.mismatch("a type that has atomics", &place.ty);
        }
        let wanted = if name == "atomicCAS" { 2 } else { 1 };
        if operands.len() != wanted {
            return self.fail(format!("`{name}` takes {} arguments, not {}", wanted + 1, operands.len() + 1));
        }
        let (op, operand) = if place.ty.held().is_some() {
            let mut next =
                |this: &mut Self| this.coerce(Operand::Value(operands.remove(0)), &place.ty).map(Value::expr);
            match name {
                "atomicCAS" => (AtomicOp::ExchangeIf(next(self)?), next(self)?),
                _ => (operation(name, &place), next(self)?),
            }
        } else {
            (AtomicOp::Opaque, self.opaque(place.ty.clone(), operands)?.expr())
        };
        let access = Access { read_only: false, hints: Vec::new(), ..self.access(&place, 0, bytes, &[])? };
        let (int, result) = (place.ty.held().unwrap_or(Int::U32), self.variable(true));
        self.emit(Stmt::Atomic(Box::new(Atomic { access, op, int, operand, result: Some(result) })));
        Ok(Value { ty: place.ty, parts: vec![Expr::Var(result).into(); count] })
    }
}

fn operation(name: &str, place: &Place) -> AtomicOp {
    let (on_integers, on_floats) = match name {
        "atomicExch" => return AtomicOp::Exchange,
        "atomicInc" => return AtomicOp::Increment,
        "atomicDec" => return AtomicOp::Decrement,
        "atomicAdd" => (BinaryOp::Add, Some(FloatOp::Add)),
        "atomicSub" => (BinaryOp::Sub, Some(FloatOp::Sub)),
        "atomicMin" => (BinaryOp::Min, Some(FloatOp::Min)),
        "atomicMax" => (BinaryOp::Max, Some(FloatOp::Max)),
        "atomicAnd" => (BinaryOp::And, None),
        "atomicOr" => (BinaryOp::Or, None),
        "atomicXor" => (BinaryOp::Xor, None),
        _ => return AtomicOp::Opaque,
    };
    match on_floats.zip(place.ty.format()) {
        Some((op, format)) => AtomicOp::Float(op, format),
        None if place.ty.int().is_some() => AtomicOp::Int(on_integers),
        None => AtomicOp::Opaque,
    }
}
