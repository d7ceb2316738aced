//! What L2 holds when other work has just run.

use super::Uncore;
use crate::device::{Figures, Policy};
use crate::ir::hash;
use crate::memory::cache::{Line, WHOLE_LINE};
use crate::memory::{Request, Touch};

/// The number that lines written before the run have among the buffers.
pub const EARLIER_OWNER: u8 = u8::MAX - 1;

/// The size of the fill that Triton's `do_bench` runs before each timing.
const FILL_BYTES: u64 = 256 << 20;
/// The fill lies above every buffer.
const FIRST_LINE: Line = Line::MAX - (FILL_BYTES / 128) as Line;
/// One block of the fill writes this many lines, from one SM.
const BLOCK_LINES: Line = 32;

impl Uncore {
    /// Leaves L2 as a large fill does. Only its end matters, and that runs on a scratch chip, so it takes no time here.
    pub fn start_dirty(&mut self, figures: &Figures, policy: Policy, set_aside_bytes: u64) {
        let mut scratch = Self::new(figures);
        scratch.l2.set_aside(figures, set_aside_bytes);
        let mut request = Request::new(policy, EARLIER_OWNER, FIRST_LINE);
        let held = self.l2.sets.len() as u64 * u64::from(figures.l2_ways);
        let lines = (FILL_BYTES.min(figures.l2_mib.bytes()) / 128).min(2 * held) as Line;
        for line in FIRST_LINE..FIRST_LINE + lines {
            let partition = hash(line / BLOCK_LINES) as usize % self.topology.partitions();
            let touch = Touch { line, sectors: WHOLE_LINE, whole: WHOLE_LINE, bytes: [u32::MAX; 4] };
            scratch.write(&mut request, partition, &touch);
        }
        self.l2.sets = scratch.l2.sets;
    }
}
