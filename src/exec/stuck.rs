//! Tells an endless loop from a long one, and from one that waits for another warp.

use super::values::{Frame, Reg};
use super::warp::Warp;

/// In trips of a warp's loops.
pub const CHECK_EVERY: u32 = 1024;
pub const MOST_TRIPS: u32 = 1 << 25;
/// Tries in a row after which a loop that only waits is known to wait in vain.
const ENOUGH_TRIES: u32 = CHECK_EVERY / 2;

#[derive(Clone, Default)]
pub struct Watch {
    /// A digest of the warp's state on an earlier trip.
    earlier_state: u64,
    /// The count of changes to memory at which the warp was last seen to go round in circles.
    pub idle_at: Option<u64>,
    /// Its loop cannot end, whatever other warps do.
    pub is_endless: bool,
    /// The trips in a row of loops that only wait, with no change to memory, and the trip and the count of changes at the last.
    tries: u32,
    last_try: (u32, u64),
}

pub fn count_try(warp: &mut Warp, changes: u64) {
    let watch = &mut warp.rare.watch;
    watch.tries = if watch.last_try == (warp.trips - 1, changes) { watch.tries + 1 } else { 0 };
    watch.last_try = (warp.trips, changes);
}

/// Whether a warp is back in a state that it was in before, with no change to memory since.
#[cold]
pub fn is_idle(warp: &mut Warp, frame: &Frame, saved: usize, changes: u64) -> bool {
    let mix = |digest: u64, word: i64| (digest.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let lanes = (0..saved as Reg).flat_map(|reg| frame.lanes(reg));
    let state = lanes.chain([warp.pc.into(), warp.active.into(), changes as i64]).fold(0, mix);
    let watch = &mut warp.rare.watch;
    let waits_in_vain = watch.tries >= ENOUGH_TRIES && watch.last_try.0 == warp.trips;
    let repeats = waits_in_vain || warp.trips > CHECK_EVERY && state == watch.earlier_state;
    if warp.trips.is_power_of_two() {
        watch.earlier_state = state;
    }
    watch.idle_at = repeats.then_some(changes);
    repeats
}
