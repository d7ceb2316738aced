//! Lanes that wait for others of their own warp, as they can from Volta on.
//!
//! Such lanes are *held* while the parked ones run ahead, and get their turn again at a place further on.
//! Registers are shared out on the promise that the lanes furthest behind run first. Holding breaks it, so
//! the registers of all lanes that do not run are *stowed* until they do.

use super::code::{Code, Op, Pc, Step};
use super::values::{Frame, Mask, Stowed, lanes_of};
use super::warp::{NOWHERE, Warp};
use crate::ir::BinaryOp;

/// Where held lanes wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// In a loop, for a change to memory or to an mbarrier.
    Spin,
    Barrier,
    SyncWarp,
    Shuffle,
    Ballot,
    Match,
    Reduce(BinaryOp),
}

impl Wait {
    pub fn at(op: Op) -> Option<Self> {
        match op {
            Op::Barrier { waits: true } => Some(Self::Barrier),
            Op::SyncWarp => Some(Self::SyncWarp),
            Op::Shuffle => Some(Self::Shuffle),
            Op::Ballot => Some(Self::Ballot),
            Op::Match => Some(Self::Match),
            Op::Reduce(op, _) => Some(Self::Reduce(op)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Held {
    pub lanes: Mask,
    /// The step that they try again, once the running lanes have come as far as `until`.
    pub pc: Pc,
    pub until: Pc,
    wait: Wait,
    /// The lanes that their step names.
    wanted: Mask,
}

#[derive(Clone, Default)]
pub struct Divergence {
    /// In the order in which they began to wait.
    pub held: Vec<Held>,
    pub stowed: Stowed,
}

impl Warp {
    /// Takes up the lanes whose place has been reached: held ones first, as they are further behind.
    #[cold]
    pub fn unpark_stowed(&mut self, code: &Code, frame: &mut Frame) {
        if let Some(due) = self.rare.divergence.held.iter().position(|held| held.until == self.pc) {
            let held = self.rare.divergence.held.remove(due);
            self.regroup(code, frame, &[(held.pc, held.lanes)]);
        }
        if let Some((_, lanes)) = self.rare.parked.pop_if(|group| group.0 == self.pc) {
            self.activate(code, frame, lanes);
        }
    }

    fn activate(&mut self, code: &Code, frame: &mut Frame, lanes: Mask) {
        frame.unstow(&mut self.rare.divergence.stowed, lanes, code.scratch[1]);
        (self.active, self.rejoin) = (self.active | lanes, self.next_rejoin());
    }

    /// Parks the active lanes and these groups, and goes to the earliest place at which any go on.
    fn regroup(&mut self, code: &Code, frame: &mut Frame, groups: &[(Pc, Mask)]) {
        for &(pc, lanes) in groups.iter().chain(&[(self.pc, self.active)]).filter(|group| group.1 != 0) {
            self.add_parked(lanes, pc);
        }
        let lanes = self.rare.parked.iter().fold(self.held_lanes(|_| true), |all, group| all | group.1);
        frame.stow(&mut self.rare.divergence.stowed, lanes, code.variables, code.scratch[1]);
        self.rejoin = self.next_rejoin();
        (self.active, self.pc) = (0, self.rejoin);
    }

    fn hold(&mut self, code: &Code, frame: &mut Frame, (wait, wanted): (Wait, Mask), pc: Pc, until: Pc) {
        let lanes = std::mem::take(&mut self.active);
        self.rare.divergence.held.push(Held { lanes, pc, until, wait, wanted });
        self.regroup(code, frame, &[]);
    }

    fn held_lanes(&self, chosen: impl Fn(Wait) -> bool) -> Mask {
        self.rare.divergence.held.iter().filter(|held| chosen(held.wait)).fold(0, |all, held| all | held.lanes)
    }

    /// The place just after the first step by which the next parked lanes may end a wait of the active ones.
    fn after_signal(&self, code: &Code, signals: impl Fn(&Step) -> bool) -> Option<Pc> {
        let start = self.rare.parked.last()?.0;
        let other_side_ends = start + code.else_side(start).len() as Pc;
        // Where the sides have joined, such a step is there to wait for the active lanes.
        let is_reached = |&(pc, step): &(Pc, &Step)| pc < other_side_ends || Wait::at(step.op).is_none();
        let mut ahead = (start..).zip(&code.steps[start as usize..]).take_while(is_reached);
        ahead.find(|(_, step)| signals(step)).map(|(pc, _)| pc + 1)
    }

    /// Whether lanes that wait for an mbarrier may be waiting for others of this warp.
    pub fn may_arrive_itself(&self, code: &Code) -> bool {
        self.is_split(code)
            && (self.held_lanes(|wait| wait != Wait::Barrier) != 0 || self.after_signal(code, Step::arrives).is_some())
    }

    /// Whether parked lanes could, however much later, change what the active ones wait for.
    pub fn may_signal_itself(&self, code: &Code) -> bool {
        let signals = |step: &Step| step.arrives() || code.changes_values(step);
        code.lanes_can_wait
            && self.rare.parked.last().is_some_and(|group| code.reachable_from(group.0).iter().any(signals))
    }

    #[inline(always)]
    pub fn is_split(&self, code: &Code) -> bool {
        self.rejoin != NOWHERE && code.lanes_can_wait
    }

    /// After a trip of a loop that polls, lets other lanes run if it may be they who end it.
    /// Lanes that signal nothing stay where the warp comes together again, unless the loop `is_stuck`.
    pub fn give_way(&mut self, code: &Code, frame: &mut Frame, end: Pc, only_waits: bool, is_stuck: bool) {
        let tests = code.steps[self.pc as usize..end as usize].iter().any(|step| matches!(step.op, Op::Mbarrier(..)));
        let signals = |step: &Step| if tests { step.arrives() } else { code.changes_values(step) };
        let signal = if only_waits { self.after_signal(code, signals) } else { None };
        let others_wait = self.held_lanes(|wait| wait != Wait::Barrier) != 0;
        if let Some(until) = signal.or((is_stuck || others_wait).then_some(code.end())) {
            self.hold(code, frame, (Wait::Spin, 0), self.pc, until);
        }
    }

    /// Brings lanes together for the step just begun. Gives the groups that take part from other places, whose
    /// registers are then in the frame, or `None` if the active lanes must wait and are now held.
    #[cold]
    pub fn meet(&mut self, code: &Code, frame: &mut Frame, wait: Wait) -> Option<Vec<Held>> {
        let here = self.pc - 1;
        self.take_held(code, frame, |held| held.pc == here).iter().for_each(|held| self.active |= held.lanes);
        let wanted = self.wanted(frame, &code.steps[here as usize], wait);
        if let Some(until) = self.must_wait(code, wait, wanted) {
            self.hold(code, frame, (wait, wanted), here, until);
            return None;
        }
        // A group names all its tiles, so of two that belong together one may name more.
        let names_alike = |held: &Held| [wanted, held.wanted].contains(&(wanted & held.wanted));
        let takes_part = |held: &Held| match wait {
            Wait::Shuffle => true,
            Wait::Barrier | Wait::SyncWarp => held.lanes & wanted != 0,
            _ => held.lanes & wanted != 0 && names_alike(held),
        };
        Some(self.take_held(code, frame, |held| held.wait == wait && takes_part(held)))
    }

    /// Sends the groups that have met past their steps.
    pub fn part(&mut self, code: &Code, frame: &mut Frame, others: &[Held]) {
        if !others.is_empty() {
            self.regroup(code, frame, &others.iter().map(|held| (held.pc + 1, held.lanes)).collect::<Vec<_>>());
        }
    }

    /// A shuffle or a vote among the active lanes and groups at other such steps, each with its own registers.
    pub fn exchange_with(&mut self, code: &Code, frame: &mut Frame, others: &[Held]) {
        let groups = others.iter().map(|held| (held.pc, held.lanes)).chain([(self.pc - 1, self.active)]);
        let (groups, [result, offered]) = (groups.map(|(pc, lanes)| (&code.steps[pc as usize], lanes)), code.scratch);
        let all = groups.clone().fold(0, |all, (_, lanes)| all | lanes);
        groups.clone().for_each(|(step, lanes)| frame.blend(offered, lanes, step.from[0], offered));
        for (step, lanes) in groups {
            frame.exchange(step.op, result, [offered, step.from[1]], all);
            frame.blend(step.to, lanes, result, step.to);
        }
        self.part(code, frame, others);
    }

    fn take_held(&mut self, code: &Code, frame: &mut Frame, chosen: impl Fn(&Held) -> bool) -> Vec<Held> {
        let divergence = &mut self.rare.divergence;
        let taken: Vec<_> = divergence.held.extract_if(.., |held| chosen(held)).collect();
        taken.iter().for_each(|held| frame.unstow(&mut divergence.stowed, held.lanes, code.scratch[1]));
        self.rejoin = self.next_rejoin();
        taken
    }

    /// The lanes that a step names.
    fn wanted(&self, frame: &Frame, step: &Step, wait: Wait) -> Mask {
        let named_by = |reg, mask_of: fn(i64) -> Mask| {
            let (values, known) = (frame.lanes(reg), self.active & !frame.get(reg).unknown_lanes());
            lanes_of(known).fold(0, |all, lane| all | mask_of(values[lane]))
        };
        let mask_in = |reg| named_by(reg, |mask| mask as Mask);
        match wait {
            Wait::SyncWarp => mask_in(step.from[0]),
            Wait::Shuffle => named_by(step.from[1], |lane| 1 << (lane & 31)) | mask_in(step.from[2]),
            Wait::Ballot | Wait::Match | Wait::Reduce(_) => mask_in(step.from[1]),
            Wait::Spin | Wait::Barrier => Mask::MAX,
        }
    }

    /// How far the other lanes may run before the active ones try again, if some that are wanted may yet come.
    fn must_wait(&self, code: &Code, wait: Wait, wanted: Mask) -> Option<Pc> {
        let is_busy = |other| other == Wait::Spin || wait == Wait::Barrier && other != Wait::Barrier;
        if self.held_lanes(is_busy) & wanted != 0 {
            return Some(code.end());
        }
        let is_begun = self.held_lanes(|other| other == wait) != 0;
        let parked = self.rare.parked.iter().filter(|group| group.1 & wanted != 0 || wait == Wait::Shuffle && is_begun);
        let is_alike = |step: &Step| Wait::at(step.op) == Some(wait);
        parked.rev().find_map(|&(pc, _)| {
            if matches!(wait, Wait::Barrier | Wait::SyncWarp) {
                return code.reachable_from(pc).iter().any(is_alike).then_some(code.end());
            }
            // A shuffle or a vote often names lanes that take no part, so only the other side of its branch is waited for.
            let side = code.other_side(self.pc - 1, pc)?;
            code.steps[side.start as usize..side.end as usize].iter().any(is_alike).then_some(side.end)
        })
    }
}
