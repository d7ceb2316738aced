//! `mov` and `cvt`.

use super::Lowering;
use super::arithmetic::saturate;
use super::float::{clamped, rounded};
use super::registers::pack;
use super::word::{Word, cast};
use crate::collect::Collect;
use crate::ir::fold::fused;
use crate::ir::{BinaryOp, Expr, FloatOp, Int, Rounding};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand};
use crate::ptx::types::{Class, Type};

const TO_WHOLE: [(&str, Rounding); 4] =
    [("rni", Rounding::Nearest), ("rzi", Rounding::ToZero), ("rmi", Rounding::Down), ("rpi", Rounding::Up)];

impl Lowering<'_> {
    /// `mov`, which also joins and splits registers.
    pub(super) fn copy(&mut self, instruction: &Instruction) -> Fallible<()> {
        let (to, from, ty) = (instruction.operand(0), instruction.operand(1), instruction.ty());
        let part = |count: usize| Type::scalar(Class::Unsigned, ty.width() / count as u8);
        // The halves of 64 bits are two registers on the chip, so moving them takes no instruction.
        let instructions = u8::from(ty.width() < 64);
        match (to.parts().len(), from.parts().len()) {
            (count, other) if count == other => {
                let ty = if ty.width() > 64 { Type::B64 } else { ty };
                let mut values = Vec::new();
                for source in from.parts() {
                    let ty = if matches!(source, Operand::Single(_) | Operand::Double(_)) {
                        ty
                    } else {
                        self.as_held(source, ty)
                    };
                    values.push((self.read(source, ty)?, ty.int()));
                }
                self.write_parts(to, values)
            }
            (1, count @ (2 | 4)) if ty.width() <= 64 => {
                let parts = from.parts().iter().map(|source| self.read(source, part(count))).try_collect_vec()?;
                self.write(to, fused(instructions, pack(parts, part(count).bits).0), ty.unsigned().int())
            }
            (count @ (2 | 4), 1) if ty.width() <= 64 => {
                let (whole, part) = (self.word(from, ty)?, part(count));
                let field =
                    |index: i64| (whole.clone().field(index * i64::from(part.bits), part.int()).free(), part.int());
                self.write_parts(to, (0..count as i64).map(field).collect_vec())
            }
            _ => self.uncomputed(instruction),
        }
    }

    pub(super) fn convert(&mut self, instruction: &Instruction) -> Fallible<()> {
        let [to, from] = instruction.types[..] else { return self.not_understood(instruction) };
        if [to, from].iter().any(|ty| ty.class == Class::MiniFloat) || from.elements > 1 {
            return self.uncomputed(instruction);
        }
        // The first of two sources goes to the upper half.
        let mut elements = Vec::new();
        for index in (1..=usize::from(to.elements)).rev() {
            let source = self.read(instruction.operand(index), from)?;
            elements.push(converted(instruction, source, from, to.element()));
        }
        let value = if to.elements == 1 { elements.remove(0) } else { pack(elements, to.bits).instruction(to.int()) };
        self.write(instruction.operand(0), value, to.int())
    }
}

fn converted(instruction: &Instruction, value: Expr, from: Type, to: Type) -> Expr {
    let (rounding, span) = (instruction.choice(&TO_WHOLE), instruction.span);
    let (op, format) = match (from.format(), to.format()) {
        (None, None) if instruction.has("sat") => {
            let is_vast = from.int() == Int::U64 && to.int() != Int::U64;
            let value = if is_vast { Word(value).with(BinaryOp::Min, Int::U64, i64::MAX) } else { Word(value) };
            return saturate(value, to.int()).instruction(to.int());
        }
        (None, None) => return cast(value, from.int(), to.int()),
        (Some(format), None) => {
            return Expr::Float(
                FloatOp::ToInt(to.int(), rounding.unwrap_or(Rounding::ToZero)),
                format,
                vec![value],
                span,
            );
        }
        (None, Some(format)) => (FloatOp::FromInt(from.int()), format),
        (Some(source), Some(format)) if source != format => (FloatOp::FromFloat(source), format),
        (Some(_), Some(format)) => match rounding {
            Some(rounding) => (FloatOp::Round(rounding), format),
            None => return clamped(instruction, format, value),
        },
    };
    clamped(instruction, format, Expr::Float(rounded(instruction, op), format, vec![value], span))
}
