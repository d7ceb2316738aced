//! Declares names, and finds what they refer to.

use super::{Binding, Resolver};
use crate::diagnostic::Span;
use crate::ptx::code::{Name, Operand};
use crate::ptx::lower::is_special;
use crate::ptx::syntax::{self, Declaration, StateSpace};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, fail, limits};

impl<'a> Resolver<'a> {
    pub(super) fn bind(&mut self, name: String, binding: Binding<'a>) {
        if let Some(scope) = self.frame.scopes.last_mut() {
            scope.insert(name, binding);
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Binding<'a>> {
        self.frame.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// One of 128 bits is a pair of 64.
    pub(super) fn register(&mut self, ty: Type) -> Operand<'a> {
        if ty.width() > 64 {
            return Operand::List(vec![self.register(Type::B64), self.register(Type::B64)]);
        }
        self.code.registers.push(ty);
        Operand::Name(Name::Register(self.code.registers.len() - 1), 0)
    }

    pub(super) fn declare(&mut self, declaration: Declaration) -> Fallible<()> {
        let (name, ty, span) = (declaration.name.clone(), declaration.ty, declaration.span);
        let binding = match (declaration.space, declaration.numbered, declaration.length) {
            (StateSpace::Register, Some(count), _) => {
                self.bind(name + "<", Binding::Numbered(ty, count));
                return Ok(());
            }
            (StateSpace::Register, _, Some(length @ (2 | 4))) => {
                let elements: Vec<_> = (0..length).map(|_| self.register(ty)).collect();
                for (element, axis) in elements.iter().zip(["x", "y", "z", "w"]) {
                    self.bind(format!("{name}.{axis}"), Binding::Value(element.clone()));
                }
                Binding::Value(Operand::List(elements))
            }
            (StateSpace::Register, ..) => Binding::Value(self.register(ty)),
            (StateSpace::Parameter, ..) if declaration.bytes() > limits::PARAMETER_BYTES => {
                return fail(span, format!("a parameter has at most {} bytes", limits::PARAMETER_BYTES));
            }
            (StateSpace::Parameter, ..) => {
                let first = self.code.registers.len();
                self.code.registers.resize(first + declaration.words(), Type::B64);
                Binding::Value(Operand::Name(Name::Parameter(first), 0))
            }
            _ => Binding::Variable(declaration),
        };
        self.bind(name, binding);
        self.check_size(span)
    }

    fn numbered_register(&mut self, name: &str) -> Option<Operand<'a>> {
        let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let (key, number) = (format!("{prefix}<"), name[prefix.len()..].parse::<u64>().ok()?);
        let (level, ty) =
            self.frame.scopes.iter().enumerate().rev().find_map(|(level, scope)| match scope.get(&key) {
                Some(&Binding::Numbered(ty, count)) if number < count => Some((level, ty)),
                _ => None,
            })?;
        if self.frame.scopes[level..].iter().any(|scope| scope.contains_key(name)) {
            return None;
        }
        let register = self.register(ty);
        self.frame.scopes[level].insert(name.into(), Binding::Value(register.clone()));
        Some(register)
    }

    fn value(&mut self, name: &'a str, span: Span) -> Fallible<Operand<'a>> {
        if let Some(register) = self.numbered_register(name) {
            return Ok(register);
        }
        let declared = self.frame.scopes.iter().rev().find_map(|scope| scope.get(name));
        let variable = match (declared, self.module.variable(name)) {
            (Some(Binding::Value(operand)), _) => return Ok(operand.clone()),
            (Some(Binding::Variable(variable)), _) | (None, Some(variable)) => variable,
            _ if let Some(function) = self.module.function(name) => return Ok(Operand::Integer(function.address())),
            _ if is_special(name) => return Ok(Operand::Name(Name::Special(name), 0)),
            _ => return fail(span, format!("`{name:.200}` is not declared in this PTX")),
        };
        let number = *self.variables.entry((variable.span, name.into())).or_insert_with(|| {
            self.code.variables.push(variable.clone());
            self.code.variables.len() - 1
        });
        Ok(Operand::Name(Name::Variable(number), 0))
    }

    pub(super) fn operand(&mut self, operand: &syntax::Operand<&'a str>, span: Span) -> Fallible<Operand<'a>> {
        operand.rename(&mut |name| self.value(name, span))
    }

    pub(super) fn binding_of(&self, operand: &syntax::Operand<&str>) -> Option<&Binding<'a>> {
        if let syntax::Operand::Name(name, 0) = operand { self.find(name) } else { None }
    }

    pub(super) fn label(&self, operand: &syntax::Operand<&str>, span: Span) -> Fallible<usize> {
        match self.binding_of(operand) {
            Some(Binding::Label(block)) => Ok(*block),
            _ => fail(span, "this branches to a label that is not in its function"),
        }
    }
}
