//! Loops: how many trips' loads are in flight together, and which loops need not run at all.

use super::Compiler;
use super::timeline::back_edge;
use crate::diagnostic::Span;
use crate::exec::code::{Op, Pc};
use crate::hint::HintKind;
use crate::ir::{BinaryOp, Expr, Label, MbarrierOp, Stmt, UnaryOp, Unroll, Var, each_statement};
use crate::passes::slice::Need;
use rustc_hash::{FxHashMap, FxHashSet};

/// nvcc unrolls no further by itself.
const MOST_TRIPS: u32 = 16;
/// ptxas unrolls no loop with more statements.
const SMALL_LOOP: u32 = 64;
/// One trip stands for at most this many, so that its cost fits 32 bits.
const MOST_WEIGHT: u64 = 1 << 14;

/// What the loops around a statement mean for it.
#[derive(Clone, Copy)]
pub struct Nest {
    pub label: Option<Label>,
    /// The innermost loop's trips whose loads go out together.
    pub batch: u32,
    /// How many trips one stands for.
    pub weight: u64,
    /// The innermost loop does nothing but test an mbarrier.
    pub only_tests: bool,
}

impl Nest {
    pub const OUTSIDE: Self = Self { label: None, batch: 1, weight: 1, only_tests: false };
}

/// What a loop's body holds, at any depth.
#[derive(Default)]
struct Contents {
    statements: u32,
    /// The registers that one trip's loads fill.
    load_words: u32,
    /// A store or an atomic, and a load that may not pass one.
    stores: bool,
    coherent_loads: bool,
    /// An access that reaches the caches, or anything else that must happen on every trip.
    effects: bool,
    tests: u32,
    /// It reads something that steers it and that other warps may change.
    polls: bool,
    /// A load whose value steers, and a fence, after which such a load sees what other warps have stored.
    steering_loads: bool,
    fences: bool,
    loops: bool,
    /// Jumps out of the loop.
    exits: u32,
    reads: FxHashMap<Var, u32>,
    writes: Vec<Var>,
    /// Variables that take a loaded value as it is, and those that are computed from one.
    loaded: FxHashSet<Var>,
    derived: FxHashSet<Var>,
    /// Variables that change other than by adding something.
    irregular: FxHashSet<Var>,
}

impl Compiler<'_> {
    pub(super) fn repeat(&mut self, label: Label, span: Span, unroll: Unroll, trips: Option<u64>, body: &[Stmt]) {
        let contents = self.contents(body);
        let whole = trips.map_or(u32::MAX, |trips| trips.clamp(1, u32::MAX.into()) as u32);
        let room = (f64::from(self.registers) * self.figures.unroll_register_share) as u32;
        let unrolled = match unroll {
            Unroll::Never => 1,
            Unroll::Auto if contents.loops => 1,
            Unroll::Auto if self.kernel.optimised && contents.statements > SMALL_LOOP => 1,
            Unroll::Auto => (room / contents.load_words.max(1)).clamp(1, MOST_TRIPS),
            Unroll::By(factor) => factor.clamp(1, u32::MAX.into()) as u32,
        }
        .min(whole);
        let batch = if contents.stores && contents.coherent_loads { 1 } else { unrolled };
        let stand_in = trips
            .filter(|&trips| trips.saturating_mul(self.nest.weight) <= MOST_WEIGHT && self.only_takes_time(&contents));

        self.settle();
        let outer = (self.nest, self.timeline.unrolled, self.timeline.waited);
        let only_tests = contents.tests == 1 && !contents.effects && !contents.loops;
        self.nest = Nest { label: Some(label), batch, weight: self.nest.weight * stand_in.unwrap_or(1), only_tests };
        (self.timeline.depth, self.timeline.unrolled) = (self.timeline.depth + 1, unrolled);
        for &var in &contents.writes {
            let is_loaded = contents.loaded.contains(&var) || (batch > 1 && contents.derived.contains(&var));
            self.timeline.carry(var, !contents.irregular.contains(&var) && !contents.derived.contains(&var), is_loaded);
        }
        self.labelled(label, |this| {
            let (target, loads_before) = (this.code.steps.len() as Pc, this.timeline.loads);
            (this.words_in_flight, this.latest_temporary) = (0, None);
            this.statements(body);
            // Loads whose values only a later trip reads stay in flight.
            let is_unread = |var: &Var| this.reads[var.0 as usize] == 0;
            let is_in_flight = this.timeline.loads > loads_before.max(this.timeline.waited);
            // A test at the loop's end has settled the arithmetic on the last loads already.
            let since_access = this.code.steps[target as usize..].iter().rev().map(|step| &step.op);
            let is_owed =
                since_access.take_while(|op| !matches!(op, Op::Global(_))).any(|op| matches!(op, Op::Owe { .. }));
            let is_used = this.timeline.dependent.mix.all > 0.0 || is_owed && ends_with_test(body);
            let waits = is_in_flight && (is_used || contents.loaded.iter().all(is_unread));
            this.settle();
            this.span = span;
            if stand_in.is_some() {
                return this.spend_back_edges(if unrolled == whole {
                    0
                } else {
                    this.nest.weight / u64::from(unrolled)
                });
            }
            if outer.0.label.is_none() && !only_tests {
                this.cut_short(label);
            }
            // A loop that is unrolled whole has no way back to pay for.
            let batch = if unrolled == whole { u32::MAX } else { unrolled };
            this.emit(Op::Repeat { target, batch, waits, polls: contents.polls }, &[]);
        });
        (self.nest, self.timeline.unrolled, self.timeline.depth) = (outer.0, outer.1, self.timeline.depth - 1);
        if contents.load_words > 0 {
            // An exit may come right after the loads.
            self.timeline.waited = self.timeline.waited.min(outer.2);
        }
    }

    fn spend_back_edges(&mut self, count: u64) {
        let edge = back_edge(self.figures);
        self.code.costs.push((0..count).fold(Default::default(), |all, _| edge.then(all)));
        self.emit(Op::Spend { cost: self.code.costs.len() as u32 - 1, long: false }, &[]);
    }

    /// Whether one trip can stand for all: the inner product of a tiled matrix kernel, say.
    fn only_takes_time(&self, contents: &Contents) -> bool {
        let is_private =
            |var: &Var| self.need(*var) == Need::None || contents.reads.get(var) == Some(&self.reads[var.0 as usize]);
        !contents.effects
            && contents.tests == 0
            && !contents.polls
            && contents.exits == 1
            && contents.writes.iter().all(is_private)
    }

    fn contents(&self, body: &[Stmt]) -> Contents {
        let (mut contents, mut inner, mut number) = (Contents::default(), FxHashSet::default(), self.passed);
        each_statement(body, &mut |stmt| {
            let (need, mut is_derived) = (self.needs.statements[number], false);
            (number, contents.statements) = (number + 1, contents.statements + 1);
            for expr in stmt.exprs() {
                expr.each_variable(&mut |var| {
                    *contents.reads.entry(var).or_default() += 1;
                    is_derived |= contents.derived.contains(&var);
                });
            }
            let traffic = stmt.accesses().into_iter().any(|access| self.reaches_caches(access));
            let results = stmt.results().into_iter().copied();
            match stmt {
                Stmt::Load(access, _) => {
                    let skips_l1 =
                        access.hints.iter().any(|hint| matches!(hint.kind, HintKind::L1Bypass | HintKind::LdCv));
                    contents.polls |= need >= Need::Steering && (access.known.fixed || skips_l1 && self.threads_talk);
                    contents.steering_loads |= need >= Need::Steering;
                    contents.load_words += if traffic { u32::from(access.bytes).div_ceil(4) } else { 0 };
                    contents.coherent_loads |=
                        traffic && !access.read_only && access.hints.iter().all(|hint| hint.kind != HintKind::LdNc);
                }
                Stmt::Store(..) | Stmt::Atomic(_) => {
                    contents.polls |= need >= Need::Steering && matches!(stmt, Stmt::Atomic(_));
                    contents.stores |= traffic;
                    contents.coherent_loads |= matches!(stmt, Stmt::Atomic(_));
                    contents.effects |= need > Need::None;
                }
                Stmt::Assign(var, Expr::Var(source)) if contents.loaded.contains(source) => {
                    contents.loaded.extend([*var])
                }
                Stmt::Mbarrier(mbarrier) if matches!(mbarrier.op, MbarrierOp::Test { .. }) => {
                    (contents.tests, contents.polls) = (contents.tests + 1, true);
                }
                Stmt::Block(label, _) => inner.extend([*label]),
                Stmt::Loop { label, .. } => contents.loops = inner.insert(*label),
                Stmt::Exit(label) => contents.exits += u32::from(!inner.contains(label)),
                Stmt::Matrix(matrix) => contents.effects |= matrix.asynchronous,
                Stmt::Pause(_) => contents.polls = true,
                Stmt::Fence => (contents.fences, contents.effects) = (true, true),
                Stmt::Assign(..) | Stmt::If { .. } | Stmt::Shuffle { .. } | Stmt::Ballot(..) | Stmt::Match(..) => {}
                Stmt::Reduce { .. } | Stmt::Trap(_) | Stmt::Order | Stmt::SyncWarp(_) => {}
                _ => contents.effects = true,
            }
            contents.effects |= traffic;
            for var in results {
                contents.writes.push(var);
                contents.loaded.extend(traffic.then_some(var));
                contents.derived.extend((traffic || is_derived).then_some(var));
                contents.irregular.extend((!matches!(stmt, Stmt::Assign(_, value) if is_step(value))).then_some(var));
            }
        });
        contents.polls |= contents.steering_loads && contents.fences && self.threads_talk;
        contents
    }
}

fn ends_with_test(body: &[Stmt]) -> bool {
    matches!(body.last(), Some(Stmt::If { then, .. }) if matches!(then[..], [Stmt::Exit(_)]))
}

/// Whether an expression only adds, as a counter's or a pointer's update does.
fn is_step(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(BinaryOp::Add | BinaryOp::Sub, ..) | Expr::Var(_) => true,
        Expr::Unary(UnaryOp::Cast, _, inner) => is_step(inner),
        _ => false,
    }
}
