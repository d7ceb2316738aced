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
mod request;
pub mod tally;
#[cfg(test)]
mod tests;

pub use request::{Request, Served, Touch, sectors_where};

use crate::device::{Figures, Policy};
use crate::report::{Level, Limit};
use cache::{Index, Line, WHOLE_LINE, count};
use coalescer::Coalescer;
use l1::{L1, Miss};
use l2::L2;
use link::{CYCLE, Link, Time, cycles};
use tally::Count;

#[derive(Clone, Default)]
struct Sm {
    /// L1, and the separate read-only cache where there is one.
    caches: [L1; 2],
    pipe: Link,
    to_l2: Link,
    from_l2: Link,
    side: usize,
    coalescer: usize,
}

pub struct Memory {
    sms: Vec<Sm>,
    coalescer: Coalescer,
    pub l2: L2,
    /// The traffic of local memory that L1s wrote back in this launch.
    pub spilled: Option<Box<Request>>,
    /// For L1 and the read-only cache.
    indexes: [Index; 2],
    latencies: [Time; 2],
    has_l1: bool,
    request_cost: Time,
    read_cost: Time,
    write_cost: Time,
}

impl Memory {
    pub fn new(figures: &Figures) -> Self {
        let (l2, sms) = (L2::new(figures), figures.sms as usize);
        let sides = l2.sides();
        let groups = (sms / sides).checked_div(figures.coalescer_sms as usize).unwrap_or(1).max(1) * sides;
        let least_fills = [if figures.l1_fills_line > 0.0 { WHOLE_LINE } else { 0 }, 0];
        let caches = least_fills.map(|least_fill| L1::new(figures.l1_reused_ways as u32, least_fill));
        let sm = |sm| Sm { caches: caches.clone(), side: sm % sides, coalescer: sm % groups, ..Sm::default() };
        Self {
            sms: (0..sms).map(sm).collect(),
            coalescer: Coalescer::new(figures, groups),
            l2,
            spilled: None,
            indexes: [Index::new(figures.read_only_kib * 1024.0, l1::WAYS); 2],
            latencies: [figures.l1_latency, figures.read_only_latency].map(cycles),
            has_l1: figures.l1_kib > 0.0,
            request_cost: cycles(figures.sm_request_cycles),
            read_cost: 0,
            write_cost: cycles(32.0 / figures.sm_write_bytes_per_cycle),
        }
    }

    /// Empties the L1s of the SMs that a launch will use, and gives them their size.
    pub fn begin_launch(&mut self, figures: &Figures, l1_bytes: u32, busy_sms: &[usize]) {
        self.indexes[0] = Index::new(f64::from(l1_bytes) - figures.l1_reserved_kib * 1024.0, l1::WAYS);
        self.spilled = None;
        let shared_rate = figures.transfer(32.0, figures.sm_read_total_gbps, busy_sms.len());
        self.read_cost = cycles(32.0 / figures.sm_read_bytes_per_cycle).max(shared_rate);
        for &sm in busy_sms {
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
    fn warm(&self, request: &Request, touches: &[Touch]) {
        let sm = &self.sms[request.sm];
        let word = |line: Line| sm.caches[0].warm(line) ^ self.l2.warm(line, sm.side);
        std::hint::black_box(touches.iter().fold(0, |all, touch| all ^ word(touch.line)));
    }

    /// Returns when all the data has arrived.
    #[inline(always)]
    pub fn load(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        self.l2.next_request();
        if request.scattered {
            self.warm(request, touches);
        }
        let plain = self.l2.is_plain(&request.policy);
        let hit =
            Served { at: request.at + self.latencies[usize::from(request.policy.read_only_cache)], level: Level::L1 };
        let slowest = touches.iter().fold(hit, |slowest, touch| {
            let served =
                if plain { self.load_line::<true>(request, touch) } else { self.load_line::<false>(request, touch) };
            Served { at: slowest.at.max(served.at), level: slowest.level.max(served.level) }
        });
        if !self.sms[request.sm].caches[0].spills.is_empty() {
            self.write_back(request);
        }
        slowest
    }

    #[inline(never)]
    fn load_line<const PLAIN: bool>(&mut self, request: &mut Request, touch: &Touch) -> Served {
        let (sm, l2, now) = (&mut self.sms[request.sm], &mut self.l2, request.now);
        request.tally[Count::Sectors] += count(touch.sectors);
        let l1 = &mut sm.caches[usize::from(request.policy.read_only_cache)];
        let history = if PLAIN { None } else { l2.history.as_deref_mut() };
        let miss = &match if self.has_l1 {
            l1.load(request, touch, history)
        } else {
            Err(Miss::uncached(touch.line, touch.sectors))
        } {
            Ok(at) => return Served { at, level: Level::L1 },
            Err(miss) => miss,
        };
        request.tally[Count::L1Fills] += count(miss.wanted);
        let sent = sm.to_l2.reserve(now, self.request_cost);
        let at = request.at.max(sent).max(sm.from_l2.reserve(now, count(miss.wanted) * self.read_cost));
        let merges = !request.scattered && (PLAIN || !request.policy.l2_disable);
        let mut entry = merges.then(|| self.coalescer.entry(sm.coalescer, miss.line));
        let served = if let Some(joined) = entry.as_mut().and_then(|entry| entry.join(miss, now)) {
            Served { at: joined.max(at + l2.latency()), level: Level::L2 }
        } else {
            let served = l2.read::<PLAIN>(request, sm.side, miss, at);
            if let Some(entry) = entry {
                entry.open(miss, served.at);
            }
            if !PLAIN && request.policy.fetch_bytes > 128 && served.level > Level::L2 && !request.policy.l2_disable {
                l2.prefetch(request, sm.side, miss.line ^ 1);
            }
            served
        };
        l1.arrive(miss, now, served.at);
        served
    }

    /// Sends the lines of local memory that a request evicted to L2.
    #[cold]
    fn write_back(&mut self, cause: &Request) {
        let policy = Policy { l2_disable: false, l2_window_lines: 0, ..cause.policy };
        let mut request = self.spilled.take().unwrap_or_else(|| Box::new(Request::new(policy, 0, 0)));
        (request.sm, request.now, request.policy) = (cause.sm, cause.now, policy);
        while let Some((touch, owner)) = self.sms[cause.sm].caches[0].spills.pop() {
            request.owner = owner;
            self.write_l2(&mut request, &touch);
        }
        self.spilled = Some(request);
    }

    /// Brings a whole line into L2.
    pub fn prefetch(&mut self, request: &mut Request, line: Line) -> Time {
        self.l2.prefetch(request, self.sms[request.sm].side, line)
    }

    /// Returns when L2 has taken the data.
    #[inline(never)]
    pub fn store(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        if request.scattered {
            self.warm(request, touches);
        }
        let sm = &mut self.sms[request.sm];
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            if self.has_l1 {
                sm.caches[0].store(request, touch, self.l2.history.as_deref_mut());
            }
            if let Some(history) = &mut self.l2.history {
                history.stored(request.sm, touch.line, touch.sectors);
            }
        }
        if !sm.caches[0].spills.is_empty() {
            self.write_back(request);
        }
        let sent_on = if request.policy.write_back { &[] } else { touches };
        sent_on.iter().fold(request.at, |taken, touch| taken.max(self.write_l2(request, touch)))
    }

    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn write_l2(&mut self, request: &mut Request, touch: &Touch) -> Time {
        let (sent, side) = self.send(request, touch);
        sent.max(self.l2.write(request, side, touch))
    }

    /// Puts a line's data on the SM's link, and returns when it leaves and for which partition.
    #[inline(always)]
    fn send(&mut self, request: &Request, touch: &Touch) -> (Time, usize) {
        let sm = &mut self.sms[request.sm];
        (sm.to_l2.reserve(request.now, (count(touch.sectors) * self.write_cost).max(2 * self.request_cost)), sm.side)
    }

    /// Atomics pass L1 by and run in L2, where `repeats` lanes share one address. Returns when the old values are back.
    #[inline(never)]
    pub fn atomic(&mut self, request: &mut Request, touches: &[Touch], repeats: u64) -> Time {
        let mut done = request.at;
        self.l2.next_request();
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            let (sent, side) = self.send(request, touch);
            done = done.max(sent + self.l2.latency()).max(self.l2.atomic(request, side, touch, repeats));
        }
        done
    }

    /// The busy time so far of every link, by kind.
    pub fn busy(&self) -> Vec<(Limit, Vec<Time>)> {
        let of_sms = |link: fn(&Sm) -> &Link| self.sms.iter().map(|sm| link(sm).busy()).collect();
        let [slices, fabric, channels] = self.l2.busy();
        vec![
            (Limit::L1, of_sms(|sm| &sm.pipe)),
            (Limit::SmLink, of_sms(|sm| &sm.to_l2)),
            (Limit::SmLink, of_sms(|sm| &sm.from_l2)),
            (Limit::L2, slices),
            (Limit::Fabric, fabric),
            (Limit::Dram, channels),
        ]
    }
}
