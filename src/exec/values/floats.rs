//! Floating-point arithmetic on all of a warp's lanes.

use super::{Frame, Lanes, Reg, Value};
use crate::ir::{Float, FloatOp, Int, Roundable, Rounding};

impl Frame {
    #[inline(never)]
    pub fn float(&mut self, op: FloatOp, format: Float, to: Reg, [a, b, c]: [Reg; 3]) {
        let (x, y, z) = (self.get(a), self.get(b), self.get(c));
        let result = if x.is_uniform() && y.is_uniform() && z.is_uniform() {
            Value::uniform(op.apply(format, [x.base, y.base, z.base]))
        } else {
            [a, b, c].into_iter().for_each(|reg| self.spread(reg));
            let lanes = by_lane(op, format, [a, b, c].map(|reg| self.spread_lanes(reg)));
            self.hold(to, &lanes)
        };
        self.set(to, result.tainted_by(x).tainted_by(y).tainted_by(z));
    }
}

/// Naming the common operations lets the compiler vectorise their loops.
#[inline(always)]
fn by_lane(op: FloatOp, format: Float, [a, b, c]: [&Lanes; 3]) -> Lanes {
    use FloatOp::*;
    let mut results = [0; 32];
    macro_rules! single {
        ($op:expr) => {
            (0..32).for_each(|lane| results[lane] = $op.apply_inline(Float::Single, [a[lane], b[lane], c[lane]]))
        };
    }
    match (format, op) {
        (Float::Single, Add | Rounded(Roundable::Add, Rounding::Nearest)) => single!(Add),
        (Float::Single, Sub | Rounded(Roundable::Sub, Rounding::Nearest)) => single!(Sub),
        (Float::Single, Mul | Rounded(Roundable::Mul, Rounding::Nearest)) => single!(Mul),
        (Float::Single, MulAdd) => single!(MulAdd),
        (Float::Single, Min) => single!(Min),
        (Float::Single, Max) => single!(Max),
        (Float::Single, Round(Rounding::Down)) => single!(Round(Rounding::Down)),
        (Float::Single, ToInt(Int::I32, Rounding::ToZero)) => single!(ToInt(Int::I32, Rounding::ToZero)),
        (Float::Single, Neg) => single!(Neg),
        (Float::Single, Abs) => single!(Abs),
        (Float::Single, Eq) => single!(Eq),
        (Float::Single, Lt) => single!(Lt),
        (Float::Single, Le) => single!(Le),
        (Float::Single, FromInt(Int { signed: true, .. })) => single!(FromInt(Int::I64)),
        _ => (0..32).for_each(|lane| results[lane] = op.apply(format, [a[lane], b[lane], c[lane]])),
    }
    results
}
