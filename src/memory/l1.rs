//! One SM's L1.
//!
//! Measured: a line that is used again is protected from lines that are not, so a stream
//! displaces a hot table far less than it would under LRU.

use super::cache::{Index, Line, Sectors, Set, count};
use super::history::History;
use super::link::Time;
use super::tally::Count;
use super::{Request, Touch};
use crate::device::{L1Use, Priority};
use crate::report::Level;
use std::collections::VecDeque;

pub const WAYS: usize = 4;

/// Sectors of one line that an SM must get from L2.
#[derive(Clone, Copy)]
pub struct Miss {
    pub line: Line,
    /// What L1 fetches, and the part of that which the load waits for.
    pub wanted: Sectors,
    pub asked: Sectors,
    /// The way that waits for them, unless they are not cached, and its set.
    way: Option<u8>,
    set: u32,
}

impl Miss {
    #[inline(always)]
    pub fn uncached(line: Line, sectors: Sectors) -> Self {
        Self { line, wanted: sectors, asked: sectors, way: None, set: 0 }
    }
}

#[derive(Clone, Default)]
pub struct L1 {
    sets: Vec<Set<WAYS>>,
    index: Index,
    reused_ways: u32,
    least_fill: Sectors,
    /// For each way that is lent to uncached data, when that data arrives.
    landings: VecDeque<Time>,
    /// Dirty lines of local memory that were evicted and have yet to go to L2, with their buffer's number.
    pub spills: Vec<(Touch, u8)>,
}

impl L1 {
    pub fn new(reused_ways: u32, least_fill: Sectors) -> Self {
        Self { reused_ways, least_fill, ..Self::default() }
    }

    pub fn reset(&mut self, index: Index) {
        self.index = index;
        self.sets.clear();
        self.sets.resize(index.sets, Set::empty());
        self.landings.clear();
    }

    #[inline(always)]
    pub fn warm(&self, line: Line) -> u32 {
        self.sets[self.index.of(line)].warm()
    }

    /// Returns when a hit is ready. For a miss it makes room.
    #[inline(always)]
    pub fn load(&mut self, request: &mut Request, touch: &Touch, history: Option<&mut History>) -> Result<Time, Miss> {
        let (Touch { line, sectors, .. }, now, l1_use) = (*touch, request.now, request.policy.l1);
        let index = self.index.of(line);
        let (set, wanted) = (&mut self.sets[index], sectors | self.least_fill);
        let (found, miss) = (set.find(line), Miss { set: index as u32, ..Miss::uncached(line, sectors) });
        if let Some(way) = found {
            if sectors & !set.valid(way) == 0 && l1_use != L1Use::Bypass {
                request.tally[Count::L1Hits] += count(sectors);
                reuse(set, way, l1_use, self.reused_ways);
                return Ok(set.ready(way, now));
            }
        } else if l1_use == L1Use::Allocate(Priority::Normal)
            && history.is_none()
            && let Some(way) = set.recycle(line, request.owner, wanted, now, now)
        {
            return Err(Miss { wanted, way: Some(way as u8), ..miss });
        }
        let (wanted, asked, way) = self.make_room(request, line, sectors, history);
        Err(Miss { wanted, asked, way, ..miss })
    }

    /// Returns a miss's `wanted`, `asked` and `way`.
    #[inline(never)]
    fn make_room(
        &mut self,
        request: &mut Request,
        line: Line,
        sectors: Sectors,
        mut history: Option<&mut History>,
    ) -> (Sectors, Sectors, Option<u8>) {
        let (index, l1_use, mut present) = (self.index.of(line), request.policy.l1, 0);
        let set = &mut self.sets[index];
        let mut found = set.find(line);
        if let Some(way) = found.take_if(|_| l1_use == L1Use::Bypass) {
            set.invalidate(way);
        } else if let Some(way) = found {
            present = set.valid(way);
            request.tally[Count::L1Hits] += count(sectors & present);
            reuse(set, way, l1_use, self.reused_ways);
        }
        let asked = sectors & !present;
        if let Some(history) = &mut history {
            history.l1_miss(request, line, asked, found.is_some());
        }
        if found.is_none() && !matches!(l1_use, L1Use::Allocate(_)) {
            return (asked, asked, None);
        }
        let (way, wanted) =
            (found.unwrap_or_else(|| self.allocate(request, index, line, history)), asked | self.least_fill & !present);
        self.sets[index].validate(way, wanted);
        (wanted, asked, Some(way as u8))
    }

    /// Notes when a miss's data arrives.
    #[inline(always)]
    pub fn arrive(&mut self, miss: &Miss, now: Time, arrival: Time) {
        match miss.way {
            Some(way) => self.sets[miss.set as usize].fill(usize::from(way) % WAYS, 0, arrival),
            None => self.land(now, arrival),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, request: &Request, touch: &Touch, history: Option<&mut History>) {
        let index = self.index.of(touch.line);
        let set = &mut self.sets[index];
        let way = match (set.find(touch.line), request.policy.l1) {
            (Some(way), L1Use::Bypass) => return set.invalidate(way),
            (None, L1Use::Bypass) => return,
            (Some(way), l1_use) => {
                reuse(set, way, l1_use, self.reused_ways);
                way
            }
            (None, _) => self.allocate(request, index, touch.line, history),
        };
        self.sets[index].validate(way, touch.whole);
        if request.policy.write_back {
            self.sets[index].soil(way, touch.sectors);
        }
    }

    /// Evicts a line from a set for a new one, and returns its way.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn allocate(&mut self, request: &Request, index: usize, line: Line, history: Option<&mut History>) -> usize {
        let set = &mut self.sets[index];
        let way = set.victim(request.now);
        let (victim, owner, dirty) = (set.line(way), set.owner[way], set.dirty_sectors(way));
        set.replace(way, line, request.owner, request.now);
        match request.policy.l1 {
            L1Use::Allocate(Priority::First) => set.mark_first(way),
            L1Use::Allocate(Priority::Last) => set.keep(way, self.reused_ways.max(1)),
            _ => {}
        }
        if let Some(history) = history {
            history.evicted(Level::L1, request.owner, victim, owner);
        }
        if dirty != 0 {
            self.spills.push((Touch { line: victim, sectors: dirty, whole: dirty, bytes: [0; 4] }, owner));
        }
        way
    }

    /// Uncached data still lands in L1, so the more of it is in flight, the less room is left for the rest.
    #[inline(never)]
    fn land(&mut self, now: Time, arrival: Time) {
        let all_taken = self.landings.front().is_none_or(|&oldest| oldest > now);
        if (all_taken && self.landings.len() < self.sets.len() && self.lend_way(now))
            || self.landings.pop_front().is_some()
        {
            self.landings.push_back(arrival);
        }
    }

    fn lend_way(&mut self, now: Time) -> bool {
        let set = &mut self.sets[self.landings.len()];
        let way = set.victim(now);
        let lends = set.can_lend() && set.dirty >> way & 1 == 0;
        if lends {
            set.lend(way);
        }
        lends
    }
}

/// Records another use of a line that is there.
#[inline(always)]
fn reuse(set: &mut Set<WAYS>, way: usize, l1: L1Use, reused_ways: u32) {
    set.touch(way);
    match l1 {
        L1Use::Allocate(Priority::Normal | Priority::Last) => set.keep(way, reused_ways),
        _ => set.mark_first(way),
    }
}
