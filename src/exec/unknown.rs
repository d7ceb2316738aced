//! Branches on values that are not computed.
//!
//! If all that hangs on such a branch is arithmetic and shared memory, it is skipped at the cost of one pass,
//! and whatever it would have written becomes unknown in turn. Anything else is an error.

use super::code::{Code, Op, Pc};
use super::pipes::Cost;
use super::values::Reg;
use crate::ir::Space;
use crate::report::AccessKind;

/// The steps that a branch decides on.
pub struct Region {
    pub end: Pc,
    pub cost: Cost,
    pub registers: Vec<Reg>,
    /// Those that it stores to, and whose contents are kept.
    pub arrays: Vec<usize>,
}

impl Region {
    /// The smallest run of steps around a branch that no jump leaves, unless it reaches the caches or a barrier.
    pub fn around(code: &Code, branch: Pc) -> Option<Self> {
        let mut region = Self { end: branch + 1, cost: Cost::default(), registers: Vec::new(), arrays: Vec::new() };
        let (mut start, mut pc) = (branch, branch);
        while pc < region.end {
            let step = code.steps[pc as usize];
            pc += 1;
            match step.op {
                Op::Branch { target, .. } | Op::Jump { target } => region.end = region.end.max(target),
                Op::Repeat { target, .. } if target < start => {
                    (start, pc, region.cost) = (target, target, Cost::default())
                }
                Op::Spend { cost, .. } | Op::Owe { cost } => region.cost = region.cost.then(code.costs[cost as usize]),
                Op::Array(site) => {
                    let array = code[site].array.filter(|&array| code.arrays[array].space != Space::Local)?;
                    region
                        .arrays
                        .extend((code[site].kind != AccessKind::Load && code.arrays[array].kept).then_some(array));
                }
                Op::Global(site) if code[site].unseen => {}
                Op::Global(_) | Op::AsyncLoad(..) | Op::TensorCopy(..) | Op::Copy(..) | Op::Reserve => {
                    return None;
                }
                Op::Barrier { .. } | Op::Mbarrier(..) => return None,
                _ if step.to == code.scratch[0] => {}
                _ => region.registers.push(step.to),
            }
        }
        Some(region)
    }
}
