//! DRAM channels: bandwidth, the cost of opening a row, and stalls.

use super::cache::{Line, Sectors, count};
use super::link::{Link, Time, cycles};
use crate::device::Figures;

#[derive(Clone, Copy, Default)]
pub struct Channel {
    pub link: Link,
    open_row: Line,
    /// Until then the channel is turned to writing, and reads wait.
    writing_until: Time,
}

/// What a transfer in one direction costs a channel.
#[derive(Clone, Copy)]
pub struct Cost {
    sector: Time,
    new_row: Time,
    turnaround: Time,
}

impl Channel {
    /// Returns when the transfer starts.
    #[inline(always)]
    pub fn transfer(&mut self, cost: Cost, line: Line, sectors: Sectors, now: Time) -> Time {
        // Only an aligned 256 bytes were measured to share the cost of opening a row.
        let row = line / 2;
        let least = if std::mem::replace(&mut self.open_row, row) == row { 0 } else { cost.new_row };
        self.writing_until = self.writing_until.max(now + cost.turnaround);
        self.link.reserve(now, (count(sectors) * cost.sector).max(least))
    }
}

pub struct Dram {
    pub read: Cost,
    pub write: Cost,
    pub forced_write: Cost,
    /// What a read adds to L2's latency, in 256 equally likely draws.
    latencies: [Time; 256],
    draw: u32,
}

impl Dram {
    pub fn new(figures: &Figures, channels: usize) -> Self {
        let cost = |gbps: f64, row_bytes: f64| Cost {
            sector: figures.transfer(32.0, gbps, channels),
            new_row: figures.transfer(row_bytes, gbps, channels),
            turnaround: cycles(figures.dram_turnaround_cycles),
        };
        let (share, longest) = (figures.dram_stall_share, figures.dram_stall_cycles);
        let unstalled = figures.dram_latency - figures.l2_latency - share * longest / 2.0;
        let stall = |rank: f64| if rank < share { longest * rank / share } else { 0.0 };
        Self {
            read: Cost { turnaround: 0, ..cost(figures.dram_read_gbps, figures.dram_read_row_bytes) },
            write: cost(figures.dram_write_gbps, figures.dram_write_row_bytes),
            forced_write: cost(figures.dram_write_gbps / figures.dram_forced_write_cost, figures.dram_write_row_bytes),
            latencies: std::array::from_fn(|index| cycles(unstalled + stall((index as f64 + 0.5) / 256.0))),
            draw: 0,
        }
    }

    /// Moves on to the luck of another request. The lines of one request meet the same stall.
    #[inline(always)]
    pub fn redraw(&mut self) {
        self.draw = self.draw.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    }

    #[inline(always)]
    pub fn latency(&self, channel: &Channel, now: Time) -> Time {
        self.latencies[(self.draw >> 24) as usize] + channel.writing_until.saturating_sub(now)
    }
}
