//! The write-back L2: its sets, its slices' queues, and how many ways each kind of line may take.
//!
//! It holds no link to any other level. `uncore` moves lines in and out.

use super::alike::Times;
use super::cache::{ByCount, Line, Sectors, Set, count};
use super::dram::Write;
use super::link::{Link, Time, cycles};
use super::topology::{Place, Topology};
use super::{Touch, sectors_where};
use crate::device::{Figures, Priority};

/// The most that a set can have.
pub const WAYS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Slice {
    link: Link,
    latency: Time,
    /// Atomics on one line take turns.
    last_atomic: Line,
}

pub struct L2 {
    pub(super) sets: Vec<Set<WAYS>>,
    ways: u32,
    partitions: usize,
    slices: Vec<Slice>,
    /// For each way with a partly written sector, the bytes that are written.
    written: Vec<[u32; 4]>,
    /// For each way that is marked `filled`, the sectors that were.
    filled: Vec<Sectors>,
    costs: Costs,
    limits: Limits,
}

struct Costs {
    /// By the sectors that a lookup moves.
    lookups: ByCount<Time>,
    sector: Time,
    atomic: Time,
    partial_write: Time,
    rewrite: Time,
}

/// In ways of a set.
#[derive(Default)]
struct Limits {
    set_aside: u32,
    /// These two are in sixteenths of a way: the sets take turns to have one way more.
    dirty: usize,
    partial: usize,
    /// The set-aside has lowered `dirty`, so lines are cleaned under pressure.
    dirty_squeezed: bool,
}

impl L2 {
    pub(super) fn new(figures: &Figures, topology: &Topology) -> Self {
        let (slices, partitions, ways) = (topology.slices(), topology.partitions(), figures.l2_ways);
        let lookup = figures.transfer(1.0, figures.l2_requests_per_ns, slices);
        let sector = figures.transfer(32.0, figures.l2_gbps, slices);
        let slice = |number: usize| {
            let distance = ((number / partitions) as f64 + 0.5) / (slices / partitions) as f64 - 0.5;
            Slice { latency: cycles(figures.l2_latency + distance * figures.l2_latency_spread), ..Slice::default() }
        };
        Self {
            sets: vec![Set::stale(ways); topology.sets()],
            ways,
            partitions,
            slices: (0..slices).map(slice).collect(),
            written: Vec::new(),
            filled: Vec::new(),
            costs: Costs {
                lookups: ByCount::new(|sectors| (sectors * sector).max(lookup)),
                sector,
                atomic: cycles(figures.atomic_cycles),
                partial_write: cycles(figures.l2_partial_write_cycles),
                rewrite: cycles(figures.l2_rewrite_cycles),
            },
            limits: Limits::default(),
        }
    }

    /// Reserves whole ways for persisting lines.
    pub fn set_aside(&mut self, figures: &Figures, bytes: u64) {
        let all = f64::from(self.ways);
        let ways = (bytes as f64 / figures.l2_mib.bytes() as f64 * all).ceil().min(all - 1.0);
        if (ways as u32) < self.limits.set_aside {
            self.limit_persisting(ways as u32);
        }
        let room = (figures.l2_dirty_and_set_aside_ways - ways).max(1.0);
        self.limits = Limits {
            set_aside: ways as u32,
            dirty: (figures.l2_dirty_ways.min(room) * 16.0) as usize,
            dirty_squeezed: room < figures.l2_dirty_ways,
            partial: (figures.l2_partial_ways * 16.0) as usize,
        };
    }

    pub fn limit_persisting(&mut self, ways: u32) {
        self.sets.iter_mut().for_each(|set| set.limit_kept(ways));
    }

    pub fn flush(&mut self) {
        self.sets.fill(Set::stale(self.ways));
    }

    /// Sectors by buffer: the dirty ones, or else all that are valid.
    pub fn contents(&self, dirty: bool) -> [u64; 256] {
        let mut sectors = [0; 256];
        self.sets.iter().for_each(|set| set.count_by_owner(dirty, &mut sectors));
        sectors
    }

    pub(super) fn busy(&self) -> Vec<Time> {
        self.slices.iter().map(|slice| slice.link.busy()).collect()
    }

    /// Of a hit in the nearest slice.
    #[inline(always)]
    pub(super) fn least_latency(&self) -> Time {
        self.slices[0].latency
    }

    #[inline(always)]
    pub(super) fn latency(&self, place: Place) -> Time {
        self.slices[place.slice].latency
    }

    /// The set of the line that lies so many `steps` along a run from the one at `place`.
    #[inline(always)]
    pub(super) fn set_after(&mut self, place: Place, steps: usize) -> &mut Set<WAYS> {
        &mut self.sets[place.set + steps * self.partitions]
    }

    /// The sets of `N` lines of a run.
    #[inline(always)]
    pub(super) fn sets_from<const N: usize>(&self, place: Place) -> [&Set<WAYS>; N] {
        let mut sets = [&self.sets[place.set]; N];
        for (steps, set) in sets.iter_mut().enumerate() {
            *set = &self.sets[place.set + steps * self.partitions];
        }
        sets
    }

    /// Holds a slice for `N` lookups. Returns when each starts, and the latency of a hit there.
    #[inline(always)]
    pub(super) fn occupy<const N: usize>(&mut self, place: Place, sectors: u64, now: Time) -> (Times<N>, Time) {
        let slice = &mut self.slices[place.slice];
        (slice.link.reserve_each(now, self.costs.lookups[sectors]), slice.latency)
    }

    /// Holds a slice for a write, which takes longer if it has to be merged into a sector. Returns when it starts.
    #[inline(always)]
    pub(super) fn occupy_to_write(&mut self, place: Place, sectors: Sectors, is_partial: bool, now: Time) -> Time {
        let least = if is_partial { self.costs.partial_write } else { 0 };
        self.slices[place.slice].link.reserve(now, self.costs.lookups[count(sectors)].max(least))
    }

    /// Holds a slice for what an atomic takes beyond its lookup, and returns when that starts.
    pub(super) fn take_turns(&mut self, home: Place, touch: &Touch, repeats: u64, now: Time) -> Time {
        let slice = &mut self.slices[home.slice];
        let same_line = std::mem::replace(&mut slice.last_atomic, touch.line) == touch.line;
        let turns = repeats - u64::from(!same_line);
        let waiting = (turns * self.costs.atomic).saturating_sub(self.costs.lookups[0]);
        slice.link.reserve(now, waiting.max((count(touch.sectors) - 1) * self.costs.sector))
    }

    #[inline(always)]
    pub(super) fn prioritise(&mut self, place: Place, way: usize, priority: Priority) {
        let set = &mut self.sets[place.set];
        match priority {
            Priority::Normal => set.unmark_first(way),
            Priority::First => set.mark_first(way),
            Priority::Last => set.keep(way, self.limits.set_aside),
        }
    }

    /// Drops the copies of a line, but for the one in the partition `spared`. Returns how many it dropped.
    pub(super) fn drop_copies(&mut self, home: Place, way: usize, spared: usize) -> usize {
        self.sets[home.set].copied &= !(1 << way);
        let (line, first) = (self.sets[home.set].line(way), home.set - home.partition);
        let mut dropped = 0;
        for other in (first..first + self.partitions).filter(|&other| other != home.set && other != first + spared) {
            if let Some(way) = self.sets[other].find(line) {
                self.sets[other].invalidate(way);
                dropped += 1;
            }
        }
        dropped
    }

    /// Adds a store's bytes to a line. A sector becomes valid once all its bytes are written.
    #[inline(always)]
    pub(super) fn merge_bytes(&mut self, place: Place, way: usize, touch: &Touch) {
        let set = &mut self.sets[place.set];
        set.validate(way, touch.whole);
        let was_partial = set.partial >> way & 1 != 0;
        if !was_partial && touch.sectors & !set.valid(way) == 0 {
            return;
        }
        self.written.resize(self.sets.len() * WAYS, [0; 4]);
        let (set, written) = (&mut self.sets[place.set], &mut self.written[place.set * WAYS + way]);
        let earlier = if was_partial { *written } else { [0; 4] };
        *written = std::array::from_fn(|sector| earlier[sector] | touch.bytes[sector]);
        set.validate(way, sectors_where(written, |bytes| bytes == u32::MAX));
        let unfinished = sectors_where(written, |bytes| bytes != 0) & !set.valid(way);
        set.partial = set.partial & !(1 << way) | u16::from(unfinished != 0) << way;
    }

    /// Notes the sectors of a line that were just completed from DRAM.
    pub(super) fn note_filled(&mut self, home: Place, way: usize, sectors: Sectors) {
        if self.costs.rewrite > 0 {
            self.filled.resize(self.sets.len() * WAYS, 0);
            self.filled[home.set * WAYS + way] = sectors;
            self.sets[home.set].filled |= 1 << way;
        }
    }

    /// Cleans the sectors of a line that were filled, and returns them and when the slice has time for that.
    pub(super) fn clean_filled(&mut self, home: Place, way: usize, now: Time) -> (Sectors, Time) {
        let sectors = self.filled[home.set * WAYS + way];
        self.sets[home.set].clean(way, sectors);
        (sectors, self.slices[home.slice].link.reserve(now, self.costs.rewrite))
    }

    /// The line to complete, if a set has too many partly written ones.
    #[inline(always)]
    pub(super) fn excess_partial(&self, place: Place) -> Option<usize> {
        let set = &self.sets[place.set];
        let is_over =
            set.partial != 0 && set.partial.count_ones() as usize > self.ways_in(place.set, self.limits.partial);
        is_over.then(|| set.oldest(set.partial))
    }

    /// The line to clean, if a set has too many dirty ones.
    #[inline(always)]
    pub(super) fn excess_dirty(&self, home: Place) -> Option<(usize, Write)> {
        let set = &self.sets[home.set];
        // Persisting lines are not cleaned: their room is the set-aside.
        let dirty = set.dirty & !set.kept();
        // The byte mask of a partly written line takes as much room as a dirty line.
        let taken = dirty.count_ones() + if set.partial == 0 { 0 } else { (set.partial & dirty).count_ones() };
        let limited = self.limits.dirty < 16 * self.ways as usize;
        let write = if self.limits.dirty_squeezed { Write::Forced } else { Write::Ordinary };
        (limited && taken as usize > self.ways_in(home.set, self.limits.dirty)).then(|| (set.oldest(dirty), write))
    }

    #[inline(always)]
    fn ways_in(&self, set: usize, sixteenths: usize) -> usize {
        let turn = (set >> self.partitions.trailing_zeros()) % 16;
        (sixteenths + turn) / 16
    }
}
