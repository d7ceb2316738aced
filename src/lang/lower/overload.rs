//! Chooses among a function's overloads.

use super::Lowerer;
use super::deduce::deduce_pack;
use super::names::Binding;
use super::reference::Bond;
use super::template::{Generic, gathered, spread};
use super::value::{Operand, Place};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base};
use crate::lang::types::{DOUBLE, FLOAT, Type};
use std::rc::Rc;

/// A function that is ready to be inlined.
#[derive(Clone)]
pub struct Callee {
    pub function: Rc<ast::Function>,
    pub owner: Option<usize>,
    pub generics: Vec<Generic>,
}

/// How well a call fits a function. An earlier field outweighs the later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_users: bool,
    is_allowed: bool,
    types: u32,
    bonds: u32,
    constraints: usize,
    /// Of the prelude's pairs of `operator[]`, the one that can be assigned through serves both.
    is_assignable: bool,
}

/// How well an argument fits a parameter.
const EXACT: u32 = 8;
const PROMOTED: u32 = 6;
const SAME_KIND: u32 = 4;
const CONVERTED: u32 = 1;
const CONSTRUCTED: u32 = 0;

impl Lowerer {
    /// The function that the arguments fit best, or why the last one tried does not fit. The user's hide the prelude's.
    pub(super) fn choose_overload(
        &mut self,
        found: &[Binding],
        explicit: &[Generic],
        arguments: &[&Operand],
    ) -> Fallible<Callee> {
        self.choose_method(None, found, explicit, arguments)
    }

    /// The same, where the object has a say too.
    #[inline(never)]
    pub(super) fn choose_method(
        &mut self,
        object: Option<&Place>,
        found: &[Binding],
        explicit: &[Generic],
        arguments: &[&Operand],
    ) -> Fallible<Callee> {
        let (mut best, mut error) = (None::<(Rank, Callee)>, None);
        let mut defined = Vec::new();
        for binding in found {
            let Binding::Function(function, owner) = binding else { continue };
            let definitions = self.definitions(function, *owner);
            if definitions.is_empty() && error.is_none() {
                error = Some(
                    self.error(format!("`{}` is declared, but its definition is missing", function.name.text)).into(),
                );
            }
            defined.extend(definitions.into_iter().map(|function| (function, owner)));
        }
        for (function, owner) in defined {
            let (site, outer) = (self.site, self.open_frame(function.name.span, *owner));
            let fit = self.fit(&function, *owner, object, explicit, arguments);
            self.close_frame(outer);
            self.site = site;
            match fit {
                Ok((rank, generics)) if best.as_ref().is_none_or(|best| rank > best.0) => {
                    best = Some((rank, Callee { function, owner: *owner, generics }));
                }
                Ok(_) => {}
                Err(reason) => error = Some(reason),
            }
        }
        best.map(|best| best.1).ok_or_else(|| error.unwrap_or_else(|| self.error("this is not a function").into()))
    }

    /// An earlier declaration that has the function's default arguments.
    pub(super) fn declared_defaults(
        &self,
        function: &ast::Function,
        owner: Option<usize>,
    ) -> Option<Rc<ast::Function>> {
        let members = owner.into_iter().flat_map(|owner| self.structs[owner].member(&function.name.text));
        let globals = self.names.find(&function.name.text).map(|found| found.1);
        members.chain(globals).find_map(|binding| match binding {
            Binding::Function(other, _)
                if other.body.is_none() && other.parameters.len() == function.parameters.len() =>
            {
                other.parameters.last()?.value.is_some().then(|| other.clone())
            }
            _ => None,
        })
    }

    /// A method's definitions and specialisations outside its class, and then the function itself if it has a body.
    fn definitions(&self, function: &Rc<ast::Function>, owner: Option<usize>) -> Vec<Rc<ast::Function>> {
        let mut all = Vec::new();
        if let Some(owner) = owner.filter(|_| function.name.span != Span::default()) {
            for (_, binding) in self.names.find(&format!("{}::{}", self.structs[owner].name, function.name.text)) {
                let Binding::Function(outside, _) = binding else { continue };
                let is_wanted = function.body.is_none() || outside.generics.specialises.is_some();
                if is_wanted && outside.body.is_some() && outside.parameters.len() == function.parameters.len() {
                    all.push(outside.clone());
                }
            }
        }
        all.extend(function.body.as_ref().map(|_| function.clone()));
        all
    }

    fn fit(
        &mut self,
        function: &ast::Function,
        owner: Option<usize>,
        object: Option<&Place>,
        explicit: &[Generic],
        arguments: &[&Operand],
    ) -> Fallible<(Rank, Vec<Generic>)> {
        let ast::Function { parameters, generics, .. } = function;
        let class = owner.filter(|_| &*function.name.text == ast::CONSTRUCTOR);
        let name = class.map_or(&function.name.text, |class| &self.structs[class].name).clone();
        let pack = parameters.last().and_then(|last| Some((last, last.pack.as_ref()?)));
        let parameters = &parameters[..parameters.len() - usize::from(pack.is_some())];
        let declaration =
            (arguments.len() < parameters.len()).then(|| self.declared_defaults(function, owner)).flatten();
        let mut missing = declaration.as_ref().map_or(parameters, |it| &it.parameters).iter().skip(arguments.len());
        if arguments.len() > parameters.len() && pack.is_none() || missing.any(|parameter| parameter.value.is_none()) {
            return self.fail(format!("`{name}` takes {} arguments, not {}", parameters.len(), arguments.len()));
        }
        // A method defined outside its class repeats the class's template parameters.
        let inherited =
            owner.filter(|_| function.scope.is_some()).map_or(&[][..], |owner| &self.structs[owner].arguments);
        let mut written = [&spread(inherited), explicit].concat();
        if let Some(patterns) = &generics.specialises {
            let is_asked_for = written.is_empty() || self.is_specialised_for(function, patterns, &written);
            if !is_asked_for {
                return self.fail("these template arguments do not fit");
            }
            written.clear();
        }
        let mut found = gathered(&generics.parameters, written);
        found.resize(found.len().max(generics.parameters.len()), None);
        let passed = |parameter: &ast::Variable, argument: &Operand| {
            if parameter.ty.reference { argument.ty().clone() } else { argument.decayed() }
        };
        let types =
            parameters.iter().zip(arguments).map(|(parameter, argument)| passed(parameter, argument)).collect_vec();
        if let Some((pack, words)) = pack {
            deduce_pack(&generics.parameters, words, &arguments[types.len()..], &mut found, &|argument, found| {
                self.deduce_type(&generics.parameters, &pack.ty, &passed(pack, argument), found);
            });
        }
        self.work += types.len() * generics.parameters.len();
        for (parameter, ty) in parameters.iter().zip(&types).filter(|(_, ty)| **ty != Type::Void) {
            self.deduce_type(&generics.parameters, &parameter.ty, ty, &mut found);
        }
        let all = self.define_generics(&generics.parameters, found)?;
        self.check_constraints(generics)?;
        let mut bonds = object.map(|object| Bond::of_object(function.receiver, object)).into_iter().collect_vec();
        let mut score = 2 * u32::from(generics.parameters.is_empty());
        let is_ellipsis =
            pack.is_some_and(|(pack, _)| pack.name.text.is_empty() && matches!(*pack.ty.base, Base::Auto));
        score += 8 * if is_ellipsis { 0 } else { PROMOTED } * (arguments.len() - types.len()) as u32;
        score += u32::from(pack.is_none());
        for ((parameter, from), argument) in parameters.iter().zip(&types).zip(arguments) {
            let (to, _) = self.resolve_type(&parameter.ty, Some(from))?;
            let Some(fit) = self.closeness(from, &to, argument, function) else {
                let (to, from) = (self.layouts.name(&to), self.layouts.name(from));
                return self.fail(format!("`{}` of `{name}` is `{to}`, but this passes `{from}`", parameter.name.text));
            };
            // A parameter such as `Tensor<T>` or `T*` is more specific than a bare `T`.
            let is_bare = parameter.ty.layers.is_empty()
                && matches!(&*parameter.ty.base, Base::Named(path) if generics.parameters.iter().any(|generic| generic.name.text == path.last.name.text));
            score += 8 * fit + 4 * u32::from(!is_bare);
            bonds.push(self.bond(function, &parameter.ty, &to, argument));
        }
        self.check_result(function, &types, owner.is_some() && object.is_some())?;
        let is_users = !self.frame.in_prelude;
        bonds.retain(|_| is_users);
        let rank = Rank {
            is_users,
            is_allowed: !bonds.contains(&Bond::Forbidden),
            types: score,
            constraints: generics.constraints.len(),
            bonds: bonds.iter().map(|&bond| bond as u32).sum(),
            is_assignable: !function.result.qualifiers.constant,
        };
        Ok((rank, all))
    }

    /// `template <> half f(float x)` leaves its arguments to its signature.
    fn is_specialised_for(&mut self, function: &ast::Function, patterns: &[Argument], written: &[Generic]) -> bool {
        if !patterns.is_empty() {
            let shared = patterns.len().min(written.len());
            return self.spell_the_same(&patterns[..shared], &written[..shared]);
        }
        let names = function.parameters.iter().map(|parameter| &parameter.ty).chain([&function.result]);
        let types = names.filter_map(|name| self.resolve_type(name, None).ok()).map(|found| found.0).collect_vec();
        let is_named = |ty: &Type| types.iter().any(|own| own == ty || own.inner() == Some(ty));
        written.iter().all(|generic| matches!(generic, Generic::Type(ty) if is_named(ty)))
    }

    fn closeness(&mut self, from: &Type, to: &Type, argument: &Operand, function: &ast::Function) -> Option<u32> {
        let is_bytes = |ty: &Type| *ty == Type::Void || function.kernel.is_some() && self.layouts.bytes(ty) == 1;
        match (from, to) {
            _ if from == to => Some(EXACT),
            (Type::Pointer(a, own), Type::Pointer(b, wanted)) if a == b && own.on_core != wanted.on_core => {
                Some(PROMOTED)
            }
            _ if self.base_offset(from, to).is_some() => Some(SAME_KIND),
            (Type::Pointer(a, _), Type::Pointer(b, _)) if a != b && self.base_offset(a, b).is_some() => Some(SAME_KIND),
            _ if from.promoted() == *to || (from, to) == (&FLOAT, &DOUBLE) => Some(PROMOTED),
            (Type::Pointer(a, _), Type::Pointer(b, _) | Type::Array(b, _)) if a == b => Some(EXACT),
            (Type::Pointer(a, _), Type::Pointer(b, _))
                if a.is_pointer() && b.is_pointer() && a.inner() == b.inner() =>
            {
                Some(PROMOTED)
            }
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
            _ if let Operand::List(items) = argument => {
                let is_too_long = !matches!(to, Type::Array(..))
                    && !self.has_constructor(to)
                    && self.listed_type(to).is_none()
                    && self.layouts.leaves(to).is_some_and(|scalars| scalars.len() < items.len());
                (!is_too_long).then_some(CONVERTED)
            }
            _ => (self.conversion_to(from, Some(to)).is_some() || self.is_constructed_from(to, argument))
                .then_some(CONSTRUCTED),
        }
    }

    /// C++ makes at most one such step, so a constructor's own argument makes none.
    fn is_constructed_from(&mut self, to: &Type, argument: &Operand) -> bool {
        if std::mem::replace(&mut self.tries_constructor, true) {
            return false;
        }
        let constructors = self.methods(to, ast::CONSTRUCTOR);
        let fits = self.choose_overload(&constructors, &[], &[argument]).is_ok();
        self.tries_constructor = false;
        fits
    }
}
