//! A run's raw counts, which can be added and scaled, and how they become a report's figures.

use super::{
    Access, AccessKind, Bound, Counters, EARLIER_DATA, LOCAL_MEMORY, LatencyBin, Limit, LinkBytes, Rates, Summary,
};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::ir::{Buffer, Program};
use crate::map::Map;
use crate::memory::EARLIER_OWNER;
use crate::memory::tally::{BINS, Count, LEVELS, Tally, bin_start};
use std::collections::BTreeMap;

/// An access in the source and a buffer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub span: Span,
    pub kind: AccessKind,
    pub owner: u8,
}

impl Key {
    /// For traffic that no access caused, such as write-backs.
    pub fn unprompted(owner: u8) -> Self {
        Self { span: Span::default(), kind: AccessKind::Store, owner }
    }
}

#[derive(Clone, Default)]
pub struct Entry {
    pub tally: Tally,
    pub sample: Option<Sample>,
}

/// One request: its lanes' offsets in the buffer.
#[derive(Clone)]
pub struct Sample {
    pub active: u32,
    pub offsets: [i64; 32],
    pub bytes: u32,
    pub sectors: u64,
}

impl Sample {
    /// Whether its sectors are nearer to the mean of `tally` than `other`'s, or as near with more lanes.
    pub fn is_more_typical(&self, other: &Self, tally: &Tally) -> bool {
        let distance =
            |sample: &Self| sample.sectors.saturating_mul(tally[Count::Requests]).abs_diff(tally[Count::Sectors]);
        (distance(self), other.active.count_ones()) < (distance(other), self.active.count_ones())
    }
}

#[derive(Clone, Default)]
pub struct Ledger {
    pub entries: BTreeMap<Key, Entry>,
    pub time_ns: f64,
    /// Of the busiest link of each kind.
    pub busy_ns: Map<Limit, f64>,
    /// Code and constants, which belong to no buffer.
    pub background_fabric_sectors: f64,
    /// The state at the end, which does not add up. Dirty sectors are by buffer.
    pub dirty_sectors: Vec<u64>,
    pub shared_config_bytes: u32,
    pub has_l1: bool,
}

/// Tallies by `AccessKind`, for global and for local memory.
#[derive(Default)]
struct Traffic {
    tallies: [[Tally; 4]; 2],
    dirty_sectors: u64,
}

/// A buffer's name, or that of a row which is no buffer.
pub fn name(buffers: &[Buffer], owner: u8) -> String {
    let other = if owner == EARLIER_OWNER { EARLIER_DATA } else { LOCAL_MEMORY };
    buffers.get(usize::from(owner)).map_or(other, |buffer| &buffer.name).into()
}

impl Ledger {
    pub fn enter(&mut self, key: Key, entry: &Entry) {
        let sum = self.entries.entry(key).or_default();
        sum.tally.add(&entry.tally);
        let is_better =
            |sample: &&Sample| sum.sample.as_ref().is_none_or(|old| sample.is_more_typical(old, &sum.tally));
        if let Some(sample) = entry.sample.as_ref().filter(is_better) {
            sum.sample = Some(sample.clone());
        }
    }

    pub fn add(&mut self, later: &Self) {
        later.entries.iter().for_each(|(&key, entry)| self.enter(key, entry));
        later.busy_ns.iter().for_each(|(&limit, busy)| *self.busy_ns.entry(limit).or_default() += busy);
        self.time_ns += later.time_ns;
        self.background_fabric_sectors += later.background_fabric_sectors;
        self.dirty_sectors.clone_from(&later.dirty_sectors);
        (self.shared_config_bytes, self.has_l1) = (later.shared_config_bytes, later.has_l1);
    }

    pub fn sum(&self, count: Count) -> f64 {
        self.entries.values().map(|entry| entry.tally[count] as f64).sum()
    }

    /// Read and written.
    pub fn dram_sectors(&self) -> f64 {
        self.sum(Count::DramReads) + self.sum(Count::DramWrites)
    }

    pub fn sum_for(&self, owner: u8, count: Count) -> f64 {
        self.entries.iter().filter(|(key, _)| key.owner == owner).map(|(_, entry)| entry.tally[count] as f64).sum()
    }

    pub fn tallies_for(&mut self, owner: u8) -> impl Iterator<Item = &mut Tally> {
        self.entries.iter_mut().filter(move |(key, _)| key.owner == owner).map(|(_, entry)| &mut entry.tally)
    }

    pub fn scale_counts(&mut self, factor: f64) {
        self.entries.values_mut().for_each(|entry| entry.tally.multiply(factor));
    }

    pub fn scale_times(&mut self, factor: f64) {
        self.time_ns *= factor;
        self.busy_ns.values_mut().for_each(|busy| *busy *= factor);
    }

    /// Adds the fixed cost of a launch.
    pub fn add_overhead(&mut self, time_ns: f64) {
        self.time_ns += time_ns;
        self.busy_ns.insert(Limit::LaunchOverhead, time_ns);
    }

    /// Counts all that is still dirty as written, as it is by a flush.
    pub fn write_back_all(&mut self) {
        let dirty = std::mem::take(&mut self.dirty_sectors);
        for (owner, sectors) in (0..=u8::MAX).zip(dirty).filter(|(_, sectors)| *sectors > 0) {
            self.entries.entry(Key::unprompted(owner)).or_default().tally[Count::DramWrites] += sectors;
        }
    }

    pub fn summary(&self, buffers: &[Buffer]) -> Summary {
        let (mut all, mut by_buffer) = (Traffic::default(), Map::<u8, Traffic>::new());
        for (key, entry) in &self.entries {
            for traffic in [&mut all, by_buffer.entry(key.owner).or_default()] {
                traffic.enter(key, &entry.tally, buffers);
            }
        }
        all.dirty_sectors = self.dirty_sectors.iter().sum();
        let (mut rows, mut latency) = (Map::new(), Vec::new());
        for (owner, mut traffic) in by_buffer {
            traffic.dirty_sectors = self.dirty_sectors.get(usize::from(owner)).copied().unwrap_or(0);
            rows.insert(name(buffers, owner), self.counters(&traffic, 0.0));
            latency.extend(traffic.latency_bins(&name(buffers, owner)));
        }

        let bound = Bound::of_launch(&self.busy_ns, self.time_ns);
        let share = |busy: f64| ratio(busy, self.time_ns).unwrap_or(0.0).min(1.0);
        let utilisation = self.busy_ns.iter().map(|(&limit, &busy)| (limit, share(busy))).collect();
        Summary {
            counters: self.counters(&all, self.background_fabric_sectors),
            buffers: rows,
            time_margin: 0.0,
            limit: bound.limit,
            limits: vec![bound],
            utilisation,
            latency,
        }
    }

    pub fn accesses(&self, program: &Program) -> Vec<Access> {
        let Program { buffers, sources, .. } = program;
        let describe = |(key, entry): (&Key, &Entry)| {
            let (sample, span) = (entry.sample.as_ref()?, key.span);
            let mut traffic = Traffic::default();
            traffic.enter(key, &entry.tally, buffers);
            let lanes =
                (0..32).map(|lane| (sample.active >> lane & 1 != 0).then_some(sample.offsets[lane])).collect_vec();
            let covered = |&offset: &i64| offset / 32..=offset.saturating_add(i64::from(sample.bytes) - 1) / 32;
            let mut sectors = Vec::new();
            for sector in lanes.iter().flatten().flat_map(covered) {
                if let Err(place) = sectors.binary_search(&sector) {
                    sectors.insert(place, sector);
                }
            }
            let requests = entry.tally[Count::Requests] as f64;
            Some(Access {
                span,
                file: sources.name(span.file).map(str::to_owned),
                line: sources.line(span),
                origin: program.origin(span).cloned(),
                buffer: name(buffers, key.owner),
                kind: key.kind,
                requests,
                sectors_per_request: ratio(entry.tally[Count::Sectors] as f64, requests)?,
                rates: self.counters(&traffic, 0.0).rates,
                fetches_lines: key.kind == AccessKind::Load
                    && entry.tally[Count::L1Fills] + entry.tally[Count::L1Hits] > entry.tally[Count::Sectors],
                lanes: lanes.into_iter().map(|lane| Some(lane? as f64)).collect_vec(),
                bytes_per_lane: sample.bytes,
                sectors: sectors.into_iter().map(|sector| sector as f64).collect_vec(),
            })
        };
        self.entries.iter().filter_map(describe).collect_vec()
    }

    fn counters(&self, traffic: &Traffic, background_fabric: f64) -> Counters {
        use {AccessKind::*, Count::*};
        let [global, local] = traffic
            .tallies
            .each_ref()
            .map(|tallies| |kind: AccessKind, count: Count| tallies[kind as usize][count] as f64);
        let of = |kind: AccessKind, count: Count| global(kind, count) + local(kind, count);
        let all = |count: Count| [Load, Store, Atomic, Prefetch].map(|kind| of(kind, count)).iter().sum::<f64>();
        let requests = |kind: AccessKind| global(kind, Requests) - global(kind, Repeats) - global(kind, BulkRequests);
        let in_l1 = |sectors: f64| if self.has_l1 { sectors } else { 0.0 };
        let (fabric, fabric_hits) = (all(Fabric) + background_fabric, all(FabricHits) + background_fabric);
        let written = all(L2Writes) + all(L2Atomics);
        let (l2_sectors, l2_hits) = (all(L2Reads) + written + fabric, all(L2ReadHits) + written + fabric_hits);
        let past_l1 = of(Load, Sectors) - of(Load, L1Hits);
        Counters {
            load_requests: requests(Load),
            store_requests: requests(Store),
            l1_load_sectors: in_l1(global(Load, Sectors) - global(Load, BulkSectors)),
            l1_load_hits: global(Load, L1Hits),
            l1_store_sectors: in_l1(global(Store, Sectors) - global(Store, BulkSectors)),
            l1_local_load_sectors: local(Load, Sectors),
            l1_local_load_hits: local(Load, L1Hits),
            l1_local_store_sectors: local(Store, Sectors),
            l2_read_sectors: all(L2Reads),
            l2_read_hits: all(L2ReadHits),
            l2_write_sectors: all(L2Writes),
            l2_fabric_sectors: fabric,
            l2_fabric_hits: fabric_hits,
            l2_sectors,
            l2_hits,
            dram_read_sectors: all(DramReads),
            dram_write_sectors: all(DramWrites),
            time_ns: self.time_ns,
            shared_config_bytes: self.shared_config_bytes.into(),
            mean_load_latency_cycles: ratio(of(Load, LatencyCycles), of(Load, Requests)).unwrap_or(0.0),
            l2_atomic_sectors: all(L2Atomics),
            served_by_l1: of(Load, L1Hits),
            served_by_l2: (past_l1 - of(Load, FromFarL2) - of(Load, FromDram)).max(0.0),
            served_by_far_l2: of(Load, FromFarL2),
            served_by_dram: of(Load, FromDram),
            useful_bytes: all(UsefulBytes) - of(Prefetch, UsefulBytes),
            dirty_bytes_left: 32.0 * traffic.dirty_sectors as f64,
            bytes: LinkBytes {
                l1_to_sm: 32.0 * of(Load, Sectors),
                sm_to_l1: 32.0 * (of(Store, Sectors) + of(Atomic, Sectors)),
                l2_to_l1: 32.0 * all(L1Fills),
                l1_to_l2: 32.0 * written,
                fabric: 32.0 * fabric,
                dram_to_l2: 32.0 * all(DramReads),
                l2_to_dram: 32.0 * all(DramWrites),
            },
            rates: Rates {
                l1_hit: ratio(of(Load, L1Hits), in_l1(of(Load, Sectors) - of(Load, BulkSectors))),
                l2_avoids_dram: ratio(past_l1 - of(Load, FromDram), past_l1),
                l2_read_hit: ratio(all(L2ReadHits), all(L2Reads)),
                l2_profiler_hit: ratio(l2_hits, l2_sectors),
                useful_gb_per_s: ratio(all(UsefulBytes) - of(Prefetch, UsefulBytes), self.time_ns),
            },
        }
    }
}

impl Traffic {
    fn enter(&mut self, key: &Key, tally: &Tally, buffers: &[Buffer]) {
        self.tallies[usize::from(usize::from(key.owner) >= buffers.len())][key.kind as usize].add(tally);
    }

    fn latency_bins(&self, buffer: &str) -> impl Iterator<Item = LatencyBin> {
        LEVELS.into_iter().flat_map(|level| (0..BINS).map(move |bin| (level, bin))).filter_map(|(level, bin)| {
            let loads = self.tallies.iter().map(|tallies| &tallies[AccessKind::Load as usize]);
            let requests: f64 = loads.map(|tally| tally.requests_in_bin(level, bin) as f64).sum();
            let (from_cycles, to_cycles) = (bin_start(bin), bin_start(bin + 1));
            (requests > 0.0).then(|| LatencyBin { buffer: buffer.into(), level, from_cycles, to_cycles, requests })
        })
    }
}

pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
