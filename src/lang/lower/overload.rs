//! Templates and overloads: deducing arguments, and choosing among definitions.

use super::Lowerer;
use super::names::Binding;
use super::structs::Instance;
use super::value::{Operand, Value};
use crate::ir::Expr;
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base, ExprKind, Layer, StmtKind, TemplateParameter};
use crate::lang::types::{DOUBLE, FLOAT, LONG, Type};
use std::rc::Rc;

/// A template's argument.
#[derive(Clone, PartialEq)]
pub enum Generic {
    Type(Type),
    Integer(i64),
    /// A template with its specialisations, passed by name.
    Template(Templates),
    Pack(Vec<Generic>),
}

#[derive(Clone)]
pub struct Templates(Vec<(Rc<ast::Template>, Option<usize>)>);

impl PartialEq for Templates {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0[0].0, &other.0[0].0)
    }
}

impl Templates {
    fn among(bindings: &[Binding]) -> Self {
        let template = |binding: &Binding| match binding {
            Binding::Template(template, owner) => Some((template.clone(), *owner)),
            _ => None,
        };
        Self(bindings.iter().filter_map(template).collect())
    }
}

/// The arguments as they are written, with each pack spread out.
fn spread(generics: &[Generic]) -> Vec<Generic> {
    generics
        .iter()
        .flat_map(|generic| if let Generic::Pack(all) = generic { all.clone() } else { vec![generic.clone()] })
        .collect()
}

/// One for each parameter that is given. A pack takes all that remain.
fn gathered(parameters: &[TemplateParameter], mut written: Vec<Generic>) -> Vec<Option<Generic>> {
    if let Some(pack) = parameters.iter().position(|parameter| parameter.is_pack).filter(|&pack| pack < written.len()) {
        let rest = written.split_off(pack);
        written.push(Generic::Pack(rest));
    }
    written.into_iter().map(Some).collect()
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
const PROMOTED: u32 = 6;
const SAME_KIND: u32 = 4;
const CONVERTED: u32 = 1;
const CONSTRUCTED: u32 = 0;

impl Lowerer {
    pub(super) fn generic(&mut self, argument: &Argument) -> Fallible<Generic> {
        if let Some(templates) = self.bare_template(argument)? {
            return Ok(Generic::Template(templates));
        }
        let value = match self.meaning(argument)? {
            Ok(Binding::Type(ty)) => return Ok(Generic::Type(ty)),
            Ok(Binding::Place(place)) if self.cells_of(&place).is_some() => {
                self.read_scalar(Operand::Place(place), None)?
            }
            Ok(Binding::Constant(value)) => value,
            Ok(_) => return self.not_constant(),
            Err(expr) => self.constant(expr)?,
        };
        match value.parts.first().map(|part| &part.expr) {
            None => Ok(Generic::Type(value.ty)),
            Some(&Expr::Const(bits)) if value.ty.int().is_some() => Ok(Generic::Integer(bits)),
            Some(_) => self.not_constant(),
        }
    }

    /// The template that an argument names without giving it arguments of its own.
    #[inline(never)]
    fn bare_template(&mut self, argument: &Argument) -> Fallible<Option<Templates>> {
        let path = match argument {
            Argument::Type(name) if let Base::Named(path) = &*name.base => path,
            Argument::Value(ast::Expr { kind: ExprKind::Path(path), .. }) => path,
            _ => return Ok(None),
        };
        if path.last.arguments.is_some() || path.qualifiers.iter().any(|segment| segment.arguments.is_some()) {
            return Ok(None);
        }
        let found = self.candidates(path)?;
        Ok(matches!(found.first(), Some(Binding::Template(..))).then(|| Templates::among(&found)))
    }

    pub(super) fn generics(&mut self, segment: &ast::Segment) -> Fallible<Vec<Generic>> {
        self.generic_list(segment.arguments.as_deref().unwrap_or_default())
    }

    fn generic_list(&mut self, arguments: &[Argument]) -> Fallible<Vec<Generic>> {
        let mut all = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Expand(count, words) if words.first().is_some_and(|word| &**word == "__count_to") => {
                    all.extend(self.count_to(count)?);
                }
                Argument::Expand(pattern, words) => {
                    self.expand(words, &mut |this| this.generic(pattern).map(|one| all.push(one)))?
                }
                _ => all.push(self.generic(argument)?),
            }
        }
        Ok(all)
    }

    /// The prelude's `__count_to(N)...`, which is 0 to N - 1.
    fn count_to(&mut self, call: &Argument) -> Fallible<Vec<Generic>> {
        let Generic::Integer(count @ 0..=1024) = self.generic(call)? else {
            return self.fail("a sequence has 0 to 1024 numbers");
        };
        self.work += count as usize;
        Ok((0..count).map(Generic::Integer).collect())
    }

    pub(super) fn spell(&self, generic: &Generic) -> String {
        match generic {
            Generic::Type(ty) => self.layouts.name(ty),
            Generic::Integer(value) => value.to_string(),
            Generic::Template(templates) => templates.0[0].0.name.text.to_string(),
            Generic::Pack(all) => all.iter().map(|generic| self.spell(generic)).collect::<Vec<_>>().join(", "),
        }
    }

    pub(super) fn define_callee_generics(&mut self, callee: &Callee) -> Fallible<()> {
        self.define_generics(&callee.function.generics.parameters, callee.generics.iter().cloned().map(Some).collect())
            .map(drop)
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
        for parameter in parameters {
            let generic = match (given.next().flatten(), &parameter.default) {
                (Some(generic), _) => generic,
                (None, Some(default)) => self.generic(default)?,
                (None, None) if parameter.is_pack => Generic::Pack(Vec::new()),
                (None, None) => {
                    let message = format!("the template argument `{}` is not known", parameter.name.text);
                    return self.fail_with(message, "give it in `<...>` after the name");
                }
            };
            for binding in self.bindings_of(parameter, &generic)? {
                self.names.define(parameter.name.text.clone(), binding);
            }
            all.push(generic);
        }
        Ok(all)
    }

    #[inline(never)]
    fn bindings_of(&mut self, parameter: &TemplateParameter, generic: &Generic) -> Fallible<Vec<Binding>> {
        Ok(vec![match (generic, &parameter.ty) {
            (Generic::Type(ty), None) => Binding::Type(ty.clone()),
            (Generic::Type(ty @ Type::Struct(id)), Some(_)) if !self.structs[*id].functions.is_empty() => {
                Binding::Constant(Value { ty: ty.clone(), parts: Vec::new() })
            }
            (Generic::Integer(value), Some(ty)) => {
                let (ty, _) = self.resolve_type(ty, Some(&LONG))?;
                // A null pointer stands for no function.
                let ty = if matches!(ty, Type::Struct(_)) { LONG } else { ty };
                Binding::Constant(self.convert(Operand::Value(Value::constant(LONG, *value)), &ty)?)
            }
            (Generic::Template(templates), None) => {
                return Ok(templates
                    .0
                    .iter()
                    .rev()
                    .map(|(template, owner)| Binding::Template(template.clone(), *owner))
                    .collect());
            }
            (Generic::Pack(all), _) => {
                let elements =
                    all.iter().map(|element| self.bindings_of(parameter, element)).collect::<Fallible<Vec<_>>>()?;
                Binding::Pack(elements.into_iter().flatten().collect())
            }
            (_, ty) => {
                let wanted = if ty.is_some() { "an integer" } else { "a type" };
                return self.fail(format!("the template argument `{}` must be {wanted}", parameter.name.text));
            }
        }])
    }

    /// Deduces from a list of arguments, the last of which may be a pack.
    fn deduce_list(
        &self,
        parameters: &[TemplateParameter],
        patterns: &[Argument],
        actual: &[Generic],
        found: &mut [Option<Generic>],
    ) {
        let actual = spread(actual);
        for (position, pattern) in patterns.iter().enumerate() {
            match (pattern, actual.get(position..).unwrap_or_default()) {
                (Argument::Expand(pattern, words), rest) => {
                    deduce_pack(parameters, words, rest, found, &|one, found| {
                        self.deduce(parameters, pattern, one, found)
                    });
                }
                (_, [one, ..]) => self.deduce(parameters, pattern, one, found),
                _ => {}
            }
        }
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
            (_, Some(patterns), Generic::Type(ty))
                if let Some(arguments) = self.alias_arguments(&path.last.name.text, ty) =>
            {
                self.deduce_list(parameters, patterns, &arguments, found);
            }
            (_, Some(patterns), Generic::Type(Type::Struct(id))) => {
                // An argument may be of a class that derives from the template's instance.
                let classes = std::iter::once(*id).chain(self.structs[*id].bases.iter().map(|base| base.0));
                let class =
                    classes.into_iter().find(|&class| self.structs[class].name == path.last.name.text).unwrap_or(*id);
                self.deduce_list(parameters, patterns, &self.structs[class].arguments, found);
            }
            _ => {}
        }
    }

    /// The arguments with which an alias template spells this type, as far as they can be told.
    fn alias_arguments(&self, alias: &str, ty: &Type) -> Option<Vec<Generic>> {
        let Binding::Template(template, _) = self.visible(alias).next()? else { return None };
        let StmtKind::Alias(_, spelling) = &template.body.kind else { return None };
        let Base::Named(target) = &*spelling.base else { return None };
        let (Type::Struct(id), Some(patterns)) = (ty, &target.last.arguments) else { return None };
        let mut found = vec![None; template.generics.parameters.len()];
        self.deduce_list(&template.generics.parameters, patterns, &self.structs[*id].arguments, &mut found);
        Some(found.into_iter().map_while(|generic| generic).collect())
    }

    /// Makes a struct, an alias or a variable from its template, once for each list of arguments.
    #[inline(never)]
    pub(super) fn instantiate(&mut self, found: &[Binding], segment: &ast::Segment) -> Fallible<Binding> {
        let site = self.deepen()?;
        let all = Templates::among(found);
        let mut templates: Vec<_> = all.0.iter().map(|(template, owner)| (template, *owner)).collect();
        let Some(&(primary, owner)) = templates.iter().find(|(template, _)| template.generics.specialises.is_none())
        else {
            return self.fail(format!("`{}` is specialised but never declared", segment.name.text));
        };
        let given = gathered(&primary.generics.parameters, self.generics(segment)?);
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
                let ast::Generics { parameters, specialises } = &templates[*at].0.generics;
                (specialises.is_none(), parameters.iter().any(|parameter| parameter.is_pack), parameters.len())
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
            self.deduce_list(parameters, patterns, &instance.arguments, &mut found);
        }
        if found.contains(&None) {
            return Ok(None);
        }
        self.define_generics(parameters, found)?;
        if specialises.as_ref().is_some_and(|patterns| !self.spell_the_same(patterns, &instance.arguments)) {
            return Ok(None);
        }
        if let StmtKind::Struct(structure) = &template.body.kind {
            let id = self.new_struct(&template.name.text, instance.arguments.clone());
            let number = self.instances.len();
            self.instances.push(Instance { binding: Binding::Type(Type::Struct(id)), ..instance });
            self.define_struct(structure, Some(id)).inspect_err(|_| drop(self.instances.remove(number)))?;
        } else {
            self.statement(&template.body)?;
        }
        Ok(self.visible(&template.name.text).next().cloned())
    }

    /// Whether a specialisation's arguments are these. One that has an error is not, as in `enable_if`.
    #[inline(never)]
    fn spell_the_same(&mut self, patterns: &[Argument], actual: &[Generic]) -> bool {
        let site = self.site;
        let spelt = self.generic_list(patterns);
        self.site = site;
        // Those that are left out have their defaults, but a pack has none.
        let has_pack = actual.iter().any(|generic| matches!(generic, Generic::Pack(_)));
        spelt.is_ok_and(|spelt| if has_pack { spread(actual) == spelt } else { actual.starts_with(&spelt) })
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
        let pack = parameters.last().and_then(|last| Some((last, last.pack.as_ref()?)));
        let parameters = &parameters[..parameters.len() - usize::from(pack.is_some())];
        let mut missing = parameters.iter().skip(arguments.len());
        if arguments.len() > parameters.len() && pack.is_none() || missing.any(|parameter| parameter.value.is_none()) {
            return self.fail(format!("`{}` takes {} arguments, not {}", name.text, parameters.len(), arguments.len()));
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
        let types: Vec<_> =
            parameters.iter().zip(arguments).map(|(parameter, argument)| passed(parameter, argument)).collect();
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
        // Of the usual pair of `operator[]`, the one that can be assigned through serves both.
        let mut score = 2 * u32::from(generics.parameters.is_empty()) + u32::from(!function.result.qualifiers.constant);
        let is_ellipsis =
            pack.is_some_and(|(pack, _)| pack.name.text.is_empty() && matches!(*pack.ty.base, Base::Auto));
        score += 8 * if is_ellipsis { 0 } else { PROMOTED } * (arguments.len() - types.len()) as u32;
        score += u32::from(pack.is_none());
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
        let is_conditional = |path: &ast::Path| {
            path.qualifiers.iter().chain([&path.last]).any(|part| part.name.text.starts_with("enable_if"))
        };
        if matches!(&*function.result.base, Base::Named(path) if is_conditional(path)) {
            self.resolve_type(&function.result, None)?;
        }
        Ok((score, all))
    }

    /// `template <> half f(float x)` leaves its arguments to its signature.
    fn is_specialised_for(&mut self, function: &ast::Function, patterns: &[Argument], written: &[Generic]) -> bool {
        if !patterns.is_empty() {
            let shared = patterns.len().min(written.len());
            return self.spell_the_same(&patterns[..shared], &written[..shared]);
        }
        let names = function.parameters.iter().map(|parameter| &parameter.ty).chain([&function.result]);
        let types: Vec<_> = names.filter_map(|name| self.resolve_type(name, None).ok()).map(|found| found.0).collect();
        let is_named = |ty: &Type| types.iter().any(|own| own == ty || own.inner() == Some(ty));
        written.iter().all(|generic| matches!(generic, Generic::Type(ty) if is_named(ty)))
    }

    fn closeness(&mut self, from: &Type, to: &Type, argument: &Operand, function: &ast::Function) -> Option<u32> {
        let is_bytes = |ty: &Type| *ty == Type::Void || function.kernel.is_some() && self.layouts.bytes(ty) == 1;
        match (from, to) {
            _ if from == to => Some(EXACT),
            _ if self.base_offset(from, to).is_some() => Some(SAME_KIND),
            (Type::Pointer(a, _), Type::Pointer(b, _)) if a != b && self.base_offset(a, b).is_some() => Some(SAME_KIND),
            _ if from.promoted() == *to || (from, to) == (&FLOAT, &DOUBLE) => Some(PROMOTED),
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
            _ if matches!(argument, Operand::List(_)) => Some(CONVERTED),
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

/// Deduces the packs that `words` name, with an element for each of `actual`.
fn deduce_pack<T>(
    parameters: &[TemplateParameter],
    words: &ast::Words,
    actual: &[T],
    found: &mut [Option<Generic>],
    deduce: &dyn Fn(&T, &mut [Option<Generic>]),
) {
    for (position, _) in parameters.iter().enumerate().filter(|(_, it)| it.is_pack && words.contains(&it.name.text)) {
        let element = |one: &T| {
            let mut deduced = vec![None; parameters.len()];
            deduce(one, &mut deduced);
            deduced.swap_remove(position)
        };
        if found[position].is_none() {
            found[position] = actual.iter().map(element).collect::<Option<_>>().map(Generic::Pack);
        }
    }
}
