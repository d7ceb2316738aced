//! Tells an endless loop from a long one.

use super::Machine;
use super::warp::Warp;

/// In trips of a warp's loops.
pub const CHECK_EVERY: u32 = 1024;
pub const MOST_TRIPS: u32 = 1 << 25;
/// Line requests of one warp, which only scouting counts.
const MOST_WORK: u64 = 1 << 27;

impl Machine {
    /// A warp is stuck if it is back in a state that it was in before, or has passed a limit.
    #[cold]
    pub(super) fn is_stuck(&mut self, warp: &Warp) -> bool {
        let (state, earlier) = (self.digest(warp), &mut self.overflow[warp.id as usize].earlier_state);
        // An array's contents are state too, and the digest leaves them out.
        let repeats =
            warp.trips > CHECK_EVERY && state == *earlier && !self.code.arrays.iter().any(|array| array.tracked);
        if warp.trips.is_power_of_two() {
            *earlier = state;
        }
        repeats || warp.trips > MOST_TRIPS || (self.scouting && self.work > MOST_WORK)
    }

    fn digest(&self, warp: &Warp) -> u64 {
        let mut digest = u64::from(warp.pc) << 32 | u64::from(warp.active);
        let mut mix = |word: &i64| digest = (digest.rotate_left(23) ^ *word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for &reg in &self.code.saved {
            let value = self.frame.get(reg);
            let affine = [value.base, value.step, value.row_step];
            if value.spread { &self.frame.lanes[reg as usize][..] } else { &affine }.iter().for_each(&mut mix);
        }
        digest
    }
}
