//! What a run found, as plain data. Counts are `f64`, as estimates scale them and JavaScript reads them.
//!
//! Sectors are 32 bytes on every device. Nothing here is rendered.

pub(crate) mod ledger;
mod limit;

pub use limit::Bound;

pub use crate::memory::{Level, Limit};
pub use crate::passes::own_hints::OwnHint;

use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Origin, Program};
use crate::map::Map;
pub use crate::passes::Change;
use crate::passes::Rewrites;
use serde::{Deserialize, Serialize};

/// The row that local memory has among the buffers. No buffer can have this name.
pub const LOCAL_MEMORY: &str = "local memory";
/// The row of what a dirty start left in L2.
pub const EARLIER_DATA: &str = "earlier data";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    /// The model's version. Another one may give other figures for the same pattern.
    pub model: &'static str,
    pub device: String,
    /// Part of the work was sampled and is scaled up to the whole, or is still to run and is left out.
    pub estimated: bool,
    /// A hint or an instruction that the device lacks took part; a diagnostic names it.
    pub what_if: bool,
    /// From 0 to 1, which means finished.
    pub progress: f64,
    /// While a long run is under way, the time that it will come to if it keeps its pace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub forecast_ns: Option<f64>,
    pub diagnostics: Vec<Diagnostic>,
    pub launches: Vec<Launch>,
    /// All launches together.
    pub total: Summary,
    /// Each access in the source that ran, over all launches.
    pub accesses: Vec<Access>,
    /// What compiling did to them. One that is left with no instruction has an entry here, but none in `accesses`.
    pub rewrites: Vec<Rewrite>,
    /// The hints inside the kernels, such as a `__ldcs` or a `SetL2CacheHint`.
    pub own_hints: Vec<OwnHint>,
    /// Present when `Options::explain` is set.
    pub explanation: Option<Explanation>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Launch {
    pub kernel: String,
    pub blocks_per_sm: u32,
    /// What the shared-memory split left for L1.
    pub l1_bytes: u32,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Summary {
    pub counters: Counters,
    pub buffers: Map<String, Counters>,
    /// The share of `time_ns` within which the real time lies nine times in ten, for such a kernel on this device.
    pub time_margin: f64,
    /// What set the time, or in several launches the greatest part of it.
    pub limit: Limit,
    /// One for a launch. For several, each limit that set a tenth of the time or more, in order of appearance.
    pub limits: Vec<Bound>,
    /// The share of the time for which each resource was busy, from 0 to 1.
    pub utilisation: Map<Limit, f64>,
    /// Bins that hold any load, by buffer, level and latency.
    pub latency: Vec<LatencyBin>,
}

/// Load requests that took from `from_cycles` up to `to_cycles`, under the furthest level that served them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LatencyBin {
    pub buffer: String,
    pub level: Level,
    pub from_cycles: u32,
    pub to_cycles: u32,
    pub requests: f64,
}

/// Down to `shared_config_bytes`, these are counted as Nsight Compute counts them.
/// A buffer's `time_ns` and `shared_config_bytes` are those of its launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Counters {
    pub load_requests: f64,
    pub store_requests: f64,
    pub l1_load_sectors: f64,
    pub l1_load_hits: f64,
    pub l1_store_sectors: f64,
    pub l1_local_load_sectors: f64,
    pub l1_local_load_hits: f64,
    pub l1_local_store_sectors: f64,
    pub l2_read_sectors: f64,
    pub l2_read_hits: f64,
    pub l2_write_sectors: f64,
    pub l2_fabric_sectors: f64,
    pub l2_fabric_hits: f64,
    pub l2_sectors: f64,
    pub l2_hits: f64,
    pub dram_read_sectors: f64,
    pub dram_write_sectors: f64,
    pub time_ns: f64,
    pub shared_config_bytes: f64,
    pub mean_load_latency_cycles: f64,
    pub l2_atomic_sectors: f64,
    /// Sectors that loads asked for, global and local, by the level that had them. The four add up to all of them.
    pub served_by_l1: f64,
    pub served_by_l2: f64,
    pub served_by_far_l2: f64,
    pub served_by_dram: f64,
    /// Bytes that active lanes asked to load or store.
    pub useful_bytes: f64,
    /// Written data still in L2 at the end.
    pub dirty_bytes_left: f64,
    /// The bytes on each link.
    pub bytes: LinkBytes,
    pub rates: Rates,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LinkBytes {
    pub l1_to_sm: f64,
    pub sm_to_l1: f64,
    pub l2_to_l1: f64,
    pub l1_to_l2: f64,
    pub fabric: f64,
    pub dram_to_l2: f64,
    pub l2_to_dram: f64,
}

/// Shares from 0 to 1, absent where nothing was counted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rates {
    /// Of load sectors, global and local.
    pub l1_hit: Option<f64>,
    /// The plain figure: of the load sectors that got past L1, the share that avoided DRAM.
    pub l2_avoids_dram: Option<f64>,
    /// Of the reads that L1s sent, the share that hit in their own partition.
    pub l2_read_hit: Option<f64>,
    /// The profiler's headline, with stores as hits and fabric lookups counted again.
    pub l2_profiler_hit: Option<f64>,
    /// `useful_bytes` over the time, in GB/s.
    pub useful_gb_per_s: Option<f64>,
}

/// What the compiler did to an access in the source.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rewrite {
    pub span: Span,
    /// The file that the span lies in; absent for the pattern itself.
    pub file: Option<String>,
    pub line: u32,
    /// For PTX, the line of the source that it was compiled from.
    pub origin: Option<Origin>,
    pub change: Change,
}

impl Rewrite {
    pub(crate) fn list(rewrites: Rewrites, program: &Program) -> Vec<Self> {
        let sources = &program.sources;
        let file = |span: Span| sources.name(span.file).map(str::to_owned);
        rewrites
            .into_iter()
            .map(|(span, change)| Self {
                span,
                file: file(span),
                line: sources.position(span).0,
                origin: program.origin(span).cloned(),
                change,
            })
            .collect_vec()
    }
}

/// One access in the source, to one buffer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Access {
    pub span: Span,
    /// The file that the span lies in; absent for the pattern itself.
    pub file: Option<String>,
    pub line: u32,
    /// For PTX with `.loc` lines, the line that it was compiled from.
    pub origin: Option<Origin>,
    pub buffer: String,
    pub kind: AccessKind,
    pub requests: f64,
    pub sectors_per_request: f64,
    pub rates: Rates,
    /// Its misses in L1 fetch whole 128-byte lines, and so more sectors than they ask for.
    pub fetches_lines: bool,
    /// One warp's request: each lane's byte offset in the buffer, or null for an idle lane.
    pub lanes: Vec<Option<f64>>,
    pub bytes_per_lane: u32,
    /// The 32-byte sectors that this request touches, numbered from the buffer's start.
    pub sectors: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
    Prefetch,
}

/// Drawn from a sample of the lines, so that its history stays small, and scaled to the counters.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Explanation {
    /// By buffer.
    pub l1_misses: Map<String, MissCauses>,
    /// By buffer, for the load sectors that came from DRAM.
    pub l2_misses: Map<String, MissCauses>,
    /// Those that caused most misses first.
    pub evictions: Vec<Eviction>,
    pub timeline: Vec<Moment>,
}

/// In sectors. The first four are those that loads asked for. With the other two, they are all that the cache fetched.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MissCauses {
    pub first_touch: f64,
    pub evicted: f64,
    pub bypassed: f64,
    pub sector_not_fetched: f64,
    /// They came with a load's miss, as the cache fetches more than a sector at a time.
    pub fetched_beside: f64,
    /// For atomics, prefetches and stores to part of a sector.
    pub not_for_loads: f64,
}

impl MissCauses {
    /// In the order of the fields.
    pub fn sectors(&self) -> [f64; 6] {
        [
            self.first_touch,
            self.evicted,
            self.bypassed,
            self.sector_not_fetched,
            self.fetched_beside,
            self.not_for_loads,
        ]
    }
}

/// Lines of `victim` that made room for lines of `by`, in L1 or L2.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Eviction {
    pub level: Level,
    pub by: String,
    pub victim: String,
    pub lines: f64,
    /// The sectors of those lines that loads wanted again, and missed.
    pub missed_sectors: f64,
}

/// L2's contents at one time, and the hit rates since the moment before.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Moment {
    pub time_ns: f64,
    pub l2_bytes: Map<String, f64>,
    pub l1_hit: Option<f64>,
    pub l2_avoids_dram: Option<f64>,
}
