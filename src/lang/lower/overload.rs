//! Templates and overloads: deducing arguments, and choosing among definitions.

use super::Lowerer;
use super::names::Binding;
use super::structs::Instance;
use super::value::{Operand, Value};
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base, ExprKind, Layer, StmtKind, TemplateParameter};
use crate::lang::types::{LONG, Type};
use std::rc::Rc;

/// A template's argument.
#[derive(Clone, PartialEq)]
pub enum Generic {
    Type(Type),
    Integer(i64),
}

/// A function that is ready to be inlined.
#[derive(Clone)]
pub struct Callee {
    pub function: Rc<ast::Function>,
    pub owner: Option<usize>,
    pub generics: Vec<Generic>,
}

/// How well an argument fits a parameter.
const EXACT: u32 = 8;
const SAME_KIND: u32 = 4;
const CONVERTED: u32 = 0;

impl Lowerer {
    pub(super) fn generic(&mut self, argument: &Argument) -> Fallible<Generic> {
        let value = match self.meaning(argument)? {
            Ok(Binding::Type(ty)) => return Ok(Generic::Type(ty)),
            Ok(Binding::Place(place)) if self.cells_of(&place).is_some() => self.load(place, &[])?,
            Ok(Binding::Constant(function)) if function.parts.is_empty() => return Ok(Generic::Type(function.ty)),
            Ok(Binding::Constant(value)) => value,
            Ok(_) => return self.not_constant(),
            Err(expr) => return self.integer(expr).map(Generic::Integer),
        };
        value.as_constant().map_or_else(|| self.not_constant(), |value| Ok(Generic::Integer(value)))
    }

    pub(super) fn generics(&mut self, segment: &ast::Segment) -> Fallible<Vec<Generic>> {
        segment.arguments.iter().flatten().map(|argument| self.generic(argument)).collect()
    }

    pub(super) fn spell(&self, generic: &Generic) -> String {
        match generic {
            Generic::Type(ty) => self.layouts.name(ty),
            Generic::Integer(value) => value.to_string(),
        }
    }

    /// Defines a template's parameters in the current frame, with defaults for the missing ones.
    pub(super) fn define_generics(
        &mut self,
        parameters: &[TemplateParameter],
        given: Vec<Option<Generic>>,
    ) -> Fallible<Vec<Generic>> {
        if given.len() > parameters.len() {
            return self.fail(format!("this takes {} template arguments, not {}", parameters.len(), given.len()));
        }
        let (mut given, mut all) = (given.into_iter(), Vec::new());
        for TemplateParameter { name, ty, default } in parameters {
            let generic = match (given.next().flatten(), default) {
                (Some(generic), _) => generic,
                (None, Some(default)) => self.generic(default)?,
                (None, None) => {
                    return self.fail_with(
                        format!("the template argument `{}` is not known", name.text),
                        "give it in `<...>` after the name",
                    );
                }
            };
            let binding = match (&generic, ty) {
                (Generic::Type(ty), None) => Binding::Type(ty.clone()),
                (Generic::Type(ty @ Type::Struct(id)), Some(_)) if !self.structs[*id].functions.is_empty() => {
                    Binding::Constant(Value { ty: ty.clone(), parts: Vec::new() })
                }
                (Generic::Integer(value), Some(ty)) => {
                    let (ty, _) = self.resolve_type(ty, Some(&LONG))?;
                    Binding::Constant(self.convert(Operand::Value(Value::constant(LONG, *value)), &ty)?)
                }
                _ => {
                    return self.fail(format!(
                        "the template argument `{}` must be {}",
                        name.text,
                        if ty.is_some() { "an integer" } else { "a type" }
                    ));
                }
            };
            self.names.define(name.text.clone(), binding);
            all.push(generic);
        }
        Ok(all)
    }

    /// Fills in the parameters that make `pattern` spell `actual`. It does not check that the rest agrees.
    fn deduce(
        &self,
        parameters: &[TemplateParameter],
        pattern: &Argument,
        actual: &Generic,
        found: &mut [Option<Generic>],
    ) {
        match (pattern, actual) {
            (Argument::Type(name), Generic::Type(ty)) => self.deduce_type(parameters, name, ty, found),
            (Argument::Value(ast::Expr { kind: ExprKind::Path(path), .. }), _) => {
                self.deduce_path(parameters, path, actual, found)
            }
            _ => {}
        }
    }

    fn deduce_type(
        &self,
        parameters: &[TemplateParameter],
        name: &ast::TypeName,
        mut ty: &Type,
        found: &mut [Option<Generic>],
    ) {
        for layer in name.layers.iter().rev() {
            if let (Layer::Array(Some(ast::Expr { kind: ExprKind::Path(path), .. })), Type::Array(_, length)) =
                (layer, ty)
            {
                self.deduce_path(parameters, path, &Generic::Integer(*length as i64), found);
            }
            let Some(inner) = ty.inner() else { return };
            ty = inner;
        }
        if let Base::Named(path) = &*name.base {
            self.deduce_path(parameters, path, &Generic::Type(ty.clone()), found);
        }
    }

    fn deduce_path(
        &self,
        parameters: &[TemplateParameter],
        path: &ast::Path,
        actual: &Generic,
        found: &mut [Option<Generic>],
    ) {
        let position = parameters.iter().position(|parameter| parameter.name.text == path.last.name.text);
        match (position, &path.last.arguments, actual) {
            (Some(position), None, _) if path.qualifiers.is_empty() => {
                found[position].get_or_insert(actual.clone());
            }
            (_, Some(patterns), Generic::Type(Type::Struct(id))) => {
                for (pattern, actual) in patterns.iter().zip(&self.structs[*id].arguments) {
                    self.deduce(parameters, pattern, actual, found);
                }
            }
            _ => {}
        }
    }

    /// Makes a struct, an alias or a variable from its template, once for each list of arguments.
    #[inline(never)]
    pub(super) fn instantiate(&mut self, found: &[Binding], segment: &ast::Segment) -> Fallible<Binding> {
        let site = self.deepen()?;
        let mut templates: Vec<_> =
            found
                .iter()
                .filter_map(|binding| {
                    if let Binding::Template(template, owner) = binding { Some((template, *owner)) } else { None }
                })
                .collect();
        let Some(&(primary, owner)) = templates.iter().find(|(template, _)| template.generics.specialises.is_none())
        else {
            return self.fail(format!("`{}` is specialised but never declared", segment.name.text));
        };
        let given = self.generics(segment)?.into_iter().map(Some).collect();
        let outer = self.open_frame(primary.name.span, owner);
        let arguments = self.define_generics(&primary.generics.parameters, given);
        self.close_frame(outer);
        let arguments = arguments?;
        self.work += self.instances.len() / 4;
        let made = |instance: &&Instance| {
            Rc::ptr_eq(&instance.template, primary) && instance.owner == owner && instance.arguments == arguments
        };
        let mut binding = self.instances.iter().find(made).map(|instance| instance.binding.clone());
        // The specialisation that leaves least open wins.
        templates.retain(|(template, _)| template.generics.specialises.is_some() || Rc::ptr_eq(template, primary));
        while binding.is_none() {
            let openness = |at: &usize| {
                (templates[*at].0.generics.specialises.is_none(), templates[*at].0.generics.parameters.len())
            };
            let Some(best) = (0..templates.len()).min_by_key(openness) else {
                return self.fail("these template arguments do not fit");
            };
            self.work += templates.len();
            let (template, outer) = (templates.remove(best).0, self.open_frame(primary.name.span, owner));
            self.frame.in_prelude &= template.name.span == primary.name.span;
            let instance = Instance {
                template: primary.clone(),
                owner,
                arguments: arguments.clone(),
                binding: Binding::Type(Type::Void),
            };
            let made = self.make_instance(template, instance);
            self.close_frame(outer);
            binding = made?;
        }
        self.site = site;
        Ok(binding.unwrap_or(Binding::Type(Type::Void)))
    }

    /// `None` if `template` is a specialisation for other arguments.
    #[inline(never)]
    fn make_instance(&mut self, template: &ast::Template, instance: Instance) -> Fallible<Option<Binding>> {
        let ast::Generics { parameters, specialises } = &template.generics;
        let mut found: Vec<_> = instance.arguments.iter().cloned().map(Some).collect();
        if let Some(patterns) = specialises {
            found = vec![None; parameters.len()];
            patterns
                .iter()
                .zip(&instance.arguments)
                .for_each(|(pattern, actual)| self.deduce(parameters, pattern, actual, &mut found));
        }
        if found.contains(&None) {
            return Ok(None);
        }
        self.define_generics(parameters, found)?;
        for (pattern, actual) in specialises.iter().flatten().zip(&instance.arguments) {
            if self.generic(pattern)? != *actual {
                return Ok(None);
            }
        }
        if let StmtKind::Struct(structure) = &template.body.kind {
            let id = self.new_struct(&template.name.text, instance.arguments.clone());
            self.instances.push(Instance { binding: Binding::Type(Type::Struct(id)), ..instance });
            self.define_struct(structure, Some(id))?;
        } else {
            self.statement(&template.body)?;
        }
        Ok(self.visible(&template.name.text).next().cloned())
    }

    /// The function that the arguments fit best, or why the last one tried does not fit. The user's hide the prelude's.
    #[inline(never)]
    pub(super) fn choose_overload(
        &mut self,
        found: &[Binding],
        explicit: &[Generic],
        arguments: &[&Operand],
    ) -> Fallible<Callee> {
        let (mut best, mut error) = (None::<(u32, Callee)>, None);
        for binding in found {
            let Binding::Function(function, owner) = binding else { continue };
            let Some(function) = self.definition(function, *owner) else {
                error = error.or(Some(
                    self.error(format!("`{}` is declared, but its definition is missing", function.name.text)).into(),
                ));
                continue;
            };
            let (site, outer) = (self.site, self.open_frame(function.name.span, *owner));
            let bonus = if self.frame.in_prelude { 0 } else { 1 << 30 };
            let fit = self.fit(&function, *owner, explicit, arguments);
            self.close_frame(outer);
            self.site = site;
            match fit {
                Ok((score, generics)) if best.as_ref().is_none_or(|best| score + bonus > best.0) => {
                    best = Some((score + bonus, Callee { function, owner: *owner, generics }));
                }
                Ok(_) => {}
                Err(reason) => error = Some(reason),
            }
        }
        best.map(|best| best.1).ok_or_else(|| error.unwrap_or_else(|| self.error("this is not a function").into()))
    }

    /// The function itself, or for a method's declaration, its definition outside the class.
    fn definition(&self, function: &Rc<ast::Function>, owner: Option<usize>) -> Option<Rc<ast::Function>> {
        if function.body.is_some() {
            return Some(function.clone());
        }
        self.names.find(&format!("{}::{}", self.structs[owner?].name, function.name.text)).find_map(|(_, binding)| {
            match binding {
                Binding::Function(outside, _) if outside.parameters.len() == function.parameters.len() => {
                    Some(outside.clone())
                }
                _ => None,
            }
        })
    }

    fn fit(
        &mut self,
        function: &ast::Function,
        owner: Option<usize>,
        explicit: &[Generic],
        arguments: &[&Operand],
    ) -> Fallible<(u32, Vec<Generic>)> {
        let ast::Function { name, parameters, generics, .. } = function;
        if arguments.len() > parameters.len()
            || parameters[arguments.len()..].iter().any(|parameter| parameter.value.is_none())
        {
            return self.fail(format!("`{}` takes {} arguments, not {}", name.text, parameters.len(), arguments.len()));
        }
        // A method defined outside its class repeats the class's template parameters.
        let inherited = owner
            .filter(|_| function.scope.is_some() && explicit.is_empty())
            .map(|owner| &self.structs[owner].arguments[..]);
        let mut found: Vec<_> = inherited.unwrap_or(explicit).iter().cloned().map(Some).collect();
        if let Some(patterns) = &generics.specialises {
            for (pattern, actual) in patterns.iter().zip(std::mem::take(&mut found)) {
                if Some(self.generic(pattern)?) != actual {
                    return self.fail("these template arguments do not fit");
                }
            }
        }
        found.resize(found.len().max(generics.parameters.len()), None);
        let types = parameters.iter().zip(arguments).map(|(parameter, argument)| {
            if parameter.ty.reference { argument.ty().clone() } else { argument.decayed() }
        });
        let types: Vec<_> = types.collect();
        self.work += types.len() * generics.parameters.len();
        for (parameter, ty) in parameters.iter().zip(&types).filter(|(_, ty)| **ty != Type::Void) {
            self.deduce_type(&generics.parameters, &parameter.ty, ty, &mut found);
        }
        let all = self.define_generics(&generics.parameters, found)?;
        // Of the usual pair of `operator[]`, the one that can be assigned through serves both.
        let mut score = 2 * u32::from(generics.parameters.is_empty()) + u32::from(!function.result.qualifiers.constant);
        for ((parameter, from), argument) in parameters.iter().zip(&types).zip(arguments) {
            let (to, _) = self.resolve_type(&parameter.ty, Some(from))?;
            let Some(fit) = self.closeness(from, &to, argument, function) else {
                let (to, from) = (self.layouts.name(&to), self.layouts.name(from));
                return self
                    .fail(format!("`{}` of `{}` is `{to}`, but this passes `{from}`", parameter.name.text, name.text));
            };
            // A parameter such as `Tensor<T>` or `T*` is more specific than a bare `T`.
            let is_bare = parameter.ty.layers.is_empty()
                && matches!(&*parameter.ty.base, Base::Named(path) if generics.parameters.iter().any(|generic| generic.name.text == path.last.name.text));
            score += 8 * fit + 4 * u32::from(!is_bare);
        }
        if matches!(&*function.result.base, Base::Named(path) if path.qualifiers.iter().chain([&path.last]).any(|part| part.name.text.starts_with("enable_if")))
        {
            self.resolve_type(&function.result, None)?;
        }
        Ok((score, all))
    }

    fn closeness(&self, from: &Type, to: &Type, argument: &Operand, function: &ast::Function) -> Option<u32> {
        let is_bytes = |ty: &Type| *ty == Type::Void || function.kernel.is_some() && self.layouts.bytes(ty) == 1;
        match (from, to) {
            _ if from == to => Some(EXACT),
            (Type::Pointer(a, _), Type::Pointer(b, _) | Type::Array(b, _)) if a == b => Some(EXACT),
            (Type::Pointer(a, _), Type::Pointer(b, _)) if **a == Type::Void || is_bytes(b) => Some(SAME_KIND),
            (Type::Pointer(a, _), Type::Pointer(b, _))
                if a.is_integer() && b.is_integer() && self.layouts.bytes(a) == self.layouts.bytes(b) =>
            {
                Some(CONVERTED)
            }
            _ if from.is_number() && to.is_number() && from.is_integer() == to.is_integer() => Some(SAME_KIND),
            // A kernel's own `max` for floats must not capture its integers.
            _ if from.is_number() && to.is_number() => {
                (!matches!(&*function.name.text, "min" | "max" | "abs")).then_some(CONVERTED)
            }
            (Type::Pointer(..), Type::Bool) => Some(CONVERTED),
            (Type::Int(_), Type::Pointer(..)) => {
                matches!(argument, Operand::Value(value) if value.as_constant() == Some(0)).then_some(CONVERTED)
            }
            _ => (matches!(argument, Operand::List(_))
                || self.has_constructor(to) && !matches!(from, Type::Struct(_) if self.has_constructor(from)))
            .then_some(CONVERTED),
        }
    }
}
