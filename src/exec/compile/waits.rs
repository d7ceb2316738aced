//! Where a warp waits for its loads, and where it pays for the instructions so far.

use super::Compiler;
use super::timeline::Run;
use crate::exec::code::Op;
use crate::ir::{Access, Expr, Space, Stmt};

/// Runs of fewer instructions may be paid for a little later than they happen, which spares a step.
const FEW: f64 = 6.0;
/// After this many, other warps get their turn.
const MANY: f64 = 48.0;

impl Compiler<'_> {
    pub(super) fn reaches_caches(&self, access: &Access) -> bool {
        !access.unseen && access.array.is_none_or(|array| self.kernel.arrays[array].space == Space::Local)
    }

    /// Does what must come before a statement.
    pub(super) fn prepare(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Load(access, _) if self.reaches_caches(access) => {
                self.wait_for([&access.address]);
                let room = f64::from(self.registers) * self.figures.loads_register_share;
                if f64::from(self.words_in_flight) >= room && self.timeline.dependent.mix.all > 0.0 {
                    self.wait(false);
                }
            }
            Stmt::Store(access, _) if !self.reaches_caches(access) => {}
            Stmt::Atomic(atomic) if !self.reaches_caches(&atomic.access) => {}
            // Loads and the arithmetic on them pass a barrier, unless it is there for their results.
            Stmt::Barrier(_) | Stmt::Mbarrier(_) if self.shared_awaits_load() => self.wait(false),
            Stmt::Barrier(_) | Stmt::Mbarrier(_) => self.wait_for(stmt.exprs()),
            Stmt::Matrix(matrix) if matrix.asynchronous => {
                self.wait_for(&matrix.inputs);
                self.spend_unless_few();
            }
            Stmt::Await(..) | Stmt::Pause(_) | Stmt::Fence => self.spend(),
            Stmt::Store(..)
            | Stmt::Atomic(_)
            | Stmt::AsyncLoad { .. }
            | Stmt::Prefetch(_)
            | Stmt::TensorCopy(_)
            | Stmt::Copy(_) => {
                self.wait_for(stmt.exprs());
            }
            _ => {}
        }
    }

    fn shared_awaits_load(&self) -> bool {
        let mut stores = self.kernel.arrays.iter().zip(&self.stored);
        stores.any(|(array, &stored)| array.space == Space::Shared && self.timeline.is_pending(stored))
    }

    pub(super) fn wait_for<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        let inputs = self.timeline.inputs(exprs);
        if self.timeline.is_pending(inputs) {
            self.wait(!self.timeline.is_carried(inputs) && self.nest.batch > 1);
        }
    }

    fn wait(&mut self, batched: bool) {
        self.spend();
        self.emit(Op::Wait { batched }, &[]);
        self.timeline.pass_wait(!batched);
        self.words_in_flight = 0;
    }

    /// Pays for the instructions that can go now.
    pub(super) fn spend(&mut self) {
        let run = self.timeline.take_free();
        if let Some(cost) = self.price(run) {
            self.emit(Op::Spend { cost, long: run.mix.all * self.nest.weight as f64 >= MANY }, &[]);
        }
    }

    pub(super) fn spend_unless_few(&mut self) {
        if self.timeline.free.mix.all >= FEW {
            self.spend();
        }
    }

    /// Before an access to the caches. Among loads that go out together, only the first waits for its address.
    pub(super) fn spend_before_access(&mut self) {
        if self.words_in_flight == 0 || self.timeline.free.mix.all >= MANY {
            self.spend();
        }
    }

    /// Leaves no instruction unpaid, as paths are about to part or meet.
    pub(super) fn settle(&mut self) {
        self.spend();
        let run = self.timeline.take_dependent();
        if let Some(cost) = self.price(run) {
            self.emit(Op::Owe { cost }, &[]);
        }
    }

    /// The index of a run's cost, unless it is empty. Its shuffles take their turn at shared memory's banks at once.
    fn price(&mut self, run: Run) -> Option<u32> {
        if run.shuffles > 0.0 {
            self.emit(Op::Banks((run.shuffles * self.nest.weight as f64) as u32), &[]);
        }
        self.code.instructions += run.mix.all;
        (run.mix.all > 0.0).then(|| {
            self.code.costs.push(self.timeline.cost(run, self.nest.weight));
            self.code.costs.len() as u32 - 1
        })
    }
}
