//! Tells an endless loop from a long one, and from one that waits for another warp.

use super::values::{Frame, Reg};
use super::warp::Warp;

/// In trips of a warp's loops.
pub const CHECK_EVERY: u32 = 1024;
pub const MOST_TRIPS: u32 = 1 << 25;

#[derive(Clone, Default)]
pub struct Watch {
    /// A digest of the warp's state on an earlier trip.
    earlier_state: u64,
    /// The count of changes to memory at which the warp was last seen to go round in circles.
    pub idle_at: Option<u64>,
    /// Its loop cannot end, whatever other warps do.
    pub is_endless: bool,
}

/// Whether a warp is back in a state that it was in before, with no change to memory since.
#[cold]
pub fn is_idle(warp: &mut Warp, frame: &Frame, saved: usize, changes: u64) -> bool {
    let mix = |digest: u64, word: i64| (digest.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let lanes = (0..saved as Reg).flat_map(|reg| frame.lanes(reg));
    let state = lanes.chain([warp.pc.into(), warp.active.into(), changes as i64]).fold(0, mix);
    let watch = &mut warp.rare.watch;
    let repeats = warp.trips > CHECK_EVERY && state == watch.earlier_state;
    if warp.trips.is_power_of_two() {
        watch.earlier_state = state;
    }
    watch.idle_at = repeats.then_some(changes);
    repeats
}
