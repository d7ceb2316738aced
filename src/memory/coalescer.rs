//! Hopper's request coalescer: SMs that read the same sectors at the same time send L2 one request.

use super::cache::{Line, Sectors};
use super::link::Time;
use super::request::Miss;
use crate::device::Figures;

#[derive(Clone, Copy, Default)]
struct Entry {
    arrival: Time,
    line: Line,
    sectors: Sectors,
    room: u8,
}

pub struct Coalescer {
    entries: Vec<Entry>,
    /// The lines that each group's table holds.
    lines: usize,
    merges: u8,
}

impl Coalescer {
    pub fn new(figures: &Figures, groups: usize) -> Self {
        let lines = (figures.coalescer_lines as usize).next_power_of_two();
        let merges = if figures.coalescer_sms > 0 { figures.coalescer_merges as u8 - 1 } else { 0 };
        Self { entries: vec![Entry::default(); groups * lines], lines, merges }
    }

    #[inline(always)]
    pub fn slot(&self, group: usize, line: Line) -> usize {
        // Neighbouring lines get neighbouring entries, which suits the host's cache.
        let offset = (line >> 5).wrapping_mul(0x9e37_79b9) >> 16;
        group * self.lines + (line.wrapping_add(offset) as usize & (self.lines - 1))
    }

    /// Joins a read of the same sectors that is still in flight, and returns when it arrives.
    #[inline(always)]
    pub fn join(&mut self, slot: usize, miss: Miss, now: Time) -> Option<Time> {
        let entry = &mut self.entries[slot];
        (entry.line == miss.line && entry.sectors == miss.wanted && entry.room > 0 && entry.arrival > now).then(|| {
            entry.room -= 1;
            entry.arrival
        })
    }

    #[inline(always)]
    pub fn open(&mut self, slot: usize, miss: Miss, arrival: Time) {
        self.entries[slot] = Entry { arrival, line: miss.line, sectors: miss.wanted, room: self.merges };
    }
}
