//! A read: the SM's own partition, then the line's home, then DRAM.

use super::journey::Journey;
use super::{Uncore, Visit, of_copy};
use crate::device::Priority;
use crate::memory::alike::{Arrivals, QUAD, Times};
use crate::memory::cache::{Line, Sectors, Set, WHOLE_LINE, count};
use crate::memory::l2::WAYS;
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::topology::{Place, Route};
use crate::memory::{Level, Request, Served};

impl Uncore {
    /// No hint changes what a read does here, and no history is kept.
    #[inline(always)]
    pub fn is_plain(&self, request: &Request) -> bool {
        request.plain_in_l2 && self.observer.history.is_none()
    }

    /// Brings in a whole line that no load waits for, and returns when it is there.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, partition: usize, line: Line) -> Time {
        self.read_as::<false>(request, partition, Miss { line, wanted: WHOLE_LINE, asked: 0 }, request.at).at
    }

    /// Serves `N` aligned lines to an SM of `partition`, each from a time. A request for several must be plain.
    #[inline(always)]
    pub fn read<const N: usize>(
        &mut self,
        request: &mut Request,
        partition: usize,
        miss: Miss,
        at: Times<N>,
    ) -> Arrivals<N> {
        if N == 1 && self.is_plain(request) {
            let served = self.read_as::<true>(request, partition, miss, at.0[0]);
            return Arrivals { at: served.at.into(), level: served.level };
        }
        if N == QUAD
            && let Some(arrivals) = self.read_quad(request, partition, miss, at)
        {
            return arrivals;
        }
        Arrivals::each(|step| self.read_any(request, partition, miss.after(step), at.0[step]))
    }

    #[inline(never)]
    fn read_any(&mut self, request: &mut Request, partition: usize, miss: Miss, at: Time) -> Served {
        let served = self.read_as::<false>(request, partition, miss, at);
        if request.policy.fetch_bytes > 128 && served.level > Level::L2 && !request.policy.l2_disable {
            self.prefetch(request, partition, miss.line ^ 1);
        }
        served
    }

    /// `PLAIN` promises what `is_plain` checks.
    #[inline(always)]
    fn read_as<const PLAIN: bool>(&mut self, request: &mut Request, partition: usize, miss: Miss, at: Time) -> Served {
        let route = self.topology.next(miss.line);
        let near = route.place_in(partition);
        let mut journey = self.enter(request, near, miss.wanted, at.into());
        let Some(way) = self.l2.sets[near.set].find(miss.line) else {
            return self.read_further::<PLAIN>(request, (near, route.home()), miss, journey, (None, 0));
        };
        let set = &self.l2.sets[near.set];
        let present = set.valid(way);
        journey.found_ready = set.ready(way, request.now).into();
        request.tally[Count::L2ReadHits] += count(miss.wanted & present);
        if miss.wanted & !present != 0 {
            return self.complete_line::<PLAIN>(request, route, partition, miss, journey, way);
        }
        let priority = if PLAIN { Priority::Normal } else { request.priority(miss.line) };
        let priority = if partition == route.home().partition { priority } else { of_copy(priority) };
        let visit = Visit { place: near, line: miss.line, found: Some(way), priority, start: journey.start.0[0] };
        self.install::<PLAIN>(request, visit, 0, 0, false);
        Served { at: journey.end().0[0], level: Level::L2 }
    }

    /// The rarer kind of miss, which is kept out of the usual one's code.
    #[inline(never)]
    fn complete_line<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        route: Route,
        partition: usize,
        miss: Miss,
        journey: Journey<1>,
        way: usize,
    ) -> Served {
        let (near, home) = (route.place_in(partition), route.home());
        self.read_further::<PLAIN>(request, (near, home), miss, journey, (Some(way), self.l2.sets[near.set].valid(way)))
    }

    /// Gets what the SM's own partition lacks, where it has the sectors `present` in `near_way`.
    #[inline(always)]
    fn read_further<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        (near, home): (Place, Place),
        miss: Miss,
        mut journey: Journey<1>,
        (near_way, present): (Option<usize>, Sectors),
    ) -> Served {
        let Miss { line, wanted, asked } = miss;
        let fetched = request.fetch(wanted & !present) & !present;
        let priority = if PLAIN { Priority::Normal } else { request.priority(line) };
        if near.partition == home.partition {
            self.miss::<PLAIN>(request, home, Miss { wanted: fetched, ..miss }, near_way.is_some(), &mut journey);
            let ([start], [at]) = (journey.start.0, journey.end().0);
            self.install::<PLAIN>(
                request,
                Visit { place: home, line, found: near_way, priority, start },
                fetched,
                at,
                false,
            );
            return Served { at, level: Level::Dram };
        }

        self.cross(request, home, fetched, &mut journey);
        let set = &self.l2.sets[home.set];
        let (found, mut from_dram) = (set.find(line), fetched);
        if let Some(way) = found {
            from_dram &= !set.valid(way);
            journey.found_ready = journey.found_ready.max(set.ready(way, request.now).into());
            request.tally[Count::FabricHits] += count(fetched & set.valid(way));
            request.tally[Count::FromFarL2] += count(asked & !present & set.valid(way));
        }
        if found.is_none() || from_dram != 0 {
            self.miss::<PLAIN>(request, home, Miss { wanted: from_dram, ..miss }, found.is_some(), &mut journey);
        }
        let ([start], [at]) = (journey.start.0, journey.end().0);
        let at_home = Visit { place: home, line, found, priority, start };
        self.install::<PLAIN>(request, at_home, from_dram, at, true);
        let copy = Visit { place: near, found: near_way, priority: of_copy(priority), ..at_home };
        self.install::<PLAIN>(request, copy, fetched, at, false);
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    #[inline(always)]
    fn miss<const PLAIN: bool>(
        &mut self,
        request: &mut Request,
        home: Place,
        miss: Miss,
        tag_found: bool,
        journey: &mut Journey<1>,
    ) {
        self.read_dram(request, home, miss, journey);
        if !PLAIN && let Some(history) = &mut self.observer.history {
            history.l2_miss(request, miss.line, miss.asked & miss.wanted, tag_found);
        }
    }

    /// Admits a line, and fills it with `sectors` that come `at` a time. If `copied`, they go on to another partition.
    #[inline(always)]
    fn install<const PLAIN: bool>(
        &mut self,
        request: &Request,
        visit: Visit,
        sectors: Sectors,
        at: Time,
        copied: bool,
    ) {
        let unhinted = visit.priority == Priority::Normal && !request.policy.l2_disable;
        let set = &mut self.l2.sets[visit.place.set];
        if PLAIN || unhinted && self.observer.history.is_none() {
            if let Some(way) = visit.found {
                set.touch(way);
                set.unmark_first(way);
                return fill(set, way, sectors, at, copied);
            }
            if set.evicts_oldest(request.now) {
                return set.recycle_oldest(visit.line, request.owner, sectors, at, copied);
            }
        }
        self.install_with_care(request, visit, sectors, at, copied);
    }

    /// For a line with a hint, or one that evicts more than a plain line.
    #[inline(never)]
    fn install_with_care(&mut self, request: &Request, visit: Visit, sectors: Sectors, at: Time, copied: bool) {
        if let Some(way) = self.admit(request, visit) {
            fill(&mut self.l2.sets[visit.place.set], way % WAYS, sectors, at, copied);
        }
    }
}

#[inline(always)]
fn fill(set: &mut Set<WAYS>, way: usize, sectors: Sectors, at: Time, copied: bool) {
    if sectors != 0 {
        set.fill(way, sectors, at);
    }
    set.copied |= u16::from(copied) << way;
}
