//! Stores and atomics, and the cleaning of dirty lines.

use super::{Uncore, Visit, of_copy};
use crate::memory::cache::{Sectors, count};
use crate::memory::dram::Write;
use crate::memory::link::Time;
use crate::memory::tally::Count;
use crate::memory::topology::Place;
use crate::memory::{Request, Touch};

impl Uncore {
    /// Writes the touched bytes for an SM of `partition`, and returns when L2 has taken them.
    #[inline(always)]
    pub fn write(&mut self, request: &mut Request, partition: usize, touch: &Touch) -> Time {
        let line = request.in_l2(touch.line);
        let route = self.topology.next(line);
        let (near, home) = (route.place_in(partition), route.home());
        request.tally[Count::L2Writes] += count(touch.sectors);
        let start = self.send_home(request, (near, home), touch.sectors, touch.whole != touch.sectors);
        let (found, priority) = (self.l2.sets[home.set].find(line), request.priority(line));
        let at_home = Visit { place: home, line, found, priority, start };
        let home_way = self.admit(request, at_home);
        let recalled = if let Some(way) = home_way { self.recall_copies(request, home, way, partition) } else { 0 };
        if partition != home.partition {
            let found = self.l2.sets[near.set].find(line);
            if let Some(way) = self.admit(request, Visit { place: near, found, priority: of_copy(priority), ..at_home })
            {
                self.update_copy(near, way, touch, request.now);
            }
            self.l2.sets[home.set].copied |= home_way.map_or(0, |way| 1 << way);
        }
        let Some(way) = home_way else { return start.max(self.write_through(request, home, touch)) };
        let was_filled = self.l2.sets[home.set].filled >> way & 1 != 0;
        let rewritten = if was_filled { self.write_back_filled(home, way, request.now) } else { 0 };
        self.l2.merge_bytes(home, way, touch);
        self.l2.sets[home.set].soil(way, touch.sectors);
        start.max(recalled).max(rewritten).max(self.enforce_limits(home, request.now))
    }

    /// Updates sectors at their home, where `repeats` lanes share one address. Returns when the old value is back.
    pub fn atomic(&mut self, request: &mut Request, partition: usize, touch: &Touch, repeats: u64) -> Time {
        let (line, now) = (request.in_l2(touch.line), request.now);
        let route = self.topology.next(line);
        let (near, home) = (route.place_in(partition), route.home());
        request.tally[Count::L2Atomics] += count(touch.sectors);
        let sent = self.send_home(request, (near, home), touch.sectors, false);
        let mut start = sent.max(self.l2.take_turns(home, touch, repeats, now));
        let mut trip = self.l2.latency(near) + if partition == home.partition { 0 } else { self.fabric.latency };

        let set = &self.l2.sets[home.set];
        let found = set.find(line);
        let present = found.map_or(0, |way| set.valid(way));
        let fetched = request.fetch(touch.sectors & !present) & !present;
        if fetched != 0 {
            let (turn, latency) = self.dram.read(home.slice, line, fetched, now);
            (start, trip) = (start.max(turn), trip + latency);
            request.tally[Count::DramReads] += count(fetched);
        }
        let visit = Visit { place: home, line, found, priority: request.priority(line), start: sent };
        if let Some(way) = self.admit(request, visit) {
            self.l2.sets[home.set].validate(way, fetched);
            self.l2.sets[home.set].soil(way, touch.sectors);
            start = start.max(self.recall_copies(request, home, way, home.partition));
            start = start.max(self.enforce_limits(home, now));
        } else {
            self.write_through(request, home, touch);
        }
        start + trip
    }

    /// Leaves a store's bytes in the partition that it passes through.
    #[inline(always)]
    fn update_copy(&mut self, near: Place, way: usize, touch: &Touch, now: Time) {
        if self.has_partial_copies {
            self.l2.merge_bytes(near, way, touch);
            self.limit_partial(near, now);
        } else {
            self.l2.sets[near.set].validate(way, touch.whole);
        }
    }

    /// Carries written sectors through the near slice to their home, and returns when they are through.
    #[inline(always)]
    fn send_home(
        &mut self,
        request: &mut Request,
        (near, home): (Place, Place),
        sectors: Sectors,
        is_partial: bool,
    ) -> Time {
        let start = self.l2.occupy_to_write(near, sectors, is_partial, request.now);
        if near.partition == home.partition {
            return start;
        }
        let crossing = self.push_over_fabric(request, near.partition, count(sectors));
        start.max(crossing).max(self.l2.occupy_to_write(home, sectors, is_partial, request.now))
    }

    #[inline(always)]
    fn push_over_fabric(&mut self, request: &mut Request, from: usize, sectors: u64) -> Time {
        // The profiler counts a message without data as one sector, and every write as a hit.
        request.tally[Count::Fabric] += sectors.max(1);
        request.tally[Count::FabricHits] += sectors.max(1);
        self.fabric.push(from, sectors, request.now)
    }

    /// A write makes every copy stale but the one that it came through. Returns when the messages have left.
    #[inline(always)]
    fn recall_copies(&mut self, request: &mut Request, home: Place, way: usize, writer: usize) -> Time {
        if self.l2.sets[home.set].copied >> way & 1 == 0 {
            return 0;
        }
        let dropped = self.l2.drop_copies(home, way, writer);
        (0..dropped).fold(0, |_, _| self.push_over_fabric(request, home.partition, 0))
    }

    /// Sends a write that L2 does not keep straight to DRAM, and returns when it starts.
    fn write_through(&mut self, request: &mut Request, home: Place, touch: &Touch) -> Time {
        request.tally[Count::DramWrites] += count(touch.sectors);
        self.dram.write(home.slice, request.in_l2(touch.line), touch.sectors, Write::Ordinary, request.now)
    }

    /// Fills and cleans the oldest lines of a set that has too many partial or dirty ones.
    /// Returns when DRAM has room for that.
    #[inline(always)]
    fn enforce_limits(&mut self, home: Place, now: Time) -> Time {
        let filled = self.limit_partial(home, now);
        let Some((way, write)) = self.l2.excess_dirty(home) else { return filled };
        // Measured: cleaning counts as a use, so what was cleaned outlasts what is still dirty.
        self.l2.sets[home.set].touch(way);
        self.write_back(home, way, write, now)
    }

    /// Completes the oldest partial line of a set that has too many, or drops it if it is a copy.
    #[inline(always)]
    fn limit_partial(&mut self, place: Place, now: Time) -> Time {
        let Some(way) = self.l2.excess_partial(place) else { return 0 };
        if self.l2.sets[place.set].dirty >> way & 1 == 0 {
            self.l2.sets[place.set].invalidate(way);
            return 0;
        }
        self.fill_unfinished(place, way, now)
    }

    /// Measured: sectors that were completed from DRAM go back there when their line is written again.
    #[inline(never)]
    fn write_back_filled(&mut self, home: Place, way: usize, now: Time) -> Time {
        let (sectors, turn) = self.l2.clean_filled(home, way, now);
        let set = &self.l2.sets[home.set];
        self.observer.written_back[usize::from(set.owner[way])] += count(sectors);
        turn.max(self.dram.write(home.slice, set.line(way), sectors, Write::Ordinary, now))
    }

    /// Reads the rest of a line's partly written sectors from DRAM.
    fn fill_unfinished(&mut self, home: Place, way: usize, now: Time) -> Time {
        let set = &mut self.l2.sets[home.set];
        let (line, missing) = (set.line(way), set.unfinished(way));
        set.partial &= !(1 << way);
        if missing == 0 {
            return now;
        }
        set.validate(way, missing);
        self.observer.filled[usize::from(set.owner[way])] += count(missing);
        self.l2.note_filled(home, way, missing);
        self.dram.read(self.topology.route(line).home().slice, line, missing, now).0
    }

    #[inline(always)]
    pub(super) fn write_back(&mut self, home: Place, way: usize, write: Write, now: Time) -> Time {
        if self.l2.sets[home.set].partial >> way & 1 != 0 {
            self.fill_unfinished(home, way, now);
        }
        let set = &mut self.l2.sets[home.set];
        let (line, sectors) = (set.line(way), set.dirty_sectors(way));
        if sectors == 0 {
            return now;
        }
        self.observer.written_back[usize::from(set.owner[way])] += count(sectors);
        set.clean(way, sectors);
        self.dram.write(self.topology.route(line).home().slice, line, sectors, write, now)
    }
}
