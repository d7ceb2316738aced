//! Hopper's request coalescer: SMs that read the same sectors at the same time send L2 one request.

use super::cache::{Line, Sectors};
use super::l1::Miss;
use super::link::Time;
use crate::device::Figures;

#[derive(Clone, Copy, Default)]
pub struct Entry {
    arrival: Time,
    line: Line,
    sectors: Sectors,
    /// How many more reads may join this one, and how many may join a new one.
    room: u8,
    merges: u8,
}

pub struct Coalescer {
    entries: Vec<Entry>,
    lines: usize,
}

impl Coalescer {
    pub fn new(figures: &Figures, groups: usize) -> Self {
        let lines = (figures.coalescer_lines as usize).next_power_of_two();
        let merges = if figures.coalescer_sms > 0.0 { figures.coalescer_merges as u8 - 1 } else { 0 };
        Self { entries: vec![Entry { merges, ..Entry::default() }; groups * lines], lines }
    }

    #[inline(always)]
    pub fn entry(&mut self, group: usize, line: Line) -> &mut Entry {
        // Neighbouring lines get neighbouring entries, which suits the host's cache.
        let slot = line.wrapping_add((line >> 5).wrapping_mul(0x9e37_79b9) >> 16) as usize & (self.lines - 1);
        &mut self.entries[group * self.lines + slot]
    }
}

impl Entry {
    /// Joins a read of the same sectors that is still in flight, and returns when it arrives.
    #[inline(always)]
    pub fn join(&mut self, miss: &Miss, now: Time) -> Option<Time> {
        (self.line == miss.line && self.sectors == miss.wanted && self.room > 0 && self.arrival > now).then(|| {
            self.room -= 1;
            self.arrival
        })
    }

    #[inline(always)]
    pub fn open(&mut self, miss: &Miss, arrival: Time) {
        (self.arrival, self.line, self.sectors, self.room) = (arrival, miss.line, miss.wanted, self.merges);
    }
}
