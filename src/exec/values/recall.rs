//! What runs of floating-point steps gave for earlier warps. Floats follow no rule of shapes, but many come up again.

use super::{Frame, Reg, Value};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// A run has at most so many inputs, and so many outputs.
pub const MOST_OPERANDS: usize = 4;
const MEMOS: usize = 1 << 10;

type Operands = [Value; MOST_OPERANDS];

#[derive(Clone, Default)]
pub struct Memo {
    run: Option<u32>,
    question: Operands,
    answer: Option<Operands>,
}

impl Frame {
    /// Gives the outputs what the run with this number makes of the inputs. Only a question that comes up twice takes up shapes.
    #[inline(always)]
    pub fn recall(&mut self, run: u32, inputs: &[Reg], outputs: &[Reg], work_out: impl FnOnce(&mut Self)) {
        let mut hasher = FxHasher::with_seed(run as usize);
        for &reg in inputs {
            self.get(reg).hash(&mut hasher);
        }
        let slot = hasher.finish() as usize % MEMOS;
        let is_asked_again = self.memos.get(slot).is_some_and(|memo| {
            memo.run == Some(run) && inputs.iter().zip(&memo.question).all(|(&reg, asked)| self.get(reg) == *asked)
        });
        if is_asked_again && let Some(answer) = self.memos[slot].answer {
            return outputs.iter().zip(&answer).for_each(|(&reg, &value)| self.set(reg, value));
        }
        if let Some(question) = self.operands(inputs) {
            self.memos.resize(MEMOS, Memo::default());
            self.memos[slot] = Memo { run: Some(run), question, answer: None };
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
