//! What the SMs of a GPC share: a link from L2, and on Hopper a request coalescer, which sends L2 one request
//! for SMs that read the same sectors at the same time.

use super::cache::{Line, Sectors, count};
use super::link::{Link, Time};
use super::request::{Miss, Request};
use crate::device::Figures;

/// A read that the coalescer has sent on.
#[derive(Clone, Copy, Default)]
struct Entry {
    arrival: Time,
    line: Line,
    sm: u16,
    sectors: Sectors,
    /// How many more reads may join it.
    room: u8,
}

pub struct Gpcs {
    links: Vec<Link>,
    /// What a sector holds a link for: in a read of its own, in one that joins another SM's, and in one that joins its own SM's.
    sector: Time,
    merged_sector: Time,
    repeated_sector: Time,
    /// Each GPC's table of `lines` entries, one after another.
    entries: Vec<Entry>,
    lines: usize,
    joiners: u8,
}

impl Gpcs {
    pub fn new(figures: &Figures, gpcs: usize) -> Self {
        let lines = (figures.coalescer_lines as usize).next_power_of_two();
        let sectors = |count: f64| figures.transfer(32.0 * count, figures.sm_read_total_gbps, gpcs);
        Self {
            links: vec![Link::default(); gpcs],
            sector: sectors(1.0),
            merged_sector: sectors(figures.coalescer_merged_cost),
            repeated_sector: sectors(figures.coalescer_repeated_cost),
            entries: vec![Entry::default(); gpcs * lines],
            lines,
            joiners: if figures.coalescer_sms > 0 { figures.coalescer_merges as u8 - 1 } else { 0 },
        }
    }

    /// Queues the data of a read of its own on a GPC's link, and returns when its turn comes.
    #[inline(always)]
    pub fn carry(&mut self, gpc: usize, sectors: Sectors, now: Time) -> Time {
        self.links[gpc].reserve(now, count(sectors) * self.sector)
    }

    #[inline(always)]
    pub fn slot(&self, gpc: usize, line: Line) -> usize {
        // Neighbouring lines get neighbouring entries, which suits the host's cache.
        let offset = (line >> 5).wrapping_mul(0x9e37_79b9) >> 16;
        gpc * self.lines + (line.wrapping_add(offset) as usize & (self.lines - 1))
    }

    /// Joins a read of the same sectors that is still in flight. Returns its turn on the link, and when that read arrives.
    #[inline(always)]
    pub fn join(&mut self, gpc: usize, slot: usize, request: &Request, miss: Miss) -> Option<(Time, Time)> {
        let entry = &mut self.entries[slot];
        if entry.line != miss.line || entry.sectors != miss.wanted || entry.room == 0 || entry.arrival <= request.now {
            return None;
        }
        entry.room -= 1;
        let sector = if usize::from(entry.sm) == request.sm { self.repeated_sector } else { self.merged_sector };
        Some((self.links[gpc].reserve(request.now, count(miss.wanted) * sector), entry.arrival))
    }

    #[inline(always)]
    pub fn open(&mut self, slot: usize, sm: usize, miss: Miss, arrival: Time) {
        self.entries[slot] =
            Entry { arrival, line: miss.line, sm: sm as u16, sectors: miss.wanted, room: self.joiners };
    }

    pub fn busy(&self) -> Vec<Time> {
        self.links.iter().map(Link::busy).collect()
    }
}
