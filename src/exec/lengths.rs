//! How the length of a block's work may differ from its neighbours', from the steps alone.

use super::code::{Code, Op, Pc, Step};
use super::values::Reg;
use crate::collect::Collect;
use crate::ir::{BinaryOp, Builtin, UnaryOp};
use crate::report::AccessKind;
use rustc_hash::FxHashSet;

/// How a value differs from block to block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    None,
    /// By arithmetic on the block's index, which a few blocks show.
    Regular,
    BlockIndex,
    /// By a buffer's contents, by a hash, or by naming one block.
    Erratic,
}

/// It is erratic only if something erratic decides whether a loop runs, or when it ends.
pub fn spread(code: &Code) -> Spread {
    let mut flow = Flow { code, registers: vec![Spread::None; code.registers.len()], arrays: Spread::None };
    let (mut pc, mut erratic_until, mut repeated) = (0, 0, FxHashSet::default());
    let mut of_branches = Spread::None;
    while let Some(step) = code.steps.get(pc as usize) {
        let is_guarded = pc < erratic_until;
        pc += 1;
        match step.op {
            Op::Repeat { .. } if is_guarded => return Spread::Erratic,
            // A second trip sees what the first left.
            Op::Repeat { target, .. } if repeated.insert(pc) => (pc, erratic_until) = (target, 0),
            Op::Branch { target, .. } | Op::Jump { target } => {
                let condition = flow.of(&step.from);
                of_branches = of_branches.max(condition);
                if is_guarded || condition == Spread::Erratic {
                    erratic_until = Pc::max(erratic_until, target);
                }
            }
            _ => flow.follow(step, is_guarded),
        }
    }
    of_branches.min(Spread::Regular)
}

struct Flow<'a> {
    code: &'a Code,
    registers: Vec<Spread>,
    /// Of all that has been put in shared and local memory.
    arrays: Spread,
}

impl Flow<'_> {
    fn of(&self, registers: &[Reg]) -> Spread {
        registers.iter().map(|&reg| self.registers[reg as usize]).max().unwrap_or(Spread::None)
    }

    fn follow(&mut self, step: &Step, is_guarded: bool) {
        let spread = match (step.op, self.of(&step.from)) {
            _ if is_guarded => Spread::Erratic,
            (Op::Builtin(Builtin::BlockIdx, _), _) => Spread::BlockIndex,
            (Op::ThreadIndex { per_block: 1.., .. }, _) => Spread::Regular,
            (Op::Move | Op::Unary(UnaryOp::Cast, _), spread) | (_, spread @ Spread::None) => spread,
            (Op::Global(_) | Op::Unary(UnaryOp::Hash, _), _) => Spread::Erratic,
            (Op::Binary(BinaryOp::Eq | BinaryOp::Ne, ..), Spread::BlockIndex) => Spread::Erratic,
            (_, Spread::BlockIndex) => Spread::Regular,
            (_, spread) => spread,
        };
        match step.op {
            Op::Global(site) | Op::Array(site) => {
                let (site, is_array) = (&self.code[site], matches!(step.op, Op::Array(_)));
                let fields = site.fields.iter().map(|field| field.reg).collect_vec();
                if is_array && site.writes_values {
                    self.arrays = self.arrays.max(spread).max(self.of(&fields)).max(self.of(&site.operands));
                }
                if site.kind != AccessKind::Store {
                    let loaded = if is_array { spread.max(self.arrays) } else { spread };
                    fields.iter().for_each(|&reg| self.registers[reg as usize] = loaded);
                }
            }
            _ if step.to as usize >= self.code.variables => {}
            _ if step.keeps_until == 0 => self.registers[step.to as usize] = spread,
            _ => self.registers[step.to as usize] = spread.max(self.registers[step.to as usize]),
        }
    }
}
