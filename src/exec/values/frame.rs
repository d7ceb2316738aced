//! The running warp's registers, and arithmetic on all of its lanes at once.

use super::recall::Memo;
use super::shapes::{Operation, Shaped, Shapes};
use super::{CauseId, Lanes, Mask, Reg, Value, lanes_of, lanes_where};
use crate::ir::{BinaryOp, Int, UnaryOp, hash};

pub struct Frame {
    values: Vec<Value>,
    /// For each register, its lanes while its value is loose.
    loose: Vec<Lanes>,
    /// Whether any value has been loose.
    has_held: bool,
    pub(super) shapes: Shapes,
    pub(super) memos: Vec<Memo>,
}

/// The registers of some lanes, kept apart from the frame while others run.
#[derive(Clone, Default)]
pub struct Stowed {
    pub lanes: Mask,
    values: Vec<Value>,
    loose: Vec<Lanes>,
}

impl Frame {
    pub fn new(values: Vec<Value>, most_shapes: usize) -> Self {
        let (loose, shapes) = (vec![[0; 32]; values.len()], Shapes::new(most_shapes));
        Self { values, loose, has_held: false, shapes, memos: Vec::new() }
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg) -> Value {
        self.values[reg as usize]
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, value: Value) {
        self.values[reg as usize] = value;
    }

    #[inline(always)]
    pub fn lanes(&self, reg: Reg) -> Lanes {
        match self.get(reg).shaped() {
            Some(shaped) => self.shapes.lanes(shaped),
            None => self.loose[reg as usize],
        }
    }

    /// Writes a register's lanes out, whatever its shape, for `spread_lanes` to lend without a copy.
    #[inline(always)]
    pub(super) fn spread(&mut self, reg: Reg) {
        if let Some(shaped) = self.get(reg).shaped() {
            self.shapes.write_lanes(shaped, &mut self.loose[reg as usize]);
        }
    }

    #[inline(always)]
    pub(super) fn spread_lanes(&self, reg: Reg) -> &Lanes {
        &self.loose[reg as usize]
    }

    /// Returns the value for `to`, which the caller sets.
    #[inline(always)]
    pub fn hold(&mut self, to: Reg, lanes: &Lanes) -> Value {
        if lanes[0] == lanes[31] && lanes.iter().fold(0, |differences, lane| differences | lane ^ lanes[0]) == 0 {
            return Value::uniform(lanes[0]);
        }
        (self.loose[to as usize], self.has_held) = (*lanes, true);
        Value::LOOSE
    }

    /// For lanes that will come up again, such as a warp's thread indices.
    pub fn shape(&mut self, lanes: &Lanes) -> Option<Value> {
        self.shapes.shape(lanes).map(Value::from)
    }

    /// Takes along the first registers, for a warp that stops.
    #[inline(always)]
    pub fn save(&self, values: &mut [Value], loose: &mut Vec<Lanes>) {
        values.copy_from_slice(&self.values[..values.len()]);
        if self.has_held {
            for (_, lanes) in values.iter().zip(&self.loose).filter(|(value, _)| value.is_loose()) {
                loose.push(*lanes);
            }
        }
    }

    #[inline(always)]
    pub fn restore(&mut self, values: &[Value], loose: &mut Vec<Lanes>) {
        self.values[..values.len()].copy_from_slice(values);
        if !loose.is_empty() {
            let registers = values.iter().zip(&mut self.loose).filter(|(value, _)| value.is_loose());
            registers.zip(loose.drain(..)).for_each(|((_, lanes), saved)| *lanes = saved);
        }
    }

    /// Stows these lanes of the first registers. Lanes that are stowed already keep what they have.
    pub fn stow(&mut self, stowed: &mut Stowed, lanes: Mask, registers: usize, scratch: Reg) {
        self.unstow(stowed, Mask::MAX, scratch);
        *stowed = Stowed { lanes, values: vec![Value::default(); registers], loose: Vec::new() };
        self.save(&mut stowed.values, &mut stowed.loose);
    }

    pub fn unstow(&mut self, stowed: &mut Stowed, lanes: Mask, scratch: Reg) {
        let (lanes, mut loose) = (lanes & stowed.lanes, stowed.loose.iter());
        for (reg, &value) in (0..).zip(&stowed.values) {
            if let Some(held) = value.is_loose().then(|| loose.next()).flatten() {
                self.loose[scratch as usize] = *held;
            } else if value == self.get(reg) {
                continue;
            }
            self.set(scratch, value);
            self.blend(reg, lanes, scratch, reg);
        }
        stowed.lanes &= !lanes;
        if stowed.lanes == 0 {
            *stowed = Stowed::default();
        }
    }

    #[inline(always)]
    pub fn clear(&mut self, registers: usize) {
        self.values[..registers].fill(Value::default());
    }

    /// The lanes that are not 0.
    #[inline(always)]
    pub fn truth(&self, reg: Reg) -> Mask {
        let value = self.get(reg);
        if value.is_uniform() { if value.base == 0 { 0 } else { Mask::MAX } } else { self.varying_truth(reg) }
    }

    fn varying_truth(&self, reg: Reg) -> Mask {
        let value = self.get(reg);
        match (!value.is_loose()).then(|| self.shapes.outline(value.shape())) {
            Some(outline) if value.base == 0 => outline.differing,
            Some(outline) if (value.base, outline.low, outline.high) == (1, -1, 0) => !outline.differing,
            _ => lanes_where(&self.lanes(reg), |lane| lane != 0),
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, to: Reg, from: Reg) {
        let value = self.get(from);
        if value.is_loose() {
            self.loose[to as usize] = self.loose[from as usize];
        }
        self.set(to, value);
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub fn blend(&mut self, to: Reg, mask: Mask, a: Reg, b: Reg) {
        if mask == Mask::MAX || mask == 0 {
            return self.copy(to, if mask == 0 { b } else { a });
        }
        let (x, y) = (self.get(a), self.get(b));
        let result = self.blend_shapes(mask, x, y).unwrap_or_else(|| {
            let (chosen, mut lanes) = (self.lanes(a), self.lanes(b));
            lanes_of(mask).for_each(|lane| lanes[lane] = chosen[lane]);
            self.hold(to, &lanes)
        });
        let (x, y) = (x.unknown_only_in(mask), y.unknown_only_in(!mask));
        self.set(to, result.tainted_by(y).tainted_by(x));
    }

    fn blend_shapes(&mut self, mask: Mask, x: Value, y: Value) -> Option<Value> {
        let (x, y) = (x.shaped()?, y.shaped()?);
        let moved =
            self.shapes.apply(Operation::Blend(mask), x.with_base(x.base.wrapping_sub(y.base)), y.with_base(0))?;
        Some(moved.with_base(moved.base.wrapping_add(y.base)).into())
    }

    #[inline(always)]
    pub fn select(&mut self, to: Reg, [condition, a, b]: [Reg; 3]) {
        let tested = self.get(condition);
        self.blend(to, self.truth(condition), a, b);
        self.set(to, self.get(to).tainted_by(tested));
    }

    #[inline(always)]
    pub fn unary(&mut self, op: UnaryOp, int: Int, to: Reg, a: Reg) {
        let x = self.get(a);
        let result = match x.shaped().and_then(|x| self.shapes.unary(op, int, x)) {
            Some(shaped) => shaped.into(),
            None => self.unary_by_lane(op, int, to, a),
        };
        self.set(to, result.tainted_by(x));
    }

    #[inline(never)]
    fn unary_by_lane(&mut self, op: UnaryOp, int: Int, to: Reg, a: Reg) -> Value {
        let mut lanes = self.lanes(a);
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
        self.hold(to, &lanes)
    }

    /// A lane that divides by zero becomes unknown, with this cause.
    #[inline(always)]
    pub fn binary(&mut self, op: BinaryOp, int: Int, to: Reg, [a, b]: [Reg; 2], cause: CauseId) {
        let (x, y) = (self.get(a), self.get(b));
        let mut shaped = None;
        if let (Some(first), Some(second)) = (x.shaped(), y.shaped()) {
            shaped = self.shapes.binary(op, int, first, second);
        }
        match shaped {
            Some(shaped) if x.unknown_lanes() | y.unknown_lanes() == 0 => self.set(to, shaped.into()),
            _ => self.finish_binary(op, int, to, [a, b], cause, shaped),
        }
    }

    /// For an operand that is not all known, or a result with no shape.
    #[inline(never)]
    fn finish_binary(
        &mut self,
        op: BinaryOp,
        int: Int,
        to: Reg,
        [a, b]: [Reg; 2],
        cause: CauseId,
        shaped: Option<Shaped>,
    ) {
        let (x, y) = (self.get(a), self.get(b));
        let result = shaped.map_or_else(|| self.binary_by_lane(op, int, to, [a, b], cause), Value::from);
        if x.unknown_lanes() | y.unknown_lanes() == 0 {
            return self.set(to, result);
        }
        let mut result = result.tainted_by(y).tainted_by(x);
        if op == BinaryOp::And {
            // A known 0 settles it, as in `i < n && x[i] > 0`.
            let may_be_true = |reg, value: Value| value.unknown_lanes() | self.truth_before(reg, value, to);
            result = result.unknown_only_in(may_be_true(a, x) & may_be_true(b, y));
        }
        self.set(to, result);
    }

    /// The lanes of an operand that may not be 0, although the result may have taken its place.
    #[cold]
    fn truth_before(&self, reg: Reg, value: Value, to: Reg) -> Mask {
        if reg == to && value.is_loose() { Mask::MAX } else { self.truth(reg) }
    }

    #[inline(never)]
    fn binary_by_lane(&mut self, op: BinaryOp, int: Int, to: Reg, [a, b]: [Reg; 2], cause: CauseId) -> Value {
        use BinaryOp::*;
        let (y, mut lanes, mut by_zero) = (self.get(b), self.lanes(a), 0);
        let small = |lanes: &Lanes| lanes.iter().fold(y.base, |bits, lane| bits | lane) >> 32 == 0;
        if matches!(op, Div | Rem) && y.is_uniform() && y.base != 0 && small(&lanes) {
            divide_lanes(op, &mut lanes, y.base as u32);
            return self.hold(to, &lanes);
        }
        self.spread(b);
        let pairs = lanes.iter_mut().zip(self.spread_lanes(b));
        match op {
            Add => pairs.for_each(|(x, y)| *x = x.wrapping_add(*y)),
            Sub => pairs.for_each(|(x, y)| *x = x.wrapping_sub(*y)),
            Mul => pairs.for_each(|(x, y)| *x = x.wrapping_mul(*y)),
            And => pairs.for_each(|(x, y)| *x &= y),
            Or => pairs.for_each(|(x, y)| *x |= y),
            Xor => pairs.for_each(|(x, y)| *x ^= y),
            Eq => pairs.for_each(|(x, y)| *x = (*x == *y).into()),
            Ne => pairs.for_each(|(x, y)| *x = (*x != *y).into()),
            Lt if int != Int::U64 => pairs.for_each(|(x, y)| *x = (*x < *y).into()),
            Le if int != Int::U64 => pairs.for_each(|(x, y)| *x = (*x <= *y).into()),
            Shl if y.is_uniform() && (0..64).contains(&y.base) => pairs.for_each(|(x, _)| *x <<= y.base),
            _ => pairs.enumerate().for_each(|(lane, (x, y))| match op.apply(int, *x, *y) {
                Some(result) => *x = result,
                None => by_zero |= 1 << lane,
            }),
        }
        wrap_lanes(int, &mut lanes);
        self.hold(to, &lanes).with_unknown(by_zero, cause)
    }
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
