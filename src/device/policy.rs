//! Turns hints into what the caches do.

use super::{Device, Support};
use crate::hint::{Hint, HintKind};
use crate::ir::{Dlcm, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    First,
    Normal,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum L1Use {
    Allocate(Priority),
    /// Can hit, but a miss leaves nothing behind.
    NoAllocate,
    /// Never hits, and drops the line if it is there.
    Bypass,
}

/// How one access treats each level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub l1: L1Use,
    /// Goes through the separate read-only cache.
    pub read_only_cache: bool,
    /// A store stays in L1 until it is evicted.
    pub write_back: bool,
    pub l2_disable: bool,
    /// The priority of the chosen lines, and of the rest.
    pub l2: [Priority; 2],
    /// How many sixteenths of the lines are chosen.
    pub l2_sixteenths: u32,
    /// Only lines among the buffer's first so many have a priority: a window has a largest size.
    pub l2_window_lines: u32,
    /// The aligned piece that a miss in L2 fetches.
    pub fetch_bytes: u32,
}

impl Device {
    /// `hints` come in order of precedence: a later one overrides an earlier one.
    pub(crate) fn policy(&self, hints: impl IntoIterator<Item = Hint>, store: bool, settings: &Settings) -> Policy {
        use {HintKind::*, L1Use::*, Priority::*};
        let figures = &self.figures;
        let by_default = settings.dlcm.map_or(figures.l1_caches_global, |dlcm| dlcm == Dlcm::Ca);
        let mut policy = Policy { write_back: false, ..self.local_policy(settings) };
        let (mut l1, mut streaming) = (if store || by_default { Allocate(Normal) } else { Bypass }, false);
        let mut l2 = None;
        for Hint { kind, argument } in hints.into_iter().filter(|hint| self.support(hint.kind) != Support::Ignored) {
            let sixteenths = argument.unwrap_or(1.0) * 16.0;
            match kind {
                L2Disable => policy.l2_disable = true,
                L2EvictFirst => l2 = Some(([First, Normal], sixteenths.round())),
                L2EvictLast => l2 = Some(([Last, Normal], sixteenths.round())),
                L2Persist => {
                    // Measured: the hardware rounds a hit ratio up to the next sixteenth.
                    l2 = Some(([Last, First], if sixteenths > 0.0 { sixteenths + 1.0 } else { 0.0 }));
                    policy.l2_window_lines = (figures.max_window_mib.bytes() / 128) as u32;
                }
                StCs if store => (l1, streaming) = (Allocate(First), true),
                StWb | StCg | StWt | Volatile if store => (l1, streaming) = (Allocate(Normal), false),
                StCs | StWb | StCg | StWt => {}
                _ if store => {}
                L2Prefetch => policy.fetch_bytes = policy.fetch_bytes.max(argument.unwrap_or(0.0) as u32),
                L1Bypass | LdCv | Volatile => (l1, streaming, policy.read_only_cache) = (Bypass, false, false),
                LdCa => (l1, streaming) = (Allocate(Normal), false),
                LdNc => {
                    (l1, streaming, policy.read_only_cache) =
                        (Allocate(Normal), false, figures.read_only_kib.bytes() > 0)
                }
                L1EvictLast => (l1, streaming) = (Allocate(Last), false),
                LdCs | L1EvictFirst => (l1, streaming) = (Allocate(First), true),
                LdLu | L1NoAllocate => (l1, streaming) = (NoAllocate, true),
            }
        }
        if let Some((priorities, sixteenths)) = l2.or(streaming.then_some(([First; 2], 16.0))) {
            (policy.l2, policy.l2_sixteenths) = (priorities, sixteenths as u32);
        }
        policy.l1 = if store && !figures.l1_store_allocates { Bypass } else { l1 };
        policy
    }

    /// Local memory takes no hints.
    pub(crate) fn local_policy(&self, settings: &Settings) -> Policy {
        Policy {
            l1: L1Use::Allocate(Priority::Normal),
            read_only_cache: false,
            write_back: self.figures.l1_local_write_back,
            l2_disable: false,
            l2: [Priority::Normal; 2],
            l2_sixteenths: 16,
            l2_window_lines: u32::MAX,
            fetch_bytes: settings.l2_fetch_bytes.unwrap_or(self.figures.l2_fetch_bytes),
        }
    }
}
