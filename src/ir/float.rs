//! Floating-point arithmetic as one lane does it, with the same bits on every host.

use super::Int;
use half::{bf16, f16};

/// Each byte of a float with no contents. It makes about 0.01, or 1.06 in half precision.
pub const SOME_FLOAT: u8 = 0x3c;
pub const SOME_FLOATS: i64 = i64::from_le_bytes([SOME_FLOAT; 8]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    Half,
    Bfloat16,
    Single,
    Double,
}

/// Operands and result have the expression's format, unless a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    /// `a * b + c`.
    MulAdd,
    Min,
    Max,
    Neg,
    Abs,
    /// The first operand with the second's sign.
    CopySign,
    /// Comparisons give 0 or 1. Only `Ne` holds where an operand is not a number.
    Eq,
    Ne,
    Lt,
    Le,
    /// To a whole number, in the same format.
    Round(Rounding),
    FromInt(Int),
    /// Saturates, and gives 0 for what is not a number.
    ToInt(Int, Rounding),
    FromFloat(Float),
    Call(Function, Precision),
    /// Rounds as it says, and is never fused with another.
    Rounded(Roundable, Rounding),
}

/// The operations for which a kernel can choose the rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Roundable {
    Add,
    Sub,
    Mul,
    MulAdd,
    Div,
    Reciprocal,
    Sqrt,
    FromInt(Int),
    FromFloat(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Halves go to the even neighbour.
    Nearest,
    /// Halves go away from zero.
    Away,
    ToZero,
    Down,
    Up,
}

/// Changes a function's cost. Its value is taken to be the exact one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// The maths library's, or correctly rounded.
    Full,
    /// The special function unit's own: `__expf`, or PTX's `.approx` and `.full`.
    Fast,
}

/// What takes more than one ordinary instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Div,
    Rem,
    Reciprocal,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Exp2,
    Log,
    Log2,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Tanh,
    Erf,
}

impl Float {
    pub fn bits(self) -> u8 {
        match self {
            Self::Half | Self::Bfloat16 => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    #[inline(always)]
    pub fn decode(self, bits: i64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Bfloat16 => bf16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits as u64),
        }
    }

    #[inline(always)]
    pub fn encode(self, value: f64) -> i64 {
        // Hosts differ in the bits that they give a NaN.
        let value = if value.is_nan() { f64::NAN } else { value };
        match self {
            Self::Half => f16::from_f32(value as f32).to_bits().into(),
            Self::Bfloat16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits() as i64,
        }
    }
}

impl FloatOp {
    /// Operands that the operation lacks may hold anything.
    #[inline(never)]
    pub fn apply(self, format: Float, operands: [i64; 3]) -> i64 {
        self.apply_inline(format, operands)
    }

    /// For a loop in which the operation and the format are constants.
    #[inline(always)]
    pub fn apply_inline(self, format: Float, operands: [i64; 3]) -> i64 {
        let (a, b, c) = (format.decode(operands[0]), format.decode(operands[1]), format.decode(operands[2]));
        format.encode(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::MulAdd if format == Float::Double => libm::fma(a, b, c),
            // A double holds the product of narrower floats exactly.
            Self::MulAdd => a * b + c,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Neg => -a,
            Self::Abs => a.abs(),
            Self::CopySign => a.copysign(b),
            Self::Eq => return (a == b).into(),
            Self::Ne => return (a != b).into(),
            Self::Lt => return (a < b).into(),
            Self::Le => return (a <= b).into(),
            Self::Round(rounding) => rounding.apply(a),
            Self::FromInt(int) if int.signed => operands[0] as f64,
            Self::FromInt(_) => operands[0] as u64 as f64,
            // Saturating drops the fraction anyway.
            Self::ToInt(int, Rounding::ToZero) => return saturate(a, int),
            Self::ToInt(int, rounding) => return saturate(rounding.apply(a), int),
            Self::FromFloat(from) => from.decode(operands[0]),
            Self::Call(function, _) => function.apply(a, b),
            Self::Rounded(op, rounding) => return op.apply(format, operands, rounding),
        })
    }

    /// The same operation with a rounding of its own, if it can have one.
    pub fn rounded(self, rounding: Rounding) -> Self {
        let op = match self {
            Self::Add => Roundable::Add,
            Self::Sub => Roundable::Sub,
            Self::Mul => Roundable::Mul,
            _ if rounding == Rounding::Nearest => return self,
            Self::MulAdd => Roundable::MulAdd,
            Self::Call(Function::Div, _) => Roundable::Div,
            Self::Call(Function::Reciprocal, _) => Roundable::Reciprocal,
            Self::Call(Function::Sqrt, _) => Roundable::Sqrt,
            Self::FromInt(int) => Roundable::FromInt(int),
            Self::FromFloat(from) => Roundable::FromFloat(from),
            _ => return self,
        };
        Self::Rounded(op, rounding)
    }

    pub fn takes_floats(self) -> bool {
        !matches!(self, Self::FromInt(_) | Self::Rounded(Roundable::FromInt(_), _))
    }

    /// Whether the result is a float, and not an integer.
    pub fn gives_float(self) -> bool {
        !matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::ToInt(..))
    }
}

impl Roundable {
    pub fn to_nearest(self) -> FloatOp {
        let call = |function| FloatOp::Call(function, Precision::Full);
        match self {
            Self::Add => FloatOp::Add,
            Self::Sub => FloatOp::Sub,
            Self::Mul => FloatOp::Mul,
            Self::MulAdd => FloatOp::MulAdd,
            Self::Div => call(Function::Div),
            Self::Reciprocal => call(Function::Reciprocal),
            Self::Sqrt => call(Function::Sqrt),
            Self::FromInt(int) => FloatOp::FromInt(int),
            Self::FromFloat(from) => FloatOp::FromFloat(from),
        }
    }

    /// Takes the nearest result, and moves to its neighbour if it lies on the wrong side of the true one.
    #[inline(never)]
    fn apply(self, format: Float, operands: [i64; 3], rounding: Rounding) -> i64 {
        let bits = self.to_nearest().apply(format, operands);
        let nearest = format.decode(bits);
        let (shortfall, sign) = (self.shortfall(format, operands, nearest), 1.0_f64.copysign(nearest));
        if nearest == 0.0 && shortfall == 0.0 && rounding == Rounding::Down {
            // An exact sum of opposite terms is then -0: the mirror image of the nearest result.
            let [a, b, c] = operands.map(|bits| format.decode(bits));
            match self {
                Self::Add => return format.encode(-(-a - b)),
                Self::Sub => return format.encode(-(b - a)),
                Self::MulAdd => return format.encode(-libm::fma(-a, b, -c)),
                _ => {}
            }
        }
        let direction = match rounding {
            Rounding::Up => 1.0,
            Rounding::Down => -1.0,
            Rounding::ToZero => -sign,
            Rounding::Nearest | Rounding::Away => 0.0,
        };
        // Floats of one sign are in the same order as their bits.
        if shortfall * direction > 0.0 { bits.wrapping_add((direction * sign) as i64) } else { bits }
    }

    /// Has the sign of the true result less `nearest`. It is 0, or not a number, where that is exact.
    fn shortfall(self, format: Float, operands: [i64; 3], nearest: f64) -> f64 {
        let [a, b, c] = operands.map(|bits| format.decode(bits));
        let of_sum = |a, b, c| shortfall_of_sum([a, b, c], nearest);
        let lift = |dividend: f64| if dividend.abs() < TINY { LIFT } else { 1.0 };
        let of_quotient = |a: f64, b: f64| libm::fma(-nearest * lift(a), b, a * lift(a)) * b.signum();
        match self {
            Self::Add => of_sum(a, 1.0, b),
            Self::Sub => of_sum(a, 1.0, -b),
            Self::Mul => of_sum(a, b, 0.0),
            Self::MulAdd => of_sum(a, b, c),
            Self::Div => of_quotient(a, b),
            Self::Reciprocal => of_quotient(1.0, a),
            Self::Sqrt => libm::fma(-nearest * lift(a), nearest, a * lift(a)),
            Self::FromInt(int) => {
                let whole = if int.signed { i128::from(operands[0]) } else { i128::from(operands[0] as u64) };
                whole.saturating_sub(nearest as i128).signum() as f64
            }
            Self::FromFloat(from) => from.decode(operands[0]) - nearest,
        }
    }
}

/// What a result below `TINY` lacks may be too small for a double, unless it is first lifted by this power of two.
const TINY: f64 = 1e-270;
const LIFT: f64 = f64::from_bits((1023 + 600) << 52);

/// Has the sign of `a * b + c` less `nearest`.
fn shortfall_of_sum([a, b, c]: [f64; 3], nearest: f64) -> f64 {
    if nearest.is_infinite() && [a, b, c].iter().all(|term| term.is_finite()) {
        return -nearest;
    }
    if a != 0.0 && b != 0.0 && c.is_finite() && (a * b).abs() < TINY {
        let [c, nearest] = [c, nearest].map(|term| term * LIFT * LIFT);
        // Beside a `c` too large to lift, the product is all that the result lacks.
        return if c.is_infinite() {
            a.signum() * b.signum()
        } else {
            shortfall_of_sum([a * LIFT, b * LIFT, c], nearest)
        };
    }
    let (low, lowest) = sum_and_error(c, libm::fma(a, b, -(a * b)));
    let (high, middle) = sum_and_error(a * b, low);
    high - nearest + middle + lowest
}

/// The rounded sum, and exactly what it lacks.
fn sum_and_error(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part_of_b = sum - a;
    (sum, (a - (sum - part_of_b)) + (b - part_of_b))
}

#[inline(always)]
fn saturate(value: f64, int: Int) -> i64 {
    let spare = 64 - int.bits;
    if int.signed {
        (value as i64).clamp(i64::MIN >> spare, i64::MAX >> spare)
    } else {
        (value as u64).min(u64::MAX >> spare) as i64
    }
}

impl Rounding {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Away => value.round(),
            Self::ToZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

impl Function {
    fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Div => a / b,
            Self::Rem => libm::fmod(a, b),
            Self::Reciprocal => 1.0 / a,
            Self::Sqrt => a.sqrt(),
            Self::Rsqrt => 1.0 / a.sqrt(),
            Self::Cbrt => libm::cbrt(a),
            Self::Exp => libm::exp(a),
            Self::Exp2 => libm::exp2(a),
            Self::Log => libm::log(a),
            Self::Log2 => libm::log2(a),
            Self::Pow => libm::pow(a, b),
            Self::Sin => libm::sin(a),
            Self::Cos => libm::cos(a),
            Self::Tan => libm::tan(a),
            Self::Asin => libm::asin(a),
            Self::Acos => libm::acos(a),
            Self::Atan => libm::atan(a),
            Self::Atan2 => libm::atan2(a, b),
            Self::Tanh => libm::tanh(a),
            Self::Erf => libm::erf(a),
        }
    }
}
