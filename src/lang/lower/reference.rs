//! Ranks overloads that differ only in `const`, `&` and `&&`.

use super::Lowerer;
use super::value::{Operand, Place};
use crate::lang::ast::{self, Base, Layer};
use crate::lang::types::Type;

/// How an argument binds to a parameter, or an object to a method, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bond {
    /// C++ forbids it. It is still taken if nothing else fits, as a template's arguments do not keep their `const`.
    Forbidden,
    AddsConst,
    /// A template's parameter adapts to the argument.
    Deduced,
    Exact,
}

impl Bond {
    fn of_const(wanted: bool, given: bool) -> Self {
        match (wanted, given) {
            (false, true) => Self::Forbidden,
            (true, false) => Self::AddsConst,
            _ => Self::Exact,
        }
    }

    pub fn of_object(receiver: ast::Receiver, object: &Place) -> Self {
        match object.expires {
            false if receiver.rvalue => Self::Forbidden,
            true if receiver.lvalue && !receiver.constant => Self::Forbidden,
            _ => Self::of_const(receiver.constant, object.qualifiers.constant),
        }
    }
}

impl Lowerer {
    /// `to` is the type that `parameter` spells.
    pub(super) fn bond(
        &self,
        function: &ast::Function,
        parameter: &ast::TypeName,
        to: &Type,
        argument: &Operand,
    ) -> Bond {
        let is_deduced = match &*parameter.base {
            Base::Named(path) => function.generics.parameters.iter().any(|it| it.name.text == path.last.name.text),
            base => matches!(base, Base::Auto),
        };
        let adapts = |bond| if is_deduced && bond == Bond::Forbidden { Bond::Deduced } else { bond };
        if !parameter.reference {
            return match (to, argument.decayed()) {
                (Type::Pointer(_, to), Type::Pointer(_, from)) => adapts(Bond::of_const(to.constant, from.constant)),
                _ => Bond::Exact,
            };
        }
        // A conversion makes a temporary.
        let place = match argument {
            Operand::Place(place) if place.ty == *to || self.base_offset(&place.ty, to).is_some() => Some(place),
            _ => None,
        };
        let is_lvalue = place.is_some_and(|place| !place.expires);
        let wants_const = is_const(parameter);
        let by_const = Bond::of_const(wants_const, place.is_some_and(|place| place.qualifiers.constant));
        match (parameter.rvalue, is_lvalue) {
            (true, true) if is_deduced && !wants_const && parameter.layers.is_empty() => Bond::Deduced,
            (true, true) => Bond::Forbidden,
            (false, false) if wants_const => Bond::AddsConst,
            (false, false) => Bond::Forbidden,
            _ => adapts(by_const),
        }
    }
}

/// Whether the type itself is `const`, rather than what it points to.
fn is_const(ty: &ast::TypeName) -> bool {
    let outermost = ty.layers.iter().rev().find_map(|layer| match layer {
        Layer::Pointer(own) => Some(own),
        Layer::Array(_) => None,
    });
    outermost.unwrap_or(&ty.qualifiers).constant
}
