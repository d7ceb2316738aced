//! Where each SM sits on the chip, and which SM each block of a launch's first wave goes to.

use crate::device::Figures;
use crate::ir::hash;

/// What an SM shares with its neighbours.
#[derive(Clone, Copy)]
pub struct Seat {
    /// The partition of L2 that is near.
    pub partition: usize,
    /// The group that shares a request coalescer.
    pub group: usize,
}

pub struct Placement {
    sms: usize,
    partitions: usize,
    groups: usize,
}

impl Placement {
    pub fn new(figures: &Figures) -> Self {
        let (sms, partitions) = (figures.sms as usize, figures.l2_partitions as usize);
        let groups_per_partition = (sms / partitions).checked_div(figures.coalescer_sms as usize).unwrap_or(1).max(1);
        Self { sms, partitions, groups: groups_per_partition * partitions }
    }

    pub(super) fn groups(&self) -> usize {
        self.groups
    }

    pub(super) fn seat(&self, sm: usize) -> Seat {
        Seat { partition: sm % self.partitions, group: sm % self.groups }
    }

    /// The SM of each block, from the first until every SM holds `blocks_per_sm`. Each `turn` has its own order.
    pub fn first_wave(&self, blocks_per_sm: u32, turn: u32) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.sms).collect();
        for last in 1..order.len() {
            order.swap(last, hash(turn << 10 | last as u32) as usize % (last + 1));
        }
        order.repeat(blocks_per_sm as usize)
    }
}
