//! Why loads missed and who evicted whom, from a history of bounded size.
//!
//! Every line is followed until the history is full. Then half of them are dropped, by their hash,
//! and each event on the rest counts twice.

use super::cache::{Line, Sectors, count};
use super::{Level, Request};
use crate::device::L1Use;
use crate::ir::hash;
use std::collections::BTreeMap;

const MOST_LINES: usize = 1 << 15;

/// Sectors: first touch, evicted, bypassed, not fetched.
pub type Causes = [u64; 4];

#[derive(Default)]
pub struct History {
    /// The sectors that each cache has fetched of a line. L2 is cache 0, and each SM follows.
    fetched: BTreeMap<(u32, Line), Sectors>,
    /// For L1 and L2: one line in 2^n is followed.
    thinning: [u32; 2],
    followed: [usize; 2],
    /// For L1 and L2, by buffer.
    pub misses: [BTreeMap<u8, Causes>; 2],
    /// Lines, by level, the buffer that came and the buffer that left.
    pub evictions: BTreeMap<(Level, u8, u8), u64>,
}

fn is_followed(cache: u32, line: Line, thinning: u32) -> bool {
    hash(line ^ cache << 22).trailing_zeros() >= thinning
}

impl History {
    pub fn l1_miss(&mut self, request: &Request, line: Line, sectors: Sectors, tag_found: bool) {
        let bypassed = !matches!(request.policy.l1, L1Use::Allocate(_));
        self.miss(request.sm as u32 + 1, request.owner, line, sectors, bypassed, tag_found);
    }

    pub fn l2_miss(&mut self, request: &Request, line: Line, sectors: Sectors, tag_found: bool) {
        self.miss(0, request.owner, line, sectors, request.policy.l2_disable, tag_found);
    }

    /// Notes sectors that a store brought, so that a later miss on them is not taken for a first touch.
    pub fn stored(&mut self, sm: usize, line: Line, sectors: Sectors) {
        self.remember(0, line, sectors);
        self.remember(sm as u32 + 1, line, sectors);
    }

    fn miss(&mut self, cache: u32, owner: u8, line: Line, sectors: Sectors, bypassed: bool, tag_found: bool) {
        let level = usize::from(cache == 0);
        let weight = 1 << self.thinning[level];
        let Some(before) = self.remember(cache, line, sectors) else { return };
        let (again, new) = (count(sectors & before) * weight, count(sectors & !before) * weight);
        let causes = self.misses[level].entry(owner).or_default();
        causes[if bypassed { 2 } else { 1 }] += again;
        causes[if tag_found { 3 } else { 0 }] += new;
    }

    /// Returns the sectors that were fetched before, if the line is followed.
    #[inline(always)]
    fn remember(&mut self, cache: u32, line: Line, sectors: Sectors) -> Option<Sectors> {
        let level = usize::from(cache == 0);
        if sectors == 0 || !is_followed(cache, line, self.thinning[level]) {
            return None;
        }
        let fetched = self.fetched.entry((cache, line)).or_default();
        let before = std::mem::replace(fetched, *fetched | sectors);
        self.followed[level] += usize::from(before == 0);
        if self.followed[level] > MOST_LINES {
            self.thinning[level] += 1;
            self.recount(is_followed);
        }
        Some(before)
    }

    pub fn forget_counts(&mut self) {
        (self.misses, self.evictions) = Default::default();
    }

    /// L1 starts each launch empty.
    pub fn forget_l1(&mut self) {
        self.recount(|cache, _, _| cache == 0);
    }

    fn recount(&mut self, stays: fn(u32, Line, u32) -> bool) {
        self.followed = [0; 2];
        self.fetched.retain(|&(cache, line), _| {
            let level = usize::from(cache == 0);
            let stays = stays(cache, line, self.thinning[level]);
            self.followed[level] += usize::from(stays);
            stays
        });
    }

    #[inline(always)]
    pub fn evicted(&mut self, level: Level, by: u8, victim_line: Line, victim: u8) {
        let thinning = self.thinning[1];
        if victim_line != 0 && is_followed(0, victim_line, thinning) {
            *self.evictions.entry((level, by, victim)).or_default() += 1 << thinning;
        }
    }
}
