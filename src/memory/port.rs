//! One SM's links to L2, and the way of its requests from there on.

use super::alike::{Amounts, Arrivals, Times};
use super::cache::{ByCount, count};
use super::gpc::{Gpc, Offer};
use super::link::{Link, Time, cycles};
use super::placement::Seat;
use super::request::Miss;
use super::tally::Count;
use super::uncore::Uncore;
use super::{Level, Request, Served, Touch};
use crate::device::Figures;

pub struct Port {
    pub to_l2: Link,
    pub from_l2: Link,
    pub seat: Seat,
    /// How long a read and a write hold their link.
    read_costs: ByCount<Time>,
    write_costs: ByCount<Time>,
}

impl Port {
    pub fn new(figures: &Figures, seat: Seat) -> Self {
        let costs = |bytes_per_cycle: f64, least_requests: f64| {
            let (sector, least) = (cycles(32.0 / bytes_per_cycle), cycles(figures.sm_request_cycles * least_requests));
            ByCount::new(|sectors| (sectors * sector).max(least))
        };
        Self {
            to_l2: Link::default(),
            from_l2: Link::default(),
            seat,
            read_costs: costs(figures.sm_read_bytes_per_cycle, 1.0),
            write_costs: costs(figures.sm_write_bytes_per_cycle, figures.sm_write_requests),
        }
    }

    /// Queues so many `sectors` of `N` lines from L2, and returns when each read may start.
    #[inline(always)]
    fn receive<const N: usize>(&mut self, request: &mut Request, sectors: u64) -> Times<N> {
        request.tally[Count::L1Fills] += N as u64 * sectors;
        self.from_l2.reserve_each(request.now, self.read_costs[sectors]).max(request.at.into())
    }

    /// Puts a line's data on the link, and returns when it leaves.
    #[inline(always)]
    fn send(&mut self, request: &Request, touch: &Touch) -> Time {
        self.to_l2.reserve(request.now, self.write_costs[count(touch.sectors)])
    }
}

/// All that lies beyond one SM's caches.
pub struct Beyond<'a> {
    pub port: &'a mut Port,
    pub gpc: &'a mut Gpc,
    pub uncore: &'a mut Uncore,
}

impl Beyond<'_> {
    #[inline(never)]
    pub fn read(&mut self, request: &mut Request, miss: Miss) -> Served {
        self.read_each::<1>(request, miss).slowest()
    }

    /// Reads the same sectors of `N` aligned lines.
    #[inline(always)]
    pub fn read_each<const N: usize>(&mut self, request: &mut Request, miss: Miss) -> Arrivals<N> {
        let amounts = Amounts::of(request, miss);
        let Offer::SentOn(turns, entries) = self.gpc.offer::<N>(request, miss, amounts.wanted) else {
            return Arrivals::each(|step| {
                if N == 1 { self.join(request, miss) } else { self.read(request, miss.after(step)) }
            });
        };
        let at = self.port.receive(request, amounts.wanted).max(turns);
        let arrivals = self.uncore.read(request, self.port.seat.partition, miss, amounts, at);
        if let Some(entries) = entries {
            for (step, entry) in entries.iter_mut().enumerate() {
                entry.arrival = arrivals.at.0[step];
            }
        }
        arrivals
    }

    /// Shares a read that is in flight.
    #[inline(never)]
    fn join(&mut self, request: &mut Request, miss: Miss) -> Served {
        let Times([at]) = self.port.receive(request, count(miss.wanted()));
        let (turn, arrival) = self.gpc.join(request, miss);
        Served { at: arrival.max(at.max(turn) + self.uncore.l2.least_latency()), level: Level::L2 }
    }

    /// Returns when L2 has taken the data.
    #[inline(always)]
    pub fn write(&mut self, request: &mut Request, touch: &Touch) -> Time {
        self.port.send(request, touch).max(self.uncore.write(request, self.port.seat.partition, touch))
    }

    /// `write`, for callers that are too rare to need a copy of it.
    #[inline(never)]
    pub fn write_seldom(&mut self, request: &mut Request, touch: &Touch) -> Time {
        self.write(request, touch)
    }

    /// Returns when the old values are back.
    pub fn atomic(&mut self, request: &mut Request, touch: &Touch, repeats: u64) -> Time {
        let soonest = self.port.send(request, touch) + self.uncore.l2.least_latency();
        soonest.max(self.uncore.atomic(request, self.port.seat.partition, touch, repeats))
    }
}
