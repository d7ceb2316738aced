//! A block's barriers: the sixteen that warps meet at, and mbarriers in shared memory.
//!
//! A copy's end is known as soon as it is sent, so an mbarrier's phase can be settled ahead of the time at
//! which it ends.

use super::values::{Mask, Value, lanes_of};
use crate::memory::link::Time;

#[derive(Clone, Copy, Default)]
struct Meeting {
    arrived: u32,
    /// The warps that it needs, or 0 for all that are running.
    expected: u32,
    /// A bit for each warp of the block.
    waiting: Mask,
    latest: Time,
    count: Value,
}

#[derive(Clone, Copy, Default)]
pub struct Mbarrier {
    /// The arrivals in each phase, and those and the bytes that this one still lacks.
    pub expected: i64,
    pub arrivals: i64,
    pub bytes: i64,
    pub parity: bool,
    /// Of this phase's arrivals and copies so far.
    pub latest: Time,
    /// When the phase before ended.
    pub ended: Time,
    pub waiting: Mask,
}

/// Warps that may go on, when, and with what count.
#[derive(Clone, Copy)]
pub struct Release {
    pub warps: Mask,
    pub at: Time,
    pub count: Value,
}

#[derive(Clone, Default)]
pub struct Barriers {
    meetings: Vec<Meeting>,
    /// By array and offset.
    mbarriers: Vec<((u16, i64), Mbarrier)>,
    /// For the scheduler to take.
    pub releases: Vec<Release>,
}

/// One warp's arrival at a barrier.
pub struct Arrival {
    pub barrier: usize,
    pub threads: u32,
    /// The warp's number, unless it goes on.
    pub waiting: Option<u16>,
    pub at: Time,
    pub count: Value,
}

impl Barriers {
    #[inline(always)]
    pub fn reset(&mut self) {
        self.meetings.clear();
        self.mbarriers.clear();
    }

    pub fn arrive(&mut self, arrival: Arrival, running: u32) {
        self.meetings.resize(self.meetings.len().max(arrival.barrier + 1), Meeting::default());
        let meeting = &mut self.meetings[arrival.barrier];
        *meeting = Meeting {
            arrived: meeting.arrived + 1,
            expected: arrival.threads.div_ceil(32),
            waiting: meeting.waiting | arrival.waiting.map_or(0, |number| 1 << number),
            latest: meeting.latest.max(arrival.at),
            count: meeting.count.plus(arrival.count.base).tainted_by(arrival.count),
        };
        self.open_complete(running, arrival.at);
    }

    #[inline(always)]
    pub fn are_used(&self) -> bool {
        !self.meetings.is_empty()
    }

    /// Opens the barriers that wait for no running warp. Those that have ended are not waited for.
    #[inline(never)]
    pub fn open_complete(&mut self, running: u32, at: Time) {
        for meeting in self.meetings.iter_mut().filter(|meeting| meeting.arrived > 0) {
            if meeting.arrived == meeting.expected || meeting.waiting.count_ones() == running {
                let Meeting { waiting, latest, count, .. } = std::mem::take(meeting);
                self.releases.push(Release { warps: waiting, at: latest.max(at), count });
            }
        }
    }

    pub fn mbarrier(&mut self, place: (u16, i64)) -> &mut Mbarrier {
        let index = self.mbarriers.iter().position(|(known, _)| *known == place).unwrap_or_else(|| {
            self.mbarriers.push((place, Mbarrier::default()));
            self.mbarriers.len() - 1
        });
        &mut self.mbarriers[index].1
    }

    /// Counts arrivals and bytes at a time, and ends the phase if they were the last.
    pub fn deliver(&mut self, place: (u16, i64), arrivals: i64, bytes: i64, at: Time) {
        let barrier = self.mbarrier(place);
        barrier.arrivals = barrier.arrivals.wrapping_sub(arrivals);
        barrier.bytes = barrier.bytes.wrapping_sub(bytes);
        barrier.latest = barrier.latest.max(at);
        if barrier.arrivals == 0 && barrier.bytes == 0 {
            (barrier.arrivals, barrier.parity, barrier.ended) = (barrier.expected, !barrier.parity, barrier.latest);
            let release =
                Release { warps: std::mem::take(&mut barrier.waiting), at: barrier.ended, count: Value::default() };
            self.releases.push(release);
        }
    }

    /// The numbers of the warps that cannot go on by themselves.
    pub fn waiting(&self) -> impl Iterator<Item = usize> {
        let at_meetings = self.meetings.iter().map(|meeting| meeting.waiting);
        lanes_of(
            at_meetings
                .chain(self.mbarriers.iter().map(|(_, barrier)| barrier.waiting))
                .fold(0, |all, some| all | some),
        )
    }
}
