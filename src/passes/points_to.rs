//! Finds the buffers that each access can reach, without running it.
//!
//! A pointer is followed through every assignment, in any order, so the answer may name a buffer too many.

use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::hint::{Hint, HintKind, Hinting, Operation};
use crate::ir::{Access, BinaryOp, Contents, Direction, Expr, Int, Kernel, Program, Stmt, buffer_of, each_statement};
use crate::sort::sort;

/// One instruction. Several can share a span, as in `a[i] += x` or a helper that is called twice.
#[derive(Clone, PartialEq)]
pub(crate) struct Reach {
    pub span: Span,
    /// An index into `Program::kernels`.
    pub kernel: usize,
    pub operation: Operation,
    pub writes: bool,
    /// For each lane; 0 for a bulk copy.
    pub bytes: u8,
    /// Indices into `Program::buffers`; none for shared or local memory.
    pub buffers: Vec<usize>,
    /// Those that the access itself has, or that its tensor may have been given.
    pub hints: Vec<Hint>,
    pub read_only: bool,
    pub lacks_intrinsics: bool,
}

impl Reach {
    pub fn hinting(&self) -> Hinting<'_> {
        Hinting { operation: self.operation, own: &self.hints, read_only: self.read_only }
    }
}

/// How the kernels use a buffer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub loaded: bool,
    pub stored: bool,
}

/// For each buffer.
pub(crate) fn uses(program: &Program) -> Vec<Uses> {
    let mut uses = vec![Uses::default(); program.buffers.len()];
    for reach in reaches(program) {
        for buffer in reach.buffers {
            uses[buffer].loaded |= !reach.writes;
            uses[buffer].stored |= reach.writes;
        }
    }
    uses
}

/// Every access of every kernel.
pub(crate) fn reaches(program: &Program) -> Vec<Reach> {
    let mut reaches = vec![];
    for flow in flows(program) {
        each_statement(&flow.kernel.body, &mut |statement| reaches.extend(flow.reach(statement)));
    }
    reaches
}

/// For each kernel.
pub(super) fn flows(program: &Program) -> Vec<Flow<'_>> {
    let mut flows: Vec<Flow> = (0..program.kernels.len()).map(|number| Flow::new(program, number)).collect_vec();
    for launch in program.launches() {
        for (parameter, argument) in launch.arguments.iter().enumerate() {
            flows[launch.kernel].assign(parameter, &Expr::Const(argument.unwrap_or(-1)));
        }
    }
    flows.iter_mut().for_each(Flow::settle);
    flows
}

/// What is known of a value.
#[derive(Clone, Default, PartialEq)]
struct Facts {
    /// Those that it may point into, sorted.
    buffers: Vec<usize>,
    /// As a tensor's cache mode, 0 disables L2.
    may_be_zero: bool,
}

impl Facts {
    fn or(mut self, other: Self) -> Self {
        self.buffers.extend(other.buffers);
        sort(&mut self.buffers);
        self.buffers.dedup();
        Self { may_be_zero: self.may_be_zero || other.may_be_zero, ..self }
    }

    /// What survives arithmetic.
    fn moved(self) -> Self {
        Self { may_be_zero: false, ..self }
    }
}

pub(super) struct Flow<'a> {
    program: &'a Program,
    number: usize,
    kernel: &'a Kernel,
    /// For each variable, then for the elements of each array, and then for those of each buffer.
    slots: Vec<Facts>,
    changed: bool,
}

impl<'a> Flow<'a> {
    fn new(program: &'a Program, number: usize) -> Self {
        let kernel = &program.kernels[number];
        let slots = vec![Facts::default(); kernel.variables as usize + kernel.arrays.len()];
        let mut flow = Self { program, number, kernel, slots, changed: true };
        let held = program.buffers.iter().map(|buffer| match &buffer.contents {
            Contents::Formula(formula) => flow.facts(formula).moved(),
            _ => Facts::default(),
        });
        let held: Vec<Facts> = held.collect_vec();
        flow.slots.extend(held);
        flow
    }

    fn settle(&mut self) {
        let kernel = self.kernel;
        while std::mem::take(&mut self.changed) {
            each_statement(&kernel.body, &mut |statement| self.follow(statement));
        }
    }

    /// Those that a pointer may point into.
    pub(super) fn buffers(&self, pointer: &Expr) -> Vec<usize> {
        self.facts(pointer).buffers
    }

    fn follow(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(result, value) | Stmt::Shuffle { result, value, .. } => self.assign(result.0 as usize, value),
            Stmt::Load(access, fields) => {
                for slot in self.memory_slots(access) {
                    let fields = fields.iter().filter(|field| access.array.is_some() || is_wide(field.int));
                    fields.for_each(|field| self.widen(field.value.0 as usize, self.slots[slot].clone()));
                }
            }
            Stmt::Store(access, fields) => {
                for slot in self.memory_slots(access) {
                    fields.iter().for_each(|field| self.assign(slot, &field.value));
                }
            }
            _ => {}
        }
    }

    /// The slots of what an access may read or write.
    fn memory_slots(&self, access: &Access) -> Vec<usize> {
        let first_array = self.kernel.variables as usize;
        let first_buffer = first_array + self.kernel.arrays.len();
        match access.array {
            Some(array) => vec![first_array + array],
            None => self.facts(&access.address).buffers.iter().map(|buffer| first_buffer + buffer).collect_vec(),
        }
    }

    fn reach(&self, statement: &Stmt) -> Option<Reach> {
        let at = |span, operation, address| Reach {
            span,
            kernel: self.number,
            operation,
            writes: matches!(operation, Operation::Store | Operation::Atomic),
            buffers: self.facts(address).buffers,
            bytes: 0,
            hints: vec![],
            read_only: false,
            lacks_intrinsics: false,
        };
        let (access, operation) = match statement {
            Stmt::Load(access, _) => (access, Operation::Load),
            Stmt::Store(access, _) => (access, Operation::Store),
            Stmt::Atomic(atomic) => (&atomic.access, Operation::Atomic),
            Stmt::Prefetch(access) => (access, Operation::Prefetch),
            Stmt::AsyncLoad { from, .. } => (from, Operation::AsyncCopy),
            Stmt::TensorCopy(copy) => {
                let writes = matches!(copy.direction, Direction::ToGlobal | Direction::ReduceToGlobal);
                return Some(Reach {
                    writes,
                    hints: copy.hints.clone(),
                    ..at(copy.span, Operation::BulkCopy, &copy.base)
                });
            }
            Stmt::Copy(copy) => {
                let operation = if copy.to_global() { Operation::Store } else { Operation::Load };
                let disables = self.facts(&copy.cache_mode).may_be_zero;
                let hints = if disables { vec![HintKind::L2Disable.into()] } else { vec![] };
                return Some(Reach { hints, ..at(copy.span, operation, &copy.address) });
            }
            _ => return None,
        };
        let reach = at(access.span, operation, &access.address);
        let buffers = if access.array.is_none() { reach.buffers } else { vec![] };
        (!access.unseen).then(|| Reach {
            buffers,
            bytes: access.bytes,
            hints: access.hints.clone(),
            read_only: access.read_only,
            lacks_intrinsics: access.known.lacks_intrinsics,
            ..reach
        })
    }

    fn assign(&mut self, slot: usize, value: &Expr) {
        self.widen(slot, self.facts(value));
    }

    fn widen(&mut self, slot: usize, facts: Facts) {
        let widened = facts.or(self.slots[slot].clone());
        self.changed |= widened != self.slots[slot];
        self.slots[slot] = widened;
    }

    fn facts(&self, value: &Expr) -> Facts {
        use BinaryOp::*;
        match value {
            Expr::Const(value) => {
                let buffer =
                    usize::try_from(buffer_of(*value)).ok().filter(|&buffer| buffer < self.program.buffers.len());
                Facts { buffers: buffer.into_iter().collect_vec(), may_be_zero: *value == 0 }
            }
            Expr::Var(variable) => self.slots.get(variable.0 as usize).cloned().unwrap_or_default(),
            // The distance between two pointers points nowhere.
            Expr::Binary(Sub, _, sides, _) if self.facts(&sides[1]).buffers.is_empty() => self.facts(&sides[0]).moved(),
            Expr::Binary(Add | And | Or | Xor | Min | Max, int, sides, _) if int.bits == 64 => {
                self.facts(&sides[0]).or(self.facts(&sides[1])).moved()
            }
            Expr::Unary(_, int, operand) if int.bits == 64 => self.facts(operand),
            Expr::Unary(_, _, operand) => Facts { buffers: vec![], ..self.facts(operand) },
            Expr::Fused(_, value) => self.facts(value),
            Expr::Select(parts) => self.facts(&parts[1]).or(self.facts(&parts[2])),
            _ => Facts::default(),
        }
    }
}

/// Whether a field can hold a pointer.
fn is_wide(int: Option<Int>) -> bool {
    int.is_some_and(|int| int.bits == 64)
}
