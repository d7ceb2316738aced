//! Stores and atomics, partly written sectors, and the cleaning of dirty lines.

use super::{L2, Place, WAYS, of_copy};
use crate::memory::cache::{Sectors, count};
use crate::memory::dram::Cost;
use crate::memory::link::Time;
use crate::memory::tally::Count;
use crate::memory::{Request, Touch, sectors_where};

impl L2 {
    /// Writes the touched bytes for an SM on `side`, and returns when L2 has taken them.
    #[inline(always)]
    pub fn write(&mut self, request: &mut Request, side: usize, touch: &Touch) -> Time {
        let (line, priority) = (touch.line, request.priority(touch.line));
        let (near, home) = self.route(line).places(side);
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
        let (near, home) = self.route(line).places(side);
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
        set.validate(way, sectors_where(written, |bytes| bytes == u32::MAX));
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
        let slice = self.route(line).places(home.side).1.slice;
        self.slices[slice].channel.transfer(self.dram.read, line, missing, now)
    }

    #[inline(always)]
    pub(super) fn write_back(&mut self, home: Place, way: usize, cost: Cost, now: Time) -> Time {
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
        let slice = self.route(line).places(home.side).1.slice;
        self.slices[slice].channel.transfer(cost, line, sectors, now)
    }
}
