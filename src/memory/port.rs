//! One SM's links to L2, and the way of its reads through the coalescer.

use super::cache::count;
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
    /// The least that a read and a write hold their link.
    request_cost: Time,
    least_write_cost: Time,
    /// For a sector.
    read_cost: Time,
    write_cost: Time,
}

impl Port {
    pub fn new(figures: &Figures, seat: Seat) -> Self {
        Self {
            to_l2: Link::default(),
            from_l2: Link::default(),
            seat,
            request_cost: cycles(figures.sm_request_cycles),
            least_write_cost: cycles(figures.sm_request_cycles * figures.sm_write_requests),
            read_cost: cycles(32.0 / figures.sm_read_bytes_per_cycle),
            write_cost: cycles(32.0 / figures.sm_write_bytes_per_cycle),
        }
    }

    #[inline(never)]
    pub fn read(&mut self, uncore: &mut Uncore, request: &mut Request, miss: Miss) -> Served {
        if uncore.is_plain(&request.policy) {
            self.read_as::<true>(uncore, request, miss)
        } else {
            self.read_as::<false>(uncore, request, miss)
        }
    }

    /// `PLAIN` promises what [`Uncore::is_plain`] checks.
    #[inline(always)]
    pub fn read_as<const PLAIN: bool>(&mut self, uncore: &mut Uncore, request: &mut Request, miss: Miss) -> Served {
        let (now, sectors, disabled) = (request.now, count(miss.wanted), !PLAIN && request.policy.l2_disable);
        request.tally[Count::L1Fills] += sectors;
        let at = request.at.max(self.from_l2.reserve(now, (sectors * self.read_cost).max(self.request_cost)));
        let slot = (!request.scattered && !disabled).then(|| uncore.gpcs.slot(self.seat.gpc, miss.line));
        if let Some((turn, arrival)) = slot.and_then(|slot| uncore.gpcs.join(self.seat.gpc, slot, request, miss)) {
            return Served { at: arrival.max(at.max(turn) + uncore.l2.least_latency()), level: Level::L2 };
        }
        let at = at.max(uncore.gpcs.carry(self.seat.gpc, miss.wanted, now));
        let line = request.in_l2(miss.line);
        let served = uncore.read::<PLAIN>(request, self.seat.partition, Miss { line, ..miss }, at);
        if let Some(slot) = slot {
            uncore.gpcs.open(slot, request.sm, miss, served.at);
        }
        if !PLAIN && request.policy.fetch_bytes > 128 && served.level > Level::L2 && !disabled {
            uncore.prefetch(request, self.seat.partition, line ^ 1);
        }
        served
    }

    /// Returns when L2 has taken the data.
    #[inline(always)]
    pub fn write(&mut self, uncore: &mut Uncore, request: &mut Request, touch: &Touch) -> Time {
        self.send(request, touch).max(uncore.write(request, self.seat.partition, touch))
    }

    /// `write`, for callers that are too rare to need a copy of it.
    #[inline(never)]
    pub fn write_seldom(&mut self, uncore: &mut Uncore, request: &mut Request, touch: &Touch) -> Time {
        self.write(uncore, request, touch)
    }

    /// Returns when the old values are back.
    pub fn atomic(&mut self, uncore: &mut Uncore, request: &mut Request, touch: &Touch, repeats: u64) -> Time {
        let soonest = self.send(request, touch) + uncore.l2.least_latency();
        soonest.max(uncore.atomic(request, self.seat.partition, touch, repeats))
    }

    /// Puts a line's data on the link, and returns when it leaves.
    #[inline(always)]
    fn send(&mut self, request: &Request, touch: &Touch) -> Time {
        self.to_l2.reserve(request.now, (count(touch.sectors) * self.write_cost).max(self.least_write_cost))
    }
}
