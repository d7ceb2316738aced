//! The usual read of a quad: its lines have no hint, are all there or none, and evict only plain lines.

use super::Uncore;
use crate::memory::alike::{self, Arrivals, Found, Times};
use crate::memory::cache::count;
use crate::memory::l2::WAYS;
use crate::memory::link::Time;
use crate::memory::request::Miss;
use crate::memory::tally::Count;
use crate::memory::topology::Place;
use crate::memory::{Level, Request};

impl Uncore {
    /// Changes nothing if a line is unusual.
    #[inline(always)]
    pub(super) fn read_quad<const N: usize>(
        &mut self,
        request: &mut Request,
        partition: usize,
        miss: Miss,
        at: Times<N>,
    ) -> Option<Arrivals<N>> {
        let route = self.topology.of_quad(miss.line)?;
        let (near, home) = (route.place_in(partition), route.home());
        if let Found::All(ways) = self.find_usual(near, miss, request.now)? {
            let mut journey = self.enter(request, near, miss.wanted, at);
            journey.found_ready = self.hit(near, ways, request.now, false);
            request.tally[Count::L2ReadHits] += N as u64 * count(miss.wanted);
            return Some(Arrivals { at: journey.end(), level: Level::L2 });
        }
        let (fetch, is_far) = (Miss { wanted: request.fetch(miss.wanted), ..miss }, near.partition != home.partition);
        let at_home = if is_far { self.find_usual(home, fetch, request.now)? } else { Found::Nothing };
        let mut journey = self.enter(request, near, miss.wanted, at);
        if is_far {
            self.cross(request, home, fetch.wanted, &mut journey);
        }
        let level = if let Found::All(ways) = at_home {
            journey.found_ready = self.hit(home, ways, request.now, true);
            request.tally[Count::FabricHits] += N as u64 * count(fetch.wanted);
            request.tally[Count::FromFarL2] += N as u64 * count(miss.asked);
            Level::FarL2
        } else {
            self.read_dram(request, home, fetch, &mut journey);
            self.fill(request, home, fetch, journey.end(), is_far);
            Level::Dram
        };
        if is_far {
            self.fill(request, near, fetch, journey.end(), false);
        }
        Some(Arrivals { at: journey.end(), level })
    }

    /// Where it finds nothing, each set evicts its oldest line.
    #[inline(always)]
    fn find_usual<const N: usize>(&self, place: Place, miss: Miss, now: Time) -> Option<Found<N>> {
        let sets = self.l2.sets_from(place);
        match alike::find(sets, miss.line, miss.wanted)? {
            Found::Nothing if !alike::all_evict_oldest(sets, now) => None,
            found => Some(found),
        }
    }

    /// Uses lines, and returns when their data is there. If `copied`, they go on to another partition.
    #[inline(always)]
    fn hit<const N: usize>(&mut self, place: Place, ways: [usize; N], now: Time, copied: bool) -> Times<N> {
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
    fn fill<const N: usize>(&mut self, request: &Request, place: Place, fetch: Miss, at: Times<N>, copied: bool) {
        for step in 0..N {
            let set = self.l2.set_after(place, step);
            set.recycle_oldest(fetch.after(step).line, request.owner, fetch.wanted, at.0[step], copied);
        }
    }
}
