//! Ways to reach the parts of expressions and statements.

use super::{Access, Atomic, AtomicOp, Barrier, BulkCopy, Direction, Expr, Matrix, Mbarrier, MbarrierOp, Stmt, Var};
use crate::collect::Collect;

impl Expr {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Const(_) | Self::Var(_) | Self::Builtin(..) => &[],
            Self::Binary(_, _, operands, _) => &**operands,
            Self::Unary(_, _, operand) | Self::Fused(_, operand) => std::slice::from_ref(operand),
            Self::Select(operands) => &**operands,
            Self::Float(_, _, operands, _) | Self::Opaque(operands, _) => operands,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Const(_) | Self::Var(_) | Self::Builtin(..) => &mut [],
            Self::Binary(_, _, operands, _) => &mut **operands,
            Self::Unary(_, _, operand) | Self::Fused(_, operand) => std::slice::from_mut(operand),
            Self::Select(operands) => &mut **operands,
            Self::Float(_, _, operands, _) | Self::Opaque(operands, _) => operands,
        }
    }

    pub fn each_variable(&self, visit: &mut dyn FnMut(Var)) {
        match self {
            Self::Var(var) => visit(*var),
            _ => self.operands().iter().for_each(|operand| operand.each_variable(visit)),
        }
    }
}

/// Calls `visit` on these statements and all within them.
pub fn each_statement<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies().into_iter().for_each(|inner| each_statement(inner, visit));
    }
}

/// The same, for changing them.
pub fn each_statement_mut(body: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies_mut().into_iter().for_each(|inner| each_statement_mut(inner, visit));
    }
}

/// Writes each list of a statement's own parts once, for both shared and mutable references.
macro_rules! parts {
    ($bodies:ident, $accesses:ident, $exprs:ident, $results:ident $(, $mutable:tt)?) => {
        pub fn $bodies(&$($mutable)? self) -> Vec<&$($mutable)? Vec<Self>> {
            match self {
                Self::If { then, otherwise, .. } => vec![then, otherwise],
                Self::Block(_, body) | Self::Loop { body, .. } => vec![body],
                _ => vec![],
            }
        }

        /// Those that go lane by lane, which the two kinds of bulk copy do not.
        pub fn $accesses(&$($mutable)? self) -> Vec<&$($mutable)? Access> {
            match self {
                Self::Load(access, _) | Self::Store(access, _) | Self::Prefetch(access) => vec![access],
                Self::Atomic(atomic) => vec![&$($mutable)? atomic.access],
                Self::AsyncLoad { from, to, .. } => vec![from, to],
                _ => vec![],
            }
        }

        /// What it reads, with an access's address first.
        pub fn $exprs(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
            match self {
                Self::Assign(_, value) | Self::Pause(value) | Self::SyncWarp(value) => vec![value],
                Self::Ballot(_, value, members) | Self::Match(_, value, members) => vec![value, members],
                Self::Load(Access { address, .. }, _) | Self::Prefetch(Access { address, .. }) => vec![address],
                Self::Store(Access { address, .. }, fields) => {
                    [address].into_iter().chain(fields.into_iter().map(|field| &$($mutable)? field.value)).collect_vec()
                }
                Self::Atomic(atomic) => match &$($mutable)? **atomic {
                    Atomic { access: Access { address, .. }, op: AtomicOp::ExchangeIf(expected), operand, .. } => {
                        vec![address, operand, expected]
                    }
                    Atomic { access: Access { address, .. }, operand, .. } => vec![address, operand],
                },
                Self::AsyncLoad { from, to, read } => vec![&$($mutable)? from.address, &$($mutable)? to.address, read],
                Self::TensorCopy(copy) => {
                    let mut all = vec![&$($mutable)? copy.base, &$($mutable)? copy.element_bytes, &$($mutable)? copy.offset];
                    for super::Axis { size, stride, start, length } in &$($mutable)? copy.axes {
                        all.extend([size, stride, start, length]);
                    }
                    if let Direction::ToShared(_, barrier) = &$($mutable)? copy.direction {
                        all.push(barrier);
                    }
                    all
                }
                Self::Matrix(matrix) => (&$($mutable)? matrix.inputs).into_iter().collect_vec(),
                Self::Shuffle { value, lane, members, .. } => vec![value, lane, members],
                Self::Reduce { value, mask, .. } => vec![value, mask],
                Self::Barrier(barrier) => {
                    let Barrier { id, threads, count, .. } = &$($mutable)? **barrier;
                    [id].into_iter().chain(threads).chain(count.into_iter().map(|(_, condition)| condition)).collect_vec()
                }
                Self::Mbarrier(mbarrier) => match &$($mutable)? **mbarrier {
                    Mbarrier { offset, op: MbarrierOp::Init(other) | MbarrierOp::Test { parity: other, .. }, .. } => {
                        vec![offset, other]
                    }
                    Mbarrier { offset, op: MbarrierOp::Arrive { count, bytes, .. }, .. } => vec![offset, count, bytes],
                    Mbarrier { offset, op: MbarrierOp::AfterCopies { .. }, .. } => vec![offset],
                },
                Self::If { condition, .. } => vec![condition],
                Self::Copy(copy) => {
                    let BulkCopy { address, bursts, burst_bytes, gap_bytes, cache_mode, in_cube, .. } = &$($mutable)? **copy;
                    vec![address, bursts, burst_bytes, gap_bytes, cache_mode, in_cube]
                }
                Self::Reserve { bytes, tiles, .. } => vec![bytes, tiles],
                Self::Pipe(_, _, operand) => vec![operand],
                Self::Commit(_) | Self::Await(..) | Self::Fence | Self::Order | Self::Trap(_) | Self::Block(..) | Self::Loop { .. } | Self::Exit(_) => vec![],
            }
        }

        /// The variables that it writes.
        pub fn $results(&$($mutable)? self) -> Vec<&$($mutable)? Var> {
            match self {
                Self::Assign(result, _) | Self::Ballot(result, ..) | Self::Match(result, ..) => vec![result],
                Self::Shuffle { result, .. } | Self::Reduce { result, .. } => vec![result],
                Self::Load(_, fields) => fields.into_iter().map(|field| &$($mutable)? field.value).collect_vec(),
                Self::Atomic(atomic) => (&$($mutable)? atomic.result).into_iter().collect_vec(),
                Self::Matrix(matrix) => {
                    let Matrix { outputs, .. } = &$($mutable)? **matrix;
                    outputs.into_iter().collect_vec()
                }
                Self::Barrier(barrier) => (&$($mutable)? barrier.count).into_iter().map(|(result, _)| result).collect_vec(),
                Self::Mbarrier(mbarrier) => match &$($mutable)? mbarrier.op {
                    MbarrierOp::Arrive { parity, .. } => parity.into_iter().collect_vec(),
                    MbarrierOp::Test { result, .. } => vec![result],
                    _ => vec![],
                },
                _ => vec![],
            }
        }
    };
}

#[allow(clippy::into_iter_on_ref, reason = "one spelling serves both kinds of reference")]
impl Stmt {
    parts!(bodies, accesses, exprs, results);
    parts!(bodies_mut, accesses_mut, exprs_mut, results_mut, mut);
}
