//! How a struct stands in for another type: as one of its base classes, or through a conversion operator.

use super::Lowerer;
use super::fold;
use super::names::Binding;
use super::overload::Callee;
use super::structs::Struct;
use super::template::Generic;
use super::value::{Operand, Place};
use crate::collect::Collect;
use crate::lang::Fallible;
use crate::lang::ast::{CONSTRUCTOR, CONVERSION, VIRTUAL_TABLE};
use crate::lang::types::Type;

impl Lowerer {
    /// Where a base lies in a struct. A struct is its own base, at 0.
    pub(super) fn base_offset(&self, derived: &Type, base: &Type) -> Option<u64> {
        let (&Type::Struct(derived), &Type::Struct(base)) = (derived, base) else { return None };
        let inherited = self.structs[derived].bases.iter().find(|found| found.0 == base);
        inherited.map(|found| found.1).or((derived == base).then_some(0))
    }

    pub(super) fn as_base(&self, object: Place, base: &Type) -> Place {
        match self.base_offset(&object.ty, base).filter(|_| object.ty != *base) {
            Some(offset) => {
                let member = self.member_at(&object, offset);
                Place { ty: base.clone(), address: fold::offset(object.address, offset), member, ..object }
            }
            None => object,
        }
    }

    pub(super) fn is_polymorphic(&self, id: usize) -> bool {
        let has_table =
            |id: usize| self.structs[id].fields.iter().any(|field| &*field.variable.name.text == VIRTUAL_TABLE);
        has_table(id) || self.structs[id].bases.iter().any(|base| has_table(base.0))
    }

    /// A method of a class with `virtual` ones is called as its type says, so no derived class may have another.
    pub(super) fn check_not_overridden(&mut self, object: &Place, method: &str) -> Fallible<()> {
        let Type::Struct(id) = object.ty else { return Ok(()) };
        if !self.is_polymorphic(id) || method == CONSTRUCTOR {
            return Ok(());
        }
        self.work += self.structs.len() / 4;
        let overrides = |(number, class): (usize, &Struct)| {
            class.bases.iter().any(|base| base.0 == id)
                && class.member(method).any(|own| matches!(own, Binding::Function(_, Some(owner)) if *owner == number))
        };
        if self.structs.iter().enumerate().any(overrides) {
            return self.unsupported("calls through a table of `virtual` functions are");
        }
        Ok(())
    }

    /// What a cast adds to a pointer, between a class and its base in either direction.
    pub(super) fn base_adjustment(&self, from: &Type, to: &Type) -> i64 {
        let Some((from, to)) = from.inner().zip(to.inner()) else { return 0 };
        self.base_offset(from, to).unwrap_or(0) as i64 - self.base_offset(to, from).unwrap_or(0) as i64
    }

    /// The operator that turns a struct into `to`, or with `None` into any number or pointer.
    pub(super) fn conversion_to(&mut self, from: &Type, to: Option<&Type>) -> Option<Callee> {
        let mut best = None;
        for binding in self.methods(from, CONVERSION) {
            let Binding::Function(function, _) = &binding else { continue };
            let is_template = !function.generics.parameters.is_empty();
            let explicit = to.filter(|_| is_template).cloned().map(Generic::Type).into_iter().collect_vec();
            let Ok(callee) = self.choose_overload(std::slice::from_ref(&binding), &explicit, &[]) else { continue };
            let Ok(result) = self.result_type(&callee) else { continue };
            let rank = match to {
                Some(to) if result == *to => 3,
                Some(Type::Struct(_) | Type::Array(..)) => continue,
                _ if result.held().is_none() => continue,
                Some(to) if to.is_pointer() != result.is_pointer() && *to != Type::Bool => continue,
                _ if result == Type::Bool => 0,
                // Of the usual pair, the one that may be written through serves both.
                _ => 2 - u8::from(matches!(result, Type::Pointer(_, to) if to.constant)),
            };
            if best.as_ref().is_none_or(|(most, _)| rank > *most) {
                best = Some((rank, callee));
            }
        }
        best.map(|(_, callee)| callee)
    }

    fn result_type(&mut self, callee: &Callee) -> Fallible<Type> {
        let (site, outer) = (self.site, self.open_frame(callee.function.name.span, callee.owner));
        let result =
            self.define_callee_generics(callee).and_then(|()| self.resolve_type(&callee.function.result, None));
        self.close_frame(outer);
        self.site = site;
        Ok(result?.0)
    }

    /// A struct as `to`, or with `None` as a number or a pointer, if it has a way to be one. Anything else stays as it is.
    #[inline(never)]
    pub(super) fn adapted(&mut self, operand: Operand, to: Option<&Type>) -> Fallible<Operand> {
        let from = operand.ty().clone();
        if !matches!(from, Type::Struct(_)) || Some(&from) == to {
            return Ok(operand);
        }
        if let Some(base) = to.filter(|to| self.base_offset(&from, to).is_some()) {
            let object = self.materialise(operand)?;
            return Ok(Operand::Place(self.as_base(object, base)));
        }
        let Some(conversion) = self.conversion_to(&from, to) else { return Ok(operand) };
        let object = self.materialise(operand)?;
        self.inline(&conversion, Some(object), Vec::new())
    }
}
