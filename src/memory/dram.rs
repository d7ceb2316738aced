//! DRAM channels: bandwidth, the cost of opening a row, and stalls.

use super::alike::Times;
use super::cache::{ByCount, Line, Sectors, count};
use super::link::{CYCLE, Link, Time, cycles};
use crate::device::Figures;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Channel {
    link: Link,
    open_row: Line,
    /// Until then the channel is turned to writing, and reads wait.
    writing_until: Time,
    /// What the next read pays for following a write of a lone sector.
    recovery: Time,
    /// How busy it has been over about the last `WINDOW`, as of its latest transfer.
    recently_busy: Time,
    latest: Time,
}

/// Long enough to hold many transfers, and short beside a launch.
const WINDOW: Time = 2048 * CYCLE;

impl Channel {
    /// Returns when the transfer starts.
    #[inline(always)]
    fn transfer(&mut self, cost: &Cost, row: Line, sectors: u64, extra: Time, now: Time) -> Time {
        let is_open = std::mem::replace(&mut self.open_row, row) == row;
        let duration = cost[sectors][usize::from(is_open)] + extra;
        let elapsed = now.wrapping_sub(std::mem::replace(&mut self.latest, now)).min(WINDOW);
        let forgotten = self.recently_busy * elapsed / WINDOW;
        self.recently_busy = (self.recently_busy - forgotten + duration).min(WINDOW);
        self.link.reserve(now, duration)
    }
}

/// What a transfer in one direction costs a channel: by its sectors, and by whether its row is open.
type Cost = ByCount<[Time; 2]>;

/// Why L2 writes a line.
#[derive(Clone, Copy)]
pub enum Write {
    Ordinary,
    /// The set-aside leaves dirty lines too little room to wait for a good moment.
    Forced,
}

pub struct Dram {
    /// One behind each slice of L2.
    channels: Vec<Channel>,
    read: Cost,
    /// By `Write`.
    writes: [Cost; 2],
    turnaround: Time,
    recovery: Time,
    /// The logarithm of the lines that share the cost of opening a row.
    row_bits: u32,
    /// What a read adds to L2's latency, in 256 equally likely draws.
    latencies: [Time; 256],
    /// What a channel that is always busy adds to that, in as many.
    crowding: [Time; 256],
    /// The current request's luck: a byte for each of those.
    draw: u32,
}

impl Dram {
    pub fn new(figures: &Figures, channels: usize) -> Self {
        let cost = |gbps: f64, row_bytes: f64| -> Cost {
            let [sector, new_row] = [32.0, row_bytes].map(|bytes| figures.transfer(bytes, gbps, channels));
            ByCount::new(|sectors| [(sectors * sector).max(new_row), sectors * sector])
        };
        let write_rates = [figures.dram_write_gbps, figures.dram_write_gbps / figures.dram_forced_write_cost];
        let (share, longest) = (figures.dram_stall_share, figures.dram_stall_cycles);
        let unstalled = figures.dram_latency - figures.l2_latency - share * longest / 2.0;
        let stall = |rank: f64| if rank < share { longest * rank / share } else { 0.0 };
        // The busier a channel, the likelier a read finds its bank taken. Few reads do, and those wait long.
        let crowding = |luck: usize| cycles(figures.dram_crowding_cycles) * 3 * (luck * luck) as Time / 65536;
        let mut dram = Self {
            channels: vec![Channel::default(); channels],
            read: cost(figures.dram_read_gbps, figures.dram_read_row_bytes),
            writes: write_rates.map(|gbps| cost(gbps, figures.dram_write_row_bytes)),
            turnaround: cycles(figures.dram_turnaround_cycles),
            recovery: figures.transfer(figures.dram_recovery_bytes, figures.dram_read_gbps, channels),
            crowding: std::array::from_fn(crowding),
            row_bits: (figures.dram_row_bytes / 128).ilog2(),
            latencies: std::array::from_fn(|index| cycles(unstalled + stall((index as f64 + 0.5) / 256.0))),
            draw: 0,
        };
        dram.redraw();
        dram
    }

    /// Moves on to the luck of another request. The lines of one request meet the same stall.
    #[inline(always)]
    pub fn redraw(&mut self) {
        self.draw = self.draw.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    }

    /// Returns when the transfer starts, and what it adds to the latency of a hit in L2.
    #[inline(always)]
    pub fn read(&mut self, channel: usize, line: Line, sectors: Sectors, now: Time) -> (Time, Time) {
        let (Times([start]), Times([latency])) = self.read_each(channel, line, count(sectors), now);
        (start, latency)
    }

    /// The same for so many `sectors` of each of `N` lines, from `first` on.
    #[inline(always)]
    pub fn read_each<const N: usize>(
        &mut self,
        channel: usize,
        first: Line,
        sectors: u64,
        now: Time,
    ) -> (Times<N>, Times<N>) {
        let (bank_luck, stall_luck) = ((self.draw >> 16) as usize % 256, (self.draw >> 24) as usize);
        let (crowding, row_bits, channel) = (self.crowding[bank_luck], self.row_bits, &mut self.channels[channel]);
        let latency = self.latencies[stall_luck] + channel.writing_until.saturating_sub(now);
        let (mut starts, mut latencies) = ([0; N], [0; N]);
        for step in 0..N {
            let (recovery, row) = (std::mem::take(&mut channel.recovery), (first + step as Line) >> row_bits);
            starts[step] = channel.transfer(&self.read, row, sectors, recovery, now);
            latencies[step] = latency + crowding * channel.recently_busy / WINDOW;
        }
        (Times(starts), Times(latencies))
    }

    /// Returns when the transfer starts.
    #[inline(always)]
    pub fn write(&mut self, channel: usize, line: Line, sectors: Sectors, write: Write, now: Time) -> Time {
        let channel = &mut self.channels[channel];
        channel.writing_until = now + self.turnaround;
        channel.recovery = if count(sectors) == 1 { self.recovery } else { 0 };
        channel.transfer(&self.writes[write as usize], line >> self.row_bits, count(sectors), 0, now)
    }

    pub fn busy(&self) -> Vec<Time> {
        self.channels.iter().map(|channel| channel.link.busy()).collect()
    }
}
