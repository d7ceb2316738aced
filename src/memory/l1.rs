//! One SM's L1.
//!
//! Measured: a line that is used again is protected from lines that are not, so a stream
//! displaces a hot table far less than it would under LRU.

use super::alike::{self, Arrivals, Found};
use super::cache::{Index, Line, Sectors, Set, WHOLE_LINE, count};
use super::link::Time;
use super::port::Beyond;
use super::request::Miss;
use super::tally::Count;
use super::{Level, Request, Served, Touch};
use crate::device::{Figures, L1Use, Policy, Priority};
use std::collections::VecDeque;

/// The most that a set can have.
const WAYS: usize = 4;
const WARMED_TOGETHER: usize = 8;

#[derive(Clone, Default)]
pub struct L1 {
    sets: Vec<Set<WAYS>>,
    index: Index,
    ways: u32,
    reused_ways: u32,
    least_fill: Sectors,
    /// For each way that is lent to uncached data, when that data arrives.
    landings: VecDeque<Time>,
}

/// Where the data of lines that miss goes.
enum Room<const N: usize> {
    Oldest,
    Ways([usize; N]),
    Lent,
}

impl L1 {
    pub fn new(figures: &Figures, least_fill: Sectors) -> Self {
        Self { ways: figures.l1_ways, reused_ways: figures.l1_reused_ways, least_fill, ..Self::default() }
    }

    pub fn reset(&mut self, index: Index) {
        self.index = index;
        self.sets.clear();
        self.sets.resize(index.sets, Set::empty(self.ways));
        self.landings.clear();
    }

    pub fn drop_clean_lines(&mut self) {
        self.sets.iter_mut().for_each(Set::drop_clean_lines);
    }

    #[inline(always)]
    pub fn warm(&self, lines: &[Line]) {
        lines.iter().for_each(|&line| self.sets[self.index.of(line)].warm());
    }

    /// The warps that follow will want the lines after this one. The host waits as long for several sets as for one.
    #[inline(always)]
    pub fn warm_after(&self, line: Line) {
        if line.is_multiple_of(WARMED_TOGETHER as Line) {
            let later =
                self.sets.get(self.index.of(line) + 1..).and_then(<[_]>::first_chunk::<{ WARMED_TOGETHER - 1 }>);
            later.into_iter().flatten().for_each(Set::warm);
        }
    }

    #[inline(always)]
    pub fn load_line(&mut self, beyond: &mut Beyond, request: &mut Request, touch: &Touch) -> Served {
        self.load_usual::<1>(beyond, request, touch.line, touch.sectors)
            .unwrap_or_else(|| self.miss(beyond, request, touch))
    }

    /// Serves `N` lines that all hit, or that are not there and either evict only plain lines or stay out of L1.
    /// Else it changes nothing.
    #[inline(always)]
    pub fn load_usual<const N: usize>(
        &mut self,
        beyond: &mut Beyond,
        request: &mut Request,
        line: Line,
        asked: Sectors,
    ) -> Option<Served> {
        let (now, l1_use, first) = (request.now, request.policy.l1, self.index.of(line));
        let sets: &mut [_; N] = self.sets.get_mut(first..first + N)?.try_into().ok()?;
        let arrivals = match alike::find(sets.each_ref(), line, asked, WHOLE_LINE)? {
            Found::All(ways) if l1_use != L1Use::Bypass => {
                request.tally[Count::L1Hits] += N as u64 * count(asked);
                Arrivals::each(|step| {
                    reuse(&mut sets[step], ways[step], l1_use, self.reused_ways);
                    Served { at: sets[step].ready(ways[step], now), level: Level::L1 }
                })
            }
            Found::Nothing if beyond.uncore.observer.history.is_none() => {
                // In a stream the oldest lines go, and elsewhere the host could not foresee this test.
                let streams = N > 1 || asked == WHOLE_LINE;
                let room = match l1_use {
                    L1Use::Allocate(Priority::Normal) if streams && alike::all_evict_oldest(sets.each_ref(), now) => {
                        Room::Oldest
                    }
                    L1Use::Allocate(Priority::Normal) => Room::Ways(alike::plain_victims(sets.each_ref(), now)?),
                    L1Use::Allocate(_) => return None,
                    L1Use::NoAllocate | L1Use::Bypass => Room::Lent,
                };
                let wanted = if matches!(room, Room::Lent) { asked } else { (asked | self.least_fill) & WHOLE_LINE };
                let arrivals = beyond.read_each::<N>(request, Miss::new(line, wanted, asked));
                match room {
                    Room::Oldest => {
                        for (step, set) in sets.iter_mut().enumerate() {
                            set.recycle_oldest(line + step as Line, request.owner, wanted, arrivals.at.0[step], false);
                        }
                    }
                    Room::Ways(ways) => {
                        for (step, set) in sets.iter_mut().enumerate() {
                            set.recycle(ways[step], line + step as Line, request.owner, wanted, arrivals.at.0[step]);
                        }
                    }
                    Room::Lent => arrivals.at.0.into_iter().for_each(|arrival| self.land(now, arrival)),
                }
                arrivals
            }
            _ => return None,
        };
        request.tally[Count::Sectors] += N as u64 * count(asked);
        Some(arrivals.slowest())
    }

    /// Serves any miss.
    #[inline(never)]
    fn miss(&mut self, beyond: &mut Beyond, request: &mut Request, touch: &Touch) -> Served {
        let (line, index, l1_use) = (touch.line, self.index.of(touch.line), request.policy.l1);
        request.tally[Count::Sectors] += count(touch.sectors);
        let set = &mut self.sets[index];
        let (mut found, mut present) = (set.find(line), 0);
        if let Some(way) = found.take_if(|_| l1_use == L1Use::Bypass) {
            set.invalidate(way);
        } else if let Some(way) = found {
            present = set.valid(way);
            request.tally[Count::L1Hits] += count(touch.sectors & present);
            reuse(set, way, l1_use, self.reused_ways);
        }
        let asked = touch.sectors & !present;
        if let Some(history) = &mut beyond.uncore.observer.history {
            history.l1_miss(request, line, asked, found.is_some());
        }
        let cached = found.is_some() || matches!(l1_use, L1Use::Allocate(_));
        let wanted = asked | if cached { self.least_fill & !present } else { 0 };
        let served = beyond.read(request, Miss::new(line, wanted, asked));
        if cached {
            let way = found.unwrap_or_else(|| self.allocate(beyond, request, index, line));
            self.sets[index].fill(way, wanted, served.at);
        } else {
            self.land(request.now, served.at);
        }
        served
    }

    #[inline(always)]
    pub fn store(&mut self, beyond: &mut Beyond, request: &Request, touch: &Touch) {
        let index = self.index.of(touch.line);
        let set = &mut self.sets[index];
        let way = match (set.find(touch.line), request.policy.l1) {
            (Some(way), L1Use::Bypass) => return set.invalidate(way),
            (None, L1Use::Bypass) => return,
            (Some(way), l1_use) => {
                reuse(set, way, l1_use, self.reused_ways);
                way
            }
            (None, _) => self.allocate(beyond, request, index, touch.line),
        };
        self.sets[index].validate(way, touch.whole);
        if request.policy.write_back {
            self.sets[index].soil(way, touch.sectors);
        }
    }

    /// Evicts a line from a set for a new one, and returns its way.
    #[inline(always)]
    fn allocate(&mut self, beyond: &mut Beyond, request: &Request, index: usize, line: Line) -> usize {
        let set = &mut self.sets[index];
        let is_plain =
            request.policy.l1 == L1Use::Allocate(Priority::Normal) && beyond.uncore.observer.history.is_none();
        if is_plain && let Some(way) = set.plain_victim(request.now) {
            set.recycle(way, line, request.owner, 0, request.now);
            return way;
        }
        let way = set.victim(request.now);
        let (victim, owner, dirty) = (set.line(way), set.owner[way], set.dirty_sectors(way));
        set.replace(way, line, request.owner, request.now);
        match request.policy.l1 {
            L1Use::Allocate(Priority::First) => set.mark_first(way),
            L1Use::Allocate(Priority::Last) => set.keep(way, self.reused_ways.max(1)),
            _ => {}
        }
        if let Some(history) = &mut beyond.uncore.observer.history {
            history.evicted(Level::L1, request, victim, owner);
        }
        if dirty != 0 {
            write_back(beyond, request, &Touch { line: victim, sectors: dirty, whole: dirty, bytes: [0; 4] }, owner);
        }
        way
    }

    /// Uncached data still lands in L1, so the more of it is in flight, the less room is left for the rest.
    #[inline(always)]
    fn land(&mut self, now: Time, arrival: Time) {
        let all_taken = self.landings.front().is_none_or(|&oldest| oldest > now);
        let has_new_way = all_taken && self.landings.len() < self.sets.len() && self.lend_way(now);
        if has_new_way || self.landings.pop_front().is_some() {
            self.landings.push_back(arrival);
        }
    }

    fn lend_way(&mut self, now: Time) -> bool {
        let set = &mut self.sets[self.landings.len()];
        let way = set.victim(now);
        let lends = set.can_lend() && set.dirty >> way & 1 == 0;
        if lends {
            set.lend(way);
        }
        lends
    }
}

/// Sends an evicted line of local memory to L2.
#[cold]
fn write_back(beyond: &mut Beyond, cause: &Request, touch: &Touch, owner: u8) {
    let policy = Policy { l2_disable: false, l2_window_lines: 0, ..cause.policy };
    let mut request = beyond.uncore.observer.spilled.take().unwrap_or_else(|| Box::new(Request::new(policy, owner, 0)));
    (request.now, request.owner) = (cause.now, owner);
    request.set_policy(policy);
    beyond.write_seldom(&mut request, touch);
    beyond.uncore.observer.spilled = Some(request);
}

/// Records another use of a line that is there.
#[inline(always)]
fn reuse(set: &mut Set<WAYS>, way: usize, l1: L1Use, reused_ways: u32) {
    set.touch(way);
    match l1 {
        L1Use::Allocate(Priority::Normal | Priority::Last) => set.keep(way, reused_ways),
        _ => set.mark_first(way),
    }
}
