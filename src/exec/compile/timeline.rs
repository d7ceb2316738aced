//! Schedules a warp's instructions as the assembler would, in order to price them.
//!
//! Instructions gather in two runs: those that can go now, and those that need a load still in flight.
//! The second kind sinks below the next wait, so a warp goes on issuing loads until something must have one.
//! Constant, repeated and loop-invariant arithmetic is free.

use super::instructions::{self, Maker, Mix, Traits};
use crate::collect::Collect;
use crate::device::Figures;
use crate::exec::pipes::{Cost, TICK};
use crate::ir::{BinaryOp, Builtin, Expr, Matrix, UnaryOp, Var};
use crate::memory::link::CYCLE;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::{BuildHasher, Hash};

/// What is known of a value before the kernel runs.
#[derive(Clone, Copy, Default)]
pub struct Made {
    /// Equal for values that are computed alike.
    id: u64,
    traits: Traits,
    /// Of the innermost loop in which it changes.
    depth: u32,
    /// It moves by a fixed step from trip to trip.
    steps: bool,
    /// The number of the latest load that it needs, and whether an earlier trip made that load.
    load: u32,
    carried: bool,
    /// The run that computes it, and how many cycles into that run it is ready.
    run: u32,
    ready: f64,
}

impl Made {
    /// For a result of both.
    fn and(self, other: Self) -> Self {
        let steps = match self.depth.cmp(&other.depth) {
            std::cmp::Ordering::Less => other.steps,
            std::cmp::Ordering::Equal => self.steps && other.steps,
            std::cmp::Ordering::Greater => self.steps,
        };
        let (run, ready) = if (self.run, self.ready) > (other.run, other.ready) {
            (self.run, self.ready)
        } else {
            (other.run, other.ready)
        };
        Self {
            id: mix(self.id, other.id),
            traits: Traits::default(),
            depth: self.depth.max(other.depth),
            steps,
            load: self.load.max(other.load),
            carried: self.carried || other.carried,
            run,
            ready,
        }
    }
}

fn mix(id: u64, more: impl Hash) -> u64 {
    FxBuildHasher.hash_one((id, more))
}

/// Instructions that are paid for together.
#[derive(Clone, Copy, Default)]
pub struct Run {
    number: u32,
    pub mix: Mix,
    /// In cycles.
    tensor: f64,
    finish: f64,
    pub shuffles: f64,
    /// It lies between one trip's load and the next, so unrolling cannot overlap it.
    serial: bool,
}

pub struct Timeline<'a> {
    figures: &'a Figures,
    slowdown: f64,
    variables: Vec<Made>,
    seen: FxHashSet<u64>,
    pub free: Run,
    pub dependent: Run,
    /// Counts runs, and values that are like no other.
    count: u32,
    /// The number of the latest load, and of the latest that is known to be back.
    pub loads: u32,
    pub waited: u32,
    /// Of loops, and the innermost one's trips that are unrolled into one.
    pub depth: u32,
    pub unrolled: u32,
}

impl<'a> Timeline<'a> {
    pub fn new(figures: &'a Figures, slowdown: f64, variables: u32) -> Self {
        Self {
            figures,
            slowdown,
            variables: (0..variables).map(|var| Made { id: mix(0, var), ..Made::default() }).collect_vec(),
            seen: FxHashSet::default(),
            free: Run { number: 1, ..Run::default() },
            dependent: Run { number: 2, ..Run::default() },
            count: 2,
            loads: 0,
            waited: 0,
            depth: 0,
            unrolled: 1,
        }
    }

    fn next_number(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    fn new_run(&mut self) -> Run {
        Run { number: self.next_number(), ..Run::default() }
    }

    pub fn is_pending(&self, made: Made) -> bool {
        made.load > self.waited
    }

    /// Whether a value needs a load that an earlier trip of the loop made.
    pub fn is_carried(&self, made: Made) -> bool {
        self.is_pending(made) && made.carried
    }

    pub fn take_free(&mut self) -> Run {
        let next = self.new_run();
        std::mem::replace(&mut self.free, next)
    }

    pub fn take_dependent(&mut self) -> Run {
        let next = self.new_run();
        std::mem::replace(&mut self.dependent, next)
    }

    /// The loads are back. The free run must have been taken.
    pub fn pass_wait(&mut self, serial: bool) {
        self.waited = self.loads;
        self.free = Run { serial, ..self.take_dependent() };
    }

    /// What these expressions' variables have in common. Nothing is charged.
    pub fn inputs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Made {
        let mut all = Made::default();
        exprs
            .into_iter()
            .for_each(|expr| expr.each_variable(&mut |var| all = self.both(all, self.variables[var.0 as usize])));
        all
    }

    pub fn both(&self, a: Made, b: Made) -> Made {
        let settled = |made: Made| Made { carried: self.is_carried(made), ..made };
        let in_run = |made: Made, run: &Run| if made.run == run.number { made.ready } else { 0.0 };
        let both = settled(a).and(settled(b));
        let run = if self.is_pending(both) { &self.dependent } else { &self.free };
        Made { run: run.number, ready: in_run(a, run).max(in_run(b, run)), ..both }
    }

    /// Charges for instructions on `inputs` whose result takes `extra` cycles longer than their chain.
    pub fn charge(&mut self, inputs: Made, mix: Mix, extra: f64) -> Made {
        let (inputs, cycles) =
            (self.both(inputs, Made::default()), mix.chain * self.figures.instruction_cycles + extra);
        let run = self.run_of(inputs);
        run.mix.all += mix.all;
        run.mix.integer += mix.integer;
        run.mix.special += mix.special;
        run.mix.double += mix.double;
        run.finish = run.finish.max(inputs.ready + cycles);
        Made { ready: inputs.ready + cycles, ..inputs }
    }

    pub fn run_of(&mut self, inputs: Made) -> &mut Run {
        if self.is_pending(inputs) { &mut self.dependent } else { &mut self.free }
    }

    /// A value that is like no other, and changes on every trip.
    pub fn unique(&mut self, made: Made) -> Made {
        Made { id: mix(1, self.next_number()), traits: Traits::default(), depth: self.depth, steps: false, ..made }
    }

    /// The result of a load that goes out now.
    pub fn load(&mut self) -> Made {
        self.loads += 1;
        self.unique(Made { load: self.loads, ..Made::default() })
    }

    pub fn define(&mut self, var: Var, made: Made) {
        self.variables[var.0 as usize] = made;
    }

    pub fn narrow(&mut self, var: Var) {
        self.variables[var.0 as usize].traits.narrow = true;
    }

    /// For a variable that other paths may have set otherwise.
    pub fn redefine(&mut self, var: Var, made: Made) {
        let traits = Traits { narrow: made.traits.narrow, ..Traits::default() };
        self.variables[var.0 as usize] =
            Made { steps: made.steps && made.depth == self.depth, traits, ..self.unique(made) };
    }

    /// At the head of a loop, for a variable that the loop changes: by a fixed step, or from a load that may be in flight.
    pub fn carry(&mut self, var: Var, steps: bool, loaded: bool) {
        let before = self.variables[var.0 as usize];
        let made = if loaded { Made { carried: true, ..self.load() } } else { self.unique(before) };
        self.variables[var.0 as usize] =
            Made { steps, traits: Traits { narrow: before.traits.narrow, ..made.traits }, ..made };
    }

    /// Charges for an expression.
    pub fn compute(&mut self, expr: &Expr) -> Made {
        let operands: Vec<Made> = match expr {
            Expr::Var(var) => return self.variables[var.0 as usize],
            Expr::Const(value) => {
                let traits =
                    Traits { literal: Some(*value), narrow: i32::try_from(*value).is_ok(), ..Traits::default() };
                return Made { id: mix(2, value), traits, ..Made::default() };
            }
            Expr::Fused(_, inner) => vec![self.inputs([&**inner])],
            _ => expr.operands().iter().map(|operand| self.compute(operand)).collect_vec(),
        };
        let in_loop = |made: &Made| Traits { invariant: made.depth < self.depth, ..made.traits };
        let traits: Vec<Traits> = operands.iter().map(in_loop).collect_vec();
        let inputs = operands.iter().fold(Made::default(), |all, &operand| self.both(all, operand));
        let (mut result, mut is_linear) = (Traits::default(), false);
        let (instructions, id) = match *expr {
            Expr::Unary(UnaryOp::Cast, int, _) => {
                let (narrow, literal) =
                    (traits[0].narrow || int.bits <= 32, traits[0].literal.map(|value| int.wrap(value)));
                return Made { traits: Traits { narrow, literal, ..traits[0] }, ..operands[0] };
            }
            Expr::Binary(op, int, ..) => {
                if let [Some(a), Some(b)] = [traits[0].literal, traits[1].literal] {
                    return self.compute(&Expr::Const(op.apply(int, a, b).unwrap_or(0)));
                }
                use BinaryOp::*;
                let (instructions, made_by) = instructions::binary(op, int, [traits[0], traits[1]]);
                result = Traits { narrow: int.bits <= 32 || matches!(op, Eq | Ne | Lt | Le), made_by, ..result };
                is_linear = matches!(op, Add | Sub | Mul | Shl | Eq | Ne | Lt | Le);
                // A quotient and its remainder are a multiplication and a subtraction apart.
                let has_twin = matches!(op, Div | Rem) && !self.seen.insert(mix(inputs.id, int));
                (
                    if has_twin && instructions.all > 3.0 { Mix::plain(3.0) } else { instructions },
                    mix(inputs.id, (op, int)),
                )
            }
            Expr::Unary(op, int, _) => {
                result.narrow = true;
                (instructions::unary(op, int), mix(inputs.id, op))
            }
            Expr::Float(op, format, ..) => {
                let (instructions, made_by) = instructions::float(op, format, &traits);
                result = Traits { narrow: true, made_by, ..result };
                let is_constant = traits.iter().all(|operand| operand.literal.is_some());
                result.literal = is_constant.then_some(0);
                (if is_constant { Mix::FREE } else { instructions }, mix(inputs.id, (op, format)))
            }
            Expr::Select(_) => {
                result.narrow = traits[1].narrow && traits[2].narrow;
                (Mix::integer(1.0), mix(inputs.id, 3))
            }
            Expr::Builtin(builtin, axis) => {
                result.narrow = true;
                let is_parameter = matches!(builtin, Builtin::BlockDim | Builtin::GridDim);
                (Mix::plain(if is_parameter { 0.0 } else { 1.0 }), mix(4, (builtin, axis)))
            }
            Expr::Fused(count, _) => {
                result = Traits { narrow: true, made_by: Maker::Other, ..result };
                (Mix::integer(count.into()), mix(5, self.next_number()))
            }
            _ => (Mix::plain(if operands.is_empty() { 0.0 } else { 1.0 }), mix(5, self.next_number())),
        };
        let steps = is_linear && inputs.steps;
        let instructions = match () {
            _ if !self.seen.insert(id) => Mix { chain: instructions.chain, ..Mix::FREE },
            _ if inputs.depth < self.depth => Mix::FREE,
            // Unrolling does it once for all its trips.
            _ if steps => instructions.times(1.0 / f64::from(self.unrolled)),
            _ => instructions,
        };
        Made { id, traits: result, steps, ..self.charge(inputs, instructions, 0.0) }
    }

    /// How long an instruction holds one scheduler's tensor core, in cycles.
    fn tensor_cycles(&self, matrix: &Matrix) -> f64 {
        let figures = self.figures;
        let share = if matrix.asynchronous { 1.0 } else { figures.tensor_synchronous_share };
        let per_cycle = figures.tensor_multiply_adds * share / f64::from(figures.schedulers) * 16.0
            / f64::from(matrix.factor_bits.max(4));
        f64::from(matrix.multiply_adds) / per_cycle
    }

    /// Charges for a matrix instruction that the warp waits for.
    pub fn multiply(&mut self, inputs: Made, matrix: &Matrix) -> Made {
        let cycles = self.tensor_cycles(matrix);
        self.run_of(inputs).tensor += cycles;
        self.charge(inputs, Mix::plain(1.0), cycles)
    }

    /// Of a matrix instruction that goes on by itself.
    pub fn cost_of_matrix(&self, matrix: &Matrix) -> Cost {
        let held = ticks(self.tensor_cycles(matrix) * self.slowdown);
        Cost { issue: 0, pipes: [0, 0, held], latency: held.saturating_add(ticks(self.figures.tensor_latency)) }
    }

    /// Of a run that stands for `weight` trips.
    pub fn cost(&self, run: Run, weight: u64) -> Cost {
        let (figures, Mix { all, integer, special, double, .. }) = (self.figures, run.mix);
        let schedulers = f64::from(figures.schedulers);
        let on_pipe = |count: f64, lanes_per_sm: f64| count * 32.0 * schedulers / lanes_per_sm;
        let issue = (all * schedulers / figures.issue_per_cycle).max(on_pipe(integer, figures.integer_lanes));
        let pipes = [on_pipe(special, figures.special_lanes), on_pipe(double, figures.fp64_lanes), run.tensor];
        let chain = if run.serial { run.finish } else { run.finish / f64::from(self.unrolled) };
        let scaled = |cycles: f64| ticks(cycles * self.slowdown * weight as f64);
        Cost {
            issue: scaled(issue),
            pipes: pipes.map(scaled),
            latency: scaled(chain.max(all * figures.warp_issue_cycles)),
        }
    }
}

fn ticks(cycles: f64) -> u32 {
    (cycles * (CYCLE / TICK) as f64).ceil() as u32
}

/// What a batch of a loop's trips costs beside its body. Its latency is never 0, so that time passes in every loop.
pub fn back_edge(figures: &Figures) -> Cost {
    let issue = ticks(f64::from(figures.schedulers) / figures.issue_per_cycle);
    Cost { issue, pipes: [0; 3], latency: ticks(figures.loop_cycles.max(1.0)) }
}
