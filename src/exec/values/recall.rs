//! What runs of floating-point steps gave for earlier warps. Floats follow no rule of shapes, but many come up again.

use super::{Frame, Reg, Value};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A run has at most so many inputs, and so many outputs.
pub const MOST_OPERANDS: usize = 4;
const MEMOS: usize = 1 << 10;

type Operands = [Value; MOST_OPERANDS];

#[derive(Clone, Default)]
pub struct Memo {
    question: Option<(u32, Operands)>,
    answer: Option<Operands>,
}

impl Frame {
    /// Gives the outputs what the run with this number makes of the inputs. Only a question that comes up twice takes up shapes.
    pub fn recall(&mut self, run: u32, inputs: &[Reg], outputs: &[Reg], work_out: impl FnOnce(&mut Self)) {
        let operands = self.operands(inputs);
        let slot = FxBuildHasher.hash_one((run, operands)) as usize % MEMOS;
        self.memos.resize(MEMOS, Memo::default());
        let (memo, question) = (&mut self.memos[slot], operands.map(|operands| (run, operands)));
        let is_asked_again = question.is_some() && memo.question == question;
        match memo.answer {
            Some(answer) if is_asked_again => {
                return outputs.iter().zip(answer).for_each(|(&reg, value)| self.set(reg, value));
            }
            _ if question.is_some() => *memo = Memo { question, answer: None },
            _ => {}
        }
        work_out(self);
        if is_asked_again {
            outputs.iter().for_each(|&reg| self.give_shape(reg));
            self.memos[slot].answer = self.operands(outputs);
        }
    }

    /// Unless one is loose.
    fn operands(&self, registers: &[Reg]) -> Option<Operands> {
        let mut operands = Operands::default();
        for (operand, &reg) in operands.iter_mut().zip(registers) {
            *operand = Some(self.get(reg)).filter(|value| !value.is_loose())?;
        }
        Some(operands)
    }

    fn give_shape(&mut self, reg: Reg) {
        let value = self.get(reg);
        if value.is_loose()
            && let Some(shaped) = self.shape(&self.lanes(reg))
        {
            self.set(reg, shaped.tainted_by(value));
        }
    }
}
