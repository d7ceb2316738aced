//! Operands, and the constant expressions in them.

use super::Parser;
use crate::ptx::lexer::Kind;
use crate::ptx::syntax::Operand;
use crate::ptx::{Fallible, limits};
use crate::real;

type Named<'a> = Operand<&'a str>;
/// With whether it is unsigned, if it is an integer.
type Typed<'a> = (Named<'a>, bool);

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const WARP_SIZE: i64 = 32;

/// A literal in any base. One above 2^63 keeps its bits.
pub fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['U', 'u']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

fn number<'a>(text: &str) -> Option<Named<'a>> {
    match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => u32::from_str_radix(&text[2..], 16).ok().map(Operand::Single),
        [b'0', b'd' | b'D', ..] => u64::from_str_radix(&text[2..], 16).ok().map(Operand::Double),
        _ if let Some(value) = integer(text) => Some(Operand::Integer(value)),
        _ if text.contains(['.', 'e', 'E']) => real::parse(text).map(|real| Operand::Double(real.to_bits())),
        _ => None,
    }
}

/// The result, and whether it is unsigned.
fn apply(operator: &str, (a, a_unsigned): (i64, bool), (b, b_unsigned): (i64, bool)) -> Option<(i64, bool)> {
    let unsigned = match operator {
        "<<" | ">>" => a_unsigned,
        // Unlike C's.
        "%" => true,
        _ => a_unsigned || b_unsigned,
    };
    let less = |a, b| if unsigned { (a as u64) < b as u64 } else { a < b };
    let truth = |holds: bool| Some((holds.into(), false));
    let value = match operator {
        "||" => return truth(a != 0 || b != 0),
        "&&" => return truth(a != 0 && b != 0),
        "==" | "!=" => return truth((a == b) == (operator == "==")),
        "<" | ">=" => return truth(less(a, b) == (operator == "<")),
        ">" | "<=" => return truth(less(b, a) == (operator == ">")),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" if unsigned => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" if unsigned => (a as u64).checked_div(b as u64)? as i64,
        "/" => a.checked_div(b)?,
        _ => (a as u64).checked_rem(b as u64)? as i64,
    };
    Some((value, unsigned))
}

impl<'a> Parser<'a> {
    /// A call's parentheses hold lists; any others hold arithmetic.
    pub(super) fn operand(&mut self, in_call: bool) -> Fallible<Named<'a>> {
        if self.eat("[") {
            return self.list("]", &mut Self::vector_or_scalar).map(Operand::Address);
        }
        if in_call && self.eat("(") {
            return self.list(")", &mut |parser| parser.scalar(0)).map(Operand::List);
        }
        let first = self.vector_or_scalar()?;
        if let Operand::Name(array, 0) = first
            && self.eat("[")
        {
            let index = self.constant(0)?;
            self.expect("]")?;
            return Ok(Operand::Element(array, index));
        }
        Ok(if self.eat("|") { Operand::Pair(vec![first, self.scalar(0)?]) } else { first })
    }

    fn vector_or_scalar(&mut self) -> Fallible<Named<'a>> {
        if self.eat("{") { self.list("}", &mut |parser| parser.scalar(0)).map(Operand::List) } else { self.scalar(0) }
    }

    pub(super) fn scalar(&mut self, depth: usize) -> Fallible<Named<'a>> {
        Ok(self.conditional(depth)?.0)
    }

    /// In ptxas, though not in its manual, the chosen operand keeps its type.
    fn conditional(&mut self, depth: usize) -> Fallible<Typed<'a>> {
        match self.expression(0, depth)? {
            (Operand::Integer(condition), _) if self.eat("?") => {
                let then = self.conditional(depth + 1)?;
                self.expect(":")?;
                let otherwise = self.conditional(depth + 1)?;
                Ok(if condition != 0 { then } else { otherwise })
            }
            value => Ok(value),
        }
    }

    pub(super) fn constant(&mut self, depth: usize) -> Fallible<i64> {
        let first = self.next;
        match self.scalar(depth)? {
            Operand::Integer(value) => Ok(value),
            _ => self.fail(first, "expected a constant integer in this PTX"),
        }
    }

    /// Applies the operators from level `loosest` of [`PRECEDENCE`] on. A name takes only `+` and `-`.
    fn expression(&mut self, loosest: usize, depth: usize) -> Fallible<Typed<'a>> {
        let mut left = self.term(depth)?;
        while let Some(level) = PRECEDENCE.iter().position(|operators| operators.contains(&self.next.text))
            && level >= loosest
            && (matches!(left.0, Operand::Integer(_)) || !self.is("|"))
        {
            let operator = self.advance();
            let right = self.expression(level + 1, depth)?;
            let result = match (left.0, operator.text, right.0) {
                (Operand::Integer(a), text, Operand::Integer(b)) => {
                    apply(text, (a, left.1), (b, right.1)).map(|(value, unsigned)| (Operand::Integer(value), unsigned))
                }
                (Operand::Name(name, a), text @ ("+" | "-"), Operand::Integer(b))
                | (Operand::Integer(a), text @ "+", Operand::Name(name, b)) => {
                    apply(text, (a, false), (b, false)).map(|(offset, _)| (Operand::Name(name, offset), false))
                }
                _ => None,
            };
            let Some(result) = result else {
                return self.fail(operator, "this is not a constant that PTX can work out");
            };
            left = result;
        }
        Ok(left)
    }

    pub(super) fn term(&mut self, depth: usize) -> Fallible<Typed<'a>> {
        if depth > limits::NESTING {
            return self.fail(self.next, format!("this operand is nested more than {} deep", limits::NESTING));
        }
        if !matches!(self.next.kind, Kind::Word | Kind::Number)
            && !matches!(self.next.text, "(" | "-" | "+" | "~" | "!")
        {
            return self.expected("an operand");
        }
        let token = self.advance();
        let term = match token.text {
            "_" => Some((Operand::Sink, false)),
            "WARP_SZ" => Some((Operand::Integer(WARP_SIZE), false)),
            // A variable has one address here, which is its generic one.
            "generic" if self.is("(") => Some(self.term(depth + 1)?),
            "(" if self.is(".s64") || self.is(".u64") => {
                let unsigned = self.advance().text == ".u64";
                self.expect(")")?;
                Some((self.term(depth + 1)?.0, unsigned)).filter(|cast| matches!(cast.0, Operand::Integer(_)))
            }
            "(" => {
                let inside = self.conditional(depth + 1)?;
                self.expect(")")?;
                Some(inside)
            }
            name if token.kind == Kind::Word => Some((Operand::Name(name, 0), false)),
            digits if token.kind == Kind::Number => number(digits).map(|number| {
                let unsigned = digits.ends_with(['U', 'u']) || matches!(number, Operand::Integer(..0));
                (number, unsigned)
            }),
            sign => signed(sign, self.term(depth + 1)?),
        };
        term.map_or_else(|| self.fail(token, format!("`{:.60}` is not a valid operand", token.text)), Ok)
    }
}

fn signed<'a>(sign: &str, (operand, unsigned): Typed<'a>) -> Option<Typed<'a>> {
    let result = match (sign, operand) {
        ("+", operand) => operand,
        ("-", Operand::Integer(value)) => Operand::Integer(value.wrapping_neg()),
        ("-", Operand::Single(bits)) => Operand::Single(bits ^ 1 << 31),
        ("-", Operand::Double(bits)) => Operand::Double(bits ^ 1 << 63),
        ("~", Operand::Integer(value)) => Operand::Integer(!value),
        ("!", Operand::Integer(value)) => Operand::Integer((value == 0).into()),
        ("!", Operand::Name(name, 0)) => Operand::Not(name),
        _ => return None,
    };
    Some((result, sign == "~" || unsigned && sign != "!"))
}
