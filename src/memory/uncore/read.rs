//! A read: the SM's own partition, then the line's home, then DRAM.

use super::{Uncore, Visit, of_copy};
use crate::device::{Policy, Priority};
use crate::memory::cache::{Line, Sectors, Set, WHOLE_LINE, count};
use crate::memory::l2::WAYS;
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::topology::{Place, Route};
use crate::memory::{Level, Request, Served};

/// A read's time so far. It joins all its queues at once, and then makes its trip.
#[derive(Clone, Copy)]
struct Journey {
    start: Time,
    trip: Time,
    /// When the sectors that were found on the way are there.
    found_ready: Time,
}

impl Journey {
    #[inline(always)]
    fn wait_for(&mut self, turn: Time) {
        self.start = self.start.max(turn);
    }

    #[inline(always)]
    fn end(self) -> Time {
        self.found_ready.max(self.start + self.trip)
    }
}

/// Sectors that reach a line.
#[derive(Clone, Copy)]
struct Fill {
    sectors: Sectors,
    at: Time,
    /// They go on to another partition.
    copied: bool,
}

impl Fill {
    #[inline(always)]
    fn apply(self, set: &mut Set<WAYS>, way: usize) {
        if self.sectors != 0 {
            set.fill(way, self.sectors, self.at);
        }
        set.copied |= u16::from(self.copied) << way;
    }
}

impl Uncore {
    /// No hint changes what a read does here, and no history is kept.
    #[inline(always)]
    pub fn is_plain(&self, policy: &Policy) -> bool {
        let hinted = policy.l2[0] != Priority::Normal || policy.l2_disable || policy.fetch_bytes > 128;
        !hinted && self.observer.history.is_none()
    }

    /// Brings in a whole line that no load waits for, and returns when it is there.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, partition: usize, line: Line) -> Time {
        self.read::<false>(request, partition, Miss { line, wanted: WHOLE_LINE, asked: 0 }, request.at).at
    }

    /// Serves an SM of `partition`, from time `at`. `PLAIN` promises what `is_plain` checks.
    #[inline(always)]
    pub fn read<const PLAIN: bool>(&mut self, request: &mut Request, partition: usize, miss: Miss, at: Time) -> Served {
        let route = self.topology.next(miss.line);
        let (near, home) = (route.place_in(partition), route.home());
        let (turn, trip) = self.l2.occupy_near(near, miss.wanted, request.now);
        let start = at.max(turn);
        let mut journey = Journey { start, trip, found_ready: 0 };
        request.tally[Count::L2Reads] += count(miss.wanted);

        let set = &mut self.l2.sets[near.set];
        let Some(way) = set.find(miss.line) else {
            return self.read_further::<PLAIN>(request, (near, home), miss, journey, (None, 0));
        };
        let present = set.valid(way);
        request.tally[Count::L2ReadHits] += count(miss.wanted & present);
        if miss.wanted & !present != 0 {
            return self.complete_line::<PLAIN>(request, route, partition, miss, (start, way));
        }
        journey.found_ready = set.ready(way, request.now);
        if PLAIN {
            set.touch(way);
            set.unmark_first(way);
        } else {
            let priority = request.priority(miss.line);
            let priority = if partition == home.partition { priority } else { of_copy(priority) };
            self.admit(request, Visit { place: near, line: miss.line, found: Some(way), priority, start });
        }
        Served { at: journey.end(), level: Level::L2 }
    }

    /// The rarer kind of miss, which is kept out of the usual one's code.
    #[inline(never)]
    fn complete_line<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        route: Route,
        partition: usize,
        miss: Miss,
        (start, way): (Time, usize),
    ) -> Served {
        let (near, home) = (route.place_in(partition), route.home());
        let set = &self.l2.sets[near.set];
        let journey = Journey { start, trip: self.l2.latency(near), found_ready: set.ready(way, request.now) };
        self.read_further::<PLAIN>(request, (near, home), miss, journey, (Some(way), set.valid(way)))
    }

    /// Gets what the SM's own partition lacks, where it has the sectors `present` in `near_way`.
    #[inline(always)]
    fn read_further<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        (near, home): (Place, Place),
        miss: Miss,
        mut journey: Journey,
        (near_way, present): (Option<usize>, Sectors),
    ) -> Served {
        let (Miss { line, wanted, asked }, now) = (miss, request.now);
        let fetched = request.fetch::<PLAIN>(wanted & !present) & !present;
        let priority = if PLAIN { Priority::Normal } else { request.priority(line) };
        if near.partition == home.partition {
            self.read_dram::<PLAIN>(request, home, Miss { wanted: fetched, ..miss }, near_way.is_some(), &mut journey);
            let visit = Visit { place: home, line, found: near_way, priority, start: journey.start };
            self.install::<PLAIN>(request, visit, Fill { sectors: fetched, at: journey.end(), copied: false });
            return Served { at: journey.end(), level: Level::Dram };
        }

        journey.wait_for(self.fabric.reply(home.partition, count(fetched), now));
        journey.wait_for(self.l2.occupy(home, fetched, now));
        journey.trip += self.fabric.latency;
        request.tally[Count::Fabric] += count(fetched);
        let set = &self.l2.sets[home.set];
        let (found, mut from_dram) = (set.find(line), fetched);
        if let Some(way) = found {
            from_dram &= !set.valid(way);
            journey.found_ready = journey.found_ready.max(set.ready(way, now));
            request.tally[Count::FabricHits] += count(fetched & set.valid(way));
            request.tally[Count::FromFarL2] += count(asked & !present & set.valid(way));
        }
        if found.is_none() || from_dram != 0 {
            self.read_dram::<PLAIN>(request, home, Miss { wanted: from_dram, ..miss }, found.is_some(), &mut journey);
        }
        let (at_home, at) = (Visit { place: home, line, found, priority, start: journey.start }, journey.end());
        self.install::<PLAIN>(request, at_home, Fill { sectors: from_dram, at, copied: true });
        let copy = Visit { place: near, found: near_way, priority: of_copy(priority), ..at_home };
        self.install::<PLAIN>(request, copy, Fill { sectors: fetched, at, copied: false });
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    #[inline(always)]
    fn read_dram<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        home: Place,
        Miss { line, wanted, asked }: Miss,
        tag_found: bool,
        journey: &mut Journey,
    ) {
        let (turn, latency) = self.dram.read(home.slice, line, wanted, request.now);
        journey.wait_for(turn);
        journey.trip += latency;
        request.tally[Count::DramReads] += count(wanted);
        request.tally[Count::FromDram] += count(asked & wanted);
        if !PLAIN && let Some(history) = &mut self.observer.history {
            history.l2_miss(request, line, asked & wanted, tag_found);
        }
    }

    /// Admits a line, and fills it.
    #[inline(always)]
    fn install<const PLAIN: bool>(&mut self, request: &Request, visit: Visit, fill: Fill) {
        let unhinted = visit.priority == Priority::Normal && !request.policy.l2_disable;
        let set = &mut self.l2.sets[visit.place.set];
        if PLAIN || unhinted && self.observer.history.is_none() {
            if let Some(way) = visit.found {
                set.touch(way);
                set.unmark_first(way);
                return fill.apply(set, way);
            }
            if let Some(way) = set.plain_victim(request.now) {
                set.recycle(way, visit.line, request.owner, fill.sectors, fill.at);
                set.copied |= u16::from(fill.copied) << way;
                return;
            }
        }
        self.install_with_care(request, visit, fill);
    }

    /// For a line with a hint, or one that evicts more than a plain line.
    #[inline(never)]
    fn install_with_care(&mut self, request: &Request, visit: Visit, fill: Fill) {
        if let Some(way) = self.admit(request, visit) {
            fill.apply(&mut self.l2.sets[visit.place.set], way % WAYS);
        }
    }
}
