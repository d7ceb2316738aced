//! How `main` works out a number, kept beside its value so that the fix can write `(N + 255) / 256` and not `4096`.

use crate::collect::Collect;
use crate::lang::lower::Lowerer;
use crate::lang::lower::value::{Tag, Value};
use crate::lang::types::{FLOAT, Type};

/// A smaller number is a counter or a flag, and gets no constant.
const LEAST_SIZE: i64 = 16;
const LONGEST_TEXT: usize = 160;

/// `scale * text`.
#[derive(Clone)]
pub struct Symbol {
    scale: i64,
    text: String,
    binding: Binding,
    /// The constants that it names.
    uses: Vec<usize>,
}

/// How tightly a text holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Product,
    Whole,
}

pub struct Constant {
    pub name: String,
    pub value: i64,
    pub is_used: bool,
}

impl Symbol {
    fn whole(text: String, uses: Vec<usize>) -> Self {
        Self { scale: 1, text, binding: Binding::Whole, uses }
    }

    /// In parentheses, unless it holds together at least this tightly.
    fn text(&self, least: Binding) -> String {
        if self.scale != 1 {
            let text = format!("{} * {}", Self { scale: 1, ..self.clone() }.text(Binding::Product), self.scale);
            return Self { scale: 1, text, binding: Binding::Product, uses: Vec::new() }.text(least);
        }
        if self.binding < least { format!("({})", self.text) } else { self.text.clone() }
    }
}

impl Lowerer {
    fn symbol_of(&self, value: &Value) -> Option<&Symbol> {
        let Tag::Symbol(number) = value.parts.first()?.tag else { return None };
        self.rehearsal.as_ref()?.symbols.get(number)
    }

    fn tagged(&mut self, mut value: Value, symbol: Option<Symbol>) -> Value {
        // The fix's constants are `int`.
        let fits = Self::as_real(&value).is_some_and(|real| real.abs() <= f64::from(i32::MAX));
        let symbol = symbol.filter(|symbol| fits && symbol.text.len() <= LONGEST_TEXT && value.ty != Type::Bool);
        if let (Some(rehearsal), [part]) =
            (self.rehearsal.as_mut().filter(|_| value.ty.is_number()), &mut value.parts[..])
        {
            part.tag = symbol.as_ref().map_or(Tag::None, |_| Tag::Symbol(rehearsal.symbols.len()));
            rehearsal.symbols.extend(symbol);
        }
        value
    }

    /// A top-level constant stands for itself.
    pub(in crate::lang::lower) fn named_constant(&mut self, name: &str, value: Value) -> Value {
        self.tagged(value, Some(Symbol::whole(name.into(), Vec::new())))
    }

    /// A variable that starts as a plain size becomes one of the fix's constants.
    pub(in crate::lang::lower) fn named_size(&mut self, name: &str, value: Value) -> Value {
        let Some(size) = value.as_constant().filter(|&size| size >= LEAST_SIZE && self.symbol_of(&value).is_none())
        else {
            return value;
        };
        let name = self.free_name(&name.to_ascii_uppercase(), &|constant| constant.value == size);
        let constants = &mut self.rehearsal_mut().constants;
        let number = constants.iter().position(|constant| constant.name == name).unwrap_or_else(|| {
            constants.push(Constant { name: name.clone(), value: size, is_used: false });
            constants.len() - 1
        });
        self.tagged(value, Some(Symbol::whole(name, vec![number])))
    }

    /// Records that `result` is a binary operator or a function applied to `operands`.
    pub(in crate::lang::lower) fn derived(&mut self, result: Value, operator: &str, operands: &[Value]) -> Value {
        if !self.is_rehearsing() {
            return result;
        }
        if operands.iter().all(|operand| self.symbol_of(operand).is_none()) {
            return self.tagged(result, None);
        }
        let terms = operands.iter().map(|operand| self.term(operand)).collect_vec();
        let uses = terms.iter().flat_map(|term| term.uses.iter().copied()).take(LONGEST_TEXT).collect_vec();
        let factor =
            operands.iter().position(|operand| self.symbol_of(operand).is_none()).filter(|_| result.ty.is_integer());
        let symbol = match (operator, &terms[..]) {
            ("*", [_, _]) if let Some(at) = factor => Symbol {
                scale: terms[1 - at].scale.saturating_mul(operands[at].as_constant().unwrap_or(1)),
                ..terms[1 - at].clone()
            },
            ("*", [a, b]) => {
                let [first, second] = [a, b].map(|term| Symbol { scale: 1, ..term.clone() });
                let text = format!("{} * {}", first.text(Binding::Product), second.text(Binding::Whole));
                Symbol { scale: a.scale.saturating_mul(b.scale), text, binding: Binding::Product, uses }
            }
            (_, [a, b]) if !operator.starts_with(|letter: char| letter.is_ascii_alphabetic()) => {
                let (left, right, binding) = match operator {
                    "/" | "%" => (Binding::Product, Binding::Whole, Binding::Product),
                    "+" | "-" if !a.text.contains(['<', '>', '&', '|', '^']) => {
                        (Binding::Loose, Binding::Product, Binding::Loose)
                    }
                    _ => (Binding::Product, Binding::Product, Binding::Loose),
                };
                Symbol { scale: 1, text: format!("{} {operator} {}", a.text(left), b.text(right)), binding, uses }
            }
            _ => {
                let arguments = terms.iter().map(|term| term.text(Binding::Loose)).collect_vec();
                Symbol::whole(format!("{operator}({})", arguments.join(", ")), uses)
            }
        };
        self.tagged(result, Some(symbol))
    }

    fn term(&self, value: &Value) -> Symbol {
        let literal = || match (value.as_constant(), Self::as_real(value).filter(|real| real.is_finite())) {
            (Some(truth), _) if value.ty == Type::Bool => (truth != 0).to_string(),
            (Some(integer), _) => integer.to_string(),
            (_, Some(real)) if value.ty == FLOAT => format!("{:?}f", real as f32),
            (_, Some(real)) => format!("{real:?}"),
            // What came from input.
            _ => "1".into(),
        };
        self.symbol_of(value).cloned().unwrap_or_else(|| Symbol::whole(literal(), Vec::new()))
    }

    /// A number as the fix writes it, divided by `unit`.
    pub(super) fn spell_number(&mut self, value: &Value, unit: i64) -> String {
        let mut term = self.term(value);
        term.uses.iter().for_each(|&number| self.rehearsal_mut().constants[number].is_used = true);
        match value.as_constant() {
            Some(number) if unit > 1 && (self.symbol_of(value).is_none() || number % unit != 0) => {
                ((number + unit - 1) / unit).to_string()
            }
            _ if term.scale % unit == 0 => {
                term.scale /= unit;
                term.text(Binding::Loose)
            }
            _ => format!("{} / {unit}", term.text(Binding::Product)),
        }
    }
}
