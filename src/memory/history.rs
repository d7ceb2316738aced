//! Why loads missed and who evicted whom, from a history of bounded size.
//!
//! Every line is followed until the history is full. Then half of them are dropped, by their hash,
//! and each event on the rest counts twice.

use super::cache::{Line, Sectors, count};
use super::{Level, Request};
use crate::device::L1Use;
use crate::ir::hash;
use crate::map::Map;
use rustc_hash::FxHashMap;

const MOST_LINES: usize = 1 << 15;

/// Sectors that loads missed.
#[derive(Clone, Copy, Default)]
pub struct Causes {
    pub first_touch: u64,
    pub evicted: u64,
    pub bypassed: u64,
    pub not_fetched: u64,
}

/// What one buffer did to another in one level.
#[derive(Clone, Copy, Default)]
pub struct Harm {
    pub lines: u64,
    /// Of those lines, by later loads.
    pub missed_sectors: u64,
}

/// The history of one level: of L2, or of all the L1s.
#[derive(Default)]
pub struct LevelHistory {
    /// By the cache's number and the line.
    followed: FxHashMap<(u32, Line), Past>,
    /// One line in 2^n is followed.
    thinning: u32,
    /// By buffer.
    pub misses: FxHashMap<u8, Causes>,
    /// By the buffer that came and the buffer that left.
    pub evictions: Map<(u8, u8), Harm>,
}

#[derive(Clone, Copy, Default)]
struct Past {
    fetched: Sectors,
    /// The buffer that last took its place.
    evictor: Option<u8>,
}

#[derive(Default)]
pub struct History {
    pub l1: LevelHistory,
    pub l2: LevelHistory,
}

/// L2's partitions count as one cache, as a load misses only if both lack its data.
const L2: u32 = 0;

impl History {
    pub fn l1_miss(&mut self, request: &Request, line: Line, sectors: Sectors, tag_found: bool) {
        let bypassed = !matches!(request.policy.l1, L1Use::Allocate(_));
        self.l1.miss(request.sm.into(), request.owner, line, sectors, bypassed, tag_found);
    }

    pub fn l2_miss(&mut self, request: &Request, line: Line, sectors: Sectors, tag_found: bool) {
        self.l2.miss(L2, request.owner, line, sectors, request.policy.l2_disable, tag_found);
    }

    /// Notes sectors that a store brought, so that a later miss on them is not taken for a first touch.
    pub fn stored(&mut self, sm: u16, line: Line, sectors: Sectors) {
        self.l2.remember(L2, line, sectors);
        self.l1.remember(sm.into(), line, sectors);
    }

    /// The request takes the place of a line of `victim`.
    #[inline(always)]
    pub fn evicted(&mut self, level: Level, request: &Request, line: Line, victim: u8) {
        match level {
            Level::L1 => self.l1.evicted(request.sm.into(), request.owner, line, victim),
            _ => self.l2.evicted(L2, request.owner, line, victim),
        }
    }

    pub fn forget_counts(&mut self) {
        for level in [&mut self.l1, &mut self.l2] {
            (level.misses, level.evictions) = Default::default();
        }
    }

    /// L1 starts each launch empty.
    pub fn forget_l1(&mut self) {
        self.l1.followed.clear();
    }

    /// What L2 lacks from now on, it would lack whichever buffer had evicted it before.
    pub fn flushed(&mut self) {
        self.l2.followed.values_mut().for_each(|past| past.evictor = None);
    }
}

fn is_followed(cache: u32, line: Line, thinning: u32) -> bool {
    hash(line ^ cache << 22).trailing_zeros() >= thinning
}

impl LevelHistory {
    fn miss(&mut self, cache: u32, owner: u8, line: Line, sectors: Sectors, bypassed: bool, tag_found: bool) {
        let weight = 1 << self.thinning;
        let Some(past) = self.remember(cache, line, sectors) else { return };
        let (again, new) = (count(sectors & past.fetched) * weight, count(sectors & !past.fetched) * weight);
        let causes = self.misses.entry(owner).or_default();
        *if tag_found { &mut causes.not_fetched } else { &mut causes.first_touch } += new;
        *if bypassed { &mut causes.bypassed } else { &mut causes.evicted } += again;
        if let Some(evictor) = past.evictor.filter(|_| !bypassed) {
            self.evictions.entry((evictor, owner)).or_default().missed_sectors += again;
        }
    }

    /// Returns what was known of the line before, if it is followed.
    #[inline(always)]
    fn remember(&mut self, cache: u32, line: Line, sectors: Sectors) -> Option<Past> {
        if sectors == 0 || !is_followed(cache, line, self.thinning) {
            return None;
        }
        let past = self.followed.entry((cache, line)).or_default();
        let before = *past;
        past.fetched |= sectors;
        if self.followed.len() > MOST_LINES {
            self.thinning += 1;
            self.followed.retain(|&(cache, line), _| is_followed(cache, line, self.thinning));
        }
        Some(before)
    }

    #[inline(always)]
    fn evicted(&mut self, cache: u32, by: u8, line: Line, victim: u8) {
        let was_empty = line == 0;
        if was_empty || !is_followed(cache, line, self.thinning) {
            return;
        }
        self.evictions.entry((by, victim)).or_default().lines += 1 << self.thinning;
        if let Some(past) = self.followed.get_mut(&(cache, line)) {
            past.evictor = Some(by);
        }
    }
}
