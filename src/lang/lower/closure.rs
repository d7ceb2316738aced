//! Lambdas, and functions that are passed by name. Each has a type of its own, so a call through it can be inlined.

use super::Lowerer;
use super::names::Binding;
use super::value::{Operand, Value};
use crate::lang::Fallible;
use crate::lang::ast::{self, CONSTRUCTOR};
use crate::lang::lexer::Name;
use crate::lang::types::{Layout, Type};
use std::rc::Rc;

impl Lowerer {
    /// A function that is passed by name is a type of its own, as a lambda is.
    pub(super) fn function_type(&mut self, path: &ast::Path) -> Fallible<Type> {
        let (functions, arguments) = (self.candidates(path)?, self.generics(&path.last)?);
        let first = |all: &[Binding]| {
            if let Some(Binding::Function(function, _)) = all.first() { Some(Rc::as_ptr(function)) } else { None }
        };
        self.work += self.structs.len() / 16;
        let id = self
            .structs
            .iter()
            .position(|known| first(&known.functions) == first(&functions) && known.arguments == arguments);
        let id = id.unwrap_or_else(|| self.empty_struct(&path.last.name.text));
        (self.structs[id].functions, self.structs[id].arguments) = (functions, arguments);
        Ok(Type::Struct(id))
    }

    fn empty_struct(&mut self, name: &Name) -> usize {
        let id = self.new_struct(name, Vec::new());
        self.layouts.0[id] = Layout { name: name.to_string(), bytes: 1, align: 1, leaves: Some(Vec::new()) };
        id
    }

    /// A lambda is a struct without fields, whose members are the names around it.
    pub(super) fn closure(&mut self, function: &Rc<ast::Function>, captures: &ast::Captures) -> Fallible<Value> {
        let mark = self.names.mark();
        captures.declared.iter().try_for_each(|variable| self.declare(variable))?;
        let (id, mut members) = (self.empty_struct(&"lambda".into()), self.locals());
        self.names.close(mark);
        self.work += members.len() * function.words.len() / 64;
        for (name, binding) in &mut members {
            if let Binding::Place(place) = binding
                && captures.all_by_value != captures.exceptions.contains(name)
                && self.cells_of(place).is_some()
                && !matches!(place.ty, Type::Array(..))
                && function.words.contains(name)
                && captures.declared.iter().all(|variable| variable.name.text != *name)
            {
                let value = self.load(place.clone(), &[])?;
                *place = self.materialise(Operand::Value(value))?;
            }
        }
        members.retain(|member| !member.0.starts_with("operator") && &*member.0 != CONSTRUCTOR);
        members.push((function.name.text.clone(), Binding::Function(function.clone(), Some(id))));
        (self.structs[id].members, self.structs[id].is_closure) = (members, true);

        Ok(Value { ty: Type::Struct(id), parts: Vec::new() })
    }
}
