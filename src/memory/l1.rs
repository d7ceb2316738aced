//! One SM's L1.
//!
//! Measured: a line that is used again is protected from lines that are not, so a stream
//! displaces a hot table far less than it would under LRU.

use super::Request;
use super::cache::{Index, Line, Set};
use super::link::Time;
use crate::device::{L1Use, Priority};
use std::collections::VecDeque;

pub const WAYS: usize = 4;

#[derive(Clone, Default)]
pub struct L1 {
    pub sets: Vec<Set<WAYS>>,
    /// For each way that is lent to uncached data, when that data arrives.
    landings: VecDeque<Time>,
}

impl L1 {
    pub fn reset(&mut self, index: Index) {
        self.sets.clear();
        self.sets.resize(index.sets, Set::empty());
        self.landings.clear();
    }

    /// Uncached data still lands in L1, so the more of it is in flight, the less room is left for the rest.
    #[inline(always)]
    pub fn land(&mut self, now: Time, arrival: Time) {
        let all_taken = self.landings.front().is_none_or(|&oldest| oldest > now);
        if (all_taken && self.landings.len() < self.sets.len() && self.lend_way(now))
            || self.landings.pop_front().is_some()
        {
            self.landings.push_back(arrival);
        }
    }

    fn lend_way(&mut self, now: Time) -> bool {
        let set = &mut self.sets[self.landings.len()];
        let way = set.victim(now);
        let lends = set.can_lend() && set.dirty >> way & 1 == 0;
        if lends {
            set.lend(way);
        }
        lends
    }
}

/// Records another use of a line that is there.
#[inline(always)]
pub fn reuse(set: &mut Set<WAYS>, way: usize, l1: L1Use, reused_ways: u32) {
    set.touch(way);
    match l1 {
        L1Use::Allocate(Priority::Normal | Priority::Last) => set.keep(way, reused_ways),
        _ => set.mark_first(way),
    }
}

/// Puts a new line in `way`.
#[inline(always)]
pub fn insert(set: &mut Set<WAYS>, way: usize, line: Line, request: &Request, reused_ways: u32) {
    set.replace(way, line, request.owner, request.now);
    match request.policy.l1 {
        L1Use::Allocate(Priority::First) => set.mark_first(way),
        L1Use::Allocate(Priority::Last) => set.keep(way, reused_ways.max(1)),
        _ => {}
    }
}
