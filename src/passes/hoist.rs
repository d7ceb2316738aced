//! Holds in a register what a loop loads from one address on every trip, and stores it afterwards if no one can tell.

use super::Change;
use super::analysis::{Effect, Place, REACH, Repetition, Survey};
use super::copy::Preview;
use super::tree::{Cell, Node, Unit, replace_each};
use crate::collect::Collect;
use crate::ir::{Access, Expr, Field, Label, Stmt, Var};
use rustc_hash::FxHashMap;

/// Takes accesses out of one level of loops. Returns whether there were any.
pub fn hoist_invariants(unit: &mut Unit, body: &mut Vec<Node>) -> bool {
    body.iter().any(|node| node.any(&Node::is_loop)) && {
        let mut survey = Survey::of(unit, body);
        hoist_in(unit, &mut survey, body)
    }
}

/// An outer loop goes first, as it can take an access out of a whole nest. Those within it wait for fresh notes.
fn hoist_in(unit: &mut Unit, survey: &mut Survey, list: &mut Vec<Node>) -> bool {
    let mut changed = false;
    for mut node in std::mem::take(list) {
        let mut after = Vec::new();
        if let Some(repetition) = node.notes.repetition.take()
            && (Loop::rewrite(unit, survey, &repetition, &mut node, list, &mut after)
                || rotate(survey, &repetition, &mut node, list))
        {
            changed = true;
        } else {
            node.bodies.iter_mut().for_each(|inner| changed |= hoist_in(unit, survey, inner));
        }
        list.push(node);
        list.append(&mut after);
    }
    changed
}

/// A test that must load its operands cannot be previewed. So those loads are made before the loop and at its end.
#[inline(never)]
fn rotate(survey: &Survey, repetition: &Repetition, node: &mut Node, before: &mut Vec<Node>) -> bool {
    let body = &mut node.bodies[0];
    let Some(test) = body.iter().position(|node| !node.is_assignment() && !node.is_load()) else { return false };
    let is_invariant =
        |node: &Node| node.movable().is_some_and(|(_, place)| survey.values.predates(place.address, repetition.start));
    let helps = body[test].as_exit_if().is_some()
        && body[..test].iter().any(Node::is_load)
        && body[test..].iter().any(is_invariant);
    if helps {
        before.extend_from_slice(&body[..test]);
        body.rotate_left(test);
    }
    helps
}

/// Something that a loop does to memory.
struct Use {
    effect: Effect,
    /// Those of a plain load or store.
    cells: Vec<Cell>,
    /// The number of the arm that it is in, if that always runs to its end.
    arm: Option<usize>,
    /// The loop is left after it, before anything more is loaded.
    is_last: bool,
}

/// Where the statements start that lead straight out of a loop, which has these labels inside it.
fn way_out(list: &[Node], inner_labels: &[Label]) -> usize {
    match list {
        [rest @ .., Node { stmt: Stmt::Exit(label), .. }] if !inner_labels.contains(label) => {
            let is_straight = |node: &Node| node.is_assignment() || matches!(node.stmt, Stmt::Store(..));
            rest.iter().rposition(|node| !is_straight(node)).map_or(0, |at| at + 1)
        }
        _ => list.len(),
    }
}

/// Visits each list, with a number if it is the arm of a branch and has no branch or exit of its own.
fn each_arm(
    list: &mut Vec<Node>,
    arm: Option<usize>,
    arms: &mut usize,
    visit: &mut dyn FnMut(&mut Vec<Node>, Option<usize>),
) {
    for node in list.iter_mut() {
        let is_branch = matches!(node.stmt, Stmt::If { .. });
        for inner in &mut node.bodies {
            *arms += 1;
            let runs_through = is_branch && inner.iter().all(|node| node.bodies.is_empty() && node.exits() == 0);
            each_arm(inner, runs_through.then_some(*arms), arms, visit);
        }
    }
    visit(list, arm);
}

/// A place that is held in registers while the loop runs.
struct Held {
    place: Place,
    cells: Vec<Cell>,
    registers: Vec<Var>,
    is_loaded: bool,
    /// Its store waits for the loop's end.
    is_deferred: bool,
}

struct Loop<'a, 'k> {
    unit: &'a mut Unit<'k>,
    survey: &'a mut Survey,
    repetition: &'a Repetition,
    uses: Vec<Use>,
    /// It is left only at its own end.
    has_one_end: bool,
    /// The `__restrict__` pointers that are made anew on each trip.
    renewed: u64,
    preview: Preview,
    /// The preview's labels. A jump to any other ends it, at `end`.
    labels: FxHashMap<Label, Label>,
    end: Label,
    is_past_test: bool,
    tried: usize,
    held: Vec<Held>,
    /// For the ends of the arms whose stores may change what is held.
    reloads: FxHashMap<usize, Vec<Node>>,
    before: Vec<Node>,
    after: Vec<Node>,
}

impl<'a, 'k> Loop<'a, 'k> {
    #[inline(never)]
    fn rewrite(
        unit: &'a mut Unit<'k>,
        survey: &'a mut Survey,
        repetition: &'a Repetition,
        node: &mut Node,
        before: &mut Vec<Node>,
        after: &mut Vec<Node>,
    ) -> bool {
        let (mut uses, mut inner_labels) = (Vec::new(), Vec::new());
        for inner in &node.bodies[0] {
            inner.each(&mut |it| {
                if let Stmt::Block(label, _) | Stmt::Loop { label, .. } = it.stmt {
                    inner_labels.push(label);
                }
            });
        }
        each_arm(&mut node.bodies[0], None, &mut 0, &mut |list, arm| {
            let way_out = way_out(list, &inner_labels);
            for (at, inner) in list.iter().enumerate().filter(|it| !matches!(it.1.notes.effect, Effect::None)) {
                let is_plain = inner.movable().is_some_and(|(access, _)| access.hints.is_empty());
                uses.push(Use {
                    effect: inner.notes.effect,
                    cells: if is_plain { inner.layout() } else { Vec::new() },
                    arm,
                    is_last: at >= way_out,
                });
            }
        });
        let mut renewed = 0;
        node.each(&mut |inner| inner.stmt.results().into_iter().for_each(|&var| renewed |= survey.facts.origin(var)));
        let mut this = Self {
            repetition,
            uses,
            has_one_end: node.exits() == 0,
            renewed,
            preview: Preview::default(),
            labels: FxHashMap::default(),
            end: unit.label(),
            is_past_test: false,
            tried: 0,
            held: Vec::new(),
            reloads: FxHashMap::default(),
            before: Vec::new(),
            after: Vec::new(),
            unit,
            survey,
        };
        let first_trip = this.follow_first_trip(&mut node.bodies[0], None);
        if this.held.is_empty() {
            return false;
        }
        each_arm(&mut node.bodies[0], None, &mut 0, &mut |list, arm| {
            list.extend(arm.and_then(|arm| this.reloads.remove(&arm)).unwrap_or_default());
        });
        replace_each(&mut node.bodies[0], &mut |inner, out| this.store_through_registers(inner, out));
        before.extend(this.before.into_iter().chain([Node::block(this.end, first_trip)]));
        *after = this.after;
        true
    }

    /// Previews as much of the list as is sure to run, and moves its invariant loads into the preview.
    fn follow_first_trip(&mut self, list: &mut Vec<Node>, inner_loop: Option<&Repetition>) -> Vec<Node> {
        let (mut ahead, mut rest) = (Vec::new(), std::mem::take(list).into_iter());
        while let Some(mut node) = rest.next() {
            if let Some(moves) = self.hoist(&node, &mut ahead) {
                moves.iter().for_each(|it| self.preview.pass(self.unit, it, &mut ahead));
                list.extend(moves);
                continue;
            }
            let is_followed = self.follow_exit(&node, inner_loop, &mut ahead) || node.exits() == 0;
            if let Stmt::Block(label, _) | Stmt::Loop { label, .. } = node.stmt {
                let own = *self.labels.entry(label).or_insert(self.unit.label());
                ahead.push(Node::block(
                    own,
                    self.follow_first_trip(&mut node.bodies[0], node.notes.repetition.as_deref()),
                ));
            }
            self.follow_branch(&mut node, &mut ahead);
            self.preview.pass(self.unit, &node, &mut ahead);
            list.push(node);
            if !is_followed {
                list.extend(rest.by_ref());
            }
        }
        ahead
    }

    /// nvcc makes a loop for each arm of a branch that goes the same way on every trip and in every lane.
    #[inline(never)]
    fn follow_branch(&mut self, node: &mut Node, ahead: &mut Vec<Node>) {
        let (Stmt::If { condition, span, .. }, Some(value)) = (&node.stmt, node.notes.condition) else { return };
        let is_fixed =
            self.survey.values.predates(value, self.repetition.start) && !self.survey.facts.about(condition).varies;
        let is_followed = is_fixed && !self.unit.kernel.optimised && node.exits() == 0;
        let Some(condition) = self.preview.value(condition).filter(|_| is_followed) else { return };
        let branch = Node::from(Stmt::If { condition, span: *span, then: Vec::new(), otherwise: Vec::new() });
        let mut bodies = Vec::new();
        for arm in &mut node.bodies {
            bodies.push(self.follow_first_trip(arm, None));
            arm.iter().for_each(|inner| self.preview.lose(inner));
        }
        ahead.push(Node { bodies, ..branch });
    }

    /// Follows the loop's test, and any branch that goes the same way on every trip.
    #[inline(never)]
    fn follow_exit(&mut self, node: &Node, inner_loop: Option<&Repetition>, ahead: &mut Vec<Node>) -> bool {
        let (Some((condition, label)), Stmt::If { span, .. }) = (node.as_exit_if(), &node.stmt) else { return false };
        // An inner loop's test need only go the same way on its first trip.
        let values = &mut self.survey.values;
        let first = node.notes.condition.and_then(|it| inner_loop.map_or(Some(it), |inner| inner.at_first(values, it)));
        let is_invariant = first.is_some_and(|it| values.predates(it, self.repetition.start));
        let inner = self.labels.get(&label).copied();
        let is_test = !is_invariant && inner.is_none() && !std::mem::replace(&mut self.is_past_test, true);
        let Some(condition) = self.preview.value(condition).filter(|_| is_invariant || is_test) else { return false };
        ahead.push(Node::exit_if(condition, *span, inner.unwrap_or(self.end)));
        true
    }

    /// Returns what takes a load's place. A store is only noted, for `store_through_registers`.
    #[inline(never)]
    fn hoist(&mut self, node: &Node, ahead: &mut Vec<Node>) -> Option<Vec<Node>> {
        let (access, place) = node.movable()?;
        // A hinted load in a loop that does not count may be waiting for another block.
        let may_move = access.hints.is_empty() || node.is_load() && self.repetition.test.is_some();
        if !may_move || self.tried == REACH || !self.survey.values.predates(place.address, self.repetition.start) {
            return None;
        }
        self.tried += 1;
        let address = self.preview.value(&access.address)?;
        let (access, place) =
            (Access { address, ..access.clone() }, Place { reserved_by: place.reserved_by & !self.renewed, ..place });
        if node.is_load() {
            self.load_ahead(node, access, place, ahead)
        } else {
            self.defer(node.layout(), access, place, ahead);
            None
        }
    }

    fn load_ahead(&mut self, node: &Node, access: Access, place: Place, ahead: &mut Vec<Node>) -> Option<Vec<Node>> {
        let cells = node.layout();
        let is_own_store =
            |it: &Use| matches!(it.effect, Effect::Write(other) if other.is(&place) && it.cells == cells);
        let mut threats = self
            .uses
            .iter()
            .filter(|it| !it.is_last && !is_own_store(it) && self.survey.may_change(&it.effect, &place));
        // What the loop's test needs can be loaded again in the one arm that may change it.
        let arm = match threats.next() {
            Some(first) if self.is_past_test || self.unit.kernel.optimised || threats.any(|it| it.arm != first.arm) => {
                return None;
            }
            Some(first) => Some(first.arm?),
            None => None,
        };
        if self.held.iter().any(|held| held.place.is(&place)) {
            return None;
        }
        self.unit.record(&access, Change::Hoisted);
        let address =
            if arm.is_some() { self.unit.keep(access.address.clone(), ahead) } else { access.address.clone() };
        let held = self.hold(place, cells);
        held.is_loaded = true;
        let (load, registers) = (
            Node::from(Stmt::Load(Access { address, ..access }, held.fields(|register| register))),
            held.registers.clone(),
        );
        arm.into_iter().for_each(|arm| self.reloads.entry(arm).or_default().push(load.clone()));
        ahead.push(load);
        let results = node.stmt.results().into_iter().zip(registers);
        Some(results.map(|(&var, register)| Node::assign(var, Expr::Var(register))).collect_vec())
    }

    fn defer(&mut self, cells: Vec<Cell>, access: Access, place: Place, ahead: &mut Vec<Node>) {
        let is_loaded = self.held.iter().any(|held| held.is_loaded && held.place.is(&place) && held.cells == cells);
        let observers = self.uses.iter().filter(|it| self.survey.may_observe(&it.effect, &place)).count();
        // The store itself, and the load that has been moved, are the only ones allowed.
        if self.unit.kernel.optimised || !self.has_one_end || observers != 1 + usize::from(is_loaded) {
            return;
        }
        self.unit.record(&access, Change::KeptInRegister);
        let (address, has_run, span) =
            (self.unit.keep(access.address.clone(), ahead), self.unit.variable(), access.span);
        self.before.push(Node::assign(has_run, Expr::Const(0)));
        ahead.push(Node::assign(has_run, Expr::Const(1)));
        let held = self.hold(place, cells);
        held.is_deferred = true;
        let then = vec![Stmt::Store(Access { address, ..access }, held.fields(Expr::Var))];
        self.after.push(Stmt::If { condition: Expr::Var(has_run), span, then, otherwise: Vec::new() }.into());
    }

    fn hold(&mut self, place: Place, cells: Vec<Cell>) -> &mut Held {
        let at = self.held.iter().position(|held| held.place.is(&place)).unwrap_or_else(|| {
            let registers = cells.iter().map(|_| self.unit.variable()).collect_vec();
            self.held.push(Held { place, cells, registers, is_loaded: false, is_deferred: false });
            self.held.len() - 1
        });
        &mut self.held[at]
    }

    fn store_through_registers(&self, mut node: Node, out: &mut Vec<Node>) {
        if let (Effect::Write(place), cells) = (node.notes.effect, node.layout())
            && let Some(held) = self.held.iter().find(|held| held.place.is(&place) && held.cells == cells)
            && let Stmt::Store(_, fields) = &mut node.stmt
        {
            for (field, &register) in fields.iter_mut().zip(&held.registers) {
                out.push(Node::assign(register, std::mem::replace(&mut field.value, Expr::Var(register))));
            }
            if held.is_deferred {
                return;
            }
        }
        out.push(node);
    }
}

impl Held {
    fn fields<T>(&self, value: fn(Var) -> T) -> Vec<Field<T>> {
        let field =
            |(cell, &register): (&Cell, &Var)| Field { offset: cell.offset, int: cell.int, value: value(register) };
        self.cells.iter().zip(&self.registers).map(field).collect_vec()
    }
}
