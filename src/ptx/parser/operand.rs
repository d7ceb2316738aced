//! Operands, and the constant expressions in them.

use super::Parser;
use crate::ptx::lexer::Kind;
use crate::ptx::syntax::Operand;
use crate::ptx::{Fallible, limits};
use crate::real;

type Named<'a> = Operand<&'a str>;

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

fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    match operator {
        "||" => Some((a != 0 || b != 0).into()),
        "&&" => Some((a != 0 && b != 0).into()),
        "==" | "!=" => Some(((a == b) == (operator == "==")).into()),
        "<" | ">=" => Some(((a < b) == (operator == "<")).into()),
        ">" | "<=" => Some(((a > b) == (operator == ">")).into()),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "&" => Some(a & b),
        "<<" => a.checked_shl(b.try_into().ok()?),
        ">>" => a.checked_shr(b.try_into().ok()?),
        "+" => Some(a.wrapping_add(b)),
        "-" => Some(a.wrapping_sub(b)),
        "*" => Some(a.wrapping_mul(b)),
        "/" => a.checked_div(b),
        _ => a.checked_rem(b),
    }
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
        match self.expression(0, depth)? {
            Operand::Integer(condition) if self.eat("?") => {
                let then = self.scalar(depth + 1)?;
                self.expect(":")?;
                let otherwise = self.scalar(depth + 1)?;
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
    fn expression(&mut self, loosest: usize, depth: usize) -> Fallible<Named<'a>> {
        let mut left = self.term(depth)?;
        while let Some(level) = PRECEDENCE.iter().position(|operators| operators.contains(&self.next.text))
            && level >= loosest
            && (matches!(left, Operand::Integer(_)) || !self.is("|"))
        {
            let operator = self.advance();
            let result = match (left, operator.text, self.expression(level + 1, depth)?) {
                (Operand::Integer(a), text, Operand::Integer(b)) => apply(text, a, b).map(Operand::Integer),
                (Operand::Name(name, a), text @ ("+" | "-"), Operand::Integer(b))
                | (Operand::Integer(a), text @ "+", Operand::Name(name, b)) => {
                    apply(text, a, b).map(|offset| Operand::Name(name, offset))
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

    pub(super) fn term(&mut self, depth: usize) -> Fallible<Named<'a>> {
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
            "_" => Some(Operand::Sink),
            "WARP_SZ" => Some(Operand::Integer(WARP_SIZE)),
            // A variable has one address here, which is its generic one.
            "generic" if self.is("(") => Some(self.term(depth + 1)?),
            "(" => {
                let inside = self.scalar(depth + 1)?;
                self.expect(")")?;
                Some(inside)
            }
            name if token.kind == Kind::Word => Some(Operand::Name(name, 0)),
            digits if token.kind == Kind::Number => number(digits),
            sign => signed(sign, self.term(depth + 1)?),
        };
        term.map_or_else(|| self.fail(token, format!("`{:.60}` is not a valid operand", token.text)), Ok)
    }
}

fn signed<'a>(sign: &str, operand: Named<'a>) -> Option<Named<'a>> {
    Some(match (sign, operand) {
        ("+", operand) => operand,
        ("-", Operand::Integer(value)) => Operand::Integer(value.wrapping_neg()),
        ("-", Operand::Single(bits)) => Operand::Single(bits ^ 1 << 31),
        ("-", Operand::Double(bits)) => Operand::Double(bits ^ 1 << 63),
        ("~", Operand::Integer(value)) => Operand::Integer(!value),
        ("!", Operand::Integer(value)) => Operand::Integer((value == 0).into()),
        ("!", Operand::Name(name, 0)) => Operand::Not(name),
        _ => return None,
    })
}
