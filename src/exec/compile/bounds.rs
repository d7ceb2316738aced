//! The least and the greatest that a result can be, from those of its operands.

use crate::ir::{BinaryOp, Int};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub fn exactly(value: i64) -> Self {
        Self { low: value, high: value }
    }

    pub fn below(limit: u32) -> Self {
        Self { low: 0, high: i64::from(limit) - 1 }
    }

    pub fn only_value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether a type holds every value as it is.
    pub fn fits(self, int: Int) -> bool {
        int.wrap(self.low) == self.low && int.wrap(self.high) == self.high && (int.signed || self.low >= 0)
    }

    /// `None` if the result may wrap, or divide by zero.
    pub fn of(op: BinaryOp, int: Int, x: Self, y: Self) -> Option<Self> {
        use BinaryOp::*;
        let (may_be_equal, are_equal) = (x.low <= y.high && y.low <= x.high, x.low == y.high && y.low == x.high);
        let all_bits = |value: i64| i64::MAX >> (value.leading_zeros() - 1);
        let (low, high) = match op {
            Add => (x.low.checked_add(y.low)?, x.high.checked_add(y.high)?),
            Sub => (x.low.checked_sub(y.high)?, x.high.checked_sub(y.low)?),
            Eq => (are_equal.into(), may_be_equal.into()),
            Ne => ((!may_be_equal).into(), (!are_equal).into()),
            _ if x.low < 0 => return None,
            And if y.low == y.high => (0, all_bits(x.high) & y.low),
            _ if y.low < 0 => return None,
            Mul => (x.low.checked_mul(y.low)?, x.high.checked_mul(y.high)?),
            Div if y.low > 0 => (x.low / y.high, x.high / y.low),
            Rem if y.low > 0 => (0, y.high - 1),
            Shl if y.high < i64::from(x.high.leading_zeros()) => (x.low << y.low, x.high << y.high),
            Shr if y.high < 64 => (x.low >> y.high, x.high >> y.low),
            And | Or | Xor => (0, all_bits(x.high | y.high)),
            Lt => ((x.high < y.low).into(), (x.low < y.high).into()),
            Le => ((x.high <= y.low).into(), (x.low <= y.high).into()),
            _ => return None,
        };
        Some(Self { low, high }).filter(|bounds| bounds.fits(int))
    }
}
