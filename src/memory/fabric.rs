//! The links between L2's partitions: one out of each.

use super::alike::Times;
use super::link::{Link, Time, cycles};
use crate::device::Figures;

pub const MOST_PARTITIONS: usize = 8;

pub struct Fabric {
    /// By the partition that sends the data.
    links: [Link; MOST_PARTITIONS],
    sector: Time,
    /// What a write or a message carries beside its data, and what the reply to a read does.
    header: Time,
    reply_header: Time,
    pub latency: Time,
}

impl Fabric {
    pub fn new(figures: &Figures, partitions: usize) -> Self {
        Self {
            links: Default::default(),
            sector: figures.transfer(32.0, figures.fabric_gbps, partitions),
            header: figures.transfer(figures.fabric_header_bytes, figures.fabric_gbps, partitions),
            reply_header: figures.transfer(figures.fabric_reply_header_bytes, figures.fabric_gbps, partitions),
            latency: cycles(figures.fabric_latency),
        }
    }

    /// Queues the data that a read asked for, and returns when each line leaves.
    #[inline(always)]
    pub fn reply<const N: usize>(&mut self, from: usize, sectors: u64, now: Time) -> Times<N> {
        self.links[from % MOST_PARTITIONS].reserve_each(now, self.reply_header + sectors * self.sector)
    }

    /// Queues a write or a message, and returns when it leaves.
    #[inline(always)]
    pub fn push(&mut self, from: usize, sectors: u64, now: Time) -> Time {
        self.links[from % MOST_PARTITIONS].reserve(now, self.header + sectors * self.sector)
    }

    pub fn busy(&self) -> Vec<Time> {
        self.links.iter().map(Link::busy).collect()
    }
}
