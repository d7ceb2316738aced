//! The usual read: its lines have no hint, fare alike, and evict only plain lines.

use super::Uncore;
use crate::memory::alike::{self, Amounts, Arrivals, Found, Times};
use crate::memory::cache::Sectors;
use crate::memory::l2::WAYS;
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::topology::Place;
use crate::memory::{Level, Request};

impl Uncore {
    /// Changes nothing if a line is unusual.
    #[inline(always)]
    pub(super) fn read_usual<const N: usize>(
        &mut self,
        request: &mut Request,
        partition: usize,
        miss: Miss,
        amounts: Amounts,
        at: Times<N>,
    ) -> Option<Arrivals<N>> {
        let route = if N == 1 { self.topology.next(miss.line) } else { self.topology.of_quad(miss.line)? };
        let (near, home) = (route.place_in(partition), route.home());
        let fetch = miss.wanting(request.fetch(miss.wanted()));
        let nearby = self.find_usual(near, miss, fetch.wanted(), request.now)?;
        if let Found::All(ways) = nearby {
            let mut journey = self.enter(request, near, amounts.wanted, at);
            journey.found_ready = self.touch(near, ways, request.now, false);
            request.tally[Count::L2ReadHits] += N as u64 * amounts.wanted;
            return Some(Arrivals { at: journey.end(), level: Level::L2 });
        }
        let is_far = near.partition != home.partition;
        let at_home = if is_far { self.find_usual(home, fetch, fetch.wanted(), request.now)? } else { nearby };
        let mut journey = self.enter(request, near, amounts.wanted, at);
        if is_far {
            self.cross(request, home, amounts.fetched, &mut journey);
            if let Found::Tags(ways) = nearby {
                journey.found_ready = self.touch(near, ways, request.now, false);
            }
        }
        let level = if let Found::All(ways) = at_home {
            journey.found_ready = journey.found_ready.max(self.touch(home, ways, request.now, true));
            request.tally[Count::FabricHits] += N as u64 * amounts.fetched;
            request.tally[Count::FromFarL2] += N as u64 * amounts.asked;
            Level::FarL2
        } else {
            self.read_dram(request, home, miss.line, amounts, &mut journey);
            if let Found::Tags(ways) = at_home {
                journey.found_ready = journey.found_ready.max(self.touch(home, ways, request.now, is_far));
            }
            self.fill(request, home, at_home, fetch, journey.end(), is_far);
            Level::Dram
        };
        if is_far {
            self.fill(request, near, nearby, fetch, journey.end(), false);
        }
        Some(Arrivals { at: journey.end(), level })
    }

    /// Where it finds nothing, each set evicts its oldest line.
    #[inline(always)]
    fn find_usual<const N: usize>(&self, place: Place, miss: Miss, fetched: Sectors, now: Time) -> Option<Found<N>> {
        let sets = self.l2.sets_from(place);
        match alike::find(sets, miss.line, miss.wanted(), fetched)? {
            Found::Nothing if !alike::all_evict_oldest(sets, now) => None,
            found => Some(found),
        }
    }

    /// Uses lines, and returns when their data is there. If `copied`, they go on to another partition.
    #[inline(always)]
    fn touch<const N: usize>(&mut self, place: Place, ways: [usize; N], now: Time, copied: bool) -> Times<N> {
        let mut ready = Times::from(0);
        for (step, way) in ways.into_iter().enumerate() {
            let (set, way) = (self.l2.set_after(place, step), way % WAYS);
            set.touch(way);
            set.unmark_first(way);
            set.copied |= u16::from(copied) << way;
            ready.0[step] = set.ready(way, now);
        }
        ready
    }

    #[inline(always)]
    fn fill<const N: usize>(
        &mut self,
        request: &Request,
        place: Place,
        found: Found<N>,
        fetch: Miss,
        at: Times<N>,
        copied: bool,
    ) {
        for step in 0..N {
            let set = self.l2.set_after(place, step);
            match found {
                Found::Tags(ways) => set.fill(ways[step] % WAYS, fetch.wanted(), at.0[step]),
                _ => set.recycle_oldest(fetch.after(step).line, request.owner, fetch.wanted(), at.0[step], copied),
            }
        }
    }
}
