//! The commonest load: a warp reads a few whole lines in a row, as the warp before it did elsewhere.

use super::LoadStore;
use super::footprint::Footprint;
use super::known::Known;
use super::target::Target;
use crate::exec::code::{Site, SiteId};
use crate::exec::interpreter::Turn;
use crate::exec::values::{Mask, Value};
use crate::memory::Touch;
use crate::memory::cache::Line;
use crate::report::AccessKind;

/// All that it takes to send a site's last such load again.
pub struct Coalesced {
    index: Value,
    lanes: Mask,
    target: u32,
    /// From the index's base to the offset in the buffer.
    scale: i64,
    offset: i64,
    /// How many lines it reads, and the last of the buffer's lines at which they fit.
    lines: u32,
    last_start: u64,
    /// Without its touches.
    footprint: Footprint,
}

impl Coalesced {
    /// Of a request that has reached the target with this `number`, if it is such a load, and moves no values.
    #[inline(always)]
    pub fn of(site: &Site, index: Value, lanes: Mask, known: &Known, number: u32, target: &Target) -> Option<Self> {
        let is_only_timed = || site.kind == AccessKind::Load && site.awaited && !site.unseen && site.fields.is_empty();
        let lines = known.whole_lines.filter(|_| is_only_timed())?.get();
        Some(Self {
            index,
            lanes,
            target: number,
            scale: site.scale,
            offset: site.offset.wrapping_sub(target.pointer),
            lines,
            last_start: (target.bytes / 128).checked_sub(lines.into())?,
            footprint: Footprint { touches: Vec::new(), ..known.footprint },
        })
    }

    /// The buffer's line at which a request starts, if it is like this one.
    #[inline(always)]
    fn start_of(&self, index: Value, lanes: Mask) -> Option<Line> {
        if lanes != self.lanes || !index.is_like(self.index) {
            return None;
        }
        // An offset within a line becomes too large.
        let line = (index.base.wrapping_mul(self.scale).wrapping_add(self.offset) as u64).rotate_right(7);
        (line <= self.last_start).then_some(line as Line)
    }
}

impl LoadStore {
    /// Returns whether it has sent the load. It leaves those that may become the access's sample.
    #[inline(always)]
    pub(super) fn load_coalesced(&mut self, turn: &mut Turn, site: SiteId, index: Value) -> bool {
        let Some(last) = &self.habits[site.0 as usize].coalesced else { return false };
        match last.start_of(index, turn.warp.active) {
            Some(start) if last.lines == 1 && !turn.plan.is_sampled => self.send_again::<true>(turn, site, start),
            Some(start) => self.send_again::<false>(turn, site, start),
            None => false,
        }
    }

    /// One line in an exact run is the `COMMONEST` load of all, and is compiled apart.
    #[inline(never)]
    fn send_again<const COMMONEST: bool>(&mut self, turn: &mut Turn, site: SiteId, start: Line) -> bool {
        let Some(Coalesced { target, lines, ref footprint, .. }) = self.habits[site.0 as usize].coalesced else {
            return false;
        };
        let (target, warp) = (&mut self.targets[target as usize], &mut *turn.warp);
        let (Some(memory), false) = (&mut turn.memory, target.wants_sample()) else { return false };
        let (first, lines) = ((target.start >> 7) as Line + start, if COMMONEST { 1 } else { lines });
        self.lines += u64::from(lines);
        if !COMMONEST && turn.plan.is_sampled {
            self.touched.note(target.request.owner, turn.block, &Touch::whole_lines(first)[..lines as usize]);
        }
        let at = warp.time.max(memory.occupy_l1(warp.sm.into(), turn.now, footprint.held));
        let request = target.issue(warp.sm, footprint, at, turn.now);
        let served = memory.load_whole(request, first, lines as usize);
        request.tally.record_latency(served, warp.time);
        (warp.loads, self.end) = (warp.loads.max(served.at), self.end.max(served.at));
        true
    }
}
