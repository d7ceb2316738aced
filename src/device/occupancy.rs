//! How many blocks an SM holds at once, and how its pool is split between L1 and shared memory.

use super::{Device, SharedSplit};
use crate::diagnostic::Diagnostic;
use crate::ir::{CacheConfig, Kernel, Launch, Space};

const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_BLOCK_Z: u32 = 64;
const MAX_GRID_YZ: u32 = 65535;
const DEFAULT_REGISTERS: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub blocks_per_sm: u32,
    pub warps_per_block: u32,
    /// A thread's.
    pub registers: u32,
    pub shared_config_bytes: u32,
    pub l1_bytes: u32,
}

impl Device {
    /// `last_split` is the shared memory of the launch before, which some generations inherit.
    pub(crate) fn occupancy(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        last_split: Option<u32>,
    ) -> Result<Occupancy, Diagnostic> {
        let figures = &self.figures;
        let refuse = |message: String| Err(Diagnostic::error(launch.span, message));
        let threads = launch.block.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
        let [x, y, z] = launch.grid;
        if threads == 0 || launch.grid.contains(&0) {
            return refuse("this launch has no threads: its grid or block has a side of 0".into());
        }
        if threads > MAX_BLOCK_THREADS || launch.block[2] > MAX_BLOCK_Z {
            return refuse(format!(
                "a block of {threads} threads is beyond the limit of 1024, with at most 64 along z"
            ));
        }
        if x > figures.max_grid_x || y.max(z) > MAX_GRID_YZ {
            let most = figures.max_grid_x;
            return refuse(format!(
                "a grid of {x} x {y} x {z} blocks is beyond {}'s limit of {most} x 65535 x 65535",
                self.id
            ));
        }

        let warps_per_block = threads.div_ceil(32) as u32;
        let registers = launch.settings.registers.unwrap_or(DEFAULT_REGISTERS);
        let block_registers = registers.max(1).next_multiple_of(8) * 32 * warps_per_block;
        let most_blocks = figures.blocks_per_sm;
        let blocks =
            most_blocks.min(figures.warps_per_sm / warps_per_block).min(figures.registers_per_sm / block_registers);
        if blocks == 0 {
            return refuse(format!(
                "a block of {threads} threads with {registers} registers each does not fit an SM of {}",
                self.id
            ));
        }

        let declared = kernel.arrays.iter().filter(|array| array.space == Space::Shared).map(|array| array.bytes);
        let reserved = u64::from(figures.shared_reserved_bytes);
        let fixed = declared.map(u64::from).sum::<u64>() + reserved;
        let per_block = fixed + u64::from(launch.dynamic_shared_bytes);
        let largest = self.max_shared_bytes();
        if per_block > u64::from(largest) {
            let (asked, most) = (per_block - reserved, u64::from(largest).saturating_sub(reserved));
            return refuse(format!("a block needs {asked} bytes of shared memory, and {} allows {most}", self.id));
        }

        let (fixed, per_block) = (fixed as u32, per_block as u32);
        let blocks = blocks.min(largest.checked_div(per_block).unwrap_or(blocks));
        let wanted = match (self.shared_split, launch.settings.shared_carveout, launch.settings.cache_config) {
            (SharedSplit::Fixed, ..) => largest,
            (SharedSplit::Carveout, Some(percent), _) => largest * percent / 100,
            (_, _, Some(CacheConfig::PreferL1)) => 0,
            (_, _, Some(CacheConfig::PreferShared)) => largest,
            (_, _, Some(CacheConfig::PreferEqual)) => figures.l1_kib.bytes() as u32 / 2,
            (SharedSplit::Preference, ..) => last_split.unwrap_or(largest),
            // The driver leaves room for about twice the blocks, except in dynamic shared memory.
            (SharedSplit::Carveout, ..) => (per_block * blocks).max(fixed * most_blocks.min(2 * blocks + 1)),
        };
        let shared = self.shared_sizes.iter().copied().find(|&size| size >= wanted.max(per_block)).unwrap_or(largest);
        Ok(Occupancy {
            blocks_per_sm: shared.checked_div(per_block).map_or(blocks, |fitting| fitting.min(blocks)),
            warps_per_block,
            registers,
            shared_config_bytes: shared,
            l1_bytes: self.l1_bytes(shared),
        })
    }

    pub(super) fn max_shared_bytes(&self) -> u32 {
        self.shared_sizes.last().copied().unwrap_or(0)
    }

    pub(super) fn l1_bytes(&self, shared_bytes: u32) -> u32 {
        let pool = self.figures.l1_kib.bytes() as u32;
        if self.shared_split == SharedSplit::Fixed { pool } else { pool - shared_bytes }
    }
}
