//! The queue of warps by the time at which they go on: a ring of short intervals, each a list.

use crate::memory::link::{CYCLE, Time};

const INTERVAL: Time = 16 * CYCLE;
const INTERVALS: usize = 4096;
const NONE: u32 = u32::MAX;

pub struct Calendar {
    /// The first and the last entry of each interval.
    lists: Vec<(u32, u32)>,
    next: Vec<u32>,
    /// Entries beyond the ring's horizon, with their intervals.
    later: Vec<(u64, u32)>,
    current: u64,
    len: usize,
}

impl Calendar {
    /// For entries numbered below `capacity`, each queued at most once at a time.
    pub fn new(capacity: usize, start: Time) -> Self {
        Self {
            lists: vec![(NONE, NONE); INTERVALS],
            next: vec![NONE; capacity],
            later: Vec::new(),
            current: start / INTERVAL,
            len: 0,
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Time {
        self.current * INTERVAL
    }

    #[inline(always)]
    pub fn push(&mut self, entry: u32, at: Time) {
        self.link(entry, (at / INTERVAL).max(self.current));
    }

    #[inline(always)]
    fn link(&mut self, entry: u32, interval: u64) {
        if interval - self.current >= INTERVALS as u64 {
            return self.later.push((interval, entry));
        }
        self.len += 1;
        self.next[entry as usize] = NONE;
        let (first, last) = &mut self.lists[interval as usize % INTERVALS];
        *(if *first == NONE { first } else { &mut self.next[*last as usize] }) = entry;
        *last = entry;
    }

    /// The earliest entry. Time moves on to its interval.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<u32> {
        loop {
            let first = &mut self.lists[self.current as usize % INTERVALS].0;
            if *first != NONE {
                self.len -= 1;
                let next = self.next[*first as usize];
                return Some(std::mem::replace(first, next));
            }
            self.current = if self.len == 0 { self.later.iter().min()?.0 } else { self.current + 1 };
            if self.len == 0 || self.current.is_multiple_of(INTERVALS as u64 / 2) {
                std::mem::take(&mut self.later).into_iter().for_each(|(interval, entry)| self.link(entry, interval));
            }
        }
    }
}
