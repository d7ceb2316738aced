//! Runs a few blocks ahead, without the caches, to learn how long a launch is.
//!
//! That gives the progress and the scale of an estimate, and finds an endless loop in one warp
//! rather than in thousands at once.

use super::warp::{Overflow, Stop};
use super::{Fault, Machine, World};

const MOST_BLOCKS: u64 = 8;
/// One block in so many is scouted, so that scouting costs little beside the run.
const SHARE: u64 = 64;
/// No further warp is scouted after this much work.
const BUDGET: u64 = 1 << 20;

impl Machine {
    /// The launch's whole work, unless the scouted warps cannot run by themselves.
    pub fn scout(&mut self, world: &mut World) -> Result<Option<f64>, Fault> {
        let (total, per_block) = (self.total_blocks(), self.occupancy.warps_per_block);
        let (blocks, place) = ((total / SHARE).clamp(1, MOST_BLOCKS), self.blocks.len() as u32 - 1);
        let each = if total < SHARE / 4 { 1 } else { per_block };
        let real_work = std::mem::take(&mut self.work);
        let (mut warps, mut outcome) = (0, Ok(true));
        self.scouting = true;
        for (sample, number) in (0..blocks).flat_map(|sample| (0..each).map(move |number| (sample, number))) {
            if self.work > BUDGET || !matches!(outcome, Ok(true)) {
                break;
            }
            self.assign(place, total / blocks * sample + total / blocks / 2 + sample, 0);
            outcome = self.scout_warp(world, place, number);
            warps += 1;
        }
        self.scouting = false;
        let work = std::mem::replace(&mut self.work, real_work);
        Ok(outcome?.then_some(work as f64 / f64::from(warps) * f64::from(per_block) * total as f64))
    }

    /// Returns whether the warp ran to its end.
    fn scout_warp(&mut self, world: &mut World, place: u32, number: u32) -> Result<bool, Fault> {
        let mut warp = self.start_warp(place, number, 0);
        self.overflow[warp.id as usize] = Overflow::default();
        loop {
            self.work += 1;
            match self.run_warp(world, &mut warp, 0) {
                Ok(Stop::End) => return Ok(true),
                Ok(_) => {}
                Err(endless) if warp.stuck => return Err(endless),
                // It may lack what another warp leaves in shared memory. A true fault shows in the run.
                Err(_) => return Ok(false),
            }
        }
    }
}
