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

pub struct Topology {
    index: Index,
    slices_per_partition: usize,
    /// Logarithms: of the partitions, and of the lines in a piece, in a part, and in a run that shares a slice.
    partition_bits: u32,
    piece_bits: u32,
    part_bits: u32,
    run_bits: u32,
    /// Of 65536 pieces, how many land in arbitrary sets.
    scatter: u32,
    /// The line that `follow` was asked for last.
    latest: (Line, Route),
}

impl Topology {
    pub fn new(figures: &Figures) -> Self {
        let partition_bits = figures.l2_partitions.ilog2();
        let piece_bits = (figures.l2_piece_bytes / 128).ilog2();
        let part_bits = piece_bits - partition_bits;
        let partition_bytes = figures.l2_mib.bytes() as f64 * figures.l2_usable / f64::from(figures.l2_partitions);
        Self {
            index: Index::new(partition_bytes, figures.l2_ways as usize),
            slices_per_partition: figures.l2_slices as usize >> partition_bits,
            partition_bits,
            piece_bits,
            part_bits,
            run_bits: (figures.l2_slice_bytes / 128).ilog2().min(part_bits).min(piece_bits - 1),
            scatter: (figures.l2_scatter * 65536.0) as u32,
            latest: (Line::MAX, Route::default()),
        }
    }

    #[inline(always)]
    pub fn partitions(&self) -> usize {
        1 << self.partition_bits
    }

    #[inline(always)]
    pub fn sets(&self) -> usize {
        self.index.sets << self.partition_bits
    }

    pub fn slices(&self) -> usize {
        self.slices_per_partition << self.partition_bits
    }

    #[inline(always)]
    pub fn route(&self, line: Line) -> Route {
        let piece = line >> self.piece_bits;
        let chance = hash(piece);
        // The line's number among those that share its home.
        let mut key = piece << self.part_bits | low_bits(line, self.part_bits);
        if chance & 0xffff < self.scatter {
            key = key.wrapping_add(chance >> 16 << (self.piece_bits - 1));
        }
        // Steps of the golden ratio keep strides from piling onto a few slices.
        let fraction = (key >> self.run_bits).wrapping_mul(0x9e37_79b9);
        let slice = (u64::from(fraction) * self.slices_per_partition as u64) >> 32;
        let home = chance.rotate_left(self.partition_bits) ^ line >> self.part_bits;
        Route {
            set: (self.index.of(key) as u32) << self.partition_bits,
            slice: (slice as u32) << self.partition_bits,
            home: low_bits(home, self.partition_bits),
        }
    }

    /// As `route`, but quicker along a run of lines, which share a slice and a home and have neighbouring sets.
    #[inline(always)]
    pub fn follow(&mut self, line: Line) -> Route {
        let (latest, mut route) = self.latest;
        route.set += self.partitions() as u32;
        let in_run = line == latest.wrapping_add(1) && low_bits(line, self.run_bits) != 0;
        if !in_run || route.set as usize >= self.sets() {
            route = self.route(line);
        }
        self.latest = (line, route);
        route
    }
}

#[inline(always)]
fn low_bits(value: u32, bits: u32) -> u32 {
    value & ((1 << bits) - 1)
}
