//! Integer arithmetic on shaped values.
//!
//! Each rule takes out of its operands the part that differs from block to block or from trip to trip.
//! What is left comes up again and again, so [`Shapes::apply`] has seen it before.

use super::shapes::{Operation, Shaped, Shapes};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Int, UnaryOp};

impl Shapes {
    /// `None` if the result has no shape, or a lane divides by zero.
    #[inline(always)]
    pub(super) fn binary(&mut self, op: BinaryOp, int: Int, x: Shaped, y: Shaped) -> Option<Shaped> {
        let varying = match (x.is_uniform(), y.is_uniform()) {
            (true, true) => return op.apply(int, x.base, y.base).map(Shaped::uniform),
            (true, false) => y,
            (false, true) => x,
            (false, false) => return self.by_rule_or_memo(op, int, x, y),
        };
        if op == Add
            && let Some(sum) = self.wrapped(int, varying.with_base(x.base.wrapping_add(y.base)))
        {
            return Some(sum);
        }
        self.by_rule_or_memo(op, int, x, y)
    }

    #[inline(never)]
    fn by_rule_or_memo(&mut self, op: BinaryOp, int: Int, x: Shaped, y: Shaped) -> Option<Shaped> {
        self.by_rule(op, int, x, y).or_else(|| self.apply(Operation::Binary(op, int), x, y))
    }

    #[inline(always)]
    pub(super) fn unary(&mut self, op: UnaryOp, int: Int, x: Shaped) -> Option<Shaped> {
        match op {
            _ if x.is_uniform() => Some(Shaped::uniform(op.apply(int, x.base))),
            UnaryOp::Hash => None,
            UnaryOp::Cast if let Some(cast) = self.wrapped(int, x) => Some(cast),
            _ => self.apply(Operation::Unary(op, int), x, Shaped::uniform(0)),
        }
    }

    #[inline(always)]
    fn by_rule(&mut self, op: BinaryOp, int: Int, x: Shaped, y: Shaped) -> Option<Shaped> {
        match op {
            Sub if y.is_uniform() => self.wrapped(int, x.with_base(x.base.wrapping_sub(y.base))),
            Add | Sub => self.linear(op, int, x, y, y.with_base(0)),
            Mul if x.is_uniform() => self.linear(op, int, y, x, x),
            Mul | Shl if y.is_uniform() => self.linear(op, int, x, y, y),
            Eq | Ne | Lt | Le | Min | Max => self.compared(op, int, x, y),
            And | Or | Xor => self.bitwise(op, x, y),
            Div | Rem if y.is_uniform() => self.divided(op, x, y.base),
            Shr if y.is_uniform() && (0..62).contains(&y.base) => self.divided(Div, x, 1 << y.base),
            _ => None,
        }
    }

    fn on_wide(&mut self, op: BinaryOp, x: Shaped, y: Shaped) -> Option<Shaped> {
        self.apply(Operation::Binary(op, Int::I64), x, y)
    }

    /// The bases make the new base, and `x`'s offsets with `for_offsets` make the new shape.
    fn linear(&mut self, op: BinaryOp, int: Int, x: Shaped, y: Shaped, for_offsets: Shaped) -> Option<Shaped> {
        let offsets = self.on_wide(op, x.with_base(0), for_offsets)?;
        self.wrapped(int, offsets.with_base(op.apply(Int::I64, x.base, y.base)?))
    }

    /// Converts to a type, if every lane wraps by the same amount.
    #[inline(always)]
    fn wrapped(&self, int: Int, value: Shaped) -> Option<Shaped> {
        let value = value.with_base(int.wrap(value.base));
        if int.bits == 64 {
            return Some(value);
        }
        let (least, greatest) = self.range(value)?;
        (int.wrap(least) == least && int.wrap(greatest) == greatest).then_some(value)
    }

    /// Only the distance between the bases matters, and not even that where the ranges lie apart.
    fn compared(&mut self, op: BinaryOp, int: Int, x: Shaped, y: Shaped) -> Option<Shaped> {
        let ((x_least, x_greatest), (y_least, y_greatest)) = (self.range(x)?, self.range(y)?);
        if !int.signed && x_least | y_least < 0 {
            return None;
        }
        let (below, above) = (x_greatest < y_least, x_least > y_greatest);
        if below || above {
            return match op {
                Min | Max => Some(if below == (op == Min) { x } else { y }),
                _ => op.apply(int, x.base, y.base).map(Shaped::uniform),
            };
        }
        let moved = x.with_base(x.base.checked_sub(y.base)?);
        self.range(moved)?;
        let result = self.on_wide(op, moved, y.with_base(0))?;
        Some(if matches!(op, Min | Max) { result.with_base(result.base.wrapping_add(y.base)) } else { result })
    }

    /// The high bits, which all lanes share, are combined apart from the low ones.
    fn bitwise(&mut self, op: BinaryOp, x: Shaped, y: Shaped) -> Option<Shaped> {
        let ((x_least, x_greatest), (y_least, y_greatest)) = (self.range(x)?, self.range(y)?);
        let varying = (x_least ^ x_greatest) | (y_least ^ y_greatest);
        let low_bits = (1i64 << (varying.checked_ilog2()? + 1)).wrapping_sub(1);
        let low = self.on_wide(op, x.with_base(x.base & low_bits), y.with_base(y.base & low_bits))?;
        Some(low.with_base(low.base | op.apply(Int::I64, x.base & !low_bits, y.base & !low_bits)?))
    }

    /// Whole divisors below the least lane are taken out first.
    fn divided(&mut self, op: BinaryOp, x: Shaped, divisor: i64) -> Option<Shaped> {
        let (least, greatest) = self.range(x).filter(|&(least, _)| least >= 0 && divisor > 0)?;
        let is_power_of_two = divisor & (divisor - 1) == 0;
        let wholes = if is_power_of_two { least >> divisor.trailing_zeros() } else { least / divisor };
        let rest = x.with_base(x.base - wholes * divisor);
        if greatest - wholes * divisor < divisor {
            return Some(if op == Div { Shaped::uniform(wholes) } else { rest });
        }
        let result = self.on_wide(op, rest, Shaped::uniform(divisor))?;
        Some(if op == Div { result.with_base(result.base + wholes) } else { result })
    }
}
