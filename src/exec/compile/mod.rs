//! Flattens a kernel into [`Code`] for one launch, whose arguments and shape are then constants.
//!
//! This stands in for nvcc where time is concerned: it counts instructions, unrolls loops, and
//! lets a warp go on issuing loads until it needs one's value.

mod expression;
mod loops;

use super::code::{ArrayLayout, Cause, Code, Formula, Op, Pc, Site, SiteField, Step};
use super::frame::{Reg, Value};
use super::slice::{self, Flow, Usage, each_variable};
use crate::diagnostic::Span;
use crate::ir::{Access, Expr, Field, Kernel, Label, Launch, Program, Space, Stmt};
use crate::ir::{Contents, each_statement};
use crate::report::AccessKind;
use std::collections::BTreeMap;

/// One machine instruction, in the unit of `Step::cost`.
pub const INSTRUCTION: u32 = 16;

/// How a variable's value hangs on a load that may still be in flight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    ThisTrip,
    EarlierTrip,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    reg: Option<Reg>,
    /// At its first write: the places passed where a warp may stop, and the depth of loops.
    born: (u32, u32),
    saved: bool,
}

struct Compiler<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    usage: Vec<Usage>,
    /// Registers that an unrolled loop may fill with loads.
    unroll_words: u32,
    code: Code,
    variables: Vec<Variable>,
    constants: BTreeMap<i64, Reg>,
    temporaries: Vec<Reg>,
    temporaries_used: usize,
    pending: BTreeMap<usize, Pending>,
    /// The open blocks and loops, with the jumps that leave each.
    exits: Vec<(Label, Vec<usize>)>,
    /// Instructions that no step carries yet.
    cost: u32,
    weight: u64,
    stops: u32,
    depth: u32,
    /// The trips of the innermost loop that run as one.
    batch: u32,
    span: Span,
}

pub fn compile(program: &Program, launch: &Launch, unroll_words: u32) -> Code {
    let kernel = &program.kernels[launch.kernel];
    let usage = slice::analyse(kernel);
    let mut compiler = Compiler {
        kernel,
        launch,
        variables: vec![Variable::default(); usage.len()],
        usage,
        unroll_words,
        code: Code::default(),
        constants: BTreeMap::new(),
        temporaries: Vec::new(),
        temporaries_used: 0,
        pending: BTreeMap::new(),
        exits: Vec::new(),
        cost: 0,
        weight: 1,
        stops: 0,
        depth: 0,
        batch: 1,
        span: kernel.span,
    };
    compiler.code.scratch = [(); 3].map(|()| compiler.register(Value::default()));
    compiler.code.formulas = program
        .buffers
        .iter()
        .map(
            |buffer| {
                if let Contents::Formula(formula) = &buffer.contents { Some(compiler.formula(formula)) } else { None }
            },
        )
        .collect();
    compiler.lay_out_arrays();
    compiler.bind_arguments();
    compiler.statements(&kernel.body);
    compiler.emit(Op::End);
    compiler.code
}

impl Compiler<'_> {
    fn formula(&mut self, formula: &Expr) -> Formula {
        let index = self.register(Value::default());
        let variables =
            std::mem::replace(&mut self.variables, vec![Variable { reg: Some(index), saved: true, born: (0, 0) }]);
        let result = self.value(formula, None);
        // A formula runs in the middle of an access, so its temporaries are its own.
        (self.variables, self.temporaries, self.temporaries_used) = (variables, Vec::new(), 0);
        let steps = self.code.steps.drain(..).map(|step| step.op).zip(self.code.spans.drain(..)).collect();
        Formula { steps, index, result }
    }

    fn lay_out_arrays(&mut self) {
        for (array, usage) in self.kernel.arrays.iter().zip(&self.usage[self.kernel.variables as usize..]) {
            let bytes = u64::from(array.bytes) + u64::from(self.launch.dynamic_shared_bytes) * u64::from(array.dynamic);
            let first_word = self.code.local_words;
            self.code.arrays.push(ArrayLayout { space: array.space, bytes, first_word, tracked: usage.needed });
            if array.space == Space::Local {
                self.code.local_words += bytes.div_ceil(4);
            }
        }
    }

    fn bind_arguments(&mut self) {
        for (var, argument) in self.launch.arguments.iter().enumerate() {
            let from = match argument {
                Some(value) => self.constant(*value),
                None => self.unknown(self.launch.span, Cause::Argument),
            };
            if self.usage[var].writes == 0 {
                self.variables[var] = Variable { reg: Some(from), saved: true, born: (0, 0) };
            } else if self.usage[var].needed {
                self.assign(var, |_, _| from);
            }
        }
    }

    fn emit(&mut self, op: Op) -> usize {
        self.code.steps.push(Step { op, cost: std::mem::take(&mut self.cost) });
        self.code.spans.push(self.span);
        self.stops += u32::from(matches!(
            op,
            Op::Wait { .. } | Op::AwaitCopies | Op::Barrier | Op::Repeat { .. } | Op::Copy { .. }
        ));
        self.code.steps.len() - 1
    }

    fn spend(&mut self, cost: u32) {
        self.cost = self.cost.saturating_add(self.weight.saturating_mul(cost.into()).min(u32::MAX.into()) as u32);
    }

    /// The place of the next step, as a target for jumps.
    fn here(&mut self) -> Pc {
        if self.cost > 0 {
            self.emit(Op::Spend);
        }
        self.code.steps.len() as Pc
    }

    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        for jump in jumps {
            let here = self.here();
            if let Op::Branch { target, .. } | Op::Jump { target } = &mut self.code.steps[jump].op {
                *target = here;
            }
        }
    }

    fn pending_in<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Pending> {
        let mut worst = None;
        for expr in exprs {
            each_variable(expr, true, &mut |var| worst = worst.max(self.pending.get(&var).copied()));
        }
        worst
    }

    fn wait(&mut self, batched: bool) {
        self.emit(Op::Wait { batched });
        self.pending.clear();
    }

    fn wait_for<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        if let Some(pending) = self.pending_in(exprs) {
            self.wait(pending == Pending::ThisTrip && self.batch > 1);
        }
    }

    fn statements(&mut self, body: &[Stmt]) {
        for stmt in body {
            self.temporaries_used = 0;
            let flow = Flow::of(self.kernel, stmt);
            match stmt {
                Stmt::Store(..) if flow.traffic => self.wait_for(flow.essential.iter().chain(&flow.inputs).copied()),
                Stmt::Atomic(atomic) => self.wait_for([&atomic.access.address, &atomic.operand]),
                Stmt::Shuffle { .. } | Stmt::Ballot(..) => self.wait_for(flow.inputs.iter().copied()),
                _ => self.wait_for(flow.essential.iter().copied()),
            }
            flow.essential.iter().chain(&flow.inputs).for_each(|expr| self.spend(self.instructions(expr)));
            self.statement(stmt, flow.writes.iter().any(|&var| self.usage[var].needed));

            let from_array = flow.array_read.and_then(|array| self.pending.get(&array).copied());
            let loaded = flow.traffic && matches!(stmt, Stmt::Load(..) | Stmt::Atomic(..));
            let pending = self.pending_in(flow.inputs).max(from_array).max(loaded.then_some(Pending::ThisTrip));
            for var in flow.writes {
                match pending {
                    Some(pending) => drop(self.pending.insert(var, pending)),
                    None if var < self.kernel.variables as usize => drop(self.pending.remove(&var)),
                    None => {}
                }
            }
        }
    }

    /// `needed` says whether anything that the statement writes is.
    fn statement(&mut self, stmt: &Stmt, needed: bool) {
        match stmt {
            Stmt::Assign(var, value) if needed => self.assign(var.0 as usize, |this, to| this.value(value, to)),
            Stmt::Assign(..) => {}
            Stmt::Shuffle { result, value, lane } => self.across_lanes(result.0, needed, |this, to| Op::Shuffle {
                to,
                from: this.value(value, None),
                lane: this.value(lane, None),
            }),
            Stmt::Ballot(result, condition) => {
                self.across_lanes(result.0, needed, |this, to| Op::Ballot {
                    to,
                    condition: this.value(condition, None),
                });
            }
            Stmt::Load(access, fields) => {
                let fields = fields.iter().filter(|field| self.usage[field.value.0 as usize].needed).cloned();
                self.load(AccessKind::Load, access, &fields.collect::<Vec<_>>());
            }
            Stmt::Store(access, fields) => {
                let kept = fields.iter().filter(|_| needed);
                let fields =
                    kept.map(|f| SiteField { offset: f.offset, int: f.int, reg: self.value(&f.value, None) }).collect();
                self.access(AccessKind::Store, access, fields);
            }
            Stmt::Atomic(atomic) => {
                let (access, result) = (&atomic.access, atomic.result);
                let used = result.filter(|var| self.usage[var.0 as usize].reads > 0);
                let field = used.map(|value| Field { offset: 0, int: None, value });
                let site = self.load(AccessKind::Atomic, access, field.as_slice());
                site.into_iter().for_each(|site| self.code.sites[site].awaited = used.is_some());
            }
            Stmt::AsyncLoad { from: access, .. } => {
                let site = self.access(AccessKind::Load, access, Vec::new());
                site.into_iter().for_each(|site| self.code.sites[site].asynchronous = true);
            }
            Stmt::Prefetch(access) => drop(self.access(AccessKind::Prefetch, access, Vec::new())),
            Stmt::Await(..) => drop(self.emit(Op::AwaitCopies)),
            Stmt::TensorCopy(_)
            | Stmt::Matrix(_)
            | Stmt::Commit(_)
            | Stmt::Match(..)
            | Stmt::Reduce { .. }
            | Stmt::Mbarrier(_)
            | Stmt::Fence
            | Stmt::Order
            | Stmt::Trap(_)
            | Stmt::Pause(_) => {}
            Stmt::Barrier(barrier) => {
                self.span = barrier.span;
                // Loads stay in flight across a barrier, unless their values are bound for shared memory.
                if self.pending.keys().any(|&var| var >= self.kernel.variables as usize) {
                    self.wait(false);
                }
                self.spend(INSTRUCTION);
                self.emit(Op::Barrier);
            }
            Stmt::If { condition, span, then, otherwise } => self.branch(condition, *span, then, otherwise),
            Stmt::Block(label, body) => self.labelled(*label, |this| this.statements(body)),
            Stmt::Loop { label, span, unroll, trips, body } => self.repeat(*label, *span, *unroll, *trips, body),
            Stmt::Exit(label) => self.exit(*label, Op::Jump { target: 0 }),
            Stmt::Copy(copy) => {
                let sources = [&copy.bursts, &copy.burst_bytes, &copy.gap_bytes, &copy.cache_mode];
                let operands = sources.map(|_| self.register(Value::default()));
                for (source, to) in sources.into_iter().zip(operands) {
                    let from = self.value(source, None);
                    self.emit(Op::Move { to, from, blend: false });
                }
                let access = Access {
                    array: None,
                    address: copy.address.clone(),
                    bytes: 1,
                    hints: Vec::new(),
                    read_only: false,
                    unseen: false,
                    known: Default::default(),
                    span: copy.span,
                };
                let site =
                    self.site(if copy.to_global { AccessKind::Store } else { AccessKind::Load }, &access, Vec::new());
                self.emit(Op::Copy { site: site as u32, operands: operands[0] });
            }
            Stmt::Reserve { count, tile_bytes, queue, span } => {
                let (count, tile_bytes) = (self.value(count, None), self.value(tile_bytes, None));
                self.span = *span;
                self.emit(Op::Reserve { count, tile_bytes, queue: *queue });
            }
        }
    }

    fn across_lanes(&mut self, result: u32, needed: bool, op: impl FnOnce(&mut Self, Reg) -> Op) {
        // A shuffle has about the latency of this many dependent instructions.
        self.spend(4 * INSTRUCTION);
        if needed {
            let to = self.temporary();
            let op = op(self, to);
            self.emit(op);
            self.assign(result as usize, |_, _| to);
        }
    }

    fn load(&mut self, kind: AccessKind, access: &Access, fields: &[Field<crate::ir::Var>]) -> Option<usize> {
        let loaded: Vec<_> =
            fields.iter().map(|f| SiteField { offset: f.offset, int: f.int, reg: self.temporary() }).collect();
        let site = self.access(kind, access, loaded.clone());
        for (field, loaded) in fields.iter().zip(loaded) {
            self.assign(field.value.0 as usize, |_, _| loaded.reg);
        }
        site
    }

    /// Returns the site, unless the access is a move between registers that nothing needs.
    fn access(&mut self, kind: AccessKind, access: &Access, fields: Vec<SiteField>) -> Option<usize> {
        let in_registers = access.array.is_some_and(|array| self.code.arrays[array].space == Space::Registers);
        if in_registers && fields.is_empty() {
            return None;
        }
        self.spend(if in_registers { 0 } else { INSTRUCTION });
        let site = self.site(kind, access, fields);
        self.emit(Op::Access { site: site as u32 });
        Some(site)
    }

    fn site(&mut self, kind: AccessKind, access: &Access, fields: Vec<SiteField>) -> usize {
        let (index, scale, offset) = self.address(&access.address);
        let site = self.code.sites.len();
        let cause = self.cause(access.span, Cause::Site(site));
        self.span = access.span;
        self.code.sites.push(Site {
            kind,
            array: access.array,
            index,
            scale,
            offset,
            bytes: access.bytes,
            fields,
            read_only: access.read_only,
            hints: access.hints.clone(),
            asynchronous: false,
            awaited: false,
            weight: self.weight,
            span: access.span,
            cause,
        });
        site
    }

    fn labelled(&mut self, label: Label, body: impl FnOnce(&mut Self)) {
        self.exits.push((label, Vec::new()));
        body(self);
        let jumps = self.exits.pop().map(|(_, jumps)| jumps);
        self.land(jumps.unwrap_or_default());
    }

    fn exit(&mut self, label: Label, jump: Op) {
        let jump = self.emit(jump);
        if let Some((_, jumps)) = self.exits.iter_mut().rev().find(|open| open.0 == label) {
            jumps.push(jump);
        }
    }

    fn branch(&mut self, condition: &Expr, span: Span, then: &[Stmt], otherwise: &[Stmt]) {
        let (mut matters, mut steers) = (false, false);
        for body in [then, otherwise] {
            each_statement(body, &mut |stmt| {
                let flow = Flow::of(self.kernel, stmt);
                steers |= flow.traffic || matches!(stmt, Stmt::Exit(_) | Stmt::Barrier(_));
                matters |= !flow.essential.is_empty() || flow.writes.iter().any(|&var| self.usage[var].needed);
            });
        }
        if !matters && !steers {
            // The compiler predicates both sides, which leaves only their cost.
            self.statements(then);
            return self.statements(otherwise);
        }
        if steers {
            self.wait_for([condition]);
        }
        let condition = self.value(condition, None);
        self.span = span;
        if let ([Stmt::Exit(label)], []) = (then, otherwise) {
            return self.exit(*label, Op::Branch { condition, when: true, target: 0 });
        }
        let mut skip = self.emit(Op::Branch { condition, when: false, target: 0 });
        let before = self.pending.clone();
        self.statements(then);
        let after_then = std::mem::replace(&mut self.pending, before);
        if !otherwise.is_empty() {
            let to_else = std::mem::replace(&mut skip, self.emit(Op::Jump { target: 0 }));
            self.land([to_else]);
            self.statements(otherwise);
        }
        self.land([skip]);
        self.pending.extend(after_then);
    }
}
