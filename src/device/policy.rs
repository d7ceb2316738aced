//! Turns hints into what the caches do.

use super::{Device, Support};
use crate::hint::{Hint, HintKind, Hinting, Operation, Window};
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
    /// Only so many lines have a priority, from this line of the buffer on.
    pub l2_window_start: u32,
    pub l2_window_lines: u32,
    /// The aligned piece that a miss in L2 fetches.
    pub fetch_bytes: u32,
}

impl Device {
    /// How an access treats each level when it reaches a buffer with these hints.
    pub(crate) fn policy(&self, access: Hinting, buffer: &[Hint], settings: &Settings) -> Policy {
        use {HintKind::*, Priority::*};
        let hints = self.carried(access, buffer, settings);
        let find = |kind| hints.iter().find(|hint| hint.kind == kind);
        let has = |kind| find(kind).is_some();

        let plain = self.local_policy(settings);
        let prefetch_bytes = find(L2Prefetch).and_then(|hint| hint.argument).unwrap_or(0.0) as u32;
        let policy = Policy {
            l1: self.l1_use(access.operation, has, settings),
            read_only_cache: has(LdNc) && self.figures.read_only_kib.bytes() > 0,
            write_back: false,
            l2_disable: has(L2Disable),
            fetch_bytes: plain.fetch_bytes.max(prefetch_bytes),
            ..plain
        };
        let sixteenths = |hint: &Hint| hint.argument.unwrap_or(1.0) * 16.0;
        if let Some(hint) = find(L2EvictFirst).or(find(L2EvictLast)) {
            let chosen = if hint.kind == L2EvictFirst { First } else { Last };
            Policy { l2: [chosen, Normal], l2_sixteenths: sixteenths(hint).round() as u32, ..policy }
        } else if let Some(hint) = find(L2Persist) {
            let Window { start, bytes } = self.window(hint, u64::MAX);
            let l2_window_start = (start / 128) as u32;
            let l2_window_lines = (start + bytes).div_ceil(128) as u32 - l2_window_start;
            // Measured: the hardware rounds a hit ratio up to the next sixteenth.
            let l2_sixteenths = if sixteenths(hint) > 0.0 { sixteenths(hint) as u32 + 1 } else { 0 };
            Policy { l2: [Last, First], l2_sixteenths, l2_window_start, l2_window_lines, ..policy }
        } else if self.figures.l2_follows_l1_evict_first
            && [LdCs, LdLu, StCs, L1EvictFirst, L1NoAllocate].into_iter().any(has)
        {
            Policy { l2: [First; 2], ..policy }
        } else {
            policy
        }
    }

    /// The hints that an access carries and this device heeds.
    pub(crate) fn carried(&self, access: Hinting, buffer: &[Hint], settings: &Settings) -> Vec<Hint> {
        let read_only = access.read_only && self.support(HintKind::LdNc) == Support::Real;
        let mut hints = Hinting { read_only, ..access }.carried(buffer, settings.own_hints);
        hints.retain(|hint| self.support(hint.kind) != Support::Ignored);
        hints
    }

    /// The part of a buffer that `l2_persist` covers here, as a window has a largest size.
    pub(crate) fn window(&self, hint: &Hint, buffer_bytes: u64) -> Window {
        let Window { start, bytes } = hint.window.unwrap_or(Window { start: 0, bytes: buffer_bytes });
        Window { start, bytes: bytes.min(self.figures.max_window_mib.bytes()) }
    }

    fn l1_use(&self, operation: Operation, has: impl Fn(HintKind) -> bool, settings: &Settings) -> L1Use {
        use {HintKind::*, L1Use::*, Priority::*};
        let by_default = settings.dlcm.map_or(self.figures.l1_caches_global, |dlcm| dlcm == Dlcm::Ca);
        match operation {
            Operation::Store if !self.figures.l1_store_allocates => Bypass,
            Operation::Store => Allocate(if has(StCs) { First } else { Normal }),
            Operation::BulkCopy => Bypass,
            _ if has(L1Bypass) || has(LdCv) || has(Volatile) => Bypass,
            _ if has(LdLu) || has(L1NoAllocate) => NoAllocate,
            _ if has(LdCs) || has(L1EvictFirst) => Allocate(First),
            _ if has(L1EvictLast) => Allocate(Last),
            _ if has(LdCa) || has(LdNc) || by_default => Allocate(Normal),
            _ => Bypass,
        }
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
            l2_window_start: 0,
            l2_window_lines: u32::MAX,
            fetch_bytes: settings.l2_fetch_bytes.unwrap_or(self.figures.l2_fetch_bytes),
        }
    }
}
