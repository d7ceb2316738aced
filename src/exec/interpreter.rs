//! Runs one warp until it must wait.

use super::barriers::Arrival;
use super::code::{Code, MbarrierStep, Op, Pc, Routine, Step};
use super::divergence::{Held, Wait};
use super::faults::{Outcome, Trouble};
use super::load_store::LoadStore;
use super::pipes::{Cost, Pipes};
use super::scheduler::Block;
use super::stuck::{self, CHECK_EVERY, MOST_TRIPS};
use super::threads::{LANE_AXIS, Threads};
use super::unknown::Region;
use super::values::{Frame, Mask, Reg, Store, Value, lanes_of};
use super::warp::{NOWHERE, Warp};
use super::{Plan, load_store, spin};
use crate::device::Device;
use crate::ir::{Builtin, Queue};
use crate::memory::Memory;
use crate::memory::link::{CYCLE, Time, cycles};
use rustc_hash::FxHashMap;

/// How far a warp may run ahead of the others before it gives way.
pub const LEAD: Time = 64 * CYCLE;
/// The hardware's limit.
const LONGEST_PAUSE_NS: i64 = 1_000_000;

/// What a warp works on while it runs.
pub struct Turn<'a> {
    pub plan: &'a Plan,
    pub device: &'a Device,
    /// Without it, requests are counted and take no time.
    pub memory: Option<&'a mut Memory>,
    pub store: &'a mut Store,
    pub block: &'a mut Block,
    pub warp: &'a mut Warp,
    pub now: Time,
    /// Past this time, the warp gives way.
    pub horizon: Time,
}

pub enum Stop {
    /// Until `Warp::time`.
    Sleep,
    /// The same, in a loop that goes on until another warp changes something.
    Idle,
    /// Until a barrier releases it.
    Blocked,
    End,
}

pub struct Interpreter {
    pub frame: Frame,
    pub threads: Vec<Threads>,
    pub pipes: Pipes,
    pub load_store: LoadStore,
    pub trips: u64,
    /// What a batch of a loop's trips costs beside its body.
    back_edge: Cost,
    regions: FxHashMap<Pc, Option<Region>>,
    /// By the last step of each loop that polls: whether it only waits.
    spins: FxHashMap<Pc, bool>,
}

impl Frame {
    /// Does a step that is only arithmetic.
    #[inline(never)]
    pub(super) fn compute(&mut self, op: Op, to: Reg, from: [Reg; 3]) {
        match op {
            Op::Binary(op, int, cause) => self.binary(op, int, to, [from[0], from[1]], cause),
            Op::Unary(op, int) => self.unary(op, int, to, from[0]),
            Op::Select => self.select(to, from),
            Op::Float(op, format) => self.float(op, format, to, from),
            _ => self.copy(to, from[0]),
        }
    }

    /// Does a step in which these lanes see one another's values.
    pub(super) fn exchange(&mut self, op: Op, to: Reg, [a, b]: [Reg; 2], lanes: Mask) {
        match op {
            Op::Ballot => self.ballot(to, a, lanes),
            Op::Match => self.match_any(to, a, lanes),
            Op::Reduce(op, int) => self.reduce(op, int, to, [a, b], lanes),
            _ => self.shuffle(to, a, b),
        }
    }

    /// One lane's value, which must be known.
    pub(super) fn scalar(&self, reg: Reg, lane: usize) -> Outcome<i64> {
        let value = self.get(reg);
        if value.unknown_lanes() >> lane & 1 != 0 {
            return Trouble::UnknownAddress(value).into();
        }
        Ok(if value.is_uniform() { value.base } else { self.lanes(reg)[lane] })
    }
}

impl Interpreter {
    pub fn new(plan: &Plan, device: &Device) -> Self {
        let (figures, mut frame) = (&device.figures, Frame::new(plan.code.registers.clone(), plan.most_shapes));
        let threads = (0..plan.occupancy.warps_per_block as u16)
            .map(|warp| Threads::of_warp(warp, plan.launch.block, &mut frame));
        Self {
            threads: threads.collect(),
            frame,
            pipes: Pipes::new((figures.sms * figures.schedulers) as usize),
            load_store: LoadStore::new(figures, &plan.code),
            trips: 0,
            back_edge: super::compile::back_edge(figures),
            regions: FxHashMap::default(),
            spins: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn run(&mut self, turn: &mut Turn) -> Outcome<Stop> {
        let code = &turn.plan.code;
        loop {
            let (warp, mut until) = (&mut *turn.warp, code.steps.len());
            if warp.rejoin != NOWHERE {
                if warp.pc == warp.rejoin {
                    warp.unpark(code, &mut self.frame);
                }
                if warp.rejoin < code.steps[warp.pc as usize].keeps_until {
                    match self.step_beside_idle_lanes(turn)? {
                        Some(stop) => return Ok(stop),
                        None => continue,
                    }
                }
                until = warp.pc as usize + 1;
            }
            let steps = &code.steps[warp.pc as usize..until];
            if let Some(stop) = self.run_straight(turn, steps)? {
                return Ok(stop);
            }
        }
    }

    /// Does these steps in order, until one may send the warp or some of its lanes elsewhere.
    #[inline(always)]
    fn run_straight(&mut self, turn: &mut Turn, steps: &[Step]) -> Outcome<Option<Stop>> {
        let code = &turn.plan.code;
        for step in steps {
            let warp = &mut *turn.warp;
            warp.pc += 1;
            match step.op {
                Op::Binary(op, int, cause) => self.frame.binary(op, int, step.to, [step.from[0], step.from[1]], cause),
                Op::Move => self.frame.copy(step.to, step.from[0]),
                Op::Unary(..) | Op::Select | Op::Float(..) => self.frame.compute(step.op, step.to, step.from),
                Op::ThreadIndex { axis, per_block } => self.thread_index(turn, axis, per_block, step.to),
                Op::Builtin(builtin, axis) => self.builtin(turn, builtin, axis, step.to),
                Op::Global(site) => self.load_store.global(turn, &mut self.frame, site, step.from[0])?,
                Op::Array(site) => self.load_store.array(turn, &mut self.frame, site, step.from[0])?,
                Op::Branch { when, target } => {
                    if self.frame.get(step.from[0]).unknown_lanes() & warp.active != 0 {
                        self.skip_unknown_branch(turn, step.from[0])?;
                        break;
                    }
                    let truth = self.frame.truth(step.from[0]);
                    let leaving = warp.active & if when { truth } else { !truth };
                    if leaving != 0 {
                        warp.jump(leaving, target, code.end());
                        break;
                    }
                }
                Op::Jump { target } => {
                    warp.jump(warp.active, target, code.end());
                    break;
                }
                Op::Repeat { target, batch, waits, polls } => return self.repeat(turn, target, batch, waits, polls),
                Op::Spend { cost, long } => {
                    self.pipes.spend(warp, &code.costs[cost as usize], turn.now);
                    if long && warp.time > turn.horizon {
                        return Ok(Some(Stop::Sleep));
                    }
                }
                Op::Owe { cost } => warp.owed = warp.owed.then(code.costs[cost as usize]),
                Op::Wait { batched: true } if warp.trips_in_batch != 0 => {}
                Op::Wait { .. } => {
                    warp.time = warp.time.max(warp.loads);
                    if warp.time > turn.horizon {
                        return Ok(Some(Stop::Sleep));
                    }
                }
                Op::End => {
                    warp.time = warp.time.max(warp.loads).max(warp.shared);
                    if warp.owed.latency != 0 {
                        self.pipes.spend(warp, &Cost::default(), turn.now);
                    }
                    return Ok(Some(Stop::End));
                }
                _ => {
                    let stop = self.rare_step(turn, step, step.to)?;
                    return Ok(stop.or((step.op.may_stop() && turn.warp.time > turn.horizon).then_some(Stop::Sleep)));
                }
            }
        }
        Ok(None)
    }

    /// Ends a trip of the loop that begins at `start`.
    #[inline(always)]
    fn repeat(&mut self, turn: &mut Turn, start: Pc, batch: u32, waits: bool, polls: bool) -> Outcome<Option<Stop>> {
        let (warp, mut idle) = (&mut *turn.warp, false);
        self.trips += 1;
        (warp.trips, warp.trips_in_batch) = (warp.trips + 1, warp.trips_in_batch + 1);
        if polls || warp.trips.is_multiple_of(CHECK_EVERY) {
            idle = self.repeat_with_care(turn, start, polls)?;
        } else {
            warp.pc = start;
        }
        let warp = &mut *turn.warp;
        if warp.trips_in_batch < batch && !idle {
            return Ok(None);
        }
        warp.trips_in_batch = 0;
        if waits {
            (warp.time, warp.owed) = (warp.time.max(warp.loads), warp.owed.then(self.back_edge));
        } else {
            self.pipes.spend(warp, &self.back_edge, turn.now);
        }
        Ok((warp.time > turn.horizon || polls || idle).then_some(if idle { Stop::Idle } else { Stop::Sleep }))
    }

    /// Does a step whose register idle lanes still need, and so changes it in the active lanes only.
    #[inline(never)]
    fn step_beside_idle_lanes(&mut self, turn: &mut Turn) -> Outcome<Option<Stop>> {
        let (step, result) = (turn.warp.fetch(&turn.plan.code.steps), turn.plan.code.scratch[0]);
        match step.op {
            Op::Move | Op::Binary(..) | Op::Unary(..) | Op::Select | Op::Float(..) => {
                self.frame.compute(step.op, result, step.from);
            }
            Op::ThreadIndex { axis, per_block } => self.thread_index(turn, axis, per_block, result),
            Op::Builtin(builtin, axis) => self.builtin(turn, builtin, axis, result),
            _ if let Some(stop) = self.rare_step(turn, step, result)? => return Ok(Some(stop)),
            _ => {}
        }
        self.frame.blend(step.to, turn.warp.active, result, step.to);
        Ok(None)
    }

    #[inline(always)]
    fn thread_index(&mut self, turn: &Turn, axis: u8, per_block: u32, to: Reg) {
        let first = i64::from(turn.block.index[usize::from(axis)] * per_block);
        self.threads[usize::from(turn.warp.number)].index(&mut self.frame, to, axis, first);
    }

    #[inline(never)]
    fn rare_step(&mut self, turn: &mut Turn, step: &Step, to: Reg) -> Outcome<Option<Stop>> {
        let (frame, warp, [a, b, _]) = (&mut self.frame, &mut *turn.warp, step.from);
        let (figures, code) = (&turn.device.figures, &turn.plan.code);
        let mut others = Vec::new();
        if warp.is_split(code)
            && let Some(wait) = Wait::at(step.op)
        {
            let Some(met) = warp.meet(code, frame, wait) else { return Ok(None) };
            others = met;
        }
        match step.op {
            Op::Shuffle | Op::Ballot | Op::Match | Op::Reduce(..) => match others[..] {
                [] => frame.exchange(step.op, to, [a, b], warp.active),
                _ => warp.exchange_with(code, frame, &others),
            },
            Op::SyncWarp => warp.part(code, frame, &others),
            Op::Routine(number) => {
                let Routine { steps, inputs, outputs } = &code.routines[number as usize];
                let work_out =
                    |frame: &mut Frame| steps.iter().for_each(|step| frame.compute(step.op, step.to, step.from));
                frame.recall(number, inputs, outputs, work_out);
                warp.pc += steps.len() as Pc - 1;
            }
            Op::Trap => return Trouble::Trap.into(),
            Op::Commit(queue) => warp.queue(queue).commit(),
            Op::Await(queue, unfinished) => warp.time = warp.time.max(warp.queue(queue).finish_but(unfinished)),
            Op::Pause => {
                let asked = frame.scalar(a, warp.active.trailing_zeros() as usize).unwrap_or(0);
                warp.time += figures.nanoseconds(asked.clamp(0, LONGEST_PAUSE_NS) as f64);
            }
            Op::Fence => {
                // The warp's stores must be known to have reached L2.
                warp.time = warp.time.max(warp.loads) + cycles(figures.l2_latency);
                turn.memory.iter_mut().for_each(|memory| memory.invalidate_l1(warp.sm.into()));
            }
            Op::Banks(passes) => self.load_store.use_banks(turn, passes.into()),
            Op::Matrix { cost, shared_bytes } => {
                let multiplied = self.pipes.run(warp, &turn.plan.code.costs[cost as usize], turn.now);
                let fed = self.load_store.stream_shared(turn, shared_bytes.into());
                turn.warp.queue(Queue::Matrices).add(multiplied.max(fed));
            }
            Op::AsyncLoad(from, to) => self.load_store.async_load(turn, frame, [from, to], step.from)?,
            Op::TensorCopy(site, direction) => self.load_store.tensor_copy(turn, frame, site, direction, a)?,
            Op::Copy(site, pipe) => load_store::queue_copy(turn, frame, site, pipe, a)?,
            Op::Pipe(pipe, op) => load_store::queue_instruction(turn, pipe, op, frame.scalar(a, 0).unwrap_or(0)),
            Op::RunPipes => return self.load_store.run_pipes(turn),
            Op::Reserve => load_store::reserve(turn, frame.scalar(a, 0)?, frame.scalar(b, 0)?)?,
            Op::Barrier { waits } => return self.barrier(turn, step.from, waits, &others),
            Op::Counted => frame.set(to, warp.rare.counted),
            Op::Mbarrier(array, op) => return self.mbarrier(turn, array, op, to, step.from),
            _ => {}
        }
        Ok(None)
    }

    #[inline(always)]
    fn builtin(&mut self, turn: &Turn, builtin: Builtin, axis: u8, to: Reg) {
        let warp = &*turn.warp;
        let value = match builtin {
            Builtin::Lane => return self.threads[usize::from(warp.number)].index(&mut self.frame, to, LANE_AXIS, 0),
            Builtin::Warp => warp.number.into(),
            Builtin::Sm => warp.sm.into(),
            Builtin::Cycles => (warp.time / CYCLE) as i64,
            Builtin::Nanoseconds => (warp.time / turn.device.figures.nanoseconds(1.0)) as i64,
            _ => turn.block.index[usize::from(axis)].into(),
        };
        self.frame.set(to, Value::uniform(value));
    }

    /// Goes back to a loop's start, and returns whether the warp only waits for another.
    #[inline(never)]
    fn repeat_with_care(&mut self, turn: &mut Turn, start: Pc, polls: bool) -> Outcome<bool> {
        let (code, end) = (&turn.plan.code, turn.warp.pc - 1);
        let only_waits = polls && *self.spins.entry(end).or_insert_with(|| spin::only_waits(code, start, end));
        if only_waits {
            stuck::count_try(turn.warp, turn.store.changes);
        }
        let is_stuck = turn.warp.trips.is_multiple_of(CHECK_EVERY) && self.check_loop(turn, start, polls)?;
        let warp = &mut *turn.warp;
        warp.pc = start;
        let is_idle = is_stuck && !warp.may_signal_itself(code);
        if (polls || is_stuck) && !is_idle && warp.is_split(code) {
            warp.rare.watch.idle_at.take_if(|_| is_stuck);
            warp.give_way(code, &mut self.frame, end, only_waits, is_stuck);
        }
        Ok(is_idle)
    }

    /// Returns whether the active lanes go round in circles. A loop that can never end is an error.
    #[cold]
    fn check_loop(&mut self, turn: &mut Turn, start: Pc, polls: bool) -> Outcome<bool> {
        let mut body = turn.plan.code.steps[start as usize..turn.warp.pc as usize].iter();
        let reads_clock = body.any(|step| matches!(step.op, Op::Builtin(Builtin::Cycles | Builtin::Nanoseconds, _)));
        let idle = !reads_clock && stuck::is_idle(turn.warp, &self.frame, turn.plan.code.saved, turn.store.changes);
        let is_endless = idle && !polls && !spin::may_be_waiting(&turn.plan.code, turn.warp.pc - 1);
        if is_endless || turn.warp.trips > MOST_TRIPS || self.load_store.is_overworked(turn) {
            turn.warp.rare.watch.is_endless = true;
            return Trouble::EndlessLoop.into();
        }
        Ok(idle)
    }

    #[inline(never)]
    fn skip_unknown_branch(&mut self, turn: &mut Turn, condition: Reg) -> Outcome<()> {
        let (code, pc, tested): (&Code, _, _) = (&turn.plan.code, turn.warp.pc - 1, self.frame.get(condition));
        let region = self.regions.entry(pc).or_insert_with(|| Region::around(code, pc));
        let region = region.as_ref().ok_or(Trouble::UnknownBranch(tested))?;
        let lost = tested.with_unknown(turn.warp.active, tested.cause());
        region.registers.iter().for_each(|&reg| self.frame.set(reg, self.frame.get(reg).tainted_by(lost)));
        region.arrays.iter().for_each(|&array| load_store::forget_array(turn, array));
        let warp = &mut *turn.warp;
        warp.owed = warp.owed.then(region.cost);
        warp.jump(warp.active, region.end, code.end());
        Ok(())
    }

    fn barrier(&mut self, turn: &mut Turn, from: [Reg; 3], waits: bool, others: &[Held]) -> Outcome<Option<Stop>> {
        let (warp, frame, code) = (&mut *turn.warp, &mut self.frame, &turn.plan.code);
        let ([id, threads, condition], lane) = (from, warp.active.trailing_zeros() as usize);
        let voters = others.iter().map(|held| (code.steps[held.pc as usize].from[2], held.lanes));
        let count = voters.chain([(condition, warp.active)]).fold(Value::uniform(0), |count, (reg, lanes)| {
            let (votes, tested) = (i64::from((frame.truth(reg) & lanes).count_ones()), frame.get(reg));
            if tested.unknown_lanes() & lanes == 0 { count.plus(votes) } else { Value::unknown(tested.cause()) }
        });
        let arrival = Arrival {
            barrier: frame.scalar(id, lane)? as usize % 16,
            threads: frame.scalar(threads, lane)? as u32,
            waiting: waits.then_some(warp.number),
            at: warp.time.max(warp.shared),
            count,
        };
        turn.block.barriers.arrive(arrival, turn.block.running);
        warp.part(code, frame, others);
        Ok(waits.then_some(Stop::Blocked))
    }

    fn mbarrier(
        &mut self,
        turn: &mut Turn,
        array: u16,
        op: MbarrierStep,
        to: Reg,
        from: [Reg; 3],
    ) -> Outcome<Option<Stop>> {
        let (warp, barriers, mut results) = (&mut *turn.warp, &mut turn.block.barriers, [0; 32]);
        let is_one_test =
            matches!(op, MbarrierStep::Test { .. }) && from.iter().all(|&reg| self.frame.get(reg).is_uniform());
        let lanes = if is_one_test { 1 << warp.active.trailing_zeros() } else { warp.active };
        for lane in lanes_of(lanes) {
            let [offset, first, second] = from.map(|reg| self.frame.scalar(reg, lane));
            let (place, first, second) = ((array, offset?), first?, second?);
            let barrier = barriers.mbarrier(place);
            match op {
                MbarrierStep::Init => {
                    *barrier = super::barriers::Mbarrier { expected: first, arrivals: first, ..Default::default() };
                }
                MbarrierStep::Arrive { leaves } => {
                    results[lane] = barrier.parity.into();
                    barrier.expected = barrier.expected.wrapping_sub(if leaves { first } else { 0 });
                    barriers.deliver(place, first, second.wrapping_neg(), warp.time);
                }
                MbarrierStep::AfterCopies { counts } => {
                    barriers.deliver(place, counts.into(), 0, warp.time.max(warp.queue(Queue::Copies).latest));
                }
                MbarrierStep::Test { spins } => {
                    let is_settled = barrier.parity != (first & 1 != 0);
                    if spins && !is_settled && !warp.may_arrive_itself(&turn.plan.code) {
                        barrier.waiting |= 1 << warp.number;
                        warp.pc -= 1;
                        return Ok(Some(Stop::Blocked));
                    }
                    warp.time = warp.time.max(if spins { barrier.ended } else { 0 });
                    let passes = i64::from(is_settled && barrier.ended <= warp.time);
                    if is_one_test { results.fill(passes) } else { results[lane] = passes }
                }
            }
        }
        turn.store.changes += u64::from(!matches!(op, MbarrierStep::Test { .. }));
        let result = self.frame.hold(to, &results);
        self.frame.set(to, result);
        Ok(None)
    }
}
