//! One walk over a kernel, which gives each address and condition its symbolic value, and finds the loads whose value
//! is already at hand.
//!
//! The walk's state is that of the path from the kernel's start. A log undoes it at the end of each branch.

use super::trips::{Carried, Repetition};
use super::values::{Operation, Value, Values};
use super::{Effect, Facts, Place, REACH, Usage};
use crate::collect::Collect;
use crate::hint::{Hint, HintKind};
use crate::ir::{Access, BinaryOp, Builtin, Expr, Int, Label, Space, Stmt, Var};
use crate::passes::tree::{Node, Unit, each, each_mut, is_movable};
use crate::sort::sort;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The longest chain of `&&` or `||` that is seen through.
const MOST_GUARDS: usize = 8;

/// One scalar of one load or store.
pub type Slot = u32;

/// What the survey found at a statement.
#[derive(Clone, Default)]
pub struct Notes {
    pub effect: Effect,
    /// The variables that it reads which are constant there.
    pub constants: Vec<(Var, i64)>,
    pub condition: Option<Value>,
    /// The slots of its fields, if later loads can repeat them.
    pub slots: Range<Slot>,
    /// For a load that repeats earlier accesses: the slot that has each field's value, and its type there.
    pub repeats: Vec<(Slot, Option<Int>)>,
    /// For a store: it writes what is there already.
    pub is_idle: bool,
    pub repetition: Option<Box<Repetition>>,
}

pub struct Survey {
    pub values: Values,
    pub facts: Facts,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    array: Option<usize>,
    address: Value,
    bytes: u8,
    /// The number of its list of hints.
    hints: usize,
    /// It is held only where this condition is true.
    guard: Option<Value>,
}

/// A scalar of memory that was loaded or stored on the path.
#[derive(Clone, Copy)]
struct Held {
    slot: Slot,
    int: Option<Int>,
    value: Value,
    place: Place,
    /// How many writes came before it.
    writes: usize,
}

enum Undo {
    Assigned(Var, Value),
    Held(Key, Option<Held>),
    Wrote,
    Guarded,
}

/// What a stretch of the path did.
#[derive(Default)]
struct Changes {
    variables: BTreeMap<Var, Value>,
    writes: Vec<Effect>,
    held: Vec<(Key, Held)>,
}

/// A block or a loop that the walk is in.
struct Open {
    label: Label,
    /// How much of the log holds at every jump to its end.
    common: Option<usize>,
    /// What the branches that ended in a jump did.
    skipped: Changes,
}

struct Walk<'a> {
    unit: &'a Unit<'a>,
    survey: Survey,
    usage: Usage,
    variables: Vec<Value>,
    held: FxHashMap<Key, Held>,
    writes: Vec<Effect>,
    log: Vec<Undo>,
    open: Vec<Open>,
    hint_lists: Vec<Vec<Hint>>,
    /// The conditions of earlier branches that the path is known to have taken.
    guards: Vec<Value>,
    slots: Slot,
}

impl Survey {
    /// Renews every node's notes.
    pub fn of(unit: &Unit, body: &mut [Node]) -> Self {
        let mut values = Values::new();
        let mut walk = Walk {
            unit,
            variables: (0..unit.kernel.variables).map(|_| values.unknown()).collect_vec(),
            survey: Self { values, facts: Facts::of(unit, body) },
            usage: Usage::of(unit, body),
            held: FxHashMap::default(),
            writes: Vec::new(),
            log: Vec::new(),
            open: Vec::new(),
            hint_lists: vec![Vec::new()],
            guards: Vec::new(),
            slots: 0,
        };
        walk.list(body);
        walk.survey
    }
}

impl Walk<'_> {
    /// Returns whether the list's end can be reached.
    fn list(&mut self, body: &mut [Node]) -> bool {
        let mut goes_on = true;
        for node in body {
            self.start_notes(node);
            goes_on &= match node.stmt {
                Stmt::If { .. } => self.branch(node),
                Stmt::Block(label, _) => self.labelled(label, &mut |walk| walk.list(&mut node.bodies[0])),
                Stmt::Loop { label, .. } => self.repeat(label, node),
                Stmt::Exit(label) => self.exit(label),
                _ => self.simple(node),
            };
        }
        goes_on
    }

    #[inline(never)]
    fn start_notes(&mut self, node: &mut Node) {
        let mut constants = Vec::new();
        node.each_read(&mut |var| {
            constants.extend(self.variables[var.0 as usize].constant().map(|value| (var, value)))
        });
        let condition = if let Stmt::If { condition, .. } = &node.stmt { Some(self.value(condition)) } else { None };
        let effect = self.effect(&node.stmt, &mut Self::value);
        node.notes = Notes { effect, constants, condition, ..Notes::default() };
    }

    fn value(&mut self, expr: &Expr) -> Value {
        let operation = match expr {
            Expr::Const(value) => return Value::of(*value),
            Expr::Var(var) => return self.variables[var.0 as usize],
            Expr::Fused(_, inner) => return self.value(inner),
            Expr::Opaque(..) | Expr::Builtin(Builtin::Cycles | Builtin::Nanoseconds, _) => {
                return self.survey.values.unknown();
            }
            Expr::Builtin(builtin, axis) => Operation::Builtin(*builtin, *axis),
            Expr::Binary(BinaryOp::Or, int, pair, _) if self.adds(pair) => Operation::Binary(BinaryOp::Add, *int),
            Expr::Binary(op, int, ..) => Operation::Binary(*op, *int),
            Expr::Unary(op, int, _) => Operation::Unary(*op, *int),
            Expr::Select(_) => Operation::Select,
            Expr::Float(op, format, ..) => Operation::Float(*op, *format),
        };
        let mut operands = [Value::default(); 3];
        for (value, operand) in operands.iter_mut().zip(expr.operands()) {
            *value = self.value(operand);
        }
        self.survey.values.apply(operation, operands)
    }

    /// Whether an `|` is an addition, as compilers like to write one.
    fn adds(&self, [a, b]: &[Expr; 2]) -> bool {
        matches!(b, Expr::Const(bits) if self.survey.facts.about(a).low.has_room_for(*bits))
    }

    fn effect(&mut self, stmt: &Stmt, address: &mut dyn FnMut(&mut Self, &Expr) -> Value) -> Effect {
        let mut place = |access: &Access| {
            let (fact, space) = (
                self.survey.facts.about(&access.address),
                access.array.map(|array| self.unit.kernel.arrays[array].space),
            );
            let is_read_only = access.hints.iter().any(|hint| hint.kind == HintKind::LdNc);
            // An access with a hint is inline PTX, which only ptxas looks into, and ptxas is told of no promise.
            let is_plain = access.hints.is_empty();
            Place {
                array: access.array,
                address: address(self, &access.address),
                bytes: access.bytes,
                member: access.known.member,
                is_private: self.unit.is_private(access),
                is_constant: is_read_only || is_plain && access.read_only || space == Some(Space::Constant),
                reserved_by: if is_plain { fact.must_come_from & self.survey.facts.restricted } else { 0 },
                may_come_from: fact.may_come_from,
            }
        };
        match stmt {
            Stmt::Load(access, _) => Effect::Read(place(access)),
            Stmt::Store(access, _) if is_movable(access) => Effect::Write(place(access)),
            Stmt::Store(access, _) | Stmt::AsyncLoad { to: access, .. } => Effect::Update(place(access)),
            Stmt::Atomic(atomic) => Effect::Update(place(&atomic.access)),
            Stmt::Matrix(matrix) if matrix.shared_bytes > 0 => Effect::Barrier,
            Stmt::Barrier(_) | Stmt::Order | Stmt::SyncWarp(_) | Stmt::Await(..) | Stmt::Mbarrier(_) => Effect::Barrier,
            Stmt::Fence | Stmt::Pause(_) | Stmt::TensorCopy(_) | Stmt::Copy(_) => Effect::Fence,
            _ => Effect::None,
        }
    }

    #[inline(never)]
    fn simple(&mut self, node: &mut Node) -> bool {
        node.notes.is_idle = self.is_idle(node);
        if node.notes.effect.is_write() {
            self.write(node.notes.effect);
        }
        let first_slot = self.slots;
        match (&node.stmt, node.movable()) {
            (Stmt::Assign(var, value), _) => {
                let value = self.value(value);
                self.assign(*var, value);
            }
            (Stmt::Load(..), Some((access, place))) => node.notes.repeats = self.load(node, access, place),
            (Stmt::Store(access, fields), Some((_, place))) if access.hints.is_empty() => {
                for (field, cell) in fields.iter().zip(node.layout()) {
                    let value = self.value(&cell.read(field.value.clone(), None));
                    self.hold(place.part(cell.offset, cell.bytes), 0, cell.int, value);
                }
            }
            (other, _) => other.results().into_iter().for_each(|&var| self.forget(var)),
        }
        node.notes.slots = first_slot..self.slots;
        true
    }

    fn is_idle(&mut self, node: &Node) -> bool {
        let (Stmt::Store(access, fields), Effect::Write(place)) = (&node.stmt, node.notes.effect) else { return false };
        access.hints.is_empty()
            && fields.iter().zip(node.layout()).all(|(field, cell)| {
                self.find(place.part(cell.offset, cell.bytes), 0)
                    .is_some_and(|held| held.value == self.value(&field.value))
            })
    }

    fn load(&mut self, node: &Node, access: &Access, place: Place) -> Vec<(Slot, Option<Int>)> {
        let (hints, cells) = (self.number_of(&access.hints), node.layout());
        let found = cells.iter().map(|cell| {
            let held = self.find(place.part(cell.offset, cell.bytes), hints)?;
            (held.int.is_some() == cell.int.is_some()).then_some(held)
        });
        let found = found.collect::<Option<Vec<_>>>().unwrap_or_default();
        for (number, (&var, cell)) in node.stmt.results().into_iter().zip(cells).enumerate() {
            let held = found.get(number);
            let value = held
                .filter(|held| held.int == cell.int)
                .map_or_else(|| self.survey.values.unknown(), |held| held.value);
            if held.is_none() {
                self.hold(place.part(cell.offset, cell.bytes), hints, cell.int, value);
            }
            self.assign(var, value);
        }
        found.iter().map(|held| (held.slot, held.int)).collect_vec()
    }

    fn number_of(&mut self, hints: &[Hint]) -> usize {
        self.hint_lists.iter().position(|known| known == hints).unwrap_or_else(|| {
            self.hint_lists.push(hints.to_vec());
            self.hint_lists.len() - 1
        })
    }

    fn find(&self, place: Place, hints: usize) -> Option<Held> {
        let guards = self.guards.iter().rev().take(MOST_GUARDS).copied().map(Some);
        [None].into_iter().chain(guards).find_map(|guard| {
            let held =
                self.held.get(&Key { array: place.array, address: place.address, bytes: place.bytes, hints, guard })?;
            let (place, since) = (place.between(&held.place), &self.writes[held.writes..]);
            let is_intact = || since.len() <= REACH && !since.iter().any(|write| self.survey.may_change(write, &place));
            (place.is_constant || is_intact()).then_some(*held)
        })
    }

    fn hold(&mut self, place: Place, hints: usize, int: Option<Int>, value: Value) {
        let key = Key { array: place.array, address: place.address, bytes: place.bytes, hints, guard: None };
        self.enter(key, Held { slot: self.slots, int, value, place, writes: self.writes.len() });
        self.slots += 1;
    }

    fn enter(&mut self, key: Key, held: Held) {
        self.log.push(Undo::Held(key, self.held.insert(key, held)));
    }

    fn assign(&mut self, var: Var, value: Value) {
        let old = std::mem::replace(&mut self.variables[var.0 as usize], value);
        // A temporary is read only on the path that wrote it.
        if !self.usage.is_temporary(var) {
            self.log.push(Undo::Assigned(var, old));
        }
    }

    fn forget(&mut self, var: Var) {
        let unknown = self.survey.values.unknown();
        self.assign(var, unknown);
    }

    fn write(&mut self, effect: Effect) {
        self.writes.push(effect);
        self.log.push(Undo::Wrote);
    }

    /// Goes back to when the log had this length.
    #[inline(never)]
    fn undo(&mut self, length: usize) -> Changes {
        let mut changes = Changes::default();
        for undo in self.log.drain(length..).rev() {
            match undo {
                Undo::Assigned(var, old) => {
                    changes.variables.entry(var).or_insert(std::mem::replace(&mut self.variables[var.0 as usize], old));
                }
                Undo::Held(key, Some(old)) => changes.held.extend(self.held.insert(key, old).map(|new| (key, new))),
                Undo::Held(key, None) => changes.held.extend(self.held.remove(&key).map(|new| (key, new))),
                Undo::Guarded => _ = self.guards.pop(),
                Undo::Wrote => changes.writes.extend(self.writes.pop()),
            }
        }
        self.open.iter_mut().for_each(|open| open.common = open.common.map(|common| common.min(length)));
        changes
    }

    /// Goes on from a point that the changes may or may not have come before.
    #[inline(never)]
    fn allow_for(&mut self, changes: Changes) {
        changes.variables.into_keys().for_each(|var| self.forget(var));
        changes.writes.into_iter().for_each(|effect| self.write(effect));
    }

    fn exit(&mut self, label: Label) -> bool {
        if let Some(open) = self.open.iter_mut().rfind(|open| open.label == label) {
            open.common.get_or_insert(self.log.len());
        }
        false
    }

    fn labelled(&mut self, label: Label, walk: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        self.open.push(Open { label, common: None, skipped: Changes::default() });
        let goes_on = walk(self);
        let Some(Open { common, skipped, .. }) = self.open.pop() else { return goes_on };
        if let Some(common) = common {
            let changes = self.undo(common);
            self.allow_for(changes);
        }
        // A jump to an outer label passes this end too, as far as its changes are concerned.
        self.allow_for(skipped);
        goes_on || common.is_some()
    }

    fn branch(&mut self, node: &mut Node) -> bool {
        let (condition, start) = (node.notes.condition.unwrap_or_default(), self.log.len());
        if let Some(constant) = condition.constant() {
            each_mut(&mut node.bodies[usize::from(constant != 0)], &mut |never| never.notes = Notes::default());
            return self.list(&mut node.bodies[usize::from(constant == 0)]);
        }
        let mut arms = [None, None];
        for ((arm, body), holds) in arms.iter_mut().zip(&mut node.bodies).zip([true, false]) {
            self.assume(condition, holds);
            let goes_on = self.list(body);
            let changes = self.undo(start);
            if goes_on {
                *arm = Some(changes);
            } else if let Some(Open { skipped, .. }) = self.open.last_mut() {
                skipped.variables.extend(changes.variables);
                skipped.writes.extend(changes.writes);
            }
        }
        self.join(condition, arms)
    }

    /// Notes the branches that must have been taken: that into the right side of `&&`, if the whole holds.
    #[inline(never)]
    fn assume(&mut self, condition: Value, holds: bool) {
        let mut guards = self.survey.values.implied_by(condition, holds, MOST_GUARDS);
        // ptxas merges loads under one predicate, but nvcc does not look from one branch into its twin.
        guards.extend((holds && self.unit.kernel.optimised).then_some(condition));
        self.log.extend(guards.iter().map(|_| Undo::Guarded));
        self.guards.append(&mut guards);
    }

    /// Goes on after a branch, from those of its arms that reach their end.
    #[inline(never)]
    fn join(&mut self, condition: Value, arms: [Option<Changes>; 2]) -> bool {
        let then_goes_on = arms[0].is_some();
        let (then, otherwise) = match arms {
            [None, None] => return false,
            [Some(then), Some(otherwise)] => (then, otherwise),
            [Some(only), None] | [None, Some(only)] => {
                self.assume(condition, then_goes_on);
                only.variables.into_iter().for_each(|(var, value)| self.assign(var, value));
                only.writes.into_iter().for_each(|effect| self.write(effect));
                return true;
            }
        };
        for &var in
            then.variables.keys().chain(otherwise.variables.keys().filter(|var| !then.variables.contains_key(var)))
        {
            let [a, b] =
                [&then, &otherwise].map(|arm| *arm.variables.get(&var).unwrap_or(&self.variables[var.0 as usize]));
            let either = self.survey.values.apply(Operation::Select, [condition, a, b]);
            self.assign(var, either);
        }
        if then.writes.is_empty() {
            for (key, held) in then.held.into_iter().filter(|(key, _)| key.guard.is_none()) {
                self.enter(Key { guard: Some(condition), ..key }, held);
            }
        }
        then.writes.into_iter().chain(otherwise.writes).for_each(|effect| self.write(effect));
        true
    }

    fn repeat(&mut self, label: Label, node: &mut Node) -> bool {
        let start = self.survey.values.now();
        let mut carried = self.allow_for_earlier_trips(&node.bodies[0]);
        self.labelled(label, &mut |walk| {
            walk.list(&mut node.bodies[0]);
            carried.iter_mut().for_each(|carried| carried.next = walk.variables[carried.var.0 as usize]);
            false
        });
        // In PTX a loop often leaves for the end of a block around it.
        let label = (!self.unit.kernel.optimised).then_some(label);
        node.notes.repetition =
            Some(Box::new(Repetition::new(&mut self.survey.values, start, carried, label, &node.bodies[0])));
        true
    }

    #[inline(never)]
    fn allow_for_earlier_trips(&mut self, body: &[Node]) -> Vec<Carried> {
        let mut written = Vec::new();
        each(body, &mut |node| {
            written.extend(node.stmt.results().into_iter().copied().filter(|&var| !self.usage.is_temporary(var)));
            if node.is_load() {
                return;
            }
            let anywhere = self.effect(&node.stmt, &mut |walk, _| walk.survey.values.unknown());
            if anywhere.is_write() {
                self.write(anywhere);
            }
        });
        sort(&mut written);
        written.dedup();
        let carry = |var: Var| {
            let first = self.variables[var.0 as usize];
            self.forget(var);
            let now = self.variables[var.0 as usize];
            Carried { var, first, now: now.base, next: now }
        };
        written.into_iter().map(carry).collect_vec()
    }
}
