//! The address map: which set, slice and partition of L2 a line belongs to.
//!
//! Memory is cut into aligned pieces, and a piece into one part for each partition. The parts of a piece
//! have different homes and compete for the same sets. Every partition lays its lines out alike, so a copy
//! has the same set and slice there as the line has at home.

use super::alike::QUAD;
use super::cache::{Index, Line};
use super::request::LANES;
use crate::device::Figures;
use crate::ir::hash;
use std::ops::Range;

/// Where a line lives in one partition. Sets and slices are numbered over the whole chip.
#[derive(Clone, Copy)]
pub struct Place {
    pub partition: usize,
    pub set: usize,
    pub slice: usize,
}

/// A line's set and slice in the first partition, and the partition that is its home.
#[derive(Clone, Copy, Default)]
pub struct Route {
    set: u32,
    slice: u32,
    home: u32,
}

impl Route {
    /// The partitions' sets are interleaved, and so are their slices.
    #[inline(always)]
    pub fn place_in(self, partition: usize) -> Place {
        Place { partition, set: self.set as usize + partition, slice: self.slice as usize + partition }
    }

    #[inline(always)]
    pub fn home(self) -> Place {
        self.place_in(self.home as usize)
    }
}

/// The routes of a request's far-flung lines, field by field, so that they are worked out as vectors.
#[derive(Default)]
struct Plan {
    lines: [Line; LANES],
    sets: [u32; LANES],
    slices: [u32; LANES],
    homes: [u32; LANES],
    to_come: Range<usize>,
}

impl Plan {
    #[inline(always)]
    fn route(&self, lane: usize) -> Route {
        Route { set: self.sets[lane], slice: self.slices[lane], home: self.homes[lane] }
    }
}

/// The line that `next` last worked out, and so many from it on that share its slice and home and have neighbouring sets.
#[derive(Default)]
struct Run {
    first: Line,
    lines: u32,
    route: Route,
}

pub struct Topology {
    index: Index,
    partitions: u32,
    sets: u32,
    slices_per_partition: u32,
    /// Logarithms of the partitions, and of the lines in a piece and in a part.
    partition_bits: u32,
    piece_bits: u32,
    part_bits: u32,
    /// The lines in a run that shares a slice: their logarithm, and one less than their number.
    run_bits: u32,
    run_mask: u32,
    /// Of 65536 pieces, how many land in arbitrary sets.
    scatter: u32,
    run: Run,
    plan: Plan,
}

impl Topology {
    pub fn new(figures: &Figures) -> Self {
        let partitions = figures.l2_partitions;
        let piece_bits = (figures.l2_piece_bytes / 128).ilog2();
        let part_bits = piece_bits - partitions.ilog2();
        let run_bits = (figures.l2_slice_bytes / 128).ilog2().min(part_bits).min(piece_bits - 1);
        let partition_bytes = figures.l2_mib.bytes() as f64 * figures.l2_usable / f64::from(partitions);
        let index = Index::new(partition_bytes, figures.l2_ways as usize);
        Self {
            index,
            partitions,
            sets: index.sets as u32 * partitions,
            slices_per_partition: figures.l2_slices / partitions,
            partition_bits: partitions.ilog2(),
            piece_bits,
            part_bits,
            run_mask: (1 << run_bits) - 1,
            run_bits,
            scatter: (figures.l2_scatter * 65536.0) as u32,
            run: Run::default(),
            plan: Plan::default(),
        }
    }

    pub fn partitions(&self) -> usize {
        self.partitions as usize
    }

    pub fn sets(&self) -> usize {
        self.sets as usize
    }

    pub fn slices(&self) -> usize {
        (self.slices_per_partition * self.partitions) as usize
    }

    #[inline(always)]
    pub fn route(&self, line: Line) -> Route {
        let (piece, part) = (line >> self.piece_bits, line >> self.part_bits);
        let chance = hash(piece);
        // The line's number among those that share its home.
        let mut key = line - ((part - piece) << self.part_bits);
        if chance & 0xffff < self.scatter {
            key = key.wrapping_add(chance >> 16 << (self.piece_bits - 1));
        }
        // Steps of the golden ratio keep strides from piling onto a few slices.
        let slice = scale((key >> self.run_bits).wrapping_mul(0x9e37_79b9), self.slices_per_partition);
        Route {
            set: (self.index.of(key) as u32) << self.partition_bits,
            slice: slice << self.partition_bits,
            home: (chance >> 16 << self.partition_bits >> 16 ^ part) & (self.partitions - 1),
        }
    }

    /// The route of an aligned quad's first line, if the others share its slice and have the sets after its own.
    #[inline(always)]
    pub fn of_quad(&self, first: Line) -> Option<Route> {
        let (route, further) = (self.route(first), QUAD as u32 - 1);
        (self.run_mask >= further && route.set + further * self.partitions < self.sets).then_some(route)
    }

    /// Routes a request's far-flung lines together, for `next` to hand out.
    #[inline(always)]
    pub fn plan(&mut self, lines: &[Line; LANES], count: usize) -> impl Iterator<Item = Route> {
        (self.plan.lines, self.plan.to_come) = (*lines, 0..count.min(LANES));
        for (lane, &line) in lines.iter().enumerate().take(count.next_multiple_of(4)) {
            let Route { set, slice, home } = self.route(line);
            (self.plan.sets[lane], self.plan.slices[lane], self.plan.homes[lane]) = (set, slice, home);
        }
        self.plan.to_come.clone().map(|lane| self.plan.route(lane))
    }

    /// As `route`, but quicker along a run of lines, and for a line that was planned.
    #[inline(always)]
    pub fn next(&mut self, line: Line) -> Route {
        let further = line.wrapping_sub(self.run.first);
        if further < self.run.lines {
            let set = self.run.route.set + further * self.partitions;
            if set < self.sets {
                return Route { set, ..self.run.route };
            }
        }
        if let Some(lane) = self.plan.to_come.find(|lane| self.plan.lines[lane % LANES] == line) {
            return self.plan.route(lane % LANES);
        }
        let Route { set, slice, home } = self.route(line);
        self.run = Run { first: line, lines: (!line & self.run_mask) + 1, route: Route { set, slice, home } };
        Route { set, slice, home }
    }
}

/// That share of `count`, where 2^32 is the whole.
#[inline(always)]
fn scale(share: u32, count: u32) -> u32 {
    ((u64::from(share) * u64::from(count)) >> 32) as u32
}
