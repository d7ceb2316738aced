//! Whether the blocks that a sample leaves out do work like its own. Some, or their first warps, run without the caches.

use super::lengths::{self, Spread};
use super::scheduler::{Blocks, Sampled};
use super::{Machine, World};
use crate::device::Occupancy;
use crate::ir::Launch;

/// About one warp in so many runs, in at most so many blocks. Primes are out of step with most grids.
const WARPS_FOR_EACH: u64 = 61;
const MOST_BLOCKS: u64 = 2039;
/// A probe gives up after so much work.
const MOST_PROBED: u64 = 1 << 24;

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
        let mean_work = |blocks: Blocks| self.mean_work(world, blocks, 2 * self.work());
        Some((mean_work(Blocks { warps, ..sample })? / mean_work(all_over)? - 1.0).abs())
    }

    /// The mean work of so many blocks from the grid's first to its last, unless any block may be unlike them.
    pub fn probe(world: &mut World, launch: &Launch, occupancy: Occupancy, count: u64) -> Option<f64> {
        let machine = Self::new(world, launch, occupancy, Some(Sampled { blocks: 1, stretches: 1 })).ok()?;
        if lengths::spread(&machine.plan.code) == Spread::Erratic {
            return None;
        }
        machine.mean_work(
            world,
            Blocks { count, starts: (0, launch.blocks() - 1), ..machine.scheduler.launched },
            MOST_PROBED,
        )
    }

    /// It gives up at a fault, and after the `most` work.
    fn mean_work(&self, world: &World, blocks: Blocks, most: u64) -> Option<f64> {
        let mut dry = Self::for_blocks(self.plan.clone(), &world.device, blocks, &[0], 0).ok()?;
        let is_over = dry.advance_on(&world.device, None, &mut world.store.clone(), most).ok()?;
        is_over.then(|| dry.work() as f64 / blocks.count as f64)
    }
}
