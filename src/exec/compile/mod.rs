//! Flattens a kernel into [`Code`] for one launch, whose arguments and shape are then constants.
//!
//! Each statement gives steps for what the slice needs of it, and is priced on the [`Timeline`].

mod accesses;
mod bounds;
mod control;
mod cut;
mod expression;
mod instructions;
mod loops;
mod registers;
mod routines;
mod simplify;
mod timeline;
mod waits;

pub use cut::Cut;
pub use timeline::back_edge;

use super::code::{ArrayLayout, Cause, Code, MbarrierStep, Op, Step};
use super::values::{Reg, Value};
use super::{World, spin};
use crate::device::{Figures, Occupancy};
use crate::diagnostic::Span;
use crate::ir::{
    Barrier, Contents, Dialect, Expr, Kernel, Launch, Matrix, Mbarrier, MbarrierOp, Pipe, PipeOp, Space, Stmt, Var,
    each_statement,
};
use crate::passes::slice::{Need, Needs};
use control::Open;
use instructions::Mix;
use loops::Nest;
use rustc_hash::FxHashMap;
use timeline::{Made, Timeline};

struct Compiler<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    figures: &'a Figures,
    needs: &'a Needs,
    /// How many statements have been passed, in the order of `Needs::statements`.
    passed: usize,
    /// For each variable: how many statements write and read it, and its register.
    writes: Vec<u32>,
    reads: Vec<u32>,
    variables: Vec<Option<Reg>>,
    /// Whether a thread can tell what another has done so far.
    threads_talk: bool,

    code: Code,
    /// For each register, whether it keeps a place of its own.
    fixed: Vec<bool>,
    constants: FxHashMap<i64, Reg>,
    latest_temporary: Option<Reg>,
    span: Span,
    open: Vec<Open>,

    timeline: Timeline<'a>,
    /// For each array, what was last stored to it.
    stored: Vec<Made>,
    /// A thread's registers, and how many of them await loads.
    registers: u32,
    words_in_flight: u32,
    nest: Nest,
    /// With the register that counts its trips.
    cut: Option<(Cut, Reg)>,
}

pub fn compile(world: &World, launch: &Launch, occupancy: Occupancy) -> Code {
    let (World { program, device, .. }, needs) = (world, &world.needs[launch.kernel]);
    let (kernel, figures) = (&program.kernels[launch.kernel], &device.figures);
    let (variables, mut slowdown) = (kernel.variables as usize, 1.0);
    each_statement(&kernel.body, &mut |stmt| {
        if matches!(stmt, Stmt::Matrix(_)) {
            slowdown = 1.0 / figures.tensor_clock_share;
        }
    });
    let mut compiler = Compiler {
        kernel,
        launch,
        figures,
        needs,
        passed: 0,
        writes: vec![0; variables],
        reads: vec![0; variables],
        variables: vec![None; variables],
        threads_talk: threads_talk(kernel, needs),
        code: Code { slowdown, lanes_can_wait: figures.cuda_arch >= 700, ..Code::default() },
        fixed: Vec::new(),
        constants: FxHashMap::default(),
        latest_temporary: None,
        span: kernel.span,
        open: Vec::new(),
        timeline: Timeline::new(figures, slowdown, kernel.variables),
        stored: vec![Made::default(); kernel.arrays.len()],
        registers: occupancy.registers,
        words_in_flight: 0,
        nest: Nest::OUTSIDE,
        cut: None,
    };
    compiler.code.scratch = [(); 2].map(|()| compiler.fixed_register(Value::default()));
    for buffer in &program.buffers {
        let formula =
            if let Contents::Formula(formula) = &buffer.contents { Some(compiler.formula(formula)) } else { None };
        compiler.code.formulas.push(formula);
    }
    compiler.count_uses();
    compiler.lay_out_arrays();
    compiler.bind_arguments();
    compiler.timeline.charge(Made::default(), Mix::plain(figures.entry_instructions), 0.0);
    compiler.cut = world.cut.map(|cut| (cut, compiler.register()));
    compiler.labelled(cut::KERNEL, |this| this.statements(&kernel.body));
    compiler.settle();
    if kernel.dialect == Dialect::Ascend {
        compiler.pipe(Pipe::Scalar, PipeOp::Barrier, &Expr::Const(0));
    }
    compiler.emit(Op::End, &[]);
    compiler.simplify();
    let last_uses = registers::allocate(&mut compiler.code, &compiler.fixed);
    routines::find(&mut compiler.code, &last_uses);
    spin::mark_waits(&mut compiler.code);
    compiler.code
}

fn threads_talk(kernel: &Kernel, needs: &Needs) -> bool {
    let (mut talk, mut needs) = (false, needs.statements.iter());
    each_statement(&kernel.body, &mut |stmt| {
        let is_kept = needs.next().is_some_and(|&need| need > Need::None);
        talk |= matches!(stmt, Stmt::Mbarrier(_)) || is_kept && matches!(stmt, Stmt::Store(..) | Stmt::Atomic(_));
    });
    talk
}

impl Compiler<'_> {
    fn count_uses(&mut self) {
        each_statement(&self.kernel.body, &mut |stmt| {
            stmt.results().into_iter().for_each(|var| self.writes[var.0 as usize] += 1);
            stmt.exprs().into_iter().for_each(|expr| expr.each_variable(&mut |var| self.reads[var.0 as usize] += 1));
        });
    }

    fn lay_out_arrays(&mut self) {
        for (array, &kept) in self.kernel.arrays.iter().zip(&self.needs.arrays) {
            let bytes =
                u64::from(array.bytes) + if array.dynamic { self.launch.dynamic_shared_bytes.into() } else { 0 };
            self.code.arrays.push(ArrayLayout { space: array.space, bytes, first_word: self.code.local_words, kept });
            if array.space == Space::Local {
                self.code.local_words += bytes.div_ceil(4);
            }
        }
    }

    fn bind_arguments(&mut self) {
        for (var, argument) in (0..).map(Var).zip(&self.launch.arguments) {
            let from = match argument {
                Some(value) => self.constant(*value),
                None => self.unknown(self.launch.span, Cause::Argument),
            };
            if argument.is_some_and(|value| i32::try_from(value).is_ok()) {
                self.timeline.narrow(var);
            }
            self.writes[var.0 as usize] += 1;
            if self.need(var) > Need::None {
                self.assign(var, from);
            }
        }
    }

    fn emit(&mut self, op: Op, from: &[Reg]) {
        self.emit_to(self.code.scratch[0], op, from);
    }

    fn emit_to(&mut self, to: Reg, op: Op, from: &[Reg]) {
        let zero = self.constant(0);
        let from = std::array::from_fn(|number| from.get(number).copied().unwrap_or(zero));
        self.code.steps.push(Step { op, to, from, keeps_until: 0 });
        self.code.spans.push(self.span);
        self.latest_temporary = None;
    }

    fn statements(&mut self, body: &[Stmt]) {
        for stmt in body {
            let need = self.needs.statements[self.passed];
            self.passed += 1;
            self.prepare(stmt);
            self.statement(stmt, need);
        }
    }

    /// Charges for a statement's operands.
    fn operands(&mut self, stmt: &Stmt) -> Made {
        stmt.exprs().into_iter().fold(Made::default(), |all, expr| {
            let made = self.timeline.compute(expr);
            self.timeline.both(all, made)
        })
    }

    /// Charges for a statement that is one instruction, whose results take `extra` cycles longer than usual.
    fn instruction(&mut self, stmt: &Stmt, extra: f64) -> Made {
        let operands = self.operands(stmt);
        let made = self.timeline.charge(operands, Mix::plain(1.0), extra);
        self.give_results(stmt, made);
        made
    }

    fn give_results(&mut self, stmt: &Stmt, made: Made) {
        for &result in stmt.results() {
            let made = self.timeline.unique(made);
            self.timeline.define(result, made);
        }
    }

    fn values<const N: usize>(&mut self, exprs: [&Expr; N], need: Need) -> [Reg; N] {
        exprs.map(|expr| self.value(expr, need))
    }

    fn statement(&mut self, stmt: &Stmt, need: Need) {
        match stmt {
            Stmt::Assign(var, value) => {
                let made = self.timeline.compute(value);
                if self.writes[var.0 as usize] == 1 {
                    self.timeline.define(*var, made)
                } else {
                    // Where paths meet, a copy or a constant often takes a move.
                    let moves = if value.operands().is_empty() { 0.5 } else { 0.0 };
                    self.timeline.charge(Made::default(), Mix::plain(moves), 0.0);
                    self.timeline.redefine(*var, made)
                }
                if self.need(*var) > Need::None {
                    let from = self.value(value, need);
                    self.assign(*var, from);
                }
            }
            Stmt::Shuffle { result, .. } => self.across_lanes(stmt, Op::Shuffle, *result),
            Stmt::Ballot(result, ..) => self.across_lanes(stmt, Op::Ballot, *result),
            Stmt::Match(result, ..) => self.across_lanes(stmt, Op::Match, *result),
            Stmt::Reduce { result, op, int, .. } => self.across_lanes(stmt, Op::Reduce(*op, *int), *result),
            Stmt::Load(access, fields) => self.load(stmt, access, fields, need),
            Stmt::Store(access, fields) => self.store(stmt, access, fields, need),
            Stmt::Atomic(atomic) => self.atomic(stmt, atomic, need),
            Stmt::AsyncLoad { from, to, read } => self.async_load(stmt, from, to, read, need),
            Stmt::Prefetch(access) => self.prefetch(stmt, access),
            Stmt::TensorCopy(copy) => self.tensor_copy(stmt, copy),
            Stmt::Copy(copy) => self.copy(copy),
            Stmt::Matrix(matrix) => self.matrix(stmt, matrix),
            Stmt::Barrier(barrier) => self.barrier(stmt, barrier),
            Stmt::Mbarrier(mbarrier) => self.mbarrier(stmt, mbarrier),
            Stmt::If { condition, span, then, otherwise } => self.branch(condition, *span, [then, otherwise], need),
            Stmt::Block(label, body) => self.labelled(*label, |this| this.statements(body)),
            Stmt::Loop { label, span, unroll, trips, body } => self.repeat(*label, *span, *unroll, *trips, body),
            Stmt::Exit(label) => self.exit(*label, None),
            Stmt::Commit(queue) => self.timed(stmt, Op::Commit(*queue)),
            Stmt::Await(queue, unfinished) => self.timed(stmt, Op::Await(*queue, *unfinished)),
            Stmt::Fence => self.timed(stmt, Op::Fence),
            Stmt::Pause(_) => self.timed(stmt, Op::Pause),
            Stmt::Trap(span) => {
                self.span = *span;
                self.emit(Op::Trap, &[]);
            }
            Stmt::Reserve { bytes, tiles, span } => {
                let sizes = self.values([bytes, tiles], Need::Steering);
                self.span = *span;
                self.emit(Op::Reserve, &sizes);
            }
            Stmt::Pipe(pipe, op, operand) => self.pipe(*pipe, *op, operand),
            Stmt::SyncWarp(mask) if self.threads_talk => {
                let mask = self.value(mask, Need::Timing);
                self.emit(Op::SyncWarp, &[mask]);
            }
            Stmt::SyncWarp(_) | Stmt::Order => {}
        }
    }

    fn pipe(&mut self, pipe: Pipe, op: PipeOp, operand: &Expr) {
        let operand = self.value(operand, Need::Timing);
        self.emit(Op::Pipe(pipe, op), &[operand]);
        self.emit(Op::RunPipes, &[]);
    }

    /// One instruction that only takes time.
    fn timed(&mut self, stmt: &Stmt, op: Op) {
        self.instruction(stmt, 0.0);
        let operands: Vec<_> = stmt.exprs().into_iter().map(|expr| self.value(expr, Need::Timing)).collect();
        self.emit(op, &operands);
    }

    fn across_lanes(&mut self, stmt: &Stmt, op: Op, result: Var) {
        // All but a vote go through shared memory's crossbar.
        let crosses = !matches!(op, Op::Ballot);
        if let Stmt::Shuffle { value, unseen: true, .. } = stmt {
            let made = self.timeline.compute(value);
            self.give_results(stmt, made);
        } else {
            let made = self.instruction(stmt, if crosses { self.figures.shared_latency } else { 0.0 });
            self.timeline.run_of(made).shuffles += f64::from(u8::from(crosses));
        }
        let need = self.need(result);
        if need > Need::None {
            let operands: Vec<_> = stmt.exprs().into_iter().map(|expr| self.value(expr, need)).collect();
            let from = if self.is_unknown(operands[0]) { operands[0] } else { self.step(op, &operands) };
            self.assign(result, from);
        }
    }

    fn matrix(&mut self, stmt: &Stmt, matrix: &Matrix) {
        if matrix.asynchronous {
            self.instruction(stmt, 0.0);
            self.code.costs.push(self.timeline.cost_of_matrix(matrix));
            self.emit(Op::Matrix { cost: self.code.costs.len() as u32 - 1, shared_bytes: matrix.shared_bytes }, &[]);
        } else {
            let operands = self.operands(stmt);
            let made = self.timeline.multiply(operands, matrix);
            self.give_results(stmt, made);
        }
        for &output in matrix.outputs.iter().filter(|output| self.needs.variables[output.0 as usize] > Need::None) {
            let unknown = self.unknown(matrix.span, Cause::Opaque);
            self.assign(output, unknown);
        }
    }

    fn barrier(&mut self, stmt: &Stmt, barrier: &Barrier) {
        self.instruction(stmt, 0.0);
        self.spend();
        let (counted, none) =
            (barrier.count.as_ref().filter(|(result, _)| self.need(*result) > Need::None), Expr::Const(0));
        let [id, threads] = self.values([&barrier.id, barrier.threads.as_ref().unwrap_or(&none)], Need::Steering);
        let condition = counted.map(|(result, condition)| self.value(condition, self.need(*result)));
        self.span = barrier.span;
        self.emit(Op::Barrier { waits: barrier.waits }, &[&[id, threads], condition.as_slice()].concat());
        if let Some(&(result, _)) = counted {
            let count = self.step(Op::Counted, &[]);
            self.assign(result, count);
        }
    }

    fn mbarrier(&mut self, stmt: &Stmt, mbarrier: &Mbarrier) {
        self.instruction(
            stmt,
            if matches!(mbarrier.op, MbarrierOp::Test { .. }) { self.figures.shared_latency } else { 0.0 },
        );
        self.spend();
        let op = match mbarrier.op {
            MbarrierOp::Init(_) => MbarrierStep::Init,
            MbarrierOp::Arrive { leaves, .. } => MbarrierStep::Arrive { leaves },
            MbarrierOp::AfterCopies { counts } => MbarrierStep::AfterCopies { counts },
            MbarrierOp::Test { .. } => MbarrierStep::Test { spins: self.nest.only_tests },
        };
        let operands: Vec<_> = stmt.exprs().into_iter().map(|expr| self.value(expr, Need::Steering)).collect();
        self.span = mbarrier.span;
        let from = self.step(Op::Mbarrier(mbarrier.array as u16, op), &operands);
        stmt.results().into_iter().for_each(|&result| self.assign(result, from));
    }
}
