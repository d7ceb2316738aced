//! Simulated time, and a shared resource as a "next free" clock.

use super::alike::Times;
use crate::device::Figures;
use serde::{Deserialize, Serialize};

/// In 65536ths of an SM cycle, as a sector can take far less than a cycle on a wide link.
pub type Time = u64;

pub const CYCLE: Time = 1 << 16;

pub fn cycles(count: f64) -> Time {
    (count * CYCLE as f64) as Time
}

impl Figures {
    pub(crate) fn nanoseconds(&self, count: f64) -> Time {
        cycles(count * self.clock_mhz / 1000.0)
    }

    /// How long `bytes` take on one of `lanes` equal parts of a link.
    pub(crate) fn transfer(&self, bytes: f64, total_gbps: f64, lanes: usize) -> Time {
        self.nanoseconds(bytes * lanes as f64 / total_gbps)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Too few loads in flight to fill any link.
    Latency,
    Issue,
    /// The pipes for square roots, exponentials and conversions; for doubles; and for matrices.
    SpecialFunctions,
    Fp64,
    TensorCores,
    BlockLaunch,
    /// The fixed cost of starting a kernel.
    LaunchOverhead,
    L1,
    /// The links between the SMs (or cores) and L2.
    SmLink,
    L2,
    Fabric,
    Dram,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    free: Time,
    busy: Time,
}

impl Link {
    /// Queues a job and returns when it starts.
    ///
    /// A request joins every queue on its path at once and waits for the longest. Were it to join each on
    /// arrival, it would reserve the future, and block requests that are simulated later but arrive sooner.
    #[inline(always)]
    pub fn reserve(&mut self, now: Time, duration: Time) -> Time {
        let start = self.free.max(now);
        self.free = start + duration;
        self.busy += duration;
        start
    }

    /// Queues `N` equal jobs.
    #[inline(always)]
    pub(super) fn reserve_each<const N: usize>(&mut self, now: Time, duration: Time) -> Times<N> {
        let start = self.reserve(now, N as Time * duration);
        Times::each(|job| start + job as Time * duration)
    }

    /// The total length of all jobs so far.
    pub fn busy(&self) -> Time {
        self.busy
    }
}
