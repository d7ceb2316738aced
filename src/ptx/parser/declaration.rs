//! Registers, parameters and variables.

use super::Parser;
use crate::ptx::lexer::Kind;
use crate::ptx::syntax::{Declaration, Operand, StateSpace};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, limits};

impl Parser<'_> {
    fn space(&self) -> Option<StateSpace> {
        self.next.text.strip_prefix('.').and_then(StateSpace::named)
    }

    pub(super) fn starts_declaration(&self) -> bool {
        self.space().is_some()
    }

    /// One or more names of one type, and the `;`.
    pub(super) fn declarations(&mut self) -> Fallible<Vec<Declaration>> {
        let shared = self.specifiers()?;
        self.list(";", &mut |parser| parser.declarator(shared.clone()))
    }

    pub(super) fn parameter(&mut self) -> Fallible<Declaration> {
        let specifiers = self.specifiers()?;
        self.declarator(specifiers)
    }

    pub(super) fn skip_attribute(&mut self) -> Fallible<()> {
        if self.eat(".attribute") {
            self.skip_past(")")?;
            self.eat(")");
        }
        Ok(())
    }

    /// All that stands before the name.
    fn specifiers(&mut self) -> Fallible<Declaration> {
        let Some(space) = self.space() else { return self.expected("`.param` or `.reg`") };
        let span = self.span_of(self.next);
        self.advance();
        let (mut ty, mut length, mut align, mut is_pointer) = (None, 1, 1, false);
        while self.skip_attribute().map(|()| self.next.kind == Kind::Directive)? {
            let word = self.advance();
            match &word.text[1..] {
                "ptr" => is_pointer = true,
                // After `.ptr`, an alignment and a space are those of what it points to.
                "align" if is_pointer => _ = self.count()?,
                "align" => align = u64::from(self.count()?),
                name if is_pointer && StateSpace::named(name).is_some() => {}
                "v2" => length = 2,
                "v4" => length = 4,
                "v8" => length = 8,
                name if let Some(named) = Type::named(name) => ty = Some(named),
                _ => return self.fail(word, format!("unknown PTX type `{:.60}`", word.text)),
            }
        }
        let Some(ty) = ty else { return self.expected("a type such as `.b32`") };
        let stride = length * u64::from(ty.bytes());
        Ok(Declaration {
            name: String::new(),
            span,
            space,
            ty,
            length: Some(length),
            is_array: false,
            stride,
            align: align.max(stride),
            is_pointer,
            numbered: None,
            initial: Vec::new(),
        })
    }

    fn declarator(&mut self, mut declaration: Declaration) -> Fallible<Declaration> {
        let name = self.take(Kind::Word, "a name")?;
        (declaration.name, declaration.span) = (name.text.into(), self.span_of(name));
        if self.eat("<") {
            declaration.numbered = Some(self.count()?.into());
            self.expect(">")?;
        }
        let mut sizes = Vec::new();
        while self.eat("[") {
            let size = if self.is("]") { None } else { Some(self.constant(0)? as u64) };
            declaration.length = declaration.length.zip(size).map(|(length, size)| length.saturating_mul(size));
            declaration.is_array = true;
            sizes.push(size.unwrap_or(0));
            self.expect("]")?;
        }
        if self.eat("=") {
            self.initialiser(&mut declaration.initial, &sizes, 0)?;
            declaration.length = declaration.length.or(Some(declaration.initial.len() as u64));
        }
        Ok(declaration)
    }

    /// Appends the scalars of a value, however its braces nest. Zeros fill an inner row that is short.
    fn initialiser(&mut self, scalars: &mut Vec<Operand<String>>, sizes: &[u64], depth: usize) -> Fallible<()> {
        let (first, start) = (self.next, scalars.len() as u64);
        if depth < limits::NESTING && self.eat("{") {
            self.list("}", &mut |parser| parser.initialiser(scalars, sizes, depth + 1))?;
            let row = sizes.iter().skip(depth).copied().reduce(u64::saturating_mul).filter(|_| depth > 0);
            let end = start.saturating_add(row.unwrap_or(0));
            if end > self.text.len() as u64 {
                return self.fail(first, "too much of this array is left out: write it with one dimension");
            }
            scalars.resize(scalars.len().max(end as usize), Operand::Integer(0));
            return Ok(());
        }
        let span = self.span_of(first);
        let owned = |scalar: Operand<&str>| scalar.rename(span, &mut |name| Ok(Operand::Name(name.to_string(), 0)));
        let scalar = owned(self.scalar(depth)?)?;
        // `0xff00(table)` is one byte of an address.
        scalars.push(if self.is("(") { Operand::Pair(vec![scalar, owned(self.term(depth)?.0)?]) } else { scalar });
        Ok(())
    }
}
