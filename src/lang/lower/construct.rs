//! Constructors, and the values that fields start with.

use super::names::Binding;
use super::structs::Field;
use super::value::{Operand, Place};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::lang::Fallible;
use crate::lang::ast::{self, CONSTRUCTOR};
use crate::lang::types::Type;

impl Lowerer {
    /// Initialises a field from its declaration, if that has a value.
    pub(super) fn default_field(&mut self, object: &Place, index: usize) -> Fallible<bool> {
        let Type::Struct(id) = object.ty else { return Ok(false) };
        let Field { variable, ty, offset, bits } = self.structs[id].fields[index].clone();
        let Some(value) = &variable.value else { return Ok(false) };
        let outer = self.open_frame(variable.name.span, Some(id));
        self.define_this(object.clone());
        let place =
            Place { ty, address: fold::offset(object.address.clone(), offset), member: None, bits, ..object.clone() };
        let result = self.operand(value).and_then(|value| self.initialise(place, value));
        self.close_frame(outer);
        result.map(|()| true)
    }

    /// What a declaration without a value does.
    pub(super) fn construct_default(&mut self, place: Place) -> Fallible<()> {
        if self.has_constructor(&place.ty) {
            self.construct(place, Vec::new())
        } else {
            self.construct_fields(&place, &[])
        }
    }

    /// Gives each field its value from a constructor's list or from its declaration.
    pub(super) fn construct_fields(&mut self, object: &Place, given: &[(ast::Path, ast::Expr)]) -> Fallible<()> {
        if !self.constructs(&object.ty) {
            return Ok(());
        }
        let outer = self.deepen()?;
        if let Some(value) = self.initializer_of_class(given, &object.ty) {
            let arguments = self.operand(value)?;
            return self.initialise(object.clone(), arguments).map(|()| self.site = outer);
        }
        for (index, place) in self.elements(object)?.into_iter().enumerate() {
            let field = if let Type::Struct(id) = object.ty {
                Some(self.structs[id].fields[index].variable.clone())
            } else {
                None
            };
            let value = match &field {
                Some(base) if base.name.text.is_empty() => self.initializer_of_class(given, &place.ty),
                Some(field) => {
                    given.iter().find(|(path, _)| path.last.name.text == field.name.text).map(|found| &found.1)
                }
                None => None,
            };
            match value.map(|value| self.operand(value)).transpose()? {
                Some(Operand::List(mut items)) if items.len() == 1 && field.is_some_and(|field| field.ty.reference) => {
                    let pointer = self.materialise(items.remove(0))?.pointer();
                    self.initialise(place, Operand::Value(pointer))?;
                }
                Some(value) => self.initialise(place, value)?,
                None if self.default_field(object, index)? => {}
                None => self.construct_default(place)?,
            }
        }
        self.construct_union_members(object, given)?;
        self.site = outer;
        Ok(())
    }

    /// A constructor's list may also name the members of an anonymous union, or a union's later ones.
    fn construct_union_members(&mut self, object: &Place, given: &[(ast::Path, ast::Expr)]) -> Fallible<()> {
        let Type::Struct(id) = object.ty else { return Ok(()) };
        for (path, value) in given {
            let name = &path.last.name.text;
            let position = self.structs[id].fields.iter().position(|field| field.variable.name.text == *name);
            if position.is_none_or(|position| position > 0 && self.structs[id].union)
                && let Some((_, Binding::Place(member))) =
                    self.fields(object).into_iter().rfind(|field| field.0 == *name)
            {
                let value = self.operand(value)?;
                self.initialise(member, value)?;
            }
        }
        Ok(())
    }

    /// The entry of a constructor's list that names a base, or the class itself.
    fn initializer_of_class<'a>(&mut self, given: &'a [(ast::Path, ast::Expr)], class: &Type) -> Option<&'a ast::Expr> {
        let site = self.site;
        let found = given.iter().find(|(path, _)| {
            let found = self.candidates(path).unwrap_or_default();
            let is_type = matches!(found.first(), Some(Binding::Type(_) | Binding::Template(..)));
            is_type && matches!(self.apply_arguments(found, &path.last), Ok(Binding::Type(ty)) if ty == *class)
        });
        self.site = site;
        found.map(|found| &found.1)
    }

    pub(super) fn construct(&mut self, place: Place, arguments: Vec<Operand>) -> Fallible<()> {
        let constructors = self.methods(&place.ty, CONSTRUCTOR);
        match self.choose_overload(&constructors, &[], &arguments.iter().collect_vec()) {
            Ok(callee) => self.inline(&callee, Some(place), arguments).map(drop),
            // The constructor that is `= default`.
            Err(_) if arguments.is_empty() => self.construct_fields(&place, &[]),
            // As in `Vector({x, y})`.
            Err(_) if let [Operand::List(items)] = &arguments[..] => self.construct(place, items.clone()),
            Err(error) => Err(error),
        }
    }
}
