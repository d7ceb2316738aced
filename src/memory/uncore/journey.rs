//! The queues that a read joins on its way, and the time that its trip takes.

use super::Uncore;
use crate::memory::Request;
use crate::memory::alike::{Amounts, Times};
use crate::memory::cache::Line;
use crate::memory::tally::Count;
use crate::memory::topology::Place;

/// The time so far of each of a read's lines. It joins all its queues at once, and then makes its trip.
#[derive(Clone, Copy)]
pub struct Journey<const N: usize> {
    pub start: Times<N>,
    trip: Times<N>,
    /// When the sectors that were found on the way are there.
    pub found_ready: Times<N>,
}

impl<const N: usize> Journey<N> {
    #[inline(always)]
    fn wait_for(&mut self, turns: Times<N>, latencies: Times<N>) {
        (self.start, self.trip) = (self.start.max(turns), self.trip.plus(latencies));
    }

    #[inline(always)]
    pub fn end(self) -> Times<N> {
        self.found_ready.max(self.start.plus(self.trip))
    }
}

impl Uncore {
    /// Starts at the SM's own partition.
    #[inline(always)]
    pub(super) fn enter<const N: usize>(
        &mut self,
        request: &mut Request,
        near: Place,
        wanted: u64,
        at: Times<N>,
    ) -> Journey<N> {
        request.tally[Count::L2Reads] += N as u64 * wanted;
        let (turns, latency) = self.l2.occupy(near, wanted, request.now);
        Journey { start: at.max(turns), trip: latency.into(), found_ready: 0.into() }
    }

    /// Goes on to a home in another partition.
    #[inline(always)]
    pub(super) fn cross<const N: usize>(
        &mut self,
        request: &mut Request,
        home: Place,
        fetched: u64,
        journey: &mut Journey<N>,
    ) {
        request.tally[Count::Fabric] += N as u64 * fetched;
        let turns = self.fabric.reply(home.partition, fetched, request.now);
        journey.wait_for(turns.max(self.l2.occupy(home, fetched, request.now).0), self.fabric.latency.into());
    }

    #[inline(always)]
    pub(super) fn read_dram<const N: usize>(
        &mut self,
        request: &mut Request,
        home: Place,
        line: Line,
        Amounts { fetched, asked, .. }: Amounts,
        journey: &mut Journey<N>,
    ) {
        request.tally[Count::DramReads] += N as u64 * fetched;
        request.tally[Count::FromDram] += N as u64 * asked;
        let (turns, latencies) = self.dram.read_each(home.slice, line, fetched, request.now);
        journey.wait_for(turns, latencies);
    }
}
