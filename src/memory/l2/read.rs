//! A read: the SM's own partition, then the line's home, then DRAM.

use super::{L2, Place, of_copy};
use crate::device::Priority;
use crate::memory::cache::{Line, Sectors, WHOLE_LINE, count};
use crate::memory::l1::Miss;
use crate::memory::link::Time;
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
    /// Brings in a whole line that no load waits for, and returns when it is there.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, side: usize, line: Line) -> Time {
        let mut miss = Miss::uncached(line, WHOLE_LINE);
        (miss.asked, miss.route) = (0, self.route(line));
        self.read(request, side, &miss, request.at).at
    }

    /// Serves an SM on `side`, from time `at`.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    pub fn read(&mut self, request: &mut Request, side: usize, miss: &Miss, at: Time) -> Served {
        let Miss { line, wanted, asked, route, .. } = *miss;
        let (now, priority) = (request.now, request.priority(line));
        let (near, home) = route.places(side);
        let (slice, remote) = (&mut self.slices[near.slice], near.side != home.side);
        let mut trip = slice.latency;
        let mut start = at.max(slice.occupy(&self.costs, wanted, now));
        let (way, present, mut ready) = self.look_up(near, line, now);
        request.tally[Count::L2Reads] += count(wanted);
        if wanted & present != 0 {
            request.tally[Count::L2ReadHits] += count(wanted & present);
            if wanted & !present == 0 {
                self.admit(request, near, way, line, if remote { of_copy(priority) } else { priority });
                return Served { at: ready.max(start + trip), level: Level::L2 };
            }
        }

        let fetched = request.fetch(wanted & !present) & !present;
        let (mut from_dram, mut home_way) = (fetched, way);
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
            if let Some(history) = &mut self.history {
                history.l2_miss(request, line, asked & from_dram, home_way.is_some());
            }
        }

        let at = ready.max(start + trip);
        self.arrival = start.saturating_sub(self.costs.hold);
        let home_way = self.install(request, home, home_way, priority, Fill { line, sectors: from_dram, at });
        if remote {
            self.sets[home.set].copied |= home_way.map_or(0, |way| 1 << way);
            self.install(request, near, way, of_copy(priority), Fill { line, sectors: fetched, at });
        }
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    /// Admits a line and fills its sectors.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn install(
        &mut self,
        request: &Request,
        place: Place,
        found: Option<usize>,
        priority: Priority,
        fill: Fill,
    ) -> Option<usize> {
        if found.is_none()
            && priority == Priority::Normal
            && !request.policy.l2_disable
            && self.history.is_none()
            && let Some(way) = self.sets[place.set].recycle(fill.line, request.owner, fill.sectors, fill.at, 0)
        {
            return Some(way);
        }
        let way = self.admit(request, place, found, fill.line, priority)?;
        if fill.sectors != 0 {
            self.sets[place.set].fill(way, fill.sectors, fill.at);
        }
        Some(way)
    }
}
