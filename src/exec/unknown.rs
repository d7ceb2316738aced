//! Branches on values that are not computed.
//!
//! If all that hangs on such a branch is arithmetic and shared memory, it is skipped, and whatever it
//! would have written becomes unknown in turn. Anything else is an error.

use super::code::{Op, Pc};
use super::frame::Reg;
use super::warp::Warp;
use super::{Fault, Machine};
use crate::ir::Space;
use crate::report::AccessKind;

/// The steps that a branch decides on.
#[derive(Clone)]
pub struct Region {
    end: Pc,
    cost: u64,
    registers: Vec<Reg>,
    arrays: Vec<usize>,
}

impl Machine {
    /// Returns where the warp goes on.
    pub(super) fn skip_unknown_branch(&mut self, warp: &Warp, condition: Reg, cost: &mut u64) -> Result<Pc, Fault> {
        let (pc, cause) = (warp.pc - 1, self.frame.get(condition).cause);
        if !self.regions.contains_key(&pc) {
            let region = self.region(pc).ok_or_else(|| self.unknown_branch(self.code.spans[pc as usize], cause))?;
            self.regions.insert(pc, region);
        }
        let region = &self.regions[&pc];
        for &reg in &region.registers {
            let value = &mut self.frame.values[reg as usize];
            (value.unknown, value.cause) = (value.unknown | warp.active, cause);
        }
        region.arrays.iter().for_each(|&array| self.arrays.forget(array, warp));
        *cost += region.cost;
        Ok(region.end)
    }

    /// The smallest run of steps around a branch that no jump leaves, unless it reaches the caches or a barrier.
    fn region(&self, branch: Pc) -> Option<Region> {
        let mut region = Region { end: branch + 1, cost: 0, registers: Vec::new(), arrays: Vec::new() };
        let (mut start, mut pc) = (branch, branch);
        while pc < region.end {
            let step = self.code.steps[pc as usize];
            pc += 1;
            region.cost += u64::from(step.cost);
            match step.op {
                Op::Branch { target, .. } | Op::Jump { target } => region.end = region.end.max(target),
                Op::Repeat { target, .. } if target < start => (start, pc, region.cost) = (target, target, 0),
                // Other steps write temporaries, or variables that end with the region.
                Op::Move { to, blend: true, .. } => region.registers.push(to),
                Op::Access { site } => {
                    let site = &self.code.sites[site as usize];
                    let array = site.array.filter(|&array| self.code.arrays[array].space != Space::Local)?;
                    region.arrays.extend((site.kind != AccessKind::Load).then_some(array));
                }
                Op::Barrier | Op::Copy { .. } | Op::Reserve { .. } => return None,
                _ => {}
            }
        }
        Some(region)
    }
}
