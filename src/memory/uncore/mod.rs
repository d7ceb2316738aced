//! What the SMs share, side by side, and the ways that reads and writes take through it.
//!
//! Every line has a home partition. An SM asks its own partition first; for a line homed elsewhere
//! that partition keeps a copy. Only home lines are dirty or persisting, and only a home talks to DRAM,
//! always through `Dram::read` and `Dram::write`, so a third level would sit behind those two calls.

mod journey;
mod read;
mod start;
mod usual;
mod write;

pub use start::EARLIER_OWNER;

use super::cache::Line;
use super::dram::{Dram, Write};
use super::fabric::Fabric;
use super::l2::L2;
use super::link::{Time, cycles};
use super::observer::Observer;
use super::request::LANES;
use super::topology::{Place, Topology};
use super::{Level, Request};
use crate::device::{Figures, Priority};

pub struct Uncore {
    topology: Topology,
    pub l2: L2,
    pub fabric: Fabric,
    pub dram: Dram,
    pub observer: Observer,
    /// How long after its fill a line is safe from eviction, and how many 256ths of a request's wait come on top.
    hold: Time,
    hold_share: u64,
    has_partial_copies: bool,
}

/// A line that a request brings to a set, or uses there.
#[derive(Clone, Copy)]
struct Visit {
    place: Place,
    line: Line,
    /// The way that holds it already.
    found: Option<usize>,
    priority: Priority,
    /// When the request has got through its queues.
    start: Time,
}

impl Uncore {
    pub fn new(figures: &Figures) -> Self {
        let topology = Topology::new(figures);
        Self {
            l2: L2::new(figures, &topology),
            fabric: Fabric::new(figures, topology.partitions()),
            dram: Dram::new(figures, topology.slices()),
            observer: Observer::new(),
            hold: cycles(figures.l2_hold_cycles),
            hold_share: (figures.l2_hold_share * 256.0) as u64,
            has_partial_copies: figures.l2_partial_copies,
            topology,
        }
    }

    #[inline(always)]
    pub fn next_request(&mut self) {
        self.dram.redraw();
    }

    /// Draws the lines' sets into the host's cache.
    #[inline(always)]
    pub fn warm(&mut self, lines: &[Line; LANES], count: usize, partition: usize) {
        // The routes come first, as the host looks only so many instructions ahead.
        for route in self.topology.plan(lines, count) {
            self.l2.sets[route.place_in(partition).set].warm();
            self.l2.sets[route.home().set].warm();
        }
    }

    /// Records a use of a line, or else makes room for it, unless the request leaves L2 alone. Returns its way.
    #[inline(always)]
    fn admit(&mut self, request: &Request, visit: Visit) -> Option<usize> {
        if request.policy.l2_disable {
            return visit.found;
        }
        let set = &mut self.l2.sets[visit.place.set];
        let way = if let Some(way) = visit.found {
            set.touch(way);
            way
        } else if set.evicts_oldest(request.now) && self.observer.history.is_none() {
            let way = set.oldest_way();
            set.recycle_oldest(visit.line, request.owner, 0, request.now, false);
            way
        } else {
            self.allocate(request, visit.place, visit.line, visit.start)
        };
        self.l2.prioritise(visit.place, way, visit.priority);
        Some(way)
    }

    #[inline(never)]
    fn allocate(&mut self, request: &Request, place: Place, line: Line, start: Time) -> usize {
        let set = &self.l2.sets[place.set];
        // Measured: the longer the queues, the longer a line is safe after its fill.
        let hold = self.hold + start.saturating_sub(request.now) * self.hold_share / 256;
        let at_slice = start + self.l2.latency(place) - self.l2.least_latency();
        let way = set.victim(at_slice.saturating_sub(hold));
        if set.dirty >> way & 1 != 0 {
            self.write_back(place, way, Write::Ordinary, request.now);
        }
        let set = &mut self.l2.sets[place.set];
        if let Some(history) = &mut self.observer.history {
            history.evicted(Level::L2, request, set.line(way), set.owner[way]);
        }
        set.replace(way, line, request.owner, request.now);
        way
    }
}

/// Measured: persistence protects only the home line.
#[inline(always)]
fn of_copy(priority: Priority) -> Priority {
    if priority == Priority::Last { Priority::Normal } else { priority }
}
