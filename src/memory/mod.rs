//! The memory system: each SM's L1 and links, and the uncore that the SMs share.
//!
//! It takes a warp's request as a list of touched lines, and returns when the request is done.
//! It knows no language and no vendor: `device` has turned hints into a [`Policy`].

mod alike;
pub mod cache;
mod dram;
mod fabric;
mod gpc;
pub mod history;
mod l1;
mod l2;
pub mod link;
mod load;
mod observer;
mod order;
mod placement;
mod port;
mod request;
mod scalar_cache;
pub mod tally;
#[cfg(test)]
mod tests;
mod topology;
mod uncore;

pub use link::Limit;
pub use request::{Fold, Level, Request, Served, Touch, sectors_where};
pub use uncore::EARLIER_OWNER;

use crate::device::{Figures, Policy};
use cache::{Index, Line, WHOLE_LINE, count};
use gpc::Gpc;
use l1::L1;
use l2::L2;
use link::{Link, Time, cycles};
use observer::Observer;
use placement::Placement;
use port::{Beyond, Port};
use request::{LANES, Miss};
use scalar_cache::ScalarCache;
use tally::Count;
use uncore::Uncore;

struct Caches {
    /// L1, and the separate read-only cache where there is one.
    l1s: [L1; 2],
    scalar: ScalarCache,
}

struct Sm {
    caches: Caches,
    pipe: Link,
    port: Port,
}

pub struct Memory {
    pub placement: Placement,
    /// For each buffer, on a miniature chip.
    pub folds: Vec<Option<Fold>>,
    sms: Vec<Sm>,
    gpcs: Vec<Gpc>,
    uncore: Uncore,
    /// Of a hit in L1 and in the read-only cache.
    latencies: [Time; 2],
    /// The part of a request's stay in L1 that those latencies already hold.
    pipelined: Time,
    has_l1: bool,
}

impl Memory {
    pub fn new(figures: &Figures) -> Self {
        let placement = Placement::new(figures);
        let least_fill = if figures.l1_fills_line { WHOLE_LINE } else { 0 };
        let sm = |number: usize| Sm {
            caches: Caches { l1s: [L1::new(figures, least_fill), L1::new(figures, 0)], scalar: ScalarCache::default() },
            pipe: Link::default(),
            port: Port::new(figures, placement.seat(number)),
        };
        Self {
            sms: (0..figures.sms as usize).map(sm).collect(),
            gpcs: vec![Gpc::new(figures, placement.gpcs()); placement.gpcs()],
            uncore: Uncore::new(figures),
            placement,
            folds: Vec::new(),
            latencies: [figures.l1_latency, figures.read_only_latency].map(cycles),
            pipelined: cycles(figures.l1_pipelined_cycles),
            has_l1: figures.l1_kib.bytes() > 0,
        }
    }

    pub fn has_l1(&self) -> bool {
        self.has_l1
    }

    pub fn l2(&self) -> &L2 {
        &self.uncore.l2
    }

    pub fn l2_mut(&mut self) -> &mut L2 {
        &mut self.uncore.l2
    }

    pub fn observer(&self) -> &Observer {
        &self.uncore.observer
    }

    /// Starts to note why loads miss, which slows the run.
    pub fn keep_history(&mut self) {
        self.uncore.observer.history = Some(Box::default());
    }

    /// Leaves L2 full of data that something else has written with `policy`.
    pub fn start_dirty(&mut self, figures: &Figures, policy: Policy, set_aside_bytes: u64) {
        self.uncore.start_dirty(figures, policy, set_aside_bytes);
    }

    pub fn flush_l2(&mut self) {
        self.l2_mut().flush();
        if let Some(history) = &mut self.uncore.observer.history {
            history.flushed();
        }
    }

    /// Ends a pass that is not measured. The history still knows which lines that pass fetched.
    pub fn forget_counts(&mut self) {
        if let Some(history) = &mut self.uncore.observer.history {
            history.forget_counts();
        }
    }

    /// Empties the L1s of the SMs that a launch will use, and gives them their size.
    pub fn begin_launch(&mut self, figures: &Figures, l1_bytes: u32, busy_sms: &[usize]) {
        let sizes =
            [u64::from(l1_bytes).saturating_sub(figures.l1_reserved_kib.bytes()), figures.read_only_kib.bytes()];
        let indexes = sizes.map(|bytes| Index::new(bytes as f64, figures.l1_ways as usize));
        for &sm in busy_sms {
            self.sms[sm].caches.scalar = ScalarCache::new(figures);
            self.sms[sm].caches.l1s.iter_mut().zip(indexes).for_each(|(cache, index)| cache.reset(index));
        }
        self.uncore.observer.begin_launch();
    }

    /// Drops the lines in an SM's L1, as a fence does, so that later loads see what other SMs wrote.
    pub fn invalidate_l1(&mut self, sm: usize) {
        self.sms[sm].caches.l1s[0].drop_clean_lines();
    }

    /// Holds an SM's L1, which shared memory uses too, and returns when that ends.
    #[inline(always)]
    pub fn occupy_l1(&mut self, sm: usize, now: Time, duration: Time) -> Time {
        self.sms[sm].pipe.reserve(now, duration) + duration.saturating_sub(self.pipelined)
    }

    /// Fetches the sets of lines side by side, as the host would otherwise wait for each in turn.
    #[inline(never)]
    fn warm(&mut self, request: &Request, touches: &[Touch]) {
        let sm = &self.sms[usize::from(request.sm)];
        let mut lines = [0; LANES];
        lines.iter_mut().zip(touches).for_each(|(line, touch)| *line = touch.line);
        sm.caches.l1s[0].warm(&lines[..touches.len().min(LANES)]);
        self.uncore.warm(&lines, touches.len(), sm.port.seat.partition);
    }

    /// The caches of the request's SM, and what lies beyond them.
    #[inline(always)]
    fn path(&mut self, request: &Request) -> (&mut Caches, Beyond<'_>) {
        let Sm { caches, port, .. } = &mut self.sms[usize::from(request.sm)];
        (caches, Beyond { gpc: &mut self.gpcs[port.seat.gpc], port, uncore: &mut self.uncore })
    }

    #[inline(never)]
    pub fn load_from_l2(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        self.uncore.next_request();
        let mut slowest = Served { at: request.at + self.latencies[0], level: Level::L1 };
        let (_, mut beyond) = self.path(request);
        for &Touch { line, sectors, .. } in touches {
            request.tally[Count::Sectors] += count(sectors);
            slowest = slowest.and(beyond.read(request, Miss::new(line, sectors, sectors)));
        }
        slowest
    }

    #[inline(never)]
    fn load_scalar(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        let (caches, mut beyond) = self.path(request);
        touches
            .iter()
            .fold(Served::NOTHING, |slowest, touch| slowest.and(caches.scalar.load(&mut beyond, request, touch)))
    }

    /// A bulk copy's load, which passes L1 by and first shows at L2.
    pub fn bulk_load(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        count_as_bulk(request, touches);
        self.load_from_l2(request, touches)
    }

    /// Brings a whole line into L2.
    pub fn prefetch(&mut self, request: &mut Request, line: Line) -> Time {
        let (_, Beyond { port, uncore, .. }) = self.path(request);
        uncore.prefetch(request, port.seat.partition, request.in_l2(line))
    }

    /// Returns when L2 has taken the data.
    pub fn store(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        if self.has_l1 {
            return self.write(request, touches, true);
        }
        let (caches, mut beyond) = self.path(request);
        touches.iter().fold(request.at, |taken, touch| taken.max(caches.scalar.store(&mut beyond, request, touch)))
    }

    pub fn store_to_l2(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        self.write(request, touches, false)
    }

    /// A bulk copy's store, which passes L1 by and first shows at L2.
    pub fn bulk_store(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        count_as_bulk(request, touches);
        self.write(request, touches, false)
    }

    #[inline(never)]
    fn write(&mut self, request: &mut Request, touches: &[Touch], through_l1: bool) -> Time {
        if is_worth_warming(request, touches) {
            self.warm(request, touches);
        }
        let (caches, mut beyond) = self.path(request);
        let mut taken = request.at;
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            if through_l1 {
                caches.l1s[0].store(&mut beyond, request, touch);
            }
            if let Some(history) = &mut beyond.uncore.observer.history {
                history.stored(request.sm, touch.line, touch.sectors);
            }
            if !request.policy.write_back {
                taken = taken.max(beyond.write(request, touch));
            }
        }
        taken
    }

    /// Atomics pass L1 by and run in L2, where `repeats` lanes share one address. Returns when the old values are back.
    #[inline(never)]
    pub fn atomic(&mut self, request: &mut Request, touches: &[Touch], repeats: u64) -> Time {
        if is_worth_warming(request, touches) {
            self.warm(request, touches);
        }
        self.uncore.next_request();
        let (_, mut beyond) = self.path(request);
        let mut done = request.at;
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            done = done.max(beyond.atomic(request, touch, repeats));
        }
        done
    }

    /// The busy time so far of every link, by kind.
    pub fn busy(&self) -> Vec<(Limit, Vec<Time>)> {
        let of_sms = |link: fn(&Sm) -> &Link| self.sms.iter().map(|sm| link(sm).busy()).collect();
        vec![
            (Limit::L1, of_sms(|sm| &sm.pipe)),
            (Limit::SmLink, of_sms(|sm| &sm.port.to_l2)),
            (Limit::SmLink, of_sms(|sm| &sm.port.from_l2)),
            (Limit::SmLink, self.gpcs.iter().map(|gpc| gpc.link.busy()).collect()),
            (Limit::L2, self.uncore.l2.busy()),
            (Limit::Fabric, self.uncore.fabric.busy()),
            (Limit::Dram, self.uncore.dram.busy()),
        ]
    }
}

/// Whether the host would wait for each line's sets in turn: they lie far apart, and the access mostly misses L1.
#[inline(always)]
fn is_worth_warming(request: &Request, touches: &[Touch]) -> bool {
    let [first, second, _, .., last] = touches else { return false };
    let lie_apart = first.line.abs_diff(second.line).min(first.line.abs_diff(last.line)) > LANES as Line;
    lie_apart && 2 * request.tally[Count::L1Hits] <= request.tally[Count::Sectors]
}

fn count_as_bulk(request: &mut Request, touches: &[Touch]) {
    request.tally[Count::BulkRequests] += 1;
    request.tally[Count::BulkSectors] += touches.iter().map(|touch| count(touch.sectors)).sum::<u64>();
}
