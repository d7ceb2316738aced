//! Neighbouring lines that fare alike, which the usual load takes through the caches in one go.
//!
//! Invariant: that changes the simulator's speed, and no figure. Each level serves its `N` lines as it would one after
//! another, or else changes nothing and leaves them to the code for any one line.

use super::cache::{Line, Sectors, Set, WHOLE_LINE, count};
use super::link::Time;
use super::request::{Miss, Request};
use super::{Level, Served, Touch};

/// The lines of a warp that reads 16 bytes a lane.
pub const QUAD: usize = 4;

/// Whether the first touches are on the lines of an aligned quad, and want the same of each.
#[inline(always)]
pub fn starts_with_quad(touches: &[Touch]) -> bool {
    let [first, second, third, fourth, ..] = touches else { return false };
    let follows = |other: &Touch, step: Line| other.line == first.line ^ step && other.sectors == first.sectors;
    follows(second, 1) && follows(third, 2) && follows(fourth, 3) && first.line.is_multiple_of(QUAD as Line)
}

/// How many of a line's sectors a load waits for, L1 wants, and L2 fetches.
#[derive(Clone, Copy)]
pub struct Amounts {
    pub asked: u64,
    pub wanted: u64,
    pub fetched: u64,
}

impl Amounts {
    #[inline(always)]
    pub fn of(request: &Request, miss: Miss) -> Self {
        Self { asked: count(miss.asked()), wanted: count(miss.wanted()), fetched: count(request.fetch(miss.wanted())) }
    }
}

/// What the sets of neighbouring lines have of them.
#[derive(Clone, Copy)]
pub enum Found<const N: usize> {
    /// All that is wanted of each, in these ways.
    All([usize; N]),
    /// A single line's tag, with none of the sectors that would be fetched.
    Tags([usize; N]),
    Nothing,
}

/// `None` if the sets have a part.
#[inline(always)]
pub fn find<const WAYS: usize, const N: usize>(
    sets: [&Set<WAYS>; N],
    first: Line,
    wanted: Sectors,
    fetched: Sectors,
) -> Option<Found<N>> {
    let mut ways = [0; N];
    if sets[0].find(first).is_none() {
        for (line, set) in (first + 1..).zip(&sets[1..]) {
            if set.find(line).is_some() {
                return None;
            }
        }
        return Some(Found::Nothing);
    }
    for step in 0..N {
        ways[step] = sets[step].find(first + step as Line)?;
        if wanted & !sets[step].valid(ways[step]) != 0 {
            return (N == 1 && fetched != WHOLE_LINE && fetched & sets[step].valid(ways[step]) == 0)
                .then_some(Found::Tags(ways));
        }
    }
    Some(Found::All(ways))
}

#[inline(always)]
pub fn all_evict_oldest<const WAYS: usize, const N: usize>(sets: [&Set<WAYS>; N], now: Time) -> bool {
    for set in sets {
        if !set.evicts_oldest(now) {
            return false;
        }
    }
    true
}

/// Each set's [`Set::plain_victim`].
#[inline(always)]
pub fn plain_victims<const WAYS: usize, const N: usize>(sets: [&Set<WAYS>; N], now: Time) -> Option<[usize; N]> {
    let mut ways = [0; N];
    for step in 0..N {
        ways[step] = sets[step].plain_victim(now)?;
    }
    Some(ways)
}

/// A time for each line.
#[derive(Clone, Copy)]
pub struct Times<const N: usize>(pub [Time; N]);

impl<const N: usize> Times<N> {
    #[inline(always)]
    pub fn each(mut time_of: impl FnMut(usize) -> Time) -> Self {
        let mut times = [0; N];
        for (step, time) in times.iter_mut().enumerate() {
            *time = time_of(step);
        }
        Self(times)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::each(|step| self.0[step].max(other.0[step]))
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self::each(|step| self.0[step] + other.0[step])
    }
}

impl<const N: usize> From<Time> for Times<N> {
    #[inline(always)]
    fn from(time: Time) -> Self {
        Self([time; N])
    }
}

/// When each line arrives, and how far the furthest came.
#[derive(Clone, Copy)]
pub struct Arrivals<const N: usize> {
    pub at: Times<N>,
    pub level: Level,
}

impl<const N: usize> Arrivals<N> {
    /// Of lines that are served one after another.
    #[inline(always)]
    pub fn each(mut serve: impl FnMut(usize) -> Served) -> Self {
        let mut level = Level::L1;
        let at = Times::each(|step| {
            let served = serve(step);
            level = level.max(served.level);
            served.at
        });
        Self { at, level }
    }

    #[inline(always)]
    pub fn slowest(self) -> Served {
        Served { at: self.at.0.into_iter().fold(0, Time::max), level: self.level }
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
