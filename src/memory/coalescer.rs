//! Hopper's request coalescer: SMs that read the same sectors at the same time send L2 one request.

use super::Served;
use super::cache::{Line, Sectors};
use super::link::Time;
use crate::device::Figures;
use crate::report::Level;

#[derive(Clone, Copy, Default)]
pub struct Entry {
    arrival: Time,
    line: Line,
    sectors: Sectors,
    room: u8,
}

pub struct Coalescer {
    entries: Vec<Entry>,
    lines: usize,
    merges: u8,
}

impl Coalescer {
    pub fn new(figures: &Figures, groups: usize) -> Self {
        let lines = (figures.coalescer_lines as usize).next_power_of_two();
        let merges = if figures.coalescer_sms > 0.0 { figures.coalescer_merges as u8 - 1 } else { 0 };
        Self { entries: vec![Entry::default(); groups * lines], lines, merges }
    }

    #[inline(always)]
    pub fn slot(&self, group: usize, line: Line) -> usize {
        // Neighbouring lines get neighbouring entries, which suits the host's cache.
        group * self.lines
            + (line.wrapping_add((line >> 5).wrapping_mul(0x9e37_79b9) >> 16) as usize & (self.lines - 1))
    }

    /// Joins a read of the same sectors that is still in flight.
    #[inline(always)]
    pub fn join(&mut self, slot: usize, line: Line, sectors: Sectors, now: Time) -> Option<Served> {
        let entry = &mut self.entries[slot];
        (entry.line == line && entry.sectors == sectors && entry.room > 0 && entry.arrival > now).then(|| {
            entry.room -= 1;
            Served { at: entry.arrival, level: Level::L2 }
        })
    }

    #[inline(always)]
    pub fn open(&mut self, slot: usize, line: Line, sectors: Sectors, arrival: Time) {
        self.entries[slot] = Entry { arrival, line, sectors, room: self.merges };
    }
}
