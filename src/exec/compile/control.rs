//! Branches and blocks, as jumps.

use super::Compiler;
use super::instructions::Mix;
use super::timeline::Made;
use crate::diagnostic::Span;
use crate::exec::code::{Op, Pc};
use crate::exec::values::Reg;
use crate::ir::{Expr, Label, Stmt, each_statement};
use crate::passes::slice::Need;

/// The assembler runs an `if` this short under a predicate, so every warp pays for it.
const PREDICATED_STATEMENTS: usize = 3;
/// A branch, and for most the two instructions that bring its lanes together again.
const BRANCH_INSTRUCTIONS: f64 = 2.0;

/// A jump whose target is still to come, and the latest load that is back when it is taken.
#[derive(Clone, Copy)]
pub struct Jump {
    step: usize,
    waited: u32,
}

/// A block or loop that is being compiled, with the jumps that leave it.
pub struct Open {
    label: Label,
    jumps: Vec<Jump>,
}

impl Compiler<'_> {
    pub(super) fn jump(&mut self, condition: Option<(Reg, bool)>) -> Jump {
        match condition {
            Some((reg, when)) => self.emit(Op::Branch { when, target: 0 }, &[reg]),
            None => self.emit(Op::Jump { target: 0 }, &[]),
        }
        Jump { step: self.code.steps.len() - 1, waited: self.timeline.waited }
    }

    /// Makes the next step a jump's target.
    pub(super) fn land(&mut self, jump: Jump) {
        let here = self.code.steps.len() as Pc;
        if let Op::Branch { target, .. } | Op::Jump { target } = &mut self.code.steps[jump.step].op {
            *target = here;
        }
        (self.timeline.waited, self.latest_temporary) = (self.timeline.waited.min(jump.waited), None);
    }

    pub(super) fn labelled(&mut self, label: Label, body: impl FnOnce(&mut Self)) {
        self.open.push(Open { label, jumps: Vec::new() });
        body(self);
        let jumps = self.open.pop().map_or(Vec::new(), |open| open.jumps);
        if !jumps.is_empty() {
            self.settle();
        }
        jumps.into_iter().for_each(|jump| self.land(jump));
    }

    pub(super) fn exit(&mut self, label: Label, condition: Option<Reg>) {
        if condition.is_none() {
            self.timeline.charge(Made::default(), Mix::plain(0.5), 0.0);
            self.settle();
        }
        let jump = self.jump(condition.map(|reg| (reg, true)));
        if let Some(open) = self.open.iter_mut().rev().find(|open| open.label == label) {
            open.jumps.push(jump);
        }
    }

    fn pass_over(&mut self, body: &[Stmt]) {
        each_statement(body, &mut |_| self.passed += 1);
    }

    pub(super) fn branch(&mut self, condition: &Expr, span: Span, sides: [&[Stmt]; 2], need: Need) {
        let [then, otherwise] = sides;
        let is_straight = |stmt: &Stmt| stmt.bodies().is_empty() && !matches!(stmt, Stmt::Exit(_) | Stmt::Barrier(_));
        let is_predicated = then.len() + otherwise.len() <= PREDICATED_STATEMENTS
            && sides.iter().all(|side| side.iter().all(is_straight));
        let only_computes =
            is_predicated && sides.iter().all(|side| side.iter().all(|stmt| matches!(stmt, Stmt::Assign(..))));
        if need > Need::None && !only_computes {
            self.wait_for([condition]);
        }
        let tested = self.timeline.compute(condition);
        if need == Need::None {
            self.statements(then);
            return self.statements(otherwise);
        }
        self.span = span;
        let condition = self.value(condition, need);
        if let Some(constant) = self.constant_in(condition) {
            let run =
                |this: &mut Self, side, is_taken| if is_taken { this.statements(side) } else { this.pass_over(side) };
            run(self, then, constant != 0);
            return run(self, otherwise, constant == 0);
        }
        if is_predicated {
            then.iter().chain(otherwise).for_each(|stmt| self.prepare(stmt));
            if then.iter().flat_map(Stmt::accesses).any(|access| self.reaches_caches(access)) {
                self.spend_before_access();
            }
        } else {
            // Unrolling leaves one test for all its trips.
            let leaves_loop = matches!(sides, [[Stmt::Exit(label)], []] if Some(*label) == self.nest.label);
            self.timeline.charge(
                tested,
                Mix::plain(if leaves_loop { 1.0 / f64::from(self.timeline.unrolled) } else { BRANCH_INSTRUCTIONS }),
                0.0,
            );
            self.spend_unless_few();
            if self.timeline.dependent.mix.all > 0.0 {
                self.settle();
            }
        }
        self.span = span;
        if let [[Stmt::Exit(label)], []] = sides {
            self.passed += 1;
            return self.exit(*label, Some(condition));
        }
        let mut skip = self.jump(Some((condition, false)));
        self.side(then, is_predicated);
        if !otherwise.is_empty() {
            let to_else = std::mem::replace(&mut skip, self.jump(None));
            self.land(to_else);
            self.side(otherwise, is_predicated);
        }
        self.land(skip);
    }

    fn side(&mut self, body: &[Stmt], is_predicated: bool) {
        self.statements(body);
        if !is_predicated {
            self.settle();
        }
    }
}
