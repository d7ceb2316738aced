//! The memory system: each SM's L1 and links, the coalescer, L2 and DRAM.
//!
//! It takes a warp's request as a list of touched lines, and returns when the request is done.
//! It knows no language and no vendor: `device` has turned hints into a [`Policy`].

pub mod cache;
mod coalescer;
mod dram;
pub mod history;
mod l1;
mod l2;
pub mod link;
mod order;
mod port;
mod request;
pub mod tally;
#[cfg(test)]
mod tests;

pub use request::{Request, Served, Touch, sectors_where};

use crate::device::{Figures, L1Use, Priority};
use crate::report::{Level, Limit};
use cache::{Index, Line, WHOLE_LINE, count};
use l1::L1;
use l2::L2;
use link::{CYCLE, Link, Time, cycles};
use port::Port;
use request::Miss;
use tally::Count;

struct Sm {
    /// L1, and the separate read-only cache where there is one.
    caches: [L1; 2],
    pipe: Link,
    port: Port,
}

pub struct Memory {
    sms: Vec<Sm>,
    pub l2: L2,
    /// For L1 and the read-only cache.
    indexes: [Index; 2],
    latencies: [Time; 2],
    has_l1: bool,
}

impl Memory {
    pub fn new(figures: &Figures) -> Self {
        let l2 = L2::new(figures);
        let least_fills = [if figures.l1_fills_line { WHOLE_LINE } else { 0 }, 0];
        let sm = |number: usize| Sm {
            caches: least_fills.map(|least_fill| L1::new(figures.l1_reused_ways, least_fill)),
            pipe: Link::default(),
            port: Port::new(figures, number % l2.sides(), number % l2.coalescer.groups),
        };
        Self {
            sms: (0..figures.sms as usize).map(sm).collect(),
            l2,
            indexes: [Index::new(figures.read_only_kib.bytes() as f64, l1::WAYS); 2],
            latencies: [figures.l1_latency, figures.read_only_latency].map(cycles),
            has_l1: figures.l1_kib.bytes() > 0,
        }
    }

    /// Empties the L1s of the SMs that a launch will use, and gives them their size.
    pub fn begin_launch(&mut self, figures: &Figures, l1_bytes: u32, busy_sms: &[usize]) {
        self.indexes[0] = Index::new(f64::from(l1_bytes) - figures.l1_reserved_kib.bytes() as f64, l1::WAYS);
        self.l2.spilled = None;
        let shared_rate = figures.transfer(32.0, figures.sm_read_total_gbps, busy_sms.len());
        let read_cost = cycles(32.0 / figures.sm_read_bytes_per_cycle).max(shared_rate);
        for &sm in busy_sms {
            self.sms[sm].port.read_cost = read_cost;
            self.sms[sm].caches.iter_mut().zip(self.indexes).for_each(|(cache, index)| cache.reset(index));
        }
        if let Some(history) = &mut self.l2.history {
            history.forget_l1();
        }
    }

    /// Holds an SM's L1, which shared memory uses too, and returns when that ends.
    #[inline(always)]
    pub fn occupy_l1(&mut self, sm: usize, now: Time, duration: Time) -> Time {
        self.sms[sm].pipe.reserve(now, duration) + duration.saturating_sub(2 * CYCLE)
    }

    /// Fetches the sets of scattered lines side by side, as the host would otherwise wait for each in turn.
    #[inline(never)]
    fn warm(&mut self, request: &Request, touches: &[Touch]) {
        let sm = &self.sms[request.sm];
        let in_l1 = touches.iter().fold(0, |all, touch| all ^ sm.caches[0].warm(touch.line));
        std::hint::black_box(in_l1 ^ self.l2.warm(touches, sm.port.side));
    }

    /// Returns when all the data has arrived.
    #[inline(always)]
    pub fn load(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        self.l2.next_request();
        if request.scattered {
            self.warm(request, touches);
        }
        let (Sm { caches, port, .. }, l2) = (&mut self.sms[request.sm], &mut self.l2);
        let cache = usize::from(request.policy.read_only_cache);
        let plain = request.policy.l1 == L1Use::Allocate(Priority::Normal) && l2.is_plain(&request.policy);
        let mut slowest = Served { at: request.at + self.latencies[cache], level: Level::L1 };
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            let served = if self.has_l1 {
                caches[cache].load(port, l2, request, touch, plain)
            } else {
                port.read(l2, request, Miss { line: touch.line, wanted: touch.sectors, asked: touch.sectors })
            };
            slowest = Served { at: slowest.at.max(served.at), level: slowest.level.max(served.level) };
        }
        slowest
    }

    /// Brings a whole line into L2.
    pub fn prefetch(&mut self, request: &mut Request, line: Line) -> Time {
        self.l2.prefetch(request, self.sms[request.sm].port.side, line)
    }

    /// Returns when L2 has taken the data.
    #[inline(never)]
    pub fn store(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        if request.scattered {
            self.warm(request, touches);
        }
        let (Sm { caches: [l1, _], port, .. }, l2) = (&mut self.sms[request.sm], &mut self.l2);
        let mut taken = request.at;
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            if self.has_l1 {
                l1.store(port, l2, request, touch);
            }
            if let Some(history) = &mut l2.history {
                history.stored(request.sm, touch.line, touch.sectors);
            }
            if !request.policy.write_back {
                taken = taken.max(port.write(l2, request, touch));
            }
        }
        taken
    }

    /// Atomics pass L1 by and run in L2, where `repeats` lanes share one address. Returns when the old values are back.
    #[inline(never)]
    pub fn atomic(&mut self, request: &mut Request, touches: &[Touch], repeats: u64) -> Time {
        let (port, mut done) = (&mut self.sms[request.sm].port, request.at);
        self.l2.next_request();
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            let sent = port.send(request, touch);
            done = done.max(sent + self.l2.latency()).max(self.l2.atomic(request, port.side, touch, repeats));
        }
        done
    }

    /// The busy time so far of every link, by kind.
    pub fn busy(&self) -> Vec<(Limit, Vec<Time>)> {
        let of_sms = |link: fn(&Sm) -> &Link| self.sms.iter().map(|sm| link(sm).busy()).collect();
        let [slices, fabric, channels] = self.l2.busy();
        vec![
            (Limit::L1, of_sms(|sm| &sm.pipe)),
            (Limit::SmLink, of_sms(|sm| &sm.port.to_l2)),
            (Limit::SmLink, of_sms(|sm| &sm.port.from_l2)),
            (Limit::L2, slices),
            (Limit::Fabric, fabric),
            (Limit::Dram, channels),
        ]
    }
}
