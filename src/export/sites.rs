//! Finds the buffers that each access in the source can reach, without running it.
//!
//! A pointer is followed through every assignment, in any order, so the answer may name a buffer too many but never
//! one too few.

use crate::diagnostic::Span;
use crate::ir::{Access, BinaryOp, Expr, Kernel, POINTER_BITS, Program, Step, Stmt};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Load,
    Store,
    Atomic,
    AsyncCopy,
}

/// One instruction. Several can share a span, as in `a[i] += x` or a helper that is called twice.
#[derive(Clone, PartialEq)]
pub(super) struct Site {
    pub span: Span,
    pub operation: Operation,
    /// Indices into `Program::buffers`; none for shared or local memory.
    pub buffers: Vec<usize>,
    /// An intrinsic, inline PTX or `volatile` overrides the buffer's hints.
    pub has_own_hints: bool,
    pub read_only: bool,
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
    for site in sites(program) {
        for buffer in site.buffers {
            uses[buffer].loaded |= matches!(site.operation, Operation::Load | Operation::AsyncCopy);
            uses[buffer].stored |= matches!(site.operation, Operation::Store | Operation::Atomic);
        }
    }
    uses
}

pub(super) fn sites(program: &Program) -> Vec<Site> {
    let new = |kernel| Flow::new(kernel, program.buffers.len());
    let mut flows: Vec<Flow> = program.kernels.iter().map(new).collect();
    for step in &program.steps {
        let Step::Launch(launch) = step else { continue };
        for (parameter, argument) in launch.arguments.iter().enumerate() {
            flows[launch.kernel].assign(parameter, &Expr::Const(argument.unwrap_or(0)));
        }
    }
    flows.into_iter().flat_map(Flow::settle).collect()
}

struct Flow<'a> {
    kernel: &'a Kernel,
    buffers: usize,
    /// The buffers that each variable, and then each array's elements, may point into.
    targets: Vec<Vec<usize>>,
    changed: bool,
    sites: Vec<Site>,
}

impl<'a> Flow<'a> {
    fn new(kernel: &'a Kernel, buffers: usize) -> Self {
        let targets = vec![vec![]; kernel.variables as usize + kernel.arrays.len()];
        Self { kernel, buffers, targets, changed: true, sites: vec![] }
    }

    fn settle(mut self) -> Vec<Site> {
        while std::mem::take(&mut self.changed) {
            self.sites.clear();
            self.walk(&self.kernel.body);
        }
        self.sites
    }

    fn walk(&mut self, body: &[Stmt]) {
        let first_array = self.kernel.variables as usize;
        for statement in body {
            match statement {
                Stmt::Assign(result, value) | Stmt::Shuffle { result, value, .. } => {
                    self.assign(result.0 as usize, value);
                }
                Stmt::Load(access, fields) => {
                    self.record(access, Operation::Load);
                    let held = access.array.map_or(vec![], |array| self.targets[first_array + array].clone());
                    fields.iter().for_each(|field| self.widen(field.value.0 as usize, &held));
                }
                Stmt::Store(access, fields) => {
                    self.record(access, Operation::Store);
                    if let Some(array) = access.array {
                        fields.iter().for_each(|field| self.assign(first_array + array, &field.value));
                    }
                }
                Stmt::Atomic(atomic) => self.record(&atomic.access, Operation::Atomic),
                Stmt::AsyncLoad { from: access, .. } => self.record(access, Operation::AsyncCopy),
                Stmt::Copy(copy) => self.sites.push(Site {
                    span: copy.span,
                    operation: if copy.to_global { Operation::Store } else { Operation::Load },
                    buffers: self.targets_of(&copy.address),
                    has_own_hints: false,
                    read_only: false,
                }),
                Stmt::If { then, otherwise, .. } => {
                    self.walk(then);
                    self.walk(otherwise);
                }
                Stmt::Block(_, body) | Stmt::Loop { body, .. } => self.walk(body),
                _ => {}
            }
        }
    }

    fn record(&mut self, access: &Access, operation: Operation) {
        let buffers = if access.array.is_none() { self.targets_of(&access.address) } else { vec![] };
        let (has_own_hints, read_only) = (!access.hints.is_empty(), access.read_only);
        self.sites.push(Site { span: access.span, operation, buffers, has_own_hints, read_only });
    }

    fn assign(&mut self, slot: usize, value: &Expr) {
        self.widen(slot, &self.targets_of(value));
    }

    fn widen(&mut self, slot: usize, buffers: &[usize]) {
        for buffer in buffers {
            if !self.targets[slot].contains(buffer) {
                self.targets[slot].push(*buffer);
                self.changed = true;
            }
        }
    }

    fn targets_of(&self, value: &Expr) -> Vec<usize> {
        use BinaryOp::*;
        let either = |a, b| [self.targets_of(a), self.targets_of(b)].concat();
        match value {
            Expr::Const(value) => {
                let buffer = usize::try_from((value >> POINTER_BITS) - 1).ok();
                buffer.filter(|&buffer| buffer < self.buffers).into_iter().collect()
            }
            Expr::Var(variable) => self.targets[variable.0 as usize].clone(),
            // The distance between two pointers points nowhere.
            Expr::Binary(Sub, _, sides, _) if self.targets_of(&sides[1]).is_empty() => self.targets_of(&sides[0]),
            Expr::Binary(Add | And | Or | Xor | Min | Max, int, sides, _) if int.bits == 64 => {
                either(&sides[0], &sides[1])
            }
            Expr::Unary(_, int, operand) if int.bits == 64 => self.targets_of(operand),
            Expr::Select(parts) => either(&parts[1], &parts[2]),
            _ => vec![],
        }
    }
}
