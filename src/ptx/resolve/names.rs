//! Declares names, and finds what they refer to.

use super::{Binding, Resolver, Scope};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::ptx::code::{Name, Operand};
use crate::ptx::lower::is_special;
use crate::ptx::opcode::Op;
use crate::ptx::syntax::{self, Declaration, StateSpace};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, fail, limits};

/// Of a register's number.
const MOST_DIGITS: usize = 10;

impl Scope<'_> {
    /// The prefix may end in a digit itself, as in `row1<4>`.
    fn numbered_type(&self, name: &str) -> Option<Type> {
        let digits = name.bytes().rev().take(MOST_DIGITS).take_while(u8::is_ascii_digit).count();
        (name.len() - digits..name.len()).find_map(|split| match self.numbered.get(&name[..split])? {
            &Binding::Numbered(ty, count) if name[split..].parse::<u64>().ok()? < count => Some(ty),
            _ => None,
        })
    }
}

/// `a` for a video instruction's `a.b3` or `a.h10`.
pub(super) fn without_selector(name: &str) -> Option<&str> {
    let (whole, selector) = name.split_once('.')?;
    let parts = selector.strip_prefix(['b', 'h'])?;
    (!parts.is_empty() && parts.bytes().all(|part| part.is_ascii_digit())).then_some(whole)
}

impl<'a> Resolver<'a> {
    pub(super) fn bind(&mut self, name: String, binding: Binding<'a>) {
        if let Some(scope) = self.frame.scopes.last_mut() {
            scope.names.insert(name, binding);
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Binding<'a>> {
        self.frame.scopes.iter().rev().find_map(|scope| scope.names.get(name))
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
                if let Some(scope) = self.frame.scopes.last_mut() {
                    scope.numbered.insert(name, Binding::Numbered(ty, count));
                }
                return Ok(());
            }
            (StateSpace::Register, _, Some(length @ (2 | 4))) => {
                let elements = (0..length).map(|_| self.register(ty)).collect_vec();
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

    /// Also finds a parameter.
    fn register_called(&mut self, name: &str) -> Option<Operand<'a>> {
        for level in (0..self.frame.scopes.len()).rev() {
            let scope = &self.frame.scopes[level];
            if let Some(binding) = scope.names.get(name) {
                return if let Binding::Value(operand) = binding { Some(operand.clone()) } else { None };
            }
            if let Some(ty) = scope.numbered_type(name) {
                let register = self.register(ty);
                self.frame.scopes[level].names.insert(name.into(), Binding::Value(register.clone()));
                return Some(register);
            }
        }
        None
    }

    pub(super) fn value(&mut self, name: &'a str, span: Span) -> Fallible<Operand<'a>> {
        if let Some(register) = self.register_called(name) {
            return Ok(register);
        }
        let declared = self.frame.scopes.iter().rev().find_map(|scope| scope.names.get(name));
        let variable = match (declared, self.module.variable(name)) {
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
        operand.rename(span, &mut |name| self.value(name, span))
    }

    /// `table[2]` is the element's address to `mov` and `cvta`, and to any other instruction what lies there.
    pub(super) fn place_element(&self, operand: &mut Operand<'a>, op: Op, span: Span) -> Fallible<()> {
        let Operand::Element(name, index) = *operand else { return Ok(()) };
        let Name::Variable(array) = name else { return fail(span, "only an array in memory takes an index") };
        let address = Operand::Name(name, index.wrapping_mul(self.code.variables[array].stride as i64));
        *operand = if matches!(op, Op::Move | Op::ConvertAddress) { address } else { Operand::Address(vec![address]) };
        Ok(())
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
