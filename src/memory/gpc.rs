//! What the SMs of a GPC share: a link from L2, and on Hopper a request coalescer, which sends L2 one request
//! for SMs that read the same sectors at the same time.

use super::alike::Times;
use super::cache::{Line, Sectors, count};
use super::link::{Link, Time};
use super::request::{Miss, Request};
use crate::device::Figures;

/// A read that the coalescer has sent on.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub arrival: Time,
    line: Line,
    sm: u16,
    sectors: Sectors,
    /// How many more reads may join it.
    room: u8,
}

pub enum Offer<'a, const N: usize> {
    /// With their turns on the link and, unless they passed the coalescer by, the entries for their arrivals.
    SentOn(Times<N>, Option<&'a mut [Entry; N]>),
    /// Nothing has changed. A single line joins a read that is in flight, and several are offered one by one.
    HeldBack,
}

#[derive(Clone)]
pub struct Gpc {
    pub link: Link,
    /// What a sector holds the link for: in a read of its own, in one that joins another SM's, and in one that joins its own SM's.
    sector: Time,
    merged_sector: Time,
    repeated_sector: Time,
    /// A power of two of them.
    entries: Vec<Entry>,
    joiners: u8,
}

impl Gpc {
    /// One of so many `gpcs`.
    pub fn new(figures: &Figures, gpcs: usize) -> Self {
        let sectors = |count: f64| figures.transfer(32.0 * count, figures.sm_read_total_gbps, gpcs);
        Self {
            link: Link::default(),
            sector: sectors(1.0),
            merged_sector: sectors(figures.coalescer_merged_cost),
            repeated_sector: sectors(figures.coalescer_repeated_cost),
            entries: vec![Entry::default(); (figures.coalescer_lines as usize).next_power_of_two()],
            joiners: if figures.coalescer_sms > 0 { figures.coalescer_merges as u8 - 1 } else { 0 },
        }
    }

    #[inline(always)]
    fn slot(&self, line: Line) -> usize {
        // Neighbouring lines get neighbouring entries, which suits the host's cache.
        let offset = (line >> 5).wrapping_mul(0x9e37_79b9) >> 16;
        line.wrapping_add(offset) as usize & (self.entries.len() - 1)
    }

    /// Offers the coalescer the reads of so many `sectors` of `N` aligned lines.
    #[inline(always)]
    pub fn offer<const N: usize>(&mut self, request: &Request, first: Miss, sectors: u64) -> Offer<'_, N> {
        let (slot, cost) = (self.slot(first.line), sectors * self.sector);
        if self.joiners == 0 || request.scattered || request.policy.l2_disable {
            return Offer::SentOn(self.link.reserve_each(request.now, cost), None);
        }
        let Some(entries) = self.entries.get_mut(slot..slot + N).and_then(|entries| entries.first_chunk_mut()) else {
            return Offer::HeldBack;
        };
        for (step, Entry { arrival, line, sectors, room, .. }) in entries.iter().enumerate() {
            if *line == first.after(step).line && *sectors == first.wanted() && *room > 0 && *arrival > request.now {
                return Offer::HeldBack;
            }
        }
        for (step, entry) in entries.iter_mut().enumerate() {
            let (line, sectors) = (first.after(step).line, first.wanted());
            *entry = Entry { arrival: entry.arrival, line, sm: request.sm, sectors, room: self.joiners };
        }
        Offer::SentOn(self.link.reserve_each(request.now, cost), Some(entries))
    }

    /// For a line that was held back. Returns its turn on the link, and when the read that it joins arrives.
    pub fn join(&mut self, request: &Request, miss: Miss) -> (Time, Time) {
        let slot = self.slot(miss.line);
        let entry = &mut self.entries[slot];
        entry.room -= 1;
        let sector = if entry.sm == request.sm { self.repeated_sector } else { self.merged_sector };
        (self.link.reserve(request.now, count(miss.wanted()) * sector), entry.arrival)
    }
}
