//! Where each SM sits on the chip, and which SM each block of a launch's first wave goes to.
//!
//! Measured on Hopper: blocks are dealt in rounds of one to an SM, a whole GPC at a time, so neighbouring blocks
//! share a request coalescer. A last round with too few blocks gives each GPC its share, still as one run.

use crate::device::Figures;
use crate::ir::hash;
use crate::sort::sort_by_key;

/// What an SM shares with its neighbours.
#[derive(Clone, Copy)]
pub struct Seat {
    /// The partition of L2 that is near.
    pub partition: usize,
    /// It has one link from L2, and one request coalescer.
    pub gpc: usize,
}

pub struct Placement {
    sms: usize,
    partitions: usize,
    gpcs: usize,
    /// Where the GPCs are not known, each partition counts as one, and blocks are dealt in a shuffled order.
    by_gpc: bool,
    /// How often the start of the dealing has moved, and the blocks of the last launch that had several waves.
    turn: usize,
    last_long_launch: u64,
}

impl Placement {
    pub fn new(figures: &Figures) -> Self {
        let (sms, partitions) = (figures.sms as usize, figures.l2_partitions as usize);
        let gpcs_per_partition = (sms / partitions).checked_div(figures.coalescer_sms as usize).unwrap_or(1).max(1);
        Self {
            sms,
            partitions,
            gpcs: gpcs_per_partition * partitions,
            by_gpc: figures.coalescer_sms > 0,
            turn: 0,
            last_long_launch: 0,
        }
    }

    pub(super) fn gpcs(&self) -> usize {
        self.gpcs
    }

    /// SMs come in pairs, and the pairs take turns among the GPCs.
    pub(super) fn seat(&self, sm: usize) -> Seat {
        let gpc = if self.by_gpc { sm / 2 } else { sm } % self.gpcs;
        Seat { partition: gpc % self.partitions, gpc }
    }

    /// The SM of each block that starts at once, in the order of the blocks.
    pub fn first_wave(&mut self, blocks_per_sm: u32, blocks: u64) -> Vec<usize> {
        let resident = blocks.min(self.sms as u64 * u64::from(blocks_per_sm)) as usize;
        let mut wave = self.round(self.sms).repeat(resident / self.sms);
        wave.extend(self.round(resident % self.sms));
        // A launch of one wave leaves the dealer where it began, and launches that are alike leave it in one place.
        if blocks > resident as u64 && std::mem::replace(&mut self.last_long_launch, blocks) != blocks {
            self.turn += 1;
        }
        wave
    }

    /// The SMs that get one of so many `blocks` each.
    fn round(&self, blocks: usize) -> Vec<usize> {
        if !self.by_gpc {
            let mut order: Vec<_> = (0..self.sms).collect();
            sort_by_key(&mut order, |&sm| hash((self.turn << 10 | sm) as u32));
            return order[..blocks].to_vec();
        }
        let sms_in = |gpc: usize| (0..blocks).filter(move |&sm| self.seat(sm).gpc == gpc);
        self.gpcs_in_order().into_iter().flat_map(sms_in).collect()
    }

    /// Measured on one chip: the partitions take turns in runs of three GPCs, of which the first is cut short.
    fn gpcs_in_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.gpcs).collect();
        sort_by_key(&mut order, |gpc| {
            let (partition, number) = (gpc % self.partitions, gpc / self.partitions);
            let run = if partition == 0 { number + 2 } else { number } / 3;
            (run, partition)
        });
        order.rotate_left(self.turn % self.gpcs);
        order
    }
}
