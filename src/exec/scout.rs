//! Runs a few blocks ahead, without the caches, to learn how long a launch is.
//!
//! That gives the progress and the forecast of a partial report, and finds an endless loop in one warp
//! rather than in thousands at once.

use super::scheduler::Blocks;
use super::{Fault, Machine, World};

const MOST_BLOCKS: u64 = 8;
/// One block in so many is scouted, so that scouting costs little beside the run.
const SHARE: u64 = 64;
/// No further warp gets a turn after this much work.
const BUDGET: u64 = 1 << 21;

impl Machine {
    /// The launch's whole work, unless the scouted blocks cannot run by themselves.
    pub fn scout(&self, world: &World) -> Result<Option<f64>, Fault> {
        let all = self.scheduler.launched;
        let count = (all.count / SHARE).clamp(1, MOST_BLOCKS);
        let whole = self.plan.launch.blocks();
        // The odd numbers keep the blocks from all lying in one column of a grid.
        let starts = (whole / count / 2, (whole - whole / count / 2).saturating_sub(7).max(whole / 2));
        let warps = if all.count < SHARE / 4 && !self.plan.code.warps_talk() { 1 } else { all.warps };
        let blocks = Blocks { count, warps, stretch: 1, starts, ..all };
        let (mut scout, mut store) =
            (Self::for_blocks(self.plan.clone(), &world.device, blocks, &[0], 0)?, world.store.clone());
        let lacks_nothing = !store.keeps_any() || (count, warps) == (all.count, all.warps);
        let is_over = match scout.advance_on(&world.device, None, &mut store, BUDGET) {
            Ok(is_over) => is_over,
            Err(endless) if scout.is_in_endless_loop() && lacks_nothing => return Err(endless),
            // It may lack what another block or warp leaves for it. A true fault shows in the run.
            Err(_) => return Ok(None),
        };
        let ended = scout.warps_ended();
        let per_warp = scout.work() as f64 / ended.max(1) as f64;
        Ok((is_over || ended > 0).then_some(per_warp * f64::from(all.warps) * all.count as f64))
    }

    pub(super) fn is_in_endless_loop(&self) -> bool {
        self.scheduler.warps.iter().any(|warp| warp.rare.watch.is_endless)
    }
}
