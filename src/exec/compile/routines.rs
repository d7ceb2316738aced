//! Finds the runs of floating-point steps whose results are worth remembering from warp to warp.

use crate::collect::Collect;
use crate::exec::code::{Code, Op, Pc, Routine, Step};
use crate::exec::values::{MOST_OPERANDS, Reg};

/// `last_uses` says, for each step, until which step its result is needed.
pub fn find(code: &mut Code, last_uses: &[Pc]) {
    let mut is_target = vec![false; code.steps.len()];
    for step in &code.steps {
        if let Op::Branch { target, .. } | Op::Jump { target } | Op::Repeat { target, .. } = step.op {
            is_target[target as usize] = true;
        }
    }
    let mut pc = 0;
    while let Some(step) = code.steps.get(pc) {
        let (mut routine, starts_one) = (Routine::default(), matches!(step.op, Op::Float(..)));
        for (next, step) in code.steps.iter().enumerate().skip(pc) {
            if !starts_one || next > pc && is_target[next] || !routine.take(step, code.variables as Reg) {
                break;
            }
        }
        let end = pc + routine.steps.len();
        let outlasting = routine.steps.iter().zip(&last_uses[pc..]).filter(|(_, last)| **last as usize >= end);
        routine.outputs = outlasting.map(|(step, _)| step.to).collect_vec();
        if routine.outputs.len() <= MOST_OPERANDS && routine.steps.len() > 1 {
            code.steps[pc].op = Op::Routine(code.routines.len() as u32);
            code.routines.push(routine);
        }
        pc = end.max(pc + 1);
    }
}

impl Routine {
    /// Adds a step, if it only computes, writes every lane and leaves few enough inputs.
    fn take(&mut self, step: &Step, variables: Reg) -> bool {
        let mut inputs = self.inputs.clone();
        for reg in step.from {
            if reg < variables && !inputs.contains(&reg) && self.steps.iter().rev().all(|earlier| earlier.to != reg) {
                inputs.push(reg);
            }
        }
        let fits = step.op.is_arithmetic() && step.keeps_until == 0 && inputs.len() <= MOST_OPERANDS;
        if fits {
            self.inputs = inputs;
            self.steps.push(*step);
        }
        fits
    }
}
