//! The address map: which set, slice and partition of L2 a line belongs to.
//!
//! Memory is cut into aligned pieces, and a piece into one part for each partition. The parts of a piece
//! have different homes and compete for the same sets. Every partition lays its lines out alike, so a copy
//! has the same set and slice there as the line has at home.

use super::cache::{Index, Line};
use crate::device::Figures;
use crate::ir::hash;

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
    slice: u16,
    home: u16,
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

pub struct Topology {
    index: Index,
    partitions: u32,
    sets: u32,
    slices_per_partition: u32,
    /// Logarithms of the lines in a piece and in a part.
    piece_bits: u32,
    part_bits: u32,
    /// The lines in a run that shares a slice: their logarithm, and one less than their number.
    run_bits: u32,
    run_mask: u32,
    /// Of 65536 pieces, how many land in arbitrary sets.
    scatter: u32,
    /// The line that `next` routed last, and the planned ones that are still to come, the next one last.
    latest: (Line, Route),
    planned: Vec<(Line, Route)>,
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
            piece_bits,
            part_bits,
            run_mask: (1 << run_bits) - 1,
            run_bits,
            scatter: (figures.l2_scatter * 65536.0) as u32,
            latest: (Line::MAX, Route::default()),
            planned: Vec::new(),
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
            set: self.index.of(key) as u32 * self.partitions,
            slice: (slice * self.partitions) as u16,
            home: ((scale(chance, self.partitions) ^ part) & (self.partitions - 1)) as u16,
        }
    }

    /// Routes a scattered request's lines together, for `next` to hand out.
    #[inline(always)]
    pub fn plan(&mut self, lines: impl DoubleEndedIterator<Item = Line>) -> impl Iterator<Item = Route> {
        let mut planned = std::mem::take(&mut self.planned);
        planned.clear();
        planned.extend(lines.rev().map(|line| (line, self.route(line))));
        self.planned = planned;
        self.planned.iter().map(|&(_, route)| route)
    }

    /// As `route`, but quicker for a line that was planned, and along a run of lines, which share a slice and a home
    /// and have neighbouring sets.
    #[inline(always)]
    pub fn next(&mut self, line: Line) -> Route {
        while let Some((planned, route)) = self.planned.pop() {
            if planned == line {
                return route;
            }
        }
        let (latest, mut route) = self.latest;
        route.set += self.partitions;
        let in_run = line == latest.wrapping_add(1) && line & self.run_mask != 0;
        if !in_run || route.set >= self.sets {
            route = self.route(line);
        }
        self.latest = (line, route);
        route
    }
}

/// That share of `count`, where 2^32 is the whole.
#[inline(always)]
fn scale(share: u32, count: u32) -> u32 {
    ((u64::from(share) * u64::from(count)) >> 32) as u32
}
