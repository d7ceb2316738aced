//! Copy and move constructors, which are called, and destructors, which are not.

use super::Lowerer;
use super::value::{Operand, Place, Value};
use crate::lang::Fallible;
use crate::lang::ast::{self, Base, CONSTRUCTOR, DESTRUCTOR};
use crate::lang::types::Type;

/// What a struct does when it is copied or destroyed.
#[derive(Clone, Copy, Default)]
pub struct Lifecycle {
    has_copy_constructor: bool,
    has_move_constructor: bool,
    /// It or one of its parts has either.
    copies_with_code: bool,
    /// It or one of its parts has a destructor that does work.
    destructs: bool,
}

impl Lifecycle {
    pub fn add_method(&mut self, class: &str, method: &ast::Function) {
        self.destructs |= &*method.name.text == DESTRUCTOR;
        let [ast::Variable { ty, .. }, rest @ ..] = &method.parameters[..] else { return };
        let is_class = matches!(&*ty.base, Base::Named(path) if &*path.last.name.text == class);
        let takes_itself = is_class && ty.reference && ty.layers.is_empty() && rest.iter().all(|it| it.value.is_some());
        if &*method.name.text == CONSTRUCTOR && takes_itself && method.generics.parameters.is_empty() {
            self.has_move_constructor |= ty.rvalue;
            self.has_copy_constructor |= !ty.rvalue;
            self.copies_with_code = true;
        }
    }

    pub fn add_part(&mut self, part: Self) {
        self.copies_with_code |= part.copies_with_code;
        self.destructs |= part.destructs;
    }
}

impl Lowerer {
    /// Of a struct, or of an array's elements.
    pub(super) fn lifecycle(&self, ty: &Type) -> Lifecycle {
        let Type::Struct(id) = *ty.element() else { return Lifecycle::default() };
        let own = &self.structs[id];
        let destructs_outside = self.names.find(&format!("{}::{DESTRUCTOR}", own.name)).next().is_some();
        Lifecycle { destructs: own.lifecycle.destructs || destructs_outside, ..own.lifecycle }
    }

    /// Refuses a kernel's object whose destructor would have to run.
    pub(super) fn check_destructor(&self, ty: &Type) -> Fallible<()> {
        if self.folding || self.unevaluated || !self.lifecycle(ty).destructs {
            return Ok(());
        }
        let message = format!("destructors that do work are not supported, and `{}` needs one", self.layouts.name(ty));
        self.fail_with(message, "move the work into a method, and call it")
    }

    /// A place's value, through its copy or move constructor if it has one.
    #[inline(never)]
    pub(super) fn copy_of(&mut self, place: Place) -> Fallible<Value> {
        if !self.lifecycle(&place.ty).copies_with_code || self.is_rehearsing() {
            return self.load(place, &[]);
        }
        let (copy, original) = (self.temporary(place.ty.clone()), self.pinned(place));
        self.copy_into(copy.clone(), original)?;
        self.load(copy, &[])
    }

    fn copy_into(&mut self, copy: Place, original: Place) -> Fallible<()> {
        let (outer, own) = (self.deepen()?, self.lifecycle(&copy.ty));
        let has_constructor = own.has_copy_constructor || own.has_move_constructor && original.expires;
        if has_constructor && matches!(copy.ty, Type::Struct(_)) {
            self.construct(copy, vec![Operand::Place(original)])?;
        } else if own.copies_with_code {
            for (to, from) in self.elements(&copy)?.into_iter().zip(self.elements(&original)?) {
                self.copy_into(to, Place { member: None, ..from })?;
            }
        } else {
            let value = self.load(original, &[])?;
            self.store(copy, value, &[], true)?;
        }
        self.site = outer;
        Ok(())
    }
}
