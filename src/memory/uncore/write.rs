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
        let (line, route) = (touch.line, self.topology.follow(touch.line));
        let (near, home) = (route.place_in(partition), route.home());
        request.tally[Count::L2Writes] += count(touch.sectors);
        let start = self.send_home(request, near, home, touch.sectors);
        let (found, priority) = (self.l2.sets[home.set].find(line), request.priority(line));
        let at_home = Visit { place: home, line, found, priority, start };
        let home_way = self.admit(request, at_home);
        let recalled = home_way.map_or(0, |way| self.recall_copies(request, home, way, partition));
        if partition != home.partition {
            let found = self.l2.sets[near.set].find(line);
            if let Some(way) = self.admit(request, Visit { place: near, found, priority: of_copy(priority), ..at_home })
            {
                self.l2.sets[near.set].validate(way, touch.whole);
            }
            self.l2.sets[home.set].copied |= home_way.map_or(0, |way| 1 << way);
        }
        let Some(way) = home_way else { return start.max(self.write_through(request, home, touch)) };
        self.l2.merge_bytes(home, way, touch);
        start.max(recalled).max(self.enforce_limits(home, request.now))
    }

    /// Updates sectors at their home, where `repeats` lanes share one address. Returns when the old value is back.
    pub fn atomic(&mut self, request: &mut Request, partition: usize, touch: &Touch, repeats: u64) -> Time {
        let (line, now, route) = (touch.line, request.now, self.topology.route(touch.line));
        let (near, home) = (route.place_in(partition), route.home());
        request.tally[Count::L2Atomics] += count(touch.sectors);
        let sent = self.send_home(request, near, home, touch.sectors);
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

    /// Carries written sectors through the near slice to their home, and returns when they are through.
    #[inline(always)]
    fn send_home(&mut self, request: &mut Request, near: Place, home: Place, sectors: Sectors) -> Time {
        let start = self.l2.occupy(near, sectors, request.now);
        if near.partition == home.partition {
            return start;
        }
        let crossing = self.push_over_fabric(request, near.partition, count(sectors));
        start.max(crossing).max(self.l2.occupy(home, sectors, request.now))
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
        self.dram.write(home.slice, touch.line, touch.sectors, Write::Ordinary, request.now)
    }

    /// Fills and cleans the oldest lines of a set that has too many partial or dirty ones.
    /// Returns when DRAM has room for that.
    #[inline(always)]
    fn enforce_limits(&mut self, home: Place, now: Time) -> Time {
        let filled = self.l2.excess_partial(home).map_or(0, |way| self.fill_unfinished(home, way, now));
        self.l2.excess_dirty(home).map_or(filled, |(way, write)| self.write_back(home, way, write, now))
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
        set.clean(way);
        self.dram.write(self.topology.route(line).home().slice, line, sectors, write, now)
    }
}
