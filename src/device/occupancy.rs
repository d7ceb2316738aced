//! How many blocks an SM holds at once, and how its pool is split between L1 and shared memory.

use super::{Device, SharedSplit};
use crate::diagnostic::Diagnostic;
use crate::ir::{CacheConfig, Kernel, Launch, Settings, Space};

const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_BLOCK_Z: u32 = 64;
const MAX_GRID_YZ: u32 = 65535;
/// nvcc refuses a kernel whose `__shared__` arrays take more.
const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;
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

/// The shared memory that one block takes, with the driver's part.
struct SharedBytes {
    /// Without what the launch adds.
    fixed: u32,
    all: u32,
}

impl Device {
    /// `last_split` is the shared memory of the launch before, which some generations inherit.
    pub(crate) fn occupancy(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        last_split: Option<u32>,
    ) -> Result<Occupancy, Diagnostic> {
        let refuse = |message| Diagnostic::error(launch.span, message);
        let warps_per_block = self.block_threads(kernel, launch).map_err(refuse)?.div_ceil(32);
        let registers = launch.settings.registers.unwrap_or_else(|| self.likely_registers(kernel, warps_per_block));
        let blocks = self.blocks_by_warps(warps_per_block, registers).map_err(refuse)?;
        let shared = self.shared_bytes(kernel, launch).map_err(refuse)?;
        let fitting = |room: u32| room.checked_div(shared.all).map_or(blocks, |fitting| fitting.min(blocks));
        let split = self.split(&shared, fitting(self.max_shared_bytes()), &launch.settings, last_split);
        Ok(Occupancy {
            blocks_per_sm: fitting(split),
            warps_per_block,
            registers,
            shared_config_bytes: split,
            l1_bytes: self.l1_bytes(split),
        })
    }

    /// Checks the launch's shape.
    fn block_threads(&self, kernel: &Kernel, launch: &Launch) -> Result<u32, String> {
        let threads = launch.block.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
        let ([x, y, z], most_x) = (launch.grid, self.figures.max_grid_x);
        if threads == 0 || launch.grid.contains(&0) {
            Err("this launch has no threads: its grid or block has a side of 0".into())
        } else if threads > MAX_BLOCK_THREADS || launch.block[2] > MAX_BLOCK_Z {
            Err(format!("a block of {threads} threads is beyond the limit of 1024, with at most 64 along z"))
        } else if x > most_x || y.max(z) > MAX_GRID_YZ {
            Err(format!("a grid of {x} x {y} x {z} blocks is beyond {}'s limit of {most_x} x 65535 x 65535", self.id))
        } else if let Some(most) = kernel.max_threads.filter(|&most| threads > u64::from(most)) {
            Err(format!(
                "a block of {threads} threads is beyond the launch bound of `{}`, which is {most}",
                kernel.name
            ))
        } else {
            Ok(threads as u32)
        }
    }

    /// The kernel's estimate, lowered to meet its launch bounds. An estimate never keeps a block from fitting.
    fn likely_registers(&self, kernel: &Kernel, warps: u32) -> u32 {
        let Some(estimate) = kernel.registers else { return DEFAULT_REGISTERS };
        let warps = kernel.max_threads.map_or(warps, |threads| threads.div_ceil(32).clamp(1, 32));
        let blocks = |registers| self.blocks_by_warps(warps, registers).unwrap_or(0);
        let wanted = kernel.min_blocks.unwrap_or(1).min(blocks(1)).max(1);
        (1..=estimate.min(255)).rfind(|&registers| blocks(registers) >= wanted).unwrap_or(DEFAULT_REGISTERS)
    }

    /// As many as the SM's places for blocks and warps, and its registers, allow.
    fn blocks_by_warps(&self, warps: u32, registers: u32) -> Result<u32, String> {
        let (figures, id) = (&self.figures, &self.id);
        if registers > figures.registers_per_thread {
            return Err(format!(
                "a thread has at most {} registers on {id}, not {registers}",
                figures.registers_per_thread
            ));
        }
        let warp_registers = (32 * registers.max(1)).next_multiple_of(figures.register_unit);
        let room_in = |parts: u32| figures.registers_per_sm / parts / warp_registers * parts;
        // The driver refuses on a GP100, with its two parts, what would not fit the four of other Pascal chips.
        let launch_parts = if figures.cuda_arch / 100 == 6 { 4 } else { figures.register_parts };
        let blocks = room_in(figures.register_parts).min(figures.warps_per_sm) / warps;
        if blocks == 0 || room_in(launch_parts) < warps {
            let most = 32 * room_in(launch_parts).min(figures.warps_per_sm);
            return Err(format!(
                "a block of {warps} warps with {registers} registers a thread does not fit an SM of {id}, \
                 which holds {most} such threads"
            ));
        }
        Ok(blocks.min(figures.blocks_per_sm))
    }

    fn shared_bytes(&self, kernel: &Kernel, launch: &Launch) -> Result<SharedBytes, String> {
        let arrays = kernel.arrays.iter().filter(|array| array.space == Space::Shared);
        let declared: u64 = arrays.map(|array| u64::from(array.bytes)).sum();
        let asked = declared + u64::from(launch.dynamic_shared_bytes);
        let reserved = u64::from(self.figures.shared_reserved_bytes);
        let all = (asked + reserved).next_multiple_of(self.figures.shared_unit_bytes.into());
        let most = u64::from(self.max_shared_bytes()).min(self.figures.block_shared_kib.bytes());
        if all > most {
            let most = most.saturating_sub(reserved);
            Err(format!("a block needs {asked} bytes of shared memory, and {} allows {most}", self.id))
        } else if declared > MAX_STATIC_SHARED_BYTES && !kernel.optimised {
            Err(format!(
                "`{}` declares {declared} bytes of shared memory, and nvcc allows {MAX_STATIC_SHARED_BYTES}; \
                 for more, use `extern __shared__` and give the size at the launch",
                kernel.name
            ))
        } else {
            Ok(SharedBytes { fixed: (declared + reserved) as u32, all: all as u32 })
        }
    }

    /// The shared memory that the driver gives an SM.
    fn split(&self, block: &SharedBytes, blocks: u32, settings: &Settings, last_split: Option<u32>) -> u32 {
        let (smallest, largest) = (self.shared_sizes[0], self.max_shared_bytes());
        let wanted = match (self.shared_split, settings.shared_carveout, settings.cache_config) {
            (SharedSplit::Fixed, ..) => largest,
            (SharedSplit::Carveout, Some(percent), _) => largest * percent / 100,
            (_, _, Some(CacheConfig::PreferL1)) => smallest,
            (_, _, Some(CacheConfig::PreferShared)) => largest,
            (SharedSplit::Carveout, _, Some(CacheConfig::PreferEqual)) => largest / 2,
            (SharedSplit::Preference, _, Some(CacheConfig::PreferEqual)) => (smallest + largest) / 2,
            (SharedSplit::Preference, ..) => last_split.unwrap_or(largest),
            // The driver leaves room for about twice the blocks, except in dynamic shared memory.
            (SharedSplit::Carveout, ..) => {
                (block.all * blocks).max(block.fixed * self.figures.blocks_per_sm.min(2 * blocks + 1))
            }
        };
        if self.shared_split == SharedSplit::Preference && wanted < block.all {
            return largest;
        }
        self.shared_sizes.iter().copied().find(|&size| size >= wanted.max(block.all)).unwrap_or(largest)
    }

    pub(super) fn max_shared_bytes(&self) -> u32 {
        self.shared_sizes.last().copied().unwrap_or(0)
    }

    pub(super) fn l1_bytes(&self, shared_bytes: u32) -> u32 {
        let pool = self.figures.l1_kib.bytes() as u32;
        if self.shared_split == SharedSplit::Fixed { pool } else { pool - shared_bytes }
    }
}
