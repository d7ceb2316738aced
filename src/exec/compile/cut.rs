//! Ends each warp after the first trips of its outer loops, for an estimate.

use super::Compiler;
use crate::exec::code::Op;
use crate::exec::values::Reg;
use crate::ir::{BinaryOp, Builtin, Int, Label};

/// Of the block around a whole kernel.
pub const KERNEL: Label = Label(u32::MAX);

#[derive(Clone, Copy)]
pub struct Cut {
    pub trips: u32,
    /// The first so many blocks in each `period` only leave their loop, and do what follows. The others end there.
    pub finishing: u64,
    pub period: u64,
}

impl Cut {
    pub fn of_all(trips: u32) -> Self {
        Self { trips, finishing: 0, period: 1 }
    }

    /// The share of a grid's blocks that do what follows the loop.
    pub fn share_finishing(self, blocks: u64) -> f64 {
        (blocks / self.period * self.finishing + (blocks % self.period).min(self.finishing)) as f64 / blocks as f64
    }
}

impl Compiler<'_> {
    /// Comes at the end of an outer loop's body, and costs no time.
    pub(super) fn cut_short(&mut self, label: Label) {
        let Some((Cut { trips, finishing, period }, counter)) = self.cut else { return };
        let one = self.constant(1);
        self.emit_to(counter, Op::Binary(BinaryOp::Add, Int::I64, 0), &[counter, one]);
        let is_due = self.with_constant(BinaryOp::Eq, counter, trips.into());
        let goes_on = self.jump(Some((is_due, false)));
        let number = self.block_number();
        let place = self.with_constant(BinaryOp::Rem, number, period);
        let finishes = self.with_constant(BinaryOp::Lt, place, finishing);
        self.exit(label, Some(finishes));
        self.exit(KERNEL, Some(one));
        self.land(goes_on);
    }

    fn block_number(&mut self) -> Reg {
        let mut number = self.constant(0);
        for axis in (0..3).rev() {
            let index = self.step(Op::Builtin(Builtin::BlockIdx, axis), &[]);
            let outer = self.with_constant(BinaryOp::Mul, number, self.launch.grid[usize::from(axis)].into());
            number = self.step(Op::Binary(BinaryOp::Add, Int::I64, 0), &[outer, index]);
        }
        number
    }

    fn with_constant(&mut self, op: BinaryOp, operand: Reg, constant: u64) -> Reg {
        let constant = self.constant(constant as i64);
        self.step(Op::Binary(op, Int::I64, 0), &[operand, constant])
    }
}
