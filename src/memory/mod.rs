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
pub mod tally;
#[cfg(test)]
mod tests;

use crate::device::{Figures, L1Use, Policy, Priority};
use crate::lang::program::hash;
use crate::report::{Level, Limit};
use cache::{Index, Line, Sectors, WHOLE_LINE, count};
use coalescer::Coalescer;
use l1::L1;
use l2::L2;
use link::{CYCLE, Link, Time, cycles};
use tally::{Count, Tally};

/// The part of one line that a request touches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Touch {
    pub line: Line,
    pub sectors: Sectors,
    /// For a store: the sectors that it covers, and a bit for each byte of each sector.
    pub whole: Sectors,
    pub bytes: [u32; 4],
}

#[inline(always)]
pub fn sectors_where(bytes: &[u32; 4], test: impl Fn(u32) -> bool) -> Sectors {
    (0..4).fold(0, |sectors, sector| sectors | u8::from(test(bytes[sector])) << sector)
}

/// One instruction of one warp.
pub struct Request<'a> {
    pub sm: usize,
    /// The scheduler's time, which never runs backwards.
    pub now: Time,
    /// When the warp issues it: `now`, or a little later.
    pub at: Time,
    pub policy: &'a Policy,
    /// The buffer's number and its first line.
    pub owner: u8,
    pub first_line: Line,
    /// Its lanes reach many lines, in no order. Measured: the coalescer merges next to none of these.
    pub scattered: bool,
    pub tally: &'a mut Tally,
}

impl Request<'_> {
    #[inline(always)]
    fn priority(&self, line: Line) -> Priority {
        let policy = self.policy;
        if policy.l2[0] == Priority::Normal || line.wrapping_sub(self.first_line) >= policy.l2_window_lines {
            return Priority::Normal;
        }
        policy.l2[usize::from(policy.l2_sixteenths < 16 && hash(line) >> 28 >= policy.l2_sixteenths)]
    }

    /// Widens missing sectors to what L2 fetches for them.
    #[inline(always)]
    fn fetch(&self, missing: Sectors) -> Sectors {
        if missing == WHOLE_LINE || missing == 0 || self.policy.l2_disable {
            return missing;
        }
        match self.policy.fetch_bytes {
            32 => missing,
            64 => missing | (missing & 0b0101) << 1 | (missing & 0b1010) >> 1,
            _ => WHOLE_LINE,
        }
    }
}

/// When data arrives, and from how far.
#[derive(Clone, Copy, Debug)]
pub struct Served {
    pub at: Time,
    pub level: Level,
}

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
    pub spilled: Option<Box<Tally>>,
    /// For L1 and the read-only cache.
    indexes: [Index; 2],
    latencies: [Time; 2],
    has_l1: bool,
    reused_ways: u32,
    least_fill: Sectors,
    request_cost: Time,
    read_cost: Time,
    write_cost: Time,
}

impl Memory {
    pub fn new(figures: &Figures) -> Self {
        let (l2, sms) = (L2::new(figures), figures.sms as usize);
        let sides = l2.sides();
        let groups = (sms / sides).checked_div(figures.coalescer_sms as usize).unwrap_or(1).max(1) * sides;
        Self {
            sms: (0..sms).map(|sm| Sm { side: sm % sides, coalescer: sm % groups, ..Sm::default() }).collect(),
            coalescer: Coalescer::new(figures, groups),
            l2,
            spilled: None,
            indexes: [Index::new(figures.read_only_kib * 1024.0, l1::WAYS); 2],
            latencies: [figures.l1_latency, figures.read_only_latency].map(cycles),
            has_l1: figures.l1_kib > 0.0,
            reused_ways: figures.l1_reused_ways as u32,
            least_fill: if figures.l1_fills_line > 0.0 { WHOLE_LINE } else { 0 },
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
    #[inline(always)]
    fn warm(&self, request: &Request, touches: &[Touch]) {
        if request.scattered {
            let sm = &self.sms[request.sm];
            let word = |line: Line| sm.caches[0].sets[self.indexes[0].of(line)].warm() ^ self.l2.warm(line, sm.side);
            std::hint::black_box(touches.iter().fold(0, |all, touch| all ^ word(touch.line)));
        }
    }

    /// Returns when all the data has arrived.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    pub fn load(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        let cache = usize::from(request.policy.read_only_cache);
        let mut slowest = Served { at: request.at + self.latencies[cache], level: Level::L1 };
        self.l2.next_request();
        self.warm(request, touches);
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            let served = if self.has_l1 {
                self.load_through_l1(request, cache, touch.line, touch.sectors)
            } else {
                self.read_l2(request, touch.line, touch.sectors, touch.sectors)
            };
            slowest = Served { at: slowest.at.max(served.at), level: slowest.level.max(served.level) };
        }
        slowest
    }

    #[inline(always)]
    fn load_through_l1(&mut self, request: &mut Request, cache: usize, line: Line, asked: Sectors) -> Served {
        let (now, l1_use) = (request.now, request.policy.l1);
        let index = self.indexes[cache].of(line);
        let set = &mut self.sms[request.sm].caches[cache].sets[index];
        let (mut found, mut present) = (set.find(line), 0);
        if let Some(way) = found {
            if l1_use == L1Use::Bypass {
                set.invalidate(way);
                found = None;
            } else {
                present = set.valid(way);
                request.tally[Count::L1Hits] += count(asked & present);
                l1::reuse(set, way, l1_use, self.reused_ways);
                if asked & !present == 0 {
                    return Served { at: set.ready(way, now), level: Level::L1 };
                }
            }
        }

        let missing = asked & !present;
        if let Some(history) = &mut self.l2.history {
            history.l1_miss(request, line, missing, found.is_some());
        }
        let cached = found.is_some() || matches!(l1_use, L1Use::Allocate(_));
        let wanted = missing | if cached && cache == 0 { self.least_fill & !present } else { 0 };
        let served = self.read_l2(request, line, wanted, missing);
        let l1 = &mut self.sms[request.sm].caches[cache];
        let plain = found.is_none() && l1_use == L1Use::Allocate(Priority::Normal) && self.l2.history.is_none();
        if !cached {
            l1.land(now, served.at);
        } else if !plain || l1.sets[index].recycle(line, request.owner, wanted, served.at, now).is_none() {
            let way = if let Some(way) = found { way } else { self.allocate(request, cache, index, line) };
            self.sms[request.sm].caches[cache].sets[index].fill(way, wanted, served.at);
        }
        served
    }

    #[inline(always)]
    fn allocate(&mut self, request: &mut Request, cache: usize, index: usize, line: Line) -> usize {
        let set = &mut self.sms[request.sm].caches[cache].sets[index];
        let way = set.victim(request.now);
        let (victim, owner, dirty) = (set.line(way), set.owner[way], set.dirty_sectors(way));
        l1::insert(set, way, line, request, self.reused_ways);
        if let Some(history) = &mut self.l2.history {
            history.evicted(Level::L1, request.owner, victim, owner);
        }
        if dirty != 0 {
            self.write_back(request, victim, owner, dirty);
        }
        way
    }

    /// Sends an evicted line of local memory to L2.
    #[cold]
    fn write_back(&mut self, cause: &Request, line: Line, owner: u8, sectors: Sectors) {
        let policy = &Policy { l2_disable: false, l2_window_lines: 0, ..*cause.policy };
        let touch = Touch { line, sectors, whole: sectors, bytes: [0; 4] };
        let mut tally = std::mem::take(&mut self.spilled);
        self.write_l2(&mut Request { policy, owner, tally: tally.get_or_insert_default(), ..*cause }, &touch);
        self.spilled = tally;
    }

    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn read_l2(&mut self, request: &mut Request, line: Line, wanted: Sectors, asked: Sectors) -> Served {
        let (sm, now) = (&mut self.sms[request.sm], request.now);
        request.tally[Count::L1Fills] += count(wanted);
        let sent = sm.to_l2.reserve(now, self.request_cost);
        let at = request.at.max(sent).max(sm.from_l2.reserve(now, count(wanted) * self.read_cost));
        let (side, merges) = (sm.side, !request.scattered && !request.policy.l2_disable);
        let slot = if merges { self.coalescer.slot(sm.coalescer, line) } else { 0 };
        if merges && let Some(served) = self.coalescer.join(slot, line, wanted, now) {
            return Served { at: served.at.max(at + self.l2.latency()), ..served };
        }
        let served = self.l2.read(request, side, line, wanted, asked, at);
        if merges {
            self.coalescer.open(slot, line, wanted, served.at);
        }
        if request.policy.fetch_bytes > 128 && served.level > Level::L2 && !request.policy.l2_disable {
            self.prefetch(request, line ^ 1);
        }
        served
    }

    /// Brings a whole line into L2.
    #[inline(never)]
    pub fn prefetch(&mut self, request: &mut Request, line: Line) -> Time {
        self.l2.read(request, self.sms[request.sm].side, line, WHOLE_LINE, 0, request.at).at
    }

    /// Returns when L2 has taken the data.
    #[inline(never)]
    pub fn store(&mut self, request: &mut Request, touches: &[Touch]) -> Time {
        let mut taken = request.at;
        self.warm(request, touches);
        for touch in touches {
            request.tally[Count::Sectors] += count(touch.sectors);
            if self.has_l1 {
                self.store_in_l1(request, touch);
            }
            if let Some(history) = &mut self.l2.history {
                history.stored(request.sm, touch.line, touch.sectors);
            }
            if !request.policy.write_back {
                taken = taken.max(self.write_l2(request, touch));
            }
        }
        taken
    }

    #[inline(always)]
    fn store_in_l1(&mut self, request: &mut Request, touch: &Touch) {
        let index = self.indexes[0].of(touch.line);
        let set = &mut self.sms[request.sm].caches[0].sets[index];
        let way = match (set.find(touch.line), request.policy.l1) {
            (Some(way), L1Use::Bypass) => return set.invalidate(way),
            (None, L1Use::Bypass) => return,
            (Some(way), l1_use) => {
                l1::reuse(set, way, l1_use, self.reused_ways);
                way
            }
            (None, _) => self.allocate(request, 0, index, touch.line),
        };
        let set = &mut self.sms[request.sm].caches[0].sets[index];
        set.validate(way, touch.whole);
        if request.policy.write_back {
            set.soil(way, touch.sectors);
        }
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
