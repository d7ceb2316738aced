//! A read: the SM's own partition, then the line's home, then DRAM.

use super::{L2, Place, WAYS, of_copy};
use crate::device::{Policy, Priority};
use crate::memory::cache::{Line, Sectors, WHOLE_LINE, count};
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::{Request, Served};
use crate::report::Level;

/// Sectors on their way into a line.
#[derive(Clone, Copy)]
struct Fill {
    line: Line,
    sectors: Sectors,
    at: Time,
}

impl L2 {
    /// No hint changes what a read does here, and no history is kept.
    #[inline(always)]
    pub fn is_plain(&self, policy: &Policy) -> bool {
        let hinted = policy.l2[0] != Priority::Normal || policy.l2_disable || policy.fetch_bytes > 128;
        !hinted && self.history.is_none()
    }

    /// Brings in a whole line that no load waits for, and returns when it is there.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, side: usize, line: Line) -> Time {
        self.read::<false>(request, side, Miss { line, wanted: WHOLE_LINE, asked: 0 }, request.at).at
    }

    /// Serves an SM on `side`, from time `at`. `PLAIN` promises what `is_plain` checks.
    #[inline(always)]
    pub fn read<const PLAIN: bool>(&mut self, request: &mut Request, side: usize, miss: Miss, at: Time) -> Served {
        let (near, home) = self.route_again(miss.line).places(side);
        let (slice, now) = (&mut self.slices[near.slice], request.now);
        let start = at.max(slice.occupy(&self.costs, miss.wanted, now));
        request.tally[Count::L2Reads] += count(miss.wanted);
        let set = &mut self.sets[near.set];
        let found = set.find(miss.line);
        let Some(way) = found.filter(|&way| miss.wanted & !set.valid(way) == 0) else {
            return self.read_further::<PLAIN>(request, (near, home), miss, start, found);
        };
        request.tally[Count::L2ReadHits] += count(miss.wanted);
        let at = set.ready(way, now).max(start + slice.latency);
        if PLAIN {
            set.touch(way);
            set.unmark_first(way);
        } else {
            let priority = request.priority(miss.line);
            self.admit(request, near, found, miss.line, if side == home.side { priority } else { of_copy(priority) });
        }
        Served { at, level: Level::L2 }
    }

    /// Gets what the SM's own partition lacks.
    #[inline(always)]
    fn read_further<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        (near, home): (Place, Place),
        miss: Miss,
        mut start: Time,
        way: Option<usize>,
    ) -> Served {
        let (Miss { line, wanted, asked }, now) = (miss, request.now);
        let priority = if PLAIN { Priority::Normal } else { request.priority(line) };
        let (mut present, mut ready, mut trip) = (0, 0, self.slices[near.slice].latency);
        if let Some(way) = way {
            let set = &self.sets[near.set];
            (present, ready) = (set.valid(way % WAYS), set.ready(way % WAYS, now));
            request.tally[Count::L2ReadHits] += count(wanted & present);
        }

        let fetched = request.fetch(wanted & !present) & !present;
        let (mut from_dram, mut home_way, remote) = (fetched, way, near.side != home.side);
        if remote {
            let crossing = self.fabric[home.side % 2].reserve(now, count(fetched) * self.costs.fabric_sector);
            start = start.max(crossing).max(self.occupy(home, fetched, now));
            let (found, at_home, home_ready) = self.look_up(home, line, now);
            (from_dram, home_way, trip) = (fetched & !at_home, found, trip + self.costs.fabric_latency);
            request.tally[Count::Fabric] += count(fetched);
            if found.is_some() {
                ready = ready.max(home_ready);
                request.tally[Count::FabricHits] += count(fetched & at_home);
                request.tally[Count::FromFarL2] += count(asked & !present & at_home);
            }
        }
        if from_dram != 0 {
            let channel = &mut self.slices[home.slice].channel;
            start = start.max(channel.transfer(self.dram.read, line, from_dram, now));
            trip += self.dram.latency(channel, now);
            request.tally[Count::DramReads] += count(from_dram);
            request.tally[Count::FromDram] += count(asked & from_dram);
            if !PLAIN && let Some(history) = &mut self.history {
                history.l2_miss(request, line, asked & from_dram, home_way.is_some());
            }
        }

        let at = ready.max(start + trip);
        self.arrival = start.saturating_sub(self.costs.hold);
        let home_way = self.install::<PLAIN>(request, home, home_way, priority, Fill { line, sectors: from_dram, at });
        if remote {
            self.sets[home.set].copied |= home_way.map_or(0, |way| 1 << way);
            self.install::<PLAIN>(request, near, way, of_copy(priority), Fill { line, sectors: fetched, at });
        }
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    /// Admits a line and fills its sectors.
    #[inline(always)]
    fn install<const PLAIN: bool>(
        &mut self,
        request: &Request,
        place: Place,
        found: Option<usize>,
        priority: Priority,
        fill: Fill,
    ) -> Option<usize> {
        let ordinary = PLAIN || (priority == Priority::Normal && !request.policy.l2_disable && self.history.is_none());
        let set = &mut self.sets[place.set];
        if ordinary
            && found.is_none()
            && let Some(way) = set.plain_victim(request.now)
        {
            set.recycle(way, fill.line, request.owner, fill.sectors, fill.at);
            return Some(way);
        }
        let way = self.admit(request, place, found, fill.line, priority)?;
        if fill.sectors != 0 {
            self.sets[place.set].fill(way % WAYS, fill.sectors, fill.at);
        }
        Some(way)
    }
}
