//! Expressions, by precedence climbing.

use super::type_name::builtin;
use super::{Meaning, Parser, words};
use crate::ir::Int;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, Token, among};
use crate::lang::types::{DOUBLE, FLOAT, Qualifiers, Type};
use crate::lang::{Fallible, fail};
use crate::real;

/// From the loosest to the tightest.
const LEVELS: [&[Operator]; 10] = [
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

impl Parser {
    pub(super) fn expression(&mut self) -> Fallible<Expr> {
        let first = self.assignment()?;
        let mut rest = Vec::new();
        while !self.ahead(1).is("...") && self.eat(",") {
            rest.push((",", self.assignment()?));
        }
        Ok(chain(first, rest))
    }

    /// An expression between brackets, where `>` is an operator again.
    pub(super) fn enclosed(&mut self) -> Fallible<Expr> {
        let outer = std::mem::take(&mut self.in_angles);
        let expression = self.expression();
        self.in_angles = outer;
        expression
    }

    pub(super) fn parenthesised(&mut self) -> Fallible<Expr> {
        self.expect("(")?;
        let expression = self.enclosed()?;
        self.expect(")")?;
        Ok(expression)
    }

    /// The items after an opening bracket, and the closing one.
    pub(super) fn list(&mut self, close: &str) -> Fallible<Vec<Expr>> {
        let outer = std::mem::replace(&mut self.in_angles, close == ">");
        let mut items = Vec::new();
        while self.continues(items.is_empty(), close)? {
            items.push(self.list_item()?);
        }
        self.in_angles = outer;
        Ok(items)
    }

    fn list_item(&mut self) -> Fallible<Expr> {
        let (start, span) = (self.at, self.peek().span);
        if self.eat(".") {
            let name = self.ident()?.text;
            self.eat("=");
            return Ok(Expr {
                kind: ExprKind::Designated(name, Box::new(self.assignment()?)),
                span: self.span_from(span),
            });
        }
        let item = self.assignment()?;
        Ok(if self.eat("...") {
            Expr { kind: ExprKind::Expand(Box::new(item), self.words_from(start)), span }
        } else {
            item
        })
    }

    /// What stands in parentheses: an expression, or a fold over a pack.
    fn grouped(&mut self) -> Fallible<Expr> {
        let span = self.next().span;
        let side = |parser: &mut Self| {
            let start = parser.at;
            parser.enclosed().map(|side| (side, parser.words_from(start)))
        };
        let before = if self.is("...") { None } else { Some(side(self)?) };
        let before = match before {
            Some((inner, _)) if !self.ahead(1).is("...") => return self.expect(")").map(|()| inner),
            before => before,
        };
        let text = self.ahead(usize::from(before.is_none())).text.clone();
        let Some(&operator) = LEVELS.into_iter().flatten().chain([&","]).find(|operator| ***operator == *text) else {
            return self.expected("an operator");
        };
        self.skip(2);
        let after = if before.is_none() || self.eat(operator) { Some(side(self)?) } else { None };
        self.expect(")")?;
        Ok(Expr { kind: ExprKind::Fold(Box::new(Fold { operator, before, after })), span })
    }

    /// `{a, b}` or `(a, b)`, as a braced list.
    pub(super) fn braces(&mut self) -> Fallible<Expr> {
        let open = self.next();
        let items = self.list(if open.is("{") { "}" } else { ")" })?;
        Ok(Expr { kind: ExprKind::Braces(items), span: self.span_from(open.span) })
    }

    /// The operator at the cursor and its length in tokens.
    pub(super) fn operator(&self) -> (&str, usize) {
        match (&*self.peek().text, &*self.ahead(1).text) {
            (_, "...") => ("", 0),
            (">", _) if self.in_angles && !self.shifts_in_configuration() => ("", 0),
            (">", ">") if !self.ahead(1).after_space => (">>", 2),
            (">", ">=") if !self.ahead(1).after_space => (">>=", 2),
            (text, _) => (text, 1),
        }
    }

    /// `<<<n >> 8, 256>>>` shifts: no closing bracket comes before a number.
    fn shifts_in_configuration(&self) -> bool {
        self.ahead(1).is(">") && self.ahead(2).kind == Kind::Number
    }

    pub(super) fn assignment(&mut self) -> Fallible<Expr> {
        let start = self.peek().span;
        let target = self.conditional()?;
        let (text, length) = self.operator();
        let operators = ["", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        let Some(operator) = operators.into_iter().find(|operator| text.strip_suffix('=') == Some(operator)) else {
            return Ok(target);
        };
        self.at += length;
        self.descend()?;
        let value = self.assignment()?;
        self.depth -= 1;
        Ok(Expr { kind: ExprKind::Assign(operator, Box::new([target, value])), span: self.span_from(start) })
    }

    pub(super) fn conditional(&mut self) -> Fallible<Expr> {
        let start = self.peek().span;
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        self.descend()?;
        let then = self.enclosed()?;
        self.expect(":")?;
        let otherwise = self.assignment()?;
        self.depth -= 1;
        Ok(Expr { kind: ExprKind::Conditional(Box::new([condition, then, otherwise])), span: self.span_from(start) })
    }

    fn binary(&mut self, loosest: usize) -> Fallible<Expr> {
        self.descend()?;
        let first = self.prefix()?;
        let mut rest = Vec::new();
        loop {
            let (text, length) = self.operator();
            let find = |level: usize| Some((level, *LEVELS[level].iter().find(|operator| **operator == text)?));
            let Some((level, operator)) = (loosest..LEVELS.len()).find_map(find) else { break };
            self.at += length;
            rest.push((operator, self.binary(level + 1)?));
        }
        self.depth -= 1;
        Ok(chain(first, rest))
    }

    fn operand(&mut self) -> Fallible<Box<Expr>> {
        self.binary(LEVELS.len()).map(Box::new)
    }

    fn prefix(&mut self) -> Fallible<Expr> {
        let start = self.peek().span;
        let kind =
            if let Some(operator) = ["-", "+", "!", "~", "*", "&", "++", "--"].into_iter().find(|text| self.is(text)) {
                self.next();
                ExprKind::Prefix(operator, self.operand()?)
            } else if self.is("(") && self.starts_type(1) {
                self.next();
                let ty = Box::new(self.type_name()?);
                self.expect(")")?;
                ExprKind::Cast(ty, self.operand()?)
            } else if self.is("sizeof") && self.ahead(1).is("...") {
                self.skip(2);
                ExprKind::PackLength(self.parenthesised()?.name().cloned().unwrap_or_default())
            } else if self.eat("sizeof") {
                ExprKind::Sizeof(Box::new(if self.is("(") {
                    self.parenthesised_argument()?
                } else {
                    Argument::Value(*self.operand()?)
                }))
            } else {
                let depth = self.depth;
                let mut expression = self.primary()?;
                while among("[ ( . -> ++ --", &self.peek().text) {
                    self.descend()?;
                    expression = Expr { kind: self.postfix(expression)?, span: self.span_from(start) };
                }
                self.depth = depth;
                return Ok(expression);
            };
        Ok(Expr { kind, span: self.span_from(start) })
    }

    fn postfix(&mut self, operand: Expr) -> Fallible<ExprKind> {
        Ok(match &*self.next().text {
            "[" => {
                let index = self.enclosed()?;
                self.expect("]")?;
                ExprKind::Index(Box::new([operand, index]))
            }
            "(" => ExprKind::Call(Box::new(operand), self.list(")")?),
            "." => self.member(operand)?,
            "->" => self.member(Expr { span: operand.span, kind: ExprKind::Prefix("*", Box::new(operand)) })?,
            text => ExprKind::Postfix(if text == "++" { "++" } else { "--" }, Box::new(operand)),
        })
    }

    /// What follows a `.`. `object.Base::name` is `((Base&)object).name`.
    fn member(&mut self, object: Expr) -> Fallible<ExprKind> {
        let name = self.segment(false, true)?;
        if !self.eat("::") {
            return Ok(ExprKind::Member(Box::new(object), name));
        }
        let (span, base) = (object.span, Path { last: name, ..Path::of(Ident::default()) });
        let base = TypeName { reference: true, ..TypeName::of(Base::Named(base), span) };
        let object = Expr { kind: ExprKind::Cast(Box::new(base), Box::new(object)), span };
        Ok(ExprKind::Member(Box::new(object), self.segment(false, true)?))
    }

    pub(super) fn primary(&mut self) -> Fallible<Expr> {
        let start = self.peek().span;
        match &*self.peek().text {
            "(" if self.ahead(1).is("{") && self.in_function => self.statement_expression(),
            "(" => {
                let inner = self.grouped()?;
                // An access keeps its own span, which in a macro's argument is all that tells it from the others.
                let is_access = matches!(
                    inner.kind,
                    ExprKind::Path(_)
                        | ExprKind::Index(_)
                        | ExprKind::Member(..)
                        | ExprKind::Call(..)
                        | ExprKind::Prefix("*", _)
                );
                Ok(if is_access { inner } else { Expr { span: self.span_from(start), ..inner } })
            }
            "{" => self.braces(),
            _ => Ok(Expr { kind: self.atom()?, span: self.span_from(start) }),
        }
    }

    fn atom(&mut self) -> Fallible<ExprKind> {
        let token = self.peek().clone();
        let literal = match (token.kind, &*token.text) {
            (Kind::Number, _) => number(&token)?,
            (Kind::Character, _) => character(&token)?,
            (Kind::Text, _) => return self.text().map(ExprKind::Text),
            (_, "true" | "false") => ExprKind::Integer(token.is("true").into(), Type::Bool),
            (_, "nullptr") => ExprKind::Integer(0, Type::Void.pointer(Qualifiers::default())),
            (_, "[") => return self.lambda(),
            (_, "requires") => return self.requirements(),
            (_, "new") if self.ahead(1).is("(") => return self.placement(),
            (_, "alignof") => {
                self.next();
                return Ok(ExprKind::Alignof(Box::new(self.parenthesised_argument()?)));
            }
            (_, "static_cast" | "reinterpret_cast" | "const_cast") => {
                self.next();
                self.expect("<")?;
                let ty = Box::new(self.type_name()?);
                self.expect(">")?;
                return Ok(ExprKind::Cast(ty, Box::new(self.parenthesised()?)));
            }
            (_, word) if words::is_type_word(word) && among("( {", &self.ahead(1).text) => {
                let ty = TypeName::of(builtin(&[self.next().text]), token.span);
                return Ok(ExprKind::Cast(Box::new(ty), Box::new(self.braces()?)));
            }
            (_, "typename") => {
                self.next();
                return self.named();
            }
            (_, "decltype") if !self.ahead(self.past_group(1)).is("::") => {
                let ty = self.specifiers(&mut Vec::new(), None)?.ty;
                return Ok(ExprKind::Cast(Box::new(ty), Box::new(self.braces()?)));
            }
            (_, word) if among(":: operator", word) || self.is_name(0) && !words::is_type_word(word) => {
                return self.named();
            }
            _ => return self.expected("an expression"),
        };
        self.next();
        Ok(literal)
    }

    /// `new (pointer) T(a, b)`, as `*(T*)pointer = T(a, b)`.
    fn placement(&mut self) -> Fallible<ExprKind> {
        let span = self.next().span;
        let expr = |kind| Expr { kind, span };
        let (address, ty) = (self.parenthesised()?, self.specifiers(&mut Vec::new(), None)?.ty);
        let arguments = self.initial_value()?.unwrap_or(expr(ExprKind::Braces(Vec::new())));
        let pointer = TypeName { base: ty.base.clone(), layers: vec![Layer::Pointer(Qualifiers::default())], ..ty };
        let object = ExprKind::Prefix("*", Box::new(expr(ExprKind::Cast(Box::new(pointer), Box::new(address)))));
        Ok(ExprKind::Assign("", Box::new([expr(object), expr(ExprKind::Cast(Box::new(ty), Box::new(arguments)))])))
    }

    /// A name, or `Type{...}`.
    fn named(&mut self) -> Fallible<ExprKind> {
        let start = self.peek().span;
        let path = self.path(false)?;
        if !self.is("{") || self.meaning(&path.last.name.text) == Some(Meaning::Value) {
            return Ok(ExprKind::Path(path));
        }
        let ty = TypeName::of(Base::Named(path), self.span_from(start));
        Ok(ExprKind::Cast(Box::new(ty), Box::new(self.braces()?)))
    }
}

fn chain(first: Expr, rest: Vec<(Operator, Expr)>) -> Expr {
    let Some((_, last)) = rest.last() else { return first };
    Expr { span: first.span.to(last.span), kind: ExprKind::Chain(Box::new(first), rest) }
}

fn number(token: &Token) -> Fallible<ExprKind> {
    let text: String =
        token.text.chars().filter(|&digit| digit != '\'').map(|digit| digit.to_ascii_lowercase()).collect();
    let invalid = || {
        let unit = ["kib", "mib", "gib", "kb", "mb", "gb"].iter().any(|unit| text.ends_with(unit));
        let advice = if unit { "; write a size as `64 * MiB`" } else { "" };
        fail(token.span, format!("`{}` is not a number{advice}", token.text))
    };
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        let ty = if text.ends_with('f') { FLOAT } else { DOUBLE };
        return real::parse(text.trim_end_matches(['f', 'l']))
            .map_or_else(invalid, |real| Ok(ExprKind::Real(real, ty)));
    }
    if let Some(real) = hexadecimal_float(&text) {
        return Ok(ExprKind::Real(real, if text.ends_with('f') { FLOAT } else { DOUBLE }));
    }
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return invalid();
    }
    let Ok(value) = u64::from_str_radix(digits, radix) else {
        return fail(token.span, "this number does not fit in 64 bits");
    };
    let fits = |int: &Int| {
        let allowed = if int.signed { !suffix.contains('u') } else { suffix.contains('u') || radix != 10 };
        allowed
            && (int.bits == 64 || !suffix.contains('l'))
            && value <= u64::MAX >> (64 - int.bits + u8::from(int.signed))
    };
    let int = [Int::I32, Int::U32, Int::I64].into_iter().find(fits).unwrap_or(Int::U64);
    Ok(ExprKind::Integer(value as i64, Type::Int(int)))
}

/// Such as `0x1.8p-3f`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, power) = text.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let power: i16 = power.trim_end_matches(['f', 'l']).parse().ok()?;
    Some(libm::ldexp(digits as f64, i32::from(power) - 4 * fraction.len() as i32))
}

fn character(token: &Token) -> Fallible<ExprKind> {
    let mut characters = token.text[1..token.text.len() - 1].chars();
    let first = characters
        .next()
        .filter(char::is_ascii)
        .map(|first| if first == '\\' { super::escaped(&mut characters) } else { first });
    let (Some(value), None) = (first, characters.next()) else {
        return fail(token.span, "this character literal is not supported; write its number");
    };
    Ok(ExprKind::Integer((value as i8).into(), Type::Int(Int { bits: 8, signed: true })))
}
