//! The write-back L2: one or two partitions, the fabric between them, and DRAM behind.
//!
//! Every line has a home partition. An SM asks its own partition first; for a line homed on the other
//! side that partition keeps a copy. Only home lines are dirty or persisting.

mod read;
mod write;

use super::cache::{Index, Line, Sectors, Set, count};
use super::coalescer::Coalescer;
use super::dram::{Channel, Dram};
use super::history::History;
use super::link::{Link, Time, cycles};
use super::{Request, Touch};
use crate::device::{Figures, Priority};
use crate::ir::hash;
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

/// Where a line lives: its set and slice in the first partition, and the partition that is its home.
#[derive(Clone, Copy, Default)]
struct Route {
    set: u32,
    slice: u32,
    home: u32,
}

impl Route {
    /// The line's place as seen from `side`, and at its home.
    #[inline(always)]
    fn places(self, side: usize) -> (Place, Place) {
        let place = |side: usize| Place { side, set: self.set as usize + side, slice: self.slice as usize + side };
        (place(side), place(self.home as usize))
    }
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
    pub(super) coalescer: Coalescer,
    /// The line that was read last.
    latest: (Line, Route),
    /// The lines of a scattered request that are still to come, the next one last.
    coming: Vec<(Line, Route)>,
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
    /// The traffic of local memory that L1s wrote back in this launch.
    pub spilled: Option<Box<Request>>,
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
        let index = Index::new(figures.l2_mib.bytes() as f64 * figures.l2_usable / sides as f64, WAYS);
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
            coalescer: Coalescer::new(figures),
            latest: (Line::MAX, Route::default()),
            coming: Vec::new(),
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
            spilled: None,
            history: None,
        }
    }

    /// Reserves whole ways for persisting lines.
    pub fn set_aside(&mut self, figures: &Figures, bytes: f64) {
        let ways = (bytes / (figures.l2_mib.bytes() as f64) * WAYS as f64).ceil().min(WAYS as f64 - 1.0);
        if (ways as u32) < self.limits.set_aside {
            self.limit_persisting(ways as u32);
        }
        let room = (figures.l2_dirty_and_set_aside_ways - ways).max(1.0);
        self.limits = Limits {
            set_aside: ways as u32,
            dirty: (figures.l2_dirty_ways.min(room) * 16.0) as usize,
            dirty_squeezed: room < figures.l2_dirty_ways,
            partial: figures.l2_partial_ways,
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

    /// Measured: the halves of an aligned 8 KiB have opposite homes, and compete for the same sets.
    #[inline(always)]
    fn route(&self, line: Line) -> Route {
        let piece = hash(line >> 6);
        let mut key = if self.far == 0 { line } else { line >> 6 << 5 | line & 31 };
        if piece & 0xffff < self.scatter {
            key = key.wrapping_add(piece >> 16 << 5);
        }
        let set = self.index.of(key);
        // Slices take turns every 512 bytes. Steps of the golden ratio keep strides from piling onto a few.
        let slice = ((u64::from((key >> 2).wrapping_mul(0x9e37_79b9)) * self.slices_per_side as u64) >> 32) as usize;
        let home = (piece >> 31 ^ line >> 5) as usize & self.far;
        Route { set: (set * self.sides()) as u32, slice: (slice * self.sides()) as u32, home: home as u32 }
    }

    /// The lines of an aligned 512 bytes share a slice and a home, and their sets are neighbours.
    #[inline(always)]
    fn route_again(&mut self, line: Line) -> Route {
        while let Some((next, route)) = self.coming.pop() {
            if next == line {
                return route;
            }
        }
        let (latest, mut route) = self.latest;
        route.set += self.sides() as u32;
        if line != latest.wrapping_add(1) || line.is_multiple_of(4) || route.set as usize >= self.sets.len() {
            route = self.route(line);
        }
        self.latest = (line, route);
        route
    }

    /// Draws the lines' sets into the host's cache, and keeps their routes for `route_again`.
    #[inline(always)]
    pub fn warm(&mut self, touches: &[Touch], side: usize) -> u32 {
        let mut coming = std::mem::take(&mut self.coming);
        coming.clear();
        coming.extend(touches.iter().rev().map(|touch| (touch.line, self.route(touch.line))));
        self.coming = coming;
        // A loop of its own, as the host looks only so many instructions ahead.
        let places = self.coming.iter().map(|(_, route)| route.places(side));
        places.fold(0, |all, (near, home)| all ^ self.sets[near.set].warm() ^ self.sets[home.set].warm())
    }

    #[inline(always)]
    fn occupy(&mut self, place: Place, sectors: Sectors, now: Time) -> Time {
        self.slices[place.slice].occupy(&self.costs, sectors, now)
    }

    /// The way that holds a line, its valid sectors, and when they are ready.
    #[inline(always)]
    fn look_up(&self, place: Place, line: Line, now: Time) -> (Option<usize>, Sectors, Time) {
        let set = &self.sets[place.set];
        set.find(line).map_or((None, 0, now), |way| (Some(way), set.valid(way), set.ready(way, now)))
    }

    /// Records a use of the line in `found`, or else makes room for it, unless the request leaves L2 alone.
    #[inline(always)]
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

    #[inline(never)]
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
