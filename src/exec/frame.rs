//! A warp's registers, and integer arithmetic on all 32 lanes at once.
//!
//! Most values are affine across a warp: a base, a step from lane to lane, and another step from row
//! to row of a narrow block. They cost a few scalar operations. The rest are spread over 32 lanes.

use crate::ir::{BinaryOp, Int, UnaryOp, hash};

pub type Reg = u32;
/// One bit for each lane.
pub type Mask = u32;
pub type Lanes = [i64; 32];

pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Value {
    pub base: i64,
    pub step: i64,
    pub row_step: i64,
    /// Lanes whose value is not computed, and why: an index into the code's causes.
    pub unknown: Mask,
    pub cause: u16,
    /// The lanes are stored one by one, and the three numbers above mean nothing.
    pub spread: bool,
}

impl Value {
    #[inline(always)]
    pub const fn affine(base: i64, step: i64, row_step: i64) -> Self {
        Self { base, step, row_step, unknown: 0, cause: 0, spread: false }
    }

    #[inline(always)]
    pub const fn uniform(base: i64) -> Self {
        Self::affine(base, 0, 0)
    }

    pub const fn unknown(cause: u16) -> Self {
        Self { unknown: Mask::MAX, cause, ..Self::uniform(0) }
    }

    pub const SPREAD: Self = Self { spread: true, ..Self::uniform(0) };

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        !self.spread && self.step | self.row_step == 0
    }

    #[inline(always)]
    fn times(self, factor: i64) -> Self {
        Self::affine(self.base.wrapping_mul(factor), self.step.wrapping_mul(factor), self.row_step.wrapping_mul(factor))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let (base, step) = (self.base.wrapping_add(other.base), self.step.wrapping_add(other.step));
        Self::affine(base, step, self.row_step.wrapping_add(other.row_step))
    }

    /// Unknown wherever either operand is.
    #[inline(always)]
    fn tainted_by(self, a: Self, b: Self) -> Self {
        Self { unknown: a.unknown | b.unknown, cause: if a.unknown != 0 { a.cause } else { b.cause }, ..self }
    }
}

pub struct Frame {
    pub values: Vec<Value>,
    pub lanes: Vec<Lanes>,
    /// A warp is rows of `1 << row_bits` lanes.
    pub row_bits: u32,
    last_column: i64,
    last_row: i64,
}

impl Frame {
    pub fn new(values: Vec<Value>, row_bits: u32) -> Self {
        let (last_column, last_row) = ((1 << row_bits) - 1, (32 >> row_bits) - 1);
        Self { lanes: vec![[0; 32]; values.len()], values, row_bits, last_column, last_row }
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg) -> Value {
        self.values[reg as usize]
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, value: Value) {
        self.values[reg as usize] = value;
    }

    pub fn set_lanes(&mut self, reg: Reg, lanes: Lanes, unknown: Mask, cause: u16) {
        self.lanes[reg as usize] = lanes;
        self.set(reg, Value { unknown, cause, ..Value::SPREAD });
    }

    /// Each lane's value.
    pub fn spread(&mut self, reg: Reg) -> &Lanes {
        let (value, lanes) = (self.values[reg as usize], &mut self.lanes[reg as usize]);
        if !value.spread {
            let mut row_start = value.base;
            for row in lanes.chunks_exact_mut(1 << self.row_bits) {
                let mut next = row_start;
                for lane in row {
                    (*lane, next) = (next, next.wrapping_add(value.step));
                }
                row_start = row_start.wrapping_add(value.row_step);
            }
        }
        lanes
    }

    /// The lanes that are not 0.
    #[inline(always)]
    pub fn truth(&mut self, reg: Reg) -> Mask {
        let value = self.get(reg);
        if value.is_uniform() {
            return if value.base == 0 { 0 } else { Mask::MAX };
        }
        self.spread(reg).iter().rev().fold(0, |mask, &lane| mask << 1 | Mask::from(lane != 0))
    }

    #[inline(always)]
    pub fn copy(&mut self, to: Reg, from: Reg) {
        let value = self.get(from);
        if value.spread {
            self.lanes[to as usize] = self.lanes[from as usize];
        }
        self.set(to, value);
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub fn blend(&mut self, to: Reg, mask: Mask, a: Reg, b: Reg) {
        let (x, y) = (self.get(a), self.get(b));
        if mask == Mask::MAX || (x == y && !x.spread) {
            return self.copy(to, a);
        }
        if mask == 0 {
            return self.copy(to, b);
        }
        let (chosen, mut lanes) = (*self.spread(a), *self.spread(b));
        lanes_of(mask).for_each(|lane| lanes[lane] = chosen[lane]);
        self.set_lanes(to, lanes, x.unknown & mask | y.unknown & !mask, x.tainted_by(x, y).cause);
    }

    pub fn select(&mut self, to: Reg, condition: Reg, a: Reg, b: Reg) {
        let (tested, mask) = (self.get(condition), self.truth(condition));
        self.blend(to, mask, a, b);
        self.set(to, self.get(to).tainted_by(tested, self.get(to)));
    }

    pub fn shuffle(&mut self, to: Reg, from: Reg, source: Reg) {
        let (value, chooser) = (self.get(from), self.get(source));
        let (values, sources) = (*self.spread(from), self.spread(source).map(|lane| (lane & 31) as usize));
        let unknown = (0..32).fold(chooser.unknown, |mask, lane| mask | (value.unknown >> sources[lane] & 1) << lane);
        self.set_lanes(to, sources.map(|lane| values[lane]), unknown, value.tainted_by(value, chooser).cause);
    }

    #[inline(always)]
    pub fn unary(&mut self, op: UnaryOp, int: Int, to: Reg, a: Reg) {
        let x = self.get(a);
        let result = if x.is_uniform() {
            Some(Value::uniform(op.apply(int, x.base)))
        } else if op == UnaryOp::Cast && !x.spread {
            self.wrapped(int, x)
        } else {
            None
        };
        let result = result.unwrap_or_else(|| self.unary_by_lane(op, int, to, a));
        self.set(to, result.tainted_by(x, x));
    }

    fn unary_by_lane(&mut self, op: UnaryOp, int: Int, to: Reg, a: Reg) -> Value {
        let mut lanes = *self.spread(a);
        // Naming the common operators lets the compiler vectorise their loops.
        match op {
            UnaryOp::Hash => {
                let mut words = lanes.map(|lane| lane as u32);
                words.iter_mut().for_each(|word| *word = hash(*word));
                lanes = words.map(i64::from);
            }
            UnaryOp::Cast => wrap_lanes(int, &mut lanes),
            _ => lanes.iter_mut().for_each(|lane| *lane = op.apply(int, *lane)),
        }
        self.lanes[to as usize] = lanes;
        Value::SPREAD
    }

    /// Returns the lanes that divided by zero.
    #[inline(always)]
    pub fn binary(&mut self, op: BinaryOp, int: Int, to: Reg, a: Reg, b: Reg) -> Mask {
        let (x, y) = (self.get(a), self.get(b));
        let affine = if x.spread | y.spread { None } else { self.affine(op, int, x, y) };
        let faults = if affine.is_some() { 0 } else { self.binary_by_lane(op, int, to, a, b) & !y.unknown };
        self.set(to, affine.unwrap_or(Value::SPREAD).tainted_by(x, y));
        faults
    }

    /// The result, if it is affine too.
    #[inline(always)]
    fn affine(&self, op: BinaryOp, int: Int, x: Value, y: Value) -> Option<Value> {
        use BinaryOp::*;
        let shift = || (y.is_uniform() && (0..31).contains(&y.base)).then(|| 1 << y.base);
        match op {
            Add => self.wrapped(int, x.plus(y)),
            Sub => self.wrapped(int, x.plus(y.times(-1))),
            Mul if y.is_uniform() => self.wrapped(int, x.times(y.base)),
            Mul if x.is_uniform() => self.wrapped(int, y.times(x.base)),
            _ if x.is_uniform() && y.is_uniform() => op.apply(int, x.base, y.base).map(Value::uniform),
            Lt | Le | Eq | Ne | Min | Max => self.compared(op, int, x, y),
            Shl => self.wrapped(int, x.times(shift()?)),
            Shr | Div | Rem | And if y.is_uniform() => {
                let divisor = match op {
                    Shr => shift()?,
                    And => y.base.checked_add(1).filter(|next| next & y.base == 0)?,
                    _ => y.base,
                };
                let (quotient, remainder) = self.divided(x, divisor)?;
                Some(if matches!(op, Shr | Div) { quotient } else { remainder })
            }
            _ => None,
        }
    }

    /// The least and the greatest lane, unless the numbers are too large to tell.
    #[inline(always)]
    pub fn range(&self, value: Value) -> Option<(i64, i64)> {
        if (value.step.unsigned_abs() | value.row_step.unsigned_abs() | value.base.unsigned_abs() >> 8) >> 52 != 0 {
            return None;
        }
        let (across, down) = (value.step * self.last_column, value.row_step * self.last_row);
        Some((value.base + across.min(0) + down.min(0), value.base + across.max(0) + down.max(0)))
    }

    /// Converts to a type, if every lane wraps by the same amount.
    #[inline(always)]
    fn wrapped(&self, int: Int, value: Value) -> Option<Value> {
        let value = Value { base: int.wrap(value.base), ..value };
        if int.bits == 64 || value.is_uniform() {
            return Some(value);
        }
        let (least, greatest) = self.range(value)?;
        let floor = -i64::from(int.signed) << (int.bits - 1);
        (((least - floor) | (greatest - floor)) >> int.bits == 0).then_some(value)
    }

    #[inline(always)]
    fn compared(&self, op: BinaryOp, int: Int, x: Value, y: Value) -> Option<Value> {
        let ((x_least, x_greatest), (y_least, y_greatest)) = (self.range(x)?, self.range(y)?);
        let (below, above) = (x_greatest < y_least, x_least > y_greatest);
        let decided = below
            || above
            || (op == BinaryOp::Lt && x_least >= y_greatest)
            || (op == BinaryOp::Le && x_greatest <= y_least);
        if !decided || (!int.signed && x_least | y_least < 0) {
            return None;
        }
        match op {
            BinaryOp::Min | BinaryOp::Max => Some(if below == (op == BinaryOp::Min) { x } else { y }),
            _ => op.apply(int, x.base, y.base).map(Value::uniform),
        }
    }

    /// The quotient and the remainder, if both are affine.
    #[inline(always)]
    fn divided(&self, x: Value, divisor: i64) -> Option<(Value, Value)> {
        let (least, greatest) = self.range(x).filter(|&(least, _)| least >= 0 && divisor > 0)?;
        let quotient = divide(least, divisor);
        if greatest - quotient * divisor < divisor {
            return Some((Value::uniform(quotient), Value { base: x.base - quotient * divisor, ..x }));
        }
        let divide = |n: i64| divide(n, divisor);
        let whole = |step: i64| if step.abs() >= divisor && divide(step) * divisor == step { divide(step) } else { 0 };
        let quotient = Value::affine(divide(x.base), whole(x.step), whole(x.row_step));
        let remainder = x.plus(quotient.times(-divisor));
        let (least, greatest) = self.range(remainder)?;
        (least >= 0 && greatest < divisor).then_some((quotient, remainder))
    }

    fn binary_by_lane(&mut self, op: BinaryOp, int: Int, to: Reg, a: Reg, b: Reg) -> Mask {
        use BinaryOp::*;
        let (y, mut lanes) = (self.get(b), *self.spread(a));
        let mut faults = 0;
        let small = |lanes: &Lanes| lanes.iter().fold(y.base, |bits, lane| bits | lane) >> 32 == 0;
        if matches!(op, Div | Rem) && y.is_uniform() && y.base != 0 && small(&lanes) {
            divide_lanes(op, &mut lanes, y.base as u32);
        } else {
            let others = self.spread(b);
            let pairs = lanes.iter_mut().zip(others);
            match op {
                Add => pairs.for_each(|(x, y)| *x = x.wrapping_add(*y)),
                Sub => pairs.for_each(|(x, y)| *x = x.wrapping_sub(*y)),
                Mul => pairs.for_each(|(x, y)| *x = x.wrapping_mul(*y)),
                And => pairs.for_each(|(x, y)| *x &= y),
                Or => pairs.for_each(|(x, y)| *x |= y),
                Eq => pairs.for_each(|(x, y)| *x = (*x == *y).into()),
                Ne => pairs.for_each(|(x, y)| *x = (*x != *y).into()),
                _ => pairs.enumerate().for_each(|(lane, (x, y))| match op.apply(int, *x, *y) {
                    Some(result) => *x = result,
                    None => faults |= 1 << lane,
                }),
            }
            wrap_lanes(int, &mut lanes);
        }
        self.lanes[to as usize] = lanes;
        faults
    }
}

/// For a positive divisor. Rounds down if that is a power of two, and else towards zero.
#[inline(always)]
fn divide(n: i64, divisor: i64) -> i64 {
    if divisor & (divisor - 1) == 0 { n >> divisor.trailing_zeros() } else { n / divisor }
}

#[inline(always)]
fn wrap_lanes(int: Int, lanes: &mut Lanes) {
    if int.bits < 64 {
        // A mask and a bias extend the sign with operations that every SIMD unit has.
        let (mask, bias) = ((1 << int.bits) - 1, i64::from(int.signed) << (int.bits - 1));
        lanes.iter_mut().for_each(|lane| *lane = ((*lane & mask) ^ bias) - bias);
    }
}

/// For lanes that all fit 32 bits without a sign.
fn divide_lanes(op: BinaryOp, lanes: &mut Lanes, divisor: u32) {
    let lanes = lanes.iter_mut();
    match (op, divisor.is_power_of_two()) {
        (BinaryOp::Div, true) => lanes.for_each(|lane| *lane = (*lane as u64 >> divisor.ilog2()) as i64),
        (_, true) => lanes.for_each(|lane| *lane &= i64::from(divisor - 1)),
        (BinaryOp::Div, false) => lanes.for_each(|lane| *lane = (*lane as u32 / divisor).into()),
        (_, false) => lanes.for_each(|lane| *lane = (*lane as u32 % divisor).into()),
    }
}
