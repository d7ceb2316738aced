//! Whether the blocks that a sample leaves out do work like its own. The first warps of some run without the caches.

use super::lengths::{self, Spread};
use super::scheduler::Blocks;
use super::{Machine, World};

/// About one warp in so many runs, in at most so many blocks. Primes are out of step with most grids.
const WARPS_FOR_EACH: u64 = 61;
const MOST_BLOCKS: u64 = 2039;

impl Machine {
    /// The share by which a finished sample misjudges the grid's work, unless any block may be unlike all of it.
    pub fn bias(&self, world: &World) -> Option<f64> {
        let (sample, code, whole) = (self.scheduler.launched, &self.plan.code, self.plan.launch.blocks());
        match lengths::spread(code) {
            Spread::None => return Some(0.0),
            Spread::Erratic => return None,
            Spread::Regular | Spread::BlockIndex => {}
        }
        let warps = if code.warps_talk() { sample.warps } else { 1 };
        let count = (whole.saturating_mul((sample.warps / warps).into()) / WARPS_FOR_EACH).min(MOST_BLOCKS);
        // So few would see no more than the sample's own stretches do.
        if count <= sample.count.div_ceil(sample.stretch) {
            return Some(0.0);
        }
        let all_over = Blocks { count, warps, stretch: 1, starts: (0, whole - 1), ..sample };
        Some((self.mean_work(world, Blocks { warps, ..sample })? / self.mean_work(world, all_over)? - 1.0).abs())
    }

    /// It gives up at a fault, and where the blocks do far more than the sample did.
    fn mean_work(&self, world: &World, blocks: Blocks) -> Option<f64> {
        let mut dry = Self::for_blocks(self.plan.clone(), &world.device, blocks, &[0], 0).ok()?;
        let is_over = dry.advance_on(&world.device, None, &mut world.store.clone(), 2 * self.work()).ok()?;
        is_over.then(|| dry.work() as f64 / blocks.count as f64)
    }
}
