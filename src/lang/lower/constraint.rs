//! What takes a template out of the running: concepts, `requires`, and a `decltype` that cannot be worked out.

use super::Lowerer;
use super::names::Binding;
use super::value::Value;
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base};
use crate::lang::types::Type;

impl Lowerer {
    pub(super) fn check_constraints(&mut self, generics: &ast::Generics) -> Fallible<()> {
        for constraint in &generics.constraints {
            if self.integer(constraint)? == 0 {
                return self.fail("the template's arguments do not meet what it requires");
            }
        }
        Ok(())
    }

    /// Whether a template's result has a type, where that may depend on its arguments. `passed` are their types.
    pub(super) fn check_result(&mut self, function: &ast::Function, passed: &[Type], is_method: bool) -> Fallible<()> {
        let is_conditional = match &*function.result.base {
            Base::Named(path) => {
                path.qualifiers.iter().chain([&path.last]).any(|part| part.name.text.starts_with("enable_if"))
            }
            Base::Decltype(_) => {
                let is_simple =
                    passed.len() == function.parameters.len() && function.parameters.iter().all(|it| it.pack.is_none());
                // A method's may name its fields, which are not there yet.
                is_simple && !function.generics.parameters.is_empty() && !is_method
            }
            _ => false,
        };
        if is_conditional {
            self.declare_unevaluated(&function.parameters[..passed.len()], passed)?;
            self.resolve_type(&function.result, None)?;
        }
        Ok(())
    }

    /// `requires (parameters) { ... }`.
    #[inline(never)]
    pub(super) fn meets(&mut self, parameters: &[ast::Variable], required: &[Argument]) -> Value {
        let (mark, site) = (self.names.mark(), self.site);
        let is_met =
            self.declare_unevaluated(parameters, &[]).is_ok() && required.iter().all(|one| self.measured(one).is_ok());
        self.names.close(mark);
        self.site = site;
        Value::constant(Type::Bool, is_met.into())
    }

    fn declare_unevaluated(&mut self, parameters: &[ast::Variable], passed: &[Type]) -> Fallible<()> {
        for (position, parameter) in parameters.iter().enumerate() {
            let (ty, _) = self.resolve_type(&parameter.ty, passed.get(position))?;
            let place = self.dereference(Value::constant(ty.pointer(Default::default()), 0))?;
            self.names.define(parameter.name.text.clone(), Binding::Place(place));
        }
        Ok(())
    }
}
