//! The pipes of an Ascend core. Each runs its queue in order, and only flags order one after another.
//!
//! A wait is paired with its flag when the scalar unit issues it, so it depends on earlier instructions alone and no
//! pipe can wait for ever.

use super::code::{Pc, SiteId};
use crate::ir::Pipe;
use crate::memory::Limit;
use crate::memory::link::Time;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How far the scalar unit can run ahead of a pipe. Huawei does not publish it.
const QUEUED_INSTRUCTIONS: usize = 32;
/// Beyond so many that nothing has waited for, setting a flag does nothing.
const MOST_SET_FLAGS: usize = 4096;

/// Names one setting of a flag.
type Ticket = u64;

#[derive(Clone, Copy)]
pub struct Transfer {
    pub site: SiteId,
    /// The step after the copy's, at which a fault is reported.
    pub pc: Pc,
    pub pointer: i64,
    pub bursts: i64,
    pub length: u64,
    pub gap: i64,
    pub cache_mode: i64,
    /// How many of its site's copies may be in flight.
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Transfer(Transfer),
    Work(Time),
    Set(Ticket),
    Wait(Ticket),
    Barrier,
}

#[derive(Clone, Default)]
struct Queue {
    /// With the time at which each was issued.
    waiting: VecDeque<(Time, Instruction)>,
    /// When the next can start, and when all that have started are done.
    free: Time,
    done: Time,
    /// The total of its work, over all the blocks that the core has run.
    busy: Time,
}

#[derive(Clone, Default)]
pub struct Core {
    /// The most tiles that a queue has.
    pub tiles: usize,
    /// By pipe, or empty until the first instruction.
    queues: Vec<Queue>,
    /// For each flag, the settings that no wait has claimed; how many those are; and when the tickets were set.
    unclaimed: FxHashMap<i64, VecDeque<Ticket>>,
    unclaimed_count: usize,
    set_at: FxHashMap<Ticket, Time>,
    tickets: Ticket,
    /// For each site, when its copies in flight end.
    in_flight: FxHashMap<SiteId, VecDeque<Time>>,
}

impl Core {
    #[inline(always)]
    pub fn reset(&mut self) {
        if !self.queues.is_empty() {
            *self = Self { queues: std::mem::take(&mut self.queues), ..Self::default() };
        }
    }

    pub fn issue(&mut self, pipe: Pipe, instruction: Instruction, at: Time) {
        self.queues.resize(Pipe::ALL.len(), Queue::default());
        self.queues[pipe as usize].waiting.push_back((at, instruction));
    }

    fn issue_set(&mut self, pipe: Pipe, at: Time) -> Ticket {
        self.tickets += 1;
        self.issue(pipe, Instruction::Set(self.tickets), at);
        self.tickets
    }

    pub fn set(&mut self, pipe: Pipe, flag: i64, at: Time) {
        if self.unclaimed_count < MOST_SET_FLAGS {
            let ticket = self.issue_set(pipe, at);
            self.unclaimed.entry(flag).or_default().push_back(ticket);
            self.unclaimed_count += 1;
        }
    }

    pub fn wait(&mut self, pipe: Pipe, flag: i64, at: Time) {
        if let Some(ticket) = self.unclaimed.get_mut(&flag).and_then(VecDeque::pop_front) {
            self.unclaimed_count -= 1;
            self.issue(pipe, Instruction::Wait(ticket), at);
        }
    }

    pub fn wait_for_all(&mut self, at: Time) {
        for &pipe in &Pipe::ALL[1..] {
            let ticket = self.issue_set(pipe, at);
            self.issue(Pipe::Scalar, Instruction::Wait(ticket), at);
        }
    }

    /// A kernel with no flags is a sketch, whose copies are meant to go in the order in which they are written.
    pub fn holds_scalar_unit(&self) -> bool {
        let room = if self.unclaimed.is_empty() { 0 } else { QUEUED_INSTRUCTIONS };
        self.queues
            .iter()
            .zip(Pipe::ALL)
            .any(|(queue, pipe)| queue.waiting.len() > if pipe == Pipe::Scalar { 0 } else { room })
    }

    /// When a queue's first instruction can start, if that is known yet.
    fn start(&self, queue: &Queue) -> Option<Time> {
        let &(issued, instruction) = queue.waiting.front()?;
        let ready = match instruction {
            Instruction::Wait(ticket) => *self.set_at.get(&ticket)?,
            Instruction::Transfer(Transfer { site, depth, .. }) => {
                self.in_flight.get(&site).filter(|ends| ends.len() >= depth).map_or(0, |ends| ends[ends.len() - depth])
            }
            Instruction::Barrier => queue.done,
            Instruction::Work(_) | Instruction::Set(_) => 0,
        };
        Some(issued.max(ready).max(queue.free))
    }

    /// The earliest instruction's start, and its pipe.
    pub fn next(&self) -> Option<(Time, Pipe)> {
        let starts = self.queues.iter().zip(Pipe::ALL).filter_map(|(queue, pipe)| Some((self.start(queue)?, pipe)));
        starts.min_by_key(|&(start, _)| start)
    }

    /// Runs a pipe's first instruction. A copy is left to the caller, who then calls `sent`.
    pub fn run(&mut self, pipe: Pipe, start: Time) -> Option<Transfer> {
        let queue = &mut self.queues[pipe as usize];
        (queue.free, queue.done) = (start, queue.done.max(start));
        match queue.waiting.pop_front()?.1 {
            Instruction::Transfer(transfer) => return Some(transfer),
            Instruction::Work(time) => {
                (queue.free, queue.done, queue.busy) = (start + time, start + time, queue.busy + time)
            }
            Instruction::Set(ticket) => drop(self.set_at.insert(ticket, queue.done)),
            Instruction::Wait(ticket) => drop(self.set_at.remove(&ticket)),
            Instruction::Barrier => {}
        }
        None
    }

    /// The pipe can go on once a copy has left, while its data is still on the way.
    pub fn sent(&mut self, pipe: Pipe, transfer: &Transfer, left: Time, done: Time) {
        let (queue, ends) = (&mut self.queues[pipe as usize], self.in_flight.entry(transfer.site).or_default());
        (queue.free, queue.done) = (left, queue.done.max(done));
        ends.push_back(done);
        ends.drain(..ends.len().saturating_sub(transfer.depth));
    }

    pub fn busy(&self, limit: Limit) -> Time {
        let pipe = match limit {
            Limit::Issue => Pipe::Vector,
            Limit::TensorCores => Pipe::Cube,
            _ => return 0,
        };
        self.queues.get(pipe as usize).map_or(0, |queue| queue.busy)
    }
}
