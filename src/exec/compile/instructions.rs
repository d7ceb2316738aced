//! What the assembler makes of each operation: how many instructions, on which pipes, in how long a chain.
//!
//! The counts are those of ptxas for recent GPUs, along a function's usual path.

use crate::ir::{BinaryOp, Float, FloatOp, Function, Int, Precision, UnaryOp};

/// Warp instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mix {
    pub all: f64,
    /// Those that only one pipe can run. The rest go wherever there is room.
    pub integer: f64,
    pub special: f64,
    pub double: f64,
    /// The longest chain, in ordinary instructions.
    pub chain: f64,
}

/// A special function takes as long as this many ordinary instructions, and one on doubles as long as two.
const SPECIAL_CHAIN: f64 = 4.0;

impl Mix {
    pub const FREE: Self = Self::plain(0.0);

    pub const fn plain(count: f64) -> Self {
        // Expansions have about two independent strands.
        let chain = if count > 2.0 { 1.0 + count / 2.0 } else { count };
        Self { all: count, integer: 0.0, special: 0.0, double: 0.0, chain }
    }

    /// Logic, shifts, comparisons and selections.
    pub const fn integer(count: f64) -> Self {
        Self { integer: count, ..Self::plain(count) }
    }

    /// `count` instructions, of which so many are special functions, and a third of the rest are logic.
    const fn special(count: f64, special: f64) -> Self {
        let rest = Self::plain(count - special);
        Self { all: count, integer: rest.all / 3.0, special, double: 0.0, chain: rest.chain + special * SPECIAL_CHAIN }
    }

    /// The same, with so many on doubles.
    const fn double(count: f64, special: f64, double: f64) -> Self {
        let rest = Self::special(count - double, special);
        Self { all: count, double, chain: rest.chain + 2.0 * double, ..rest }
    }

    pub fn times(self, factor: f64) -> Self {
        let [all, integer, special, double] =
            [self.all, self.integer, self.special, self.double].map(|count| count * factor);
        Self { all, integer, special, double, chain: self.chain }
    }
}

/// What the assembler can tell of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits {
    pub literal: Option<i64>,
    /// It fits 32 bits.
    pub narrow: bool,
    /// It is the same on every trip of the loop that uses it.
    pub invariant: bool,
    pub made_by: Maker,
}

/// Some operations take another's result for free, as one instruction does both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Maker {
    #[default]
    Other,
    /// A multiplication or a left shift, to which an addition may be joined.
    Product,
    /// Logic on two inputs, or a comparison, which may take a third.
    Logic,
}

pub fn binary(op: BinaryOp, int: Int, [a, b]: [Traits; 2]) -> (Mix, Maker) {
    use BinaryOp::*;
    let is_wide = int.bits == 64 && !(a.narrow && b.narrow);
    let words = if is_wide { 2.0 } else { 1.0 };
    let made_by = |maker: Maker| a.made_by == maker || b.made_by == maker;
    let has_literal = a.literal.or(b.literal).is_some();
    let mix = match op {
        // It becomes an access's fixed offset.
        Add | Sub if int.bits == 64 && has_literal => Mix::FREE,
        Add | Sub if made_by(Maker::Product) => Mix::FREE,
        Add | Sub => Mix::plain(words),
        Mul | Shl if is_wide => return (Mix::plain(if has_literal { 2.0 } else { 4.0 }), Maker::Product),
        Mul | Shl => return (Mix::plain(1.0), Maker::Product),
        MulHigh => Mix::plain(if is_wide { 6.0 } else { 1.0 }),
        And | Or | Xor if made_by(Maker::Logic) => Mix::FREE,
        And | Or | Xor => return (Mix::integer(if has_literal { 1.0 } else { words }), Maker::Logic),
        Eq | Ne | Lt | Le => return (Mix::integer(words), Maker::Logic),
        Shr => Mix::integer(words),
        Min | Max => Mix::integer(words * words),
        Div | Rem => division(op, int.signed, is_wide, b),
    };
    (mix, Maker::Other)
}

fn division(op: BinaryOp, signed: bool, is_wide: bool, divisor: Traits) -> Mix {
    let extra = f64::from(u8::from(op == BinaryOp::Rem)) + f64::from(u8::from(signed));
    match (divisor.literal, is_wide) {
        (Some(by), _) if by.count_ones() == 1 => Mix::integer(if signed { 2.0 + extra } else { 1.0 }),
        (Some(_), false) => Mix::special(2.0 + extra, 0.0),
        (Some(_), true) => Mix::special(10.0 + 2.0 * extra, 0.0),
        // The reciprocal leaves a simple loop, but not a branch in one.
        (None, false) if divisor.invariant => Mix::special(14.0 + 2.0 * extra, 1.0),
        (None, false) => Mix::special(20.0 + 2.0 * extra, 3.0),
        // It tests whether both fit 32 bits, as they nearly always do.
        (None, true) => Mix::special(28.0 + extra, 3.0),
    }
}

pub fn unary(op: UnaryOp, int: Int) -> Mix {
    match op {
        UnaryOp::Cast => Mix::FREE,
        UnaryOp::Hash => Mix { integer: 6.0, chain: 8.0, ..Mix::plain(8.0) },
        UnaryOp::PopCount | UnaryOp::LeadingZeros | UnaryOp::ReverseBits => {
            let words = f64::from(int.bits.div_ceil(32));
            Mix::special(words, words)
        }
    }
}

pub fn float(op: FloatOp, format: Float, operands: &[Traits]) -> (Mix, Maker) {
    use FloatOp::*;
    let is_double = format == Float::Double;
    let one = if is_double { Mix::double(1.0, 0.0, 1.0) } else { Mix::plain(1.0) };
    let mix = match op {
        Rounded(op, _) => float(op.to_nearest(), format, &[]).0,
        Neg | Abs => Mix::FREE,
        Add | Sub if operands.iter().any(|operand| operand.made_by == Maker::Product) => Mix::FREE,
        Mul => return (one, Maker::Product),
        Add | Sub | MulAdd => one,
        Eq | Ne | Lt | Le => return (if is_double { one } else { Mix::integer(1.0) }, Maker::Logic),
        Min | Max if is_double => Mix::double(3.0, 0.0, 1.0),
        Min | Max | CopySign => Mix::integer(1.0),
        FromFloat(from) if is_double || from == Float::Double => Mix::special(1.0, 1.0),
        // Two results are packed at once.
        FromFloat(Float::Single) => Mix::integer(0.5),
        FromFloat(_) => Mix::plain(1.0),
        FromInt(Int { bits: 32, .. }) if format == Float::Single => Mix::integer(1.0),
        FromInt(_) | ToInt(..) | Round(_) => Mix::special(1.0, 1.0),
        Call(Function::Div, Precision::Fast) if operands.get(1).is_some_and(|by| by.literal.is_some()) => one,
        Call(function, _) if is_double => on_doubles(function),
        Call(function, Precision::Fast) => fast(function),
        Call(function, Precision::Full) => full(function),
    };
    (mix, Maker::Other)
}

fn fast(function: Function) -> Mix {
    use Function::*;
    match function {
        Div => Mix::special(6.0, 1.0),
        Reciprocal | Rsqrt | Sqrt | Exp2 | Log2 | Tanh | Sin | Cos => Mix::special(2.0, 1.0),
        Exp | Log => Mix::special(4.0, 1.0),
        Pow | Tan => Mix::special(8.0, 2.0),
        _ => full(function),
    }
}

fn full(function: Function) -> Mix {
    use Function::*;
    match function {
        Exp2 | Rsqrt => Mix::special(4.0, 1.0),
        Exp => Mix::special(8.0, 1.0),
        Div | Reciprocal | Sqrt => Mix::special(11.0, 1.0),
        Tanh | Erf | Cbrt => Mix::special(20.0, 2.0),
        Log | Log2 => Mix::special(26.0, 0.0),
        Sin | Cos | Tan | Asin | Acos | Atan => Mix::special(28.0, 1.0),
        Rem | Atan2 => Mix::special(45.0, 2.0),
        Pow => Mix::special(70.0, 3.0),
    }
}

fn on_doubles(function: Function) -> Mix {
    use Function::*;
    match function {
        Div | Reciprocal | Sqrt | Rsqrt => Mix::double(17.0, 1.0, 8.0),
        Exp | Exp2 => Mix::double(40.0, 0.0, 15.0),
        Pow => Mix::double(170.0, 2.0, 90.0),
        _ => Mix::double(60.0, 1.0, 25.0),
    }
}
