//! One SM's links to L2, and the way of its reads through the coalescer.

use super::cache::count;
use super::l2::L2;
use super::link::{Link, Time, cycles};
use super::request::Miss;
use super::tally::Count;
use super::{Request, Served, Touch};
use crate::device::Figures;
use crate::report::Level;

pub struct Port {
    pub to_l2: Link,
    pub from_l2: Link,
    /// The partition of L2 that is near, and the group that shares a coalescer.
    pub side: usize,
    group: usize,
    request_cost: Time,
    /// For a sector.
    pub read_cost: Time,
    write_cost: Time,
}

impl Port {
    pub fn new(figures: &Figures, side: usize, group: usize) -> Self {
        Self {
            to_l2: Link::default(),
            from_l2: Link::default(),
            side,
            group,
            request_cost: cycles(figures.sm_request_cycles),
            read_cost: 0,
            write_cost: cycles(32.0 / figures.sm_write_bytes_per_cycle),
        }
    }

    #[inline(never)]
    pub fn read(&mut self, l2: &mut L2, request: &mut Request, miss: Miss) -> Served {
        if l2.is_plain(&request.policy) {
            self.read_as::<true>(l2, request, miss)
        } else {
            self.read_as::<false>(l2, request, miss)
        }
    }

    /// `PLAIN` promises what [`L2::is_plain`] checks.
    #[inline(always)]
    pub fn read_as<const PLAIN: bool>(&mut self, l2: &mut L2, request: &mut Request, miss: Miss) -> Served {
        let (now, sectors, disabled) = (request.now, count(miss.wanted), !PLAIN && request.policy.l2_disable);
        request.tally[Count::L1Fills] += sectors;
        let sent = self.to_l2.reserve(now, self.request_cost);
        let at = request.at.max(sent).max(self.from_l2.reserve(now, sectors * self.read_cost));
        let slot = (!request.scattered && !disabled).then(|| l2.coalescer.slot(self.group, miss.line));
        if let Some(arrival) = slot.and_then(|slot| l2.coalescer.join(slot, miss, now)) {
            return Served { at: arrival.max(at + l2.latency()), level: Level::L2 };
        }
        let served = l2.read::<PLAIN>(request, self.side, miss, at);
        if let Some(slot) = slot {
            l2.coalescer.open(slot, miss, served.at);
        }
        if !PLAIN && request.policy.fetch_bytes > 128 && served.level > Level::L2 && !disabled {
            l2.prefetch(request, self.side, miss.line ^ 1);
        }
        served
    }

    /// Returns when L2 has taken the data.
    #[inline(always)]
    pub fn write(&mut self, l2: &mut L2, request: &mut Request, touch: &Touch) -> Time {
        self.send(request, touch).max(l2.write(request, self.side, touch))
    }

    /// Puts a line's data on the link, and returns when it leaves.
    #[inline(always)]
    pub fn send(&mut self, request: &Request, touch: &Touch) -> Time {
        self.to_l2.reserve(request.now, (count(touch.sectors) * self.write_cost).max(2 * self.request_cost))
    }
}
