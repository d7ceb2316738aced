//! A read: the SM's own partition, then the line's home, then DRAM.

use super::journey::Journey;
use super::{Uncore, Visit, of_copy};
use crate::memory::alike::{Amounts, Arrivals, Times};
use crate::memory::cache::{Line, Sectors, WHOLE_LINE, count};
use crate::memory::l2::WAYS;
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::topology::Place;
use crate::memory::{Level, Request, Served};

impl Uncore {
    /// No hint changes what a read does here, its buffer is whole, and no history is kept.
    #[inline(always)]
    pub fn is_plain(&self, request: &Request) -> bool {
        request.plain_in_l2 && self.observer.history.is_none()
    }

    /// Brings in a whole line that no load waits for, and returns when it is there.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, partition: usize, line: Line) -> Time {
        self.read_line(request, partition, Miss::new(line, WHOLE_LINE, 0), request.at).at
    }

    /// Serves `N` aligned lines to an SM of `partition`, each from a time.
    #[inline(always)]
    pub fn read<const N: usize>(
        &mut self,
        request: &mut Request,
        partition: usize,
        miss: Miss,
        amounts: Amounts,
        at: Times<N>,
    ) -> Arrivals<N> {
        if self.is_plain(request)
            && let Some(arrivals) = self.read_usual(request, partition, miss, amounts, at)
        {
            return arrivals;
        }
        Arrivals::each(|step| self.read_any(request, partition, miss.after(step), at.0[step]))
    }

    #[inline(never)]
    fn read_any(&mut self, request: &mut Request, partition: usize, miss: Miss, at: Time) -> Served {
        let miss = Miss::new(request.in_l2(miss.line), miss.wanted(), miss.asked());
        let served = self.read_line(request, partition, miss, at);
        if request.policy.fetch_bytes > 128 && served.level > Level::L2 && !request.policy.l2_disable {
            self.prefetch(request, partition, miss.line ^ 1);
        }
        served
    }

    #[inline(always)]
    fn read_line(&mut self, request: &mut Request, partition: usize, miss: Miss, at: Time) -> Served {
        let route = self.topology.next(miss.line);
        let (near, home) = (route.place_in(partition), route.home());
        let mut journey = self.enter(request, near, count(miss.wanted()), at.into());
        let set = &self.l2.sets[near.set];
        let found = set.find(miss.line);
        let present = found.map_or(0, |way| set.valid(way));
        journey.found_ready = found.map_or(0, |way| set.ready(way, request.now)).into();
        request.tally[Count::L2ReadHits] += count(miss.wanted() & present);
        if miss.wanted() & !present != 0 {
            return self.read_further(request, (near, home), miss, journey, (found, present));
        }
        let priority = request.priority(miss.line);
        let priority = if partition == home.partition { priority } else { of_copy(priority) };
        let visit = Visit { place: near, line: miss.line, found, priority, start: journey.start.0[0] };
        self.install(request, visit, 0, 0, false);
        Served { at: journey.end().0[0], level: Level::L2 }
    }

    /// Gets what the SM's own partition lacks, where it has the sectors `present` in `near_way`.
    #[inline(always)]
    fn read_further(
        &mut self,
        request: &mut Request,
        (near, home): (Place, Place),
        miss: Miss,
        mut journey: Journey<1>,
        (near_way, present): (Option<usize>, Sectors),
    ) -> Served {
        let (line, wanted, asked) = (miss.line, miss.wanted(), miss.asked());
        let fetched = request.fetch(wanted & !present) & !present;
        let priority = request.priority(line);
        if near.partition == home.partition {
            self.miss(request, home, miss.wanting(fetched), near_way.is_some(), &mut journey);
            let ([start], [at]) = (journey.start.0, journey.end().0);
            self.install(request, Visit { place: home, line, found: near_way, priority, start }, fetched, at, false);
            return Served { at, level: Level::Dram };
        }

        self.cross(request, home, count(fetched), &mut journey);
        let set = &self.l2.sets[home.set];
        let (found, mut from_dram) = (set.find(line), fetched);
        if let Some(way) = found {
            from_dram &= !set.valid(way);
            journey.found_ready = journey.found_ready.max(set.ready(way, request.now).into());
            request.tally[Count::FabricHits] += count(fetched & set.valid(way));
            request.tally[Count::FromFarL2] += count(asked & !present & set.valid(way));
        }
        if found.is_none() || from_dram != 0 {
            self.miss(request, home, miss.wanting(from_dram), found.is_some(), &mut journey);
        }
        let ([start], [at]) = (journey.start.0, journey.end().0);
        let at_home = Visit { place: home, line, found, priority, start };
        self.install(request, at_home, from_dram, at, true);
        let copy = Visit { place: near, found: near_way, priority: of_copy(priority), ..at_home };
        self.install(request, copy, fetched, at, false);
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    #[inline(always)]
    fn miss(&mut self, request: &mut Request, home: Place, miss: Miss, tag_found: bool, journey: &mut Journey<1>) {
        let (wanted, asked) = (count(miss.wanted()), count(miss.asked() & miss.wanted()));
        self.read_dram(request, home, miss.line, Amounts { asked, wanted, fetched: wanted }, journey);
        if let Some(history) = &mut self.observer.history {
            history.l2_miss(request, miss.line, miss.asked() & miss.wanted(), tag_found);
        }
    }

    /// Admits a line, and fills it with `sectors` that come `at` a time. If `copied`, they go on to another partition.
    #[inline(always)]
    fn install(&mut self, request: &Request, visit: Visit, sectors: Sectors, at: Time, copied: bool) {
        let Some(way) = self.admit(request, visit) else { return };
        let (set, way) = (&mut self.l2.sets[visit.place.set], way % WAYS);
        if sectors != 0 {
            set.fill(way, sectors, at);
        }
        set.copied |= u16::from(copied) << way;
    }
}
