//! The write-back L2: one or two partitions, the fabric between them, and DRAM behind.
//!
//! Every line has a home partition. An SM asks its own partition first; for a line homed on the other
//! side that partition keeps a copy. Only home lines are dirty or persisting.

use super::cache::{Index, Line, Sectors, Set, count};
use super::dram::{Channel, Cost, Dram};
use super::history::History;
use super::link::{Link, Time, cycles};
use super::tally::Count;
use super::{Request, Served, Touch};
use crate::device::{Figures, MIB, Priority};
use crate::lang::program::hash;
use crate::report::Level;

const WAYS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Slice {
    link: Link,
    channel: Channel,
    latency: Time,
    /// Atomics on one line take turns.
    last_atomic: Line,
}

impl Slice {
    /// Holds the slice for one lookup, and returns when that starts.
    #[inline(always)]
    fn occupy(&mut self, costs: &Costs, sectors: Sectors, now: Time) -> Time {
        self.link.reserve(now, costs.lookups[usize::from(sectors % 16)])
    }
}

/// Sectors on their way into a line.
#[derive(Clone, Copy)]
struct Fill {
    line: Line,
    sectors: Sectors,
    at: Time,
}

/// Where a line lives in one partition.
#[derive(Clone, Copy)]
struct Place {
    side: usize,
    set: usize,
    slice: usize,
}

pub struct L2 {
    /// Both partitions' sets, interleaved.
    sets: Vec<Set<WAYS>>,
    index: Index,
    /// One less than the number of partitions.
    far: usize,
    slices: Vec<Slice>,
    slices_per_side: usize,
    /// By the partition that sends the data.
    fabric: [Link; 2],
    dram: Dram,
    /// For each way with a partly written sector, the bytes that are written.
    written: Vec<[u32; 4]>,
    costs: Costs,
    limits: Limits,
    scatter: u32,
    /// When the current request has got through its queues. A fill that ends before then frees its way.
    arrival: Time,
    /// Sectors by the buffer that they belong to, which need not be the one whose access moved them.
    pub written_back: [u64; 256],
    pub filled: [u64; 256],
    pub history: Option<Box<History>>,
}

struct Costs {
    /// By the sectors that a lookup moves.
    lookups: [Time; 16],
    sector: Time,
    atomic: Time,
    fabric_sector: Time,
    fabric_header: Time,
    fabric_latency: Time,
    hold: Time,
}

/// In ways of a set.
#[derive(Default)]
struct Limits {
    set_aside: u32,
    /// In sixteenths of a way: the sets take turns to have one way more.
    dirty: usize,
    /// The set-aside has lowered `dirty`, so lines are cleaned under pressure.
    dirty_squeezed: bool,
    partial: u32,
}

impl L2 {
    pub fn new(figures: &Figures) -> Self {
        let sides = figures.l2_partitions as usize;
        let index = Index::new(figures.l2_mib * MIB * figures.l2_usable / sides as f64, WAYS);
        let slices_per_side = figures.l2_slices as usize / sides;
        let slices = slices_per_side * sides;
        let lookup = figures.transfer(1.0, figures.l2_requests_per_ns, slices);
        let sector = figures.transfer(32.0, figures.l2_gbps, slices);
        let slice = |number: usize| {
            let distance = ((number / sides) as f64 + 0.5) / slices_per_side as f64 - 0.5;
            Slice { latency: cycles(figures.l2_latency + distance * figures.l2_latency_spread), ..Slice::default() }
        };
        Self {
            sets: vec![Set::stale(); index.sets * sides],
            index,
            far: sides - 1,
            slices: (0..slices).map(slice).collect(),
            slices_per_side,
            fabric: Default::default(),
            dram: Dram::new(figures, slices),
            written: Vec::new(),
            costs: Costs {
                lookups: std::array::from_fn(|sectors| (count(sectors as Sectors) * sector).max(lookup)),
                sector,
                atomic: cycles(figures.atomic_cycles),
                fabric_sector: figures.transfer(32.0, figures.fabric_gbps, 2),
                fabric_header: figures.transfer(figures.fabric_header_bytes, figures.fabric_gbps, 2),
                fabric_latency: cycles(figures.fabric_latency),
                hold: cycles(figures.l2_hold_cycles),
            },
            limits: Limits::default(),
            scatter: (figures.l2_scatter * 65536.0) as u32,
            arrival: 0,
            written_back: [0; 256],
            filled: [0; 256],
            history: None,
        }
    }

    /// Reserves whole ways for persisting lines.
    pub fn set_aside(&mut self, figures: &Figures, bytes: f64) {
        let ways = (bytes / (figures.l2_mib * MIB) * WAYS as f64).ceil().min(WAYS as f64 - 1.0);
        if (ways as u32) < self.limits.set_aside {
            self.limit_persisting(ways as u32);
        }
        let room = (figures.l2_dirty_and_set_aside_ways - ways).max(1.0);
        self.limits = Limits {
            set_aside: ways as u32,
            dirty: (figures.l2_dirty_ways.min(room) * 16.0) as usize,
            dirty_squeezed: room < figures.l2_dirty_ways,
            partial: figures.l2_partial_ways as u32,
        };
    }

    pub fn limit_persisting(&mut self, ways: u32) {
        self.sets.iter_mut().for_each(|set| set.limit_kept(ways));
    }

    pub fn flush(&mut self) {
        self.sets.fill(Set::stale());
    }

    pub fn sides(&self) -> usize {
        self.far + 1
    }

    /// Of a hit in the nearest slice.
    #[inline(always)]
    pub fn latency(&self) -> Time {
        self.slices[0].latency
    }

    #[inline(always)]
    pub fn next_request(&mut self) {
        self.dram.redraw();
    }

    /// The line's place as seen from `side`, and at its home.
    ///
    /// Measured: the halves of an aligned 8 KiB have opposite homes, and compete for the same sets.
    #[inline(always)]
    fn locate(&self, line: Line, side: usize) -> (Place, Place) {
        let piece = hash(line >> 6);
        let mut key = if self.far == 0 { line } else { line >> 6 << 5 | line & 31 };
        if piece & 0xffff < self.scatter {
            key = key.wrapping_add(piece >> 16 << 5);
        }
        let set = self.index.of(key);
        // Slices take turns every 512 bytes. Steps of the golden ratio keep strides from piling onto a few.
        let slice = ((u64::from((key >> 2).wrapping_mul(0x9e37_79b9)) * self.slices_per_side as u64) >> 32) as usize;
        let place =
            |side: usize| Place { side, set: set * (self.far + 1) + side, slice: slice * (self.far + 1) + side };
        (place(side), place((piece >> 31 ^ line >> 5) as usize & self.far))
    }

    #[inline(always)]
    pub fn warm(&self, line: Line, side: usize) -> u32 {
        let (near, home) = self.locate(line, side);
        self.sets[near.set].warm() ^ self.sets[home.set].warm()
    }

    #[inline(always)]
    fn occupy(&mut self, place: Place, sectors: Sectors, now: Time) -> Time {
        self.slices[place.slice].occupy(&self.costs, sectors, now)
    }

    /// Reads `wanted` for an SM on `side`, from time `at`. Of those sectors, a load waits for `asked`.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    pub fn read(
        &mut self,
        request: &mut Request,
        side: usize,
        line: Line,
        wanted: Sectors,
        asked: Sectors,
        at: Time,
    ) -> Served {
        let (now, priority) = (request.now, request.priority(line));
        let (near, home) = self.locate(line, side);
        let (slice, remote) = (&mut self.slices[near.slice], near.side != home.side);
        let mut trip = slice.latency;
        let mut start = at.max(slice.occupy(&self.costs, wanted, now));
        let (way, present, mut ready) = self.look_up(near, line, now);
        request.tally[Count::L2Reads] += count(wanted);
        if wanted & present != 0 {
            request.tally[Count::L2ReadHits] += count(wanted & present);
            if wanted & !present == 0 {
                self.admit(request, near, way, line, if remote { of_copy(priority) } else { priority });
                return Served { at: ready.max(start + trip), level: Level::L2 };
            }
        }

        let fetched = request.fetch(wanted & !present) & !present;
        let (mut from_dram, mut home_way) = (fetched, way);
        if remote {
            let crossing = self.fabric[home.side % 2].reserve(now, count(fetched) * self.costs.fabric_sector);
            start = start.max(crossing).max(self.occupy(home, fetched, now));
            let (found, at_home, home_ready) = self.look_up(home, line, now);
            (from_dram, home_way, trip) = (fetched & !at_home, found, trip + self.costs.fabric_latency);
            request.tally[Count::Fabric] += count(fetched);
            if found.is_some() {
                ready = ready.max(home_ready);
                request.tally[Count::FabricHits] += count(fetched & at_home);
                request.tally[Count::FromFarL2] += count(asked & !present & at_home);
            }
        }
        if from_dram != 0 {
            let channel = &mut self.slices[home.slice].channel;
            start = start.max(channel.transfer(self.dram.read, line, from_dram, now));
            trip += self.dram.latency(channel, now);
            request.tally[Count::DramReads] += count(from_dram);
            request.tally[Count::FromDram] += count(asked & from_dram);
            if let Some(history) = &mut self.history {
                history.l2_miss(request, line, asked & from_dram, home_way.is_some());
            }
        }

        let at = ready.max(start + trip);
        self.arrival = start.saturating_sub(self.costs.hold);
        let home_way = self.install(request, home, home_way, priority, Fill { line, sectors: from_dram, at });
        if remote {
            self.sets[home.set].copied |= home_way.map_or(0, |way| 1 << way);
            self.install(request, near, way, of_copy(priority), Fill { line, sectors: fetched, at });
        }
        Served { at, level: if wanted & from_dram != 0 { Level::Dram } else { Level::FarL2 } }
    }

    /// Admits a line and fills its sectors.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn install(
        &mut self,
        request: &Request,
        place: Place,
        found: Option<usize>,
        priority: Priority,
        fill: Fill,
    ) -> Option<usize> {
        if found.is_none()
            && priority == Priority::Normal
            && !request.policy.l2_disable
            && self.history.is_none()
            && let Some(way) = self.sets[place.set].recycle(fill.line, request.owner, fill.sectors, fill.at, 0)
        {
            return Some(way);
        }
        let way = self.admit(request, place, found, fill.line, priority)?;
        if fill.sectors != 0 {
            self.sets[place.set].fill(way, fill.sectors, fill.at);
        }
        Some(way)
    }

    /// Writes the touched bytes for an SM on `side`, and returns when L2 has taken them.
    #[inline(always)]
    pub fn write(&mut self, request: &mut Request, side: usize, touch: &Touch) -> Time {
        let (line, priority) = (touch.line, request.priority(touch.line));
        let (near, home) = self.locate(line, side);
        request.tally[Count::L2Writes] += count(touch.sectors);
        let mut taken = self.send_home(request, near, home, touch.sectors);
        self.arrival = taken.saturating_sub(self.costs.hold);
        let way = self.sets[home.set].find(line);
        let home_way = self.admit(request, home, way, line, priority);
        if near.side != home.side {
            let way = self.sets[near.set].find(line);
            if let Some(way) = self.admit(request, near, way, line, of_copy(priority)) {
                self.sets[near.set].validate(way, touch.whole);
            }
        }
        let Some(way) = home_way else {
            request.tally[Count::DramWrites] += count(touch.sectors);
            return taken.max(self.slices[home.slice].channel.transfer(
                self.dram.write,
                line,
                touch.sectors,
                request.now,
            ));
        };
        if near.side != home.side {
            self.sets[home.set].copied |= 1 << way;
        } else {
            taken = taken.max(self.recall_copy(request, home, way));
        }
        self.merge_bytes(home, way, touch);
        self.sets[home.set].soil(way, touch.sectors);
        taken.max(self.enforce_limits(home, request.now))
    }

    /// Updates sectors at their home, where `repeats` lanes share one address. Returns when the old value is back.
    pub fn atomic(&mut self, request: &mut Request, side: usize, touch: &Touch, repeats: u64) -> Time {
        let (line, now) = (touch.line, request.now);
        let (near, home) = self.locate(line, side);
        request.tally[Count::L2Atomics] += count(touch.sectors);
        let mut start = self.send_home(request, near, home, touch.sectors);
        self.arrival = start.saturating_sub(self.costs.hold);
        let (found, present, _) = self.look_up(home, line, now);
        let same_line = std::mem::replace(&mut self.slices[home.slice].last_atomic, line) == line;
        let turns = repeats - u64::from(!same_line);
        let held = (turns * self.costs.atomic)
            .saturating_sub(self.costs.lookups[0])
            .max((count(touch.sectors) - 1) * self.costs.sector);
        start = start.max(self.slices[home.slice].link.reserve(now, held));
        let mut trip =
            self.slices[near.slice].latency + if near.side == home.side { 0 } else { self.costs.fabric_latency };
        let fetched = request.fetch(touch.sectors & !present) & !present;
        if fetched != 0 {
            start = start.max(self.slices[home.slice].channel.transfer(self.dram.read, line, fetched, now));
            trip += self.dram.latency(&self.slices[home.slice].channel, now);
            request.tally[Count::DramReads] += count(fetched);
        }
        if let Some(way) = self.admit(request, home, found, line, request.priority(line)) {
            self.sets[home.set].validate(way, fetched);
            self.sets[home.set].soil(way, touch.sectors);
            start = start.max(self.recall_copy(request, home, way)).max(self.enforce_limits(home, now));
        } else {
            request.tally[Count::DramWrites] += count(touch.sectors);
            self.slices[home.slice].channel.transfer(self.dram.write, line, touch.sectors, now);
        }
        start + trip
    }

    /// The way that holds a line, its valid sectors, and when they are ready.
    #[inline(always)]
    fn look_up(&self, place: Place, line: Line, now: Time) -> (Option<usize>, Sectors, Time) {
        let set = &self.sets[place.set];
        set.find(line).map_or((None, 0, now), |way| (Some(way), set.valid(way), set.ready(way, now)))
    }

    /// Carries written sectors through the near slice to their home, and returns when they are through.
    #[inline(always)]
    fn send_home(&mut self, request: &mut Request, near: Place, home: Place, sectors: Sectors) -> Time {
        let start = self.occupy(near, sectors, request.now);
        if near.side == home.side {
            return start;
        }
        start.max(self.push_over_fabric(request, near.side, count(sectors))).max(self.occupy(
            home,
            sectors,
            request.now,
        ))
    }

    #[inline(always)]
    fn push_over_fabric(&mut self, request: &mut Request, from: usize, sectors: u64) -> Time {
        // The profiler counts a message without data as one sector, and every write as a hit.
        request.tally[Count::Fabric] += sectors.max(1);
        request.tally[Count::FabricHits] += sectors.max(1);
        self.fabric[from].reserve(request.now, self.costs.fabric_header + sectors * self.costs.fabric_sector)
    }

    /// A write at home makes the other partition's copy stale. Returns when the message is through.
    #[inline(always)]
    fn recall_copy(&mut self, request: &mut Request, home: Place, way: usize) -> Time {
        if self.sets[home.set].copied >> way & 1 == 0 || !self.drop_copy(home, way) {
            return 0;
        }
        self.push_over_fabric(request, home.side, 0)
    }

    fn drop_copy(&mut self, home: Place, way: usize) -> bool {
        self.sets[home.set].copied &= !(1 << way);
        let line = self.sets[home.set].line(way);
        let other = &mut self.sets[home.set ^ 1];
        other.find(line).map(|way| other.invalidate(way)).is_some()
    }

    /// Records a use of the line in `found`, or else makes room for it, unless the request leaves L2 alone.
    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn admit(
        &mut self,
        request: &Request,
        place: Place,
        found: Option<usize>,
        line: Line,
        priority: Priority,
    ) -> Option<usize> {
        if request.policy.l2_disable {
            return found;
        }
        let way = match found {
            Some(way) => {
                self.sets[place.set].touch(way);
                way
            }
            None => self.allocate(request, place, line),
        };
        let set = &mut self.sets[place.set];
        match priority {
            Priority::Normal => set.unmark_first(way),
            Priority::First => set.mark_first(way),
            Priority::Last => set.keep(way, self.limits.set_aside),
        }
        Some(way)
    }

    fn allocate(&mut self, request: &Request, place: Place, line: Line) -> usize {
        let (set, now) = (&self.sets[place.set], request.now);
        let way = set.victim(self.arrival);
        if set.dirty >> way & 1 != 0 {
            self.write_back(place, way, self.dram.write, now);
        }
        let set = &mut self.sets[place.set];
        if let Some(history) = &mut self.history {
            history.evicted(Level::L2, request.owner, set.line(way), set.owner[way]);
        }
        set.replace(way, line, request.owner, now);
        way
    }

    /// Adds a store's bytes to a line. A sector becomes valid once all its bytes are written.
    #[inline(always)]
    fn merge_bytes(&mut self, home: Place, way: usize, touch: &Touch) {
        let ways = self.sets.len() * WAYS;
        let set = &mut self.sets[home.set];
        set.validate(way, touch.whole);
        if (touch.sectors | set.dirty_sectors(way)) & !set.valid(way) == 0 {
            set.partial &= !(1 << way);
            return;
        }
        self.written.resize(ways, [0; 4]);
        let written = &mut self.written[home.set * WAYS + way];
        let earlier = if set.partial >> way & 1 != 0 { *written } else { [0; 4] };
        *written = std::array::from_fn(|sector| earlier[sector] | touch.bytes[sector]);
        set.validate(way, super::sectors_where(written, |bytes| bytes == u32::MAX));
        let unfinished = (touch.sectors | set.dirty_sectors(way)) & !set.valid(way) != 0;
        set.partial = set.partial & !(1 << way) | u16::from(unfinished) << way;
    }

    /// Fills and cleans the oldest lines of a set that has too many partial or dirty ones.
    /// Returns when DRAM has room for that.
    #[inline(always)]
    fn enforce_limits(&mut self, home: Place, now: Time) -> Time {
        let mut start = 0;
        let set = &self.sets[home.set];
        if set.partial.count_ones() > self.limits.partial {
            start = self.complete(home, set.oldest(set.partial), now);
        }
        let set = &self.sets[home.set];
        // The byte mask of a partly written line takes as much room as a dirty line.
        // Persisting lines are not cleaned: their room is the set-aside.
        let dirty = set.dirty & !set.kept();
        let taken = dirty.count_ones() + (set.partial & dirty).count_ones();
        if taken as usize > (self.limits.dirty + (home.set >> self.far) % 16) / 16 && self.limits.dirty < 16 * WAYS {
            let cost = if self.limits.dirty_squeezed { self.dram.forced_write } else { self.dram.write };
            start = self.write_back(home, set.oldest(dirty), cost, now);
        }
        start
    }

    /// Reads the rest of a line's partly written sectors from DRAM.
    fn complete(&mut self, home: Place, way: usize, now: Time) -> Time {
        let set = &mut self.sets[home.set];
        let missing = set.dirty_sectors(way) & !set.valid(way);
        set.partial &= !(1 << way);
        if missing == 0 {
            return now;
        }
        set.validate(way, missing);
        self.filled[set.owner[way] as usize] += count(missing);
        let line = set.line(way);
        let slice = self.locate(line, home.side).1.slice;
        self.slices[slice].channel.transfer(self.dram.read, line, missing, now)
    }

    #[cfg_attr(not(feature = "lean"), inline(always))]
    fn write_back(&mut self, home: Place, way: usize, cost: Cost, now: Time) -> Time {
        if self.sets[home.set].partial >> way & 1 != 0 {
            self.complete(home, way, now);
        }
        let set = &mut self.sets[home.set];
        let (line, sectors) = (set.line(way), set.dirty_sectors(way));
        if sectors == 0 {
            return now;
        }
        self.written_back[set.owner[way] as usize] += count(sectors);
        set.clean(way);
        let slice = self.locate(line, home.side).1.slice;
        self.slices[slice].channel.transfer(cost, line, sectors, now)
    }

    /// Sectors by buffer: the dirty ones, or else all that are valid.
    pub fn contents(&self, dirty: bool) -> [u64; 256] {
        let mut sectors = [0; 256];
        for set in self.sets.iter().filter(|set| !dirty || set.dirty != 0) {
            for way in 0..WAYS {
                sectors[set.owner[way] as usize] += count(if dirty { set.dirty_sectors(way) } else { set.valid(way) });
            }
        }
        sectors
    }

    /// The busy time of each slice, each direction of the fabric, and each DRAM channel.
    pub fn busy(&self) -> [Vec<Time>; 3] {
        [
            self.slices.iter().map(|slice| slice.link.busy()).collect(),
            self.fabric.iter().map(Link::busy).collect(),
            self.slices.iter().map(|slice| slice.channel.link.busy()).collect(),
        ]
    }
}

/// Measured: persistence protects only the home line.
#[inline(always)]
fn of_copy(priority: Priority) -> Priority {
    if priority == Priority::Last { Priority::Normal } else { priority }
}
