//! Floating-point arithmetic.

use super::Lowering;
use super::registers::{TRUTH, pack};
use super::word::Word;
use crate::diagnostic::Span;
use crate::ir::fold::fused;
use crate::ir::{Expr, Float, FloatOp, Function, Int, Precision, Rounding};
use crate::ptx::Fallible;
use crate::ptx::code::Instruction;
use crate::ptx::opcode::Arithmetic;

/// The outcomes of comparing two floats for which a relation holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Relation(u8);

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

pub const RELATIONS: [(&str, Relation); 14] = [
    ("eq", Relation(EQUAL)),
    ("ne", Relation(LESS | GREATER)),
    ("lt", Relation(LESS)),
    ("le", Relation(LESS | EQUAL)),
    ("gt", Relation(GREATER)),
    ("ge", Relation(GREATER | EQUAL)),
    ("num", Relation(LESS | EQUAL | GREATER)),
    ("equ", Relation(UNORDERED | EQUAL)),
    ("neu", Relation(UNORDERED | LESS | GREATER)),
    ("ltu", Relation(UNORDERED | LESS)),
    ("leu", Relation(UNORDERED | LESS | EQUAL)),
    ("gtu", Relation(UNORDERED | GREATER)),
    ("geu", Relation(UNORDERED | GREATER | EQUAL)),
    ("nan", Relation(UNORDERED)),
];

impl Relation {
    pub fn test(self, format: Float, operands: &[Expr], span: Span) -> Expr {
        let compare =
            |op, a: usize| Word(Expr::Float(op, format, vec![operands[a].clone(), operands[1 - a].clone()], span));
        let order = if self.0 & EQUAL == 0 { FloatOp::Lt } else { FloatOp::Le };
        match (self.0 & UNORDERED != 0, self.0 & LESS != 0, self.0 & GREATER != 0) {
            (true, ..) => fused(1, Word(Self(!self.0 & !UNORDERED).test(format, operands, span)).equals(0).0),
            (_, true, true) => fused(1, (compare(order, 0) | compare(order, 1)).0),
            (_, true, false) => compare(order, 0).0,
            (_, false, true) => compare(order, 1).0,
            (_, false, false) => compare(FloatOp::Eq, 0).0,
        }
    }
}

/// Applies `.rz`, `.rm` or `.rp`.
pub fn rounded(instruction: &Instruction, op: FloatOp) -> FloatOp {
    let modes = [("rz", Rounding::ToZero), ("rm", Rounding::Down), ("rp", Rounding::Up)];
    instruction.choice(&modes).map_or(op, |rounding| op.rounded(rounding))
}

/// Applies `.sat` or `.relu`, which are a part of their instruction.
pub fn clamped(instruction: &Instruction, format: Float, value: Expr) -> Expr {
    let bound =
        |op, value, limit| Expr::Float(op, format, vec![value, Expr::Const(format.encode(limit))], instruction.span);
    match instruction.choice(&[("sat", true), ("relu", false)]) {
        Some(true) => fused(1, bound(FloatOp::Min, bound(FloatOp::Max, value, 0.0), 1.0)),
        Some(false) => fused(1, bound(FloatOp::Max, value, 0.0)),
        None => value,
    }
}

impl Lowering<'_> {
    pub(super) fn float(&mut self, instruction: &Instruction, op: Arithmetic) -> Fallible<()> {
        let (ty, span) = (instruction.ty(), self.span);
        let (Some(format), [_], false) = (ty.format(), &instruction.types[..], instruction.has("xorsign")) else {
            return self.uncomputed(instruction);
        };
        let is_fast = instruction.has("approx") || instruction.has("full");
        let call = |function| FloatOp::Call(function, if is_fast { Precision::Fast } else { Precision::Full });
        let (op, operands) = match op {
            Arithmetic::Add => (FloatOp::Add, 2),
            Arithmetic::Sub => (FloatOp::Sub, 2),
            Arithmetic::Mul => (FloatOp::Mul, 2),
            Arithmetic::Mad => (FloatOp::MulAdd, 3),
            Arithmetic::Min => (FloatOp::Min, 2),
            Arithmetic::Max => (FloatOp::Max, 2),
            Arithmetic::Abs => (FloatOp::Abs, 1),
            Arithmetic::Neg => (FloatOp::Neg, 1),
            Arithmetic::CopySign => (FloatOp::CopySign, 2),
            Arithmetic::Div => (call(Function::Div), 2),
            Arithmetic::Reciprocal => (call(Function::Reciprocal), 1),
            Arithmetic::Sqrt => (call(Function::Sqrt), 1),
            Arithmetic::Rsqrt => (call(Function::Rsqrt), 1),
            Arithmetic::Sin => (call(Function::Sin), 1),
            Arithmetic::Cos => (call(Function::Cos), 1),
            Arithmetic::Log2 => (call(Function::Log2), 1),
            Arithmetic::Exp2 => (call(Function::Exp2), 1),
            Arithmetic::Tanh => (call(Function::Tanh), 1),
            Arithmetic::Test => return self.classify(instruction, format),
            Arithmetic::Rem | Arithmetic::Sad | Arithmetic::Dot => return self.not_understood(instruction),
        };
        if instruction.operands.len() != 1 + operands {
            return self.uncomputed(instruction);
        }
        let mut results = self.elementwise(&instruction.operands[1..], ty, &|mut operands| {
            // PTX names the sign first.
            if op == FloatOp::CopySign {
                operands.reverse();
            }
            clamped(instruction, format, Expr::Float(rounded(instruction, op), format, operands, span))
        })?;
        let value = if ty.elements == 1 { results.remove(0) } else { pack(results, ty.bits).instruction(ty.int()) };
        self.write(instruction.operand(0), value, ty.int())
    }

    /// `testp`. Floats without their sign are in the same order as their bits.
    fn classify(&mut self, instruction: &Instruction, format: Float) -> Fallible<()> {
        let [value] = self.sources(instruction, instruction.ty())?;
        let (magnitude, infinity) = (value & Word::ones(i64::from(format.bits()) - 1), format.encode(f64::INFINITY));
        let least_normal = infinity & -infinity;
        let classes = [
            ("finite", (0, infinity - 1)),
            ("infinite", (infinity, infinity)),
            ("number", (0, infinity)),
            ("notanumber", (infinity + 1, i64::MAX)),
            ("normal", (least_normal, infinity - 1)),
            ("subnormal", (1, least_normal - 1)),
        ];
        let Some((least, most)) = instruction.choice(&classes) else { return self.not_understood(instruction) };
        let is_inside = magnitude.clone().max(least).min(most).equals(magnitude.clone());
        // PTX counts zero as normal.
        let truth = if instruction.has("normal") { is_inside | magnitude.equals(0) } else { is_inside };
        self.write(instruction.operand(0), truth.instruction(Int::I64), TRUTH)
    }
}
