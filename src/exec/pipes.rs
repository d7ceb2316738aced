//! An SM's warp schedulers, each with its issue slots and its pipes for slow instructions.

use super::warp::Warp;
use crate::memory::Limit;
use crate::memory::link::{CYCLE, Link, Time};

/// A cost's unit. It leaves 32 bits room for 16 million cycles.
pub const TICK: Time = CYCLE / 256;

#[derive(Clone, Copy)]
pub enum Pipe {
    Special,
    Double,
    Tensor,
}

/// What a run of one warp's instructions takes, in ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// Of the scheduler's slots, or of its integer or FP32 pipe if that is busier.
    pub issue: u32,
    /// By [`Pipe`].
    pub pipes: [u32; 3],
    /// The longest chain of dependent instructions.
    pub latency: u32,
}

impl Cost {
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self {
            issue: self.issue.saturating_add(next.issue),
            pipes: std::array::from_fn(|pipe| self.pipes[pipe].saturating_add(next.pipes[pipe])),
            latency: self.latency.saturating_add(next.latency),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Quarter {
    issue: Link,
    pipes: [Link; 3],
}

pub struct Pipes(Vec<Quarter>);

impl Pipes {
    /// For all the schedulers of the chip.
    pub fn new(schedulers: usize) -> Self {
        Self(vec![Quarter::default(); schedulers])
    }

    /// Runs instructions for a warp, with any that it owes and now has the data for.
    #[inline(always)]
    pub fn spend(&mut self, warp: &mut Warp, cost: &Cost, now: Time) {
        let is_due = warp.owed.latency != 0 && warp.loads <= warp.time;
        let done = if is_due { self.run_with_owed(warp, cost, now) } else { self.run(warp, cost, now) };
        warp.time = done.max(warp.shared);
    }

    #[inline(never)]
    fn run_with_owed(&mut self, warp: &mut Warp, cost: &Cost, now: Time) -> Time {
        let owed = std::mem::take(&mut warp.owed);
        self.run(warp, &cost.then(owed), now)
    }

    /// Returns when the instructions are done.
    #[inline(always)]
    pub fn run(&mut self, warp: &Warp, cost: &Cost, now: Time) -> Time {
        let quarter = &mut self.0[usize::from(warp.scheduler)];
        let hold = |link: &mut Link, ticks: u32| link.reserve(now, Time::from(ticks) * TICK) + Time::from(ticks) * TICK;
        let mut done = hold(&mut quarter.issue, cost.issue).max(warp.time + Time::from(cost.latency) * TICK);
        if cost.pipes != [0; 3] {
            let used = quarter.pipes.iter_mut().zip(cost.pipes).filter(|(_, ticks)| *ticks > 0);
            done = used.fold(done, |done, (pipe, ticks)| done.max(hold(pipe, ticks)));
        }
        done
    }

    /// Of the busiest of each kind.
    pub fn busy(&self) -> [(Limit, Time); 4] {
        let most =
            |link: &dyn Fn(&Quarter) -> &Link| self.0.iter().map(|quarter| link(quarter).busy()).max().unwrap_or(0);
        let of_pipe = |pipe: Pipe| most(&|quarter| &quarter.pipes[pipe as usize]);
        [
            (Limit::Issue, most(&|quarter| &quarter.issue)),
            (Limit::SpecialFunctions, of_pipe(Pipe::Special)),
            (Limit::Fp64, of_pipe(Pipe::Double)),
            (Limit::TensorCores, of_pipe(Pipe::Tensor)),
        ]
    }
}
