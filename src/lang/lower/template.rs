//! Templates: their arguments, and the instances that those make.

use super::Lowerer;
use super::names::Binding;
use super::overload::Callee;
use super::structs::Instance;
use super::value::{Operand, Value};
use crate::collect::Collect;
use crate::ir::{Expr, fold};
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base, ExprKind, StmtKind, TemplateParameter};
use crate::lang::types::{LONG, Type};
use std::rc::Rc;

/// A template's argument.
#[derive(Clone, PartialEq)]
pub enum Generic {
    Type(Type),
    Integer(i64),
    /// A constant struct, by its scalars.
    Record(Type, Vec<i64>),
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
        Self(bindings.iter().filter_map(template).collect_vec())
    }
}

/// The template that the others of its name specialise, and the struct that it is a member of.
pub(super) fn primary_among(found: &[Binding]) -> Option<(&Rc<ast::Template>, Option<usize>)> {
    found.iter().find_map(|binding| match binding {
        Binding::Template(template, owner) if template.generics.specialises.is_none() => Some((template, *owner)),
        _ => None,
    })
}

/// The arguments as they are written, with each pack spread out.
pub(super) fn spread(generics: &[Generic]) -> Vec<Generic> {
    generics
        .iter()
        .flat_map(|generic| if let Generic::Pack(all) = generic { all.clone() } else { vec![generic.clone()] })
        .collect_vec()
}

/// One for each parameter that is given. A pack takes all that remain.
pub(super) fn gathered(parameters: &[TemplateParameter], mut written: Vec<Generic>) -> Vec<Option<Generic>> {
    if let Some(pack) = parameters.iter().position(|parameter| parameter.is_pack).filter(|&pack| pack < written.len()) {
        let rest = written.split_off(pack);
        written.push(Generic::Pack(rest));
    }
    written.into_iter().map(Some).collect_vec()
}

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
            Some(&Expr::Const(first)) if self.is_options(&value.ty) => Ok(Generic::Integer(first)),
            Some(_) => match value.parts.iter().map(|part| fold::constant(&part.expr)).collect() {
                Some(scalars) if matches!(value.ty, Type::Struct(_)) => Ok(Generic::Record(value.ty, scalars)),
                _ => self.not_constant(),
            },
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
        Ok((0..count).map(Generic::Integer).collect_vec())
    }

    pub(super) fn spell(&self, generic: &Generic) -> String {
        match generic {
            Generic::Type(ty) => self.layouts.name(ty),
            Generic::Integer(value) => value.to_string(),
            Generic::Record(ty, scalars) => {
                let scalars = scalars.iter().map(i64::to_string).collect_vec();
                format!("{}{{{}}}", self.layouts.name(ty), scalars.join(", "))
            }
            Generic::Template(templates) => templates.0[0].0.name.text.to_string(),
            Generic::Pack(all) => all.iter().map(|generic| self.spell(generic)).join(", "),
        }
    }

    pub(super) fn define_callee_generics(&mut self, callee: &Callee) -> Fallible<()> {
        self.define_generics(
            &callee.function.generics.parameters,
            callee.generics.iter().cloned().map(Some).collect_vec(),
        )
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
            (Generic::Type(ty @ Type::Struct(id)), Some(_)) if self.structs[*id].fields.is_empty() => {
                Binding::Constant(Value { ty: ty.clone(), parts: Vec::new() })
            }
            (Generic::Integer(value), Some(ty)) => {
                let (ty, _) = self.resolve_type(ty, Some(&LONG))?;
                // A null pointer stands for no function.
                let ty = if matches!(ty, Type::Struct(_)) { LONG } else { ty };
                Binding::Constant(self.convert(Operand::Value(Value::constant(LONG, *value)), &ty)?)
            }
            (Generic::Record(ty, scalars), Some(_)) => Binding::Constant(Value {
                ty: ty.clone(),
                parts: scalars.iter().map(|&bits| Expr::Const(bits).into()).collect_vec(),
            }),
            (Generic::Template(templates), None) => {
                return Ok(templates
                    .0
                    .iter()
                    .rev()
                    .map(|(template, owner)| Binding::Template(template.clone(), *owner))
                    .collect_vec());
            }
            (Generic::Pack(all), _) => {
                let elements = all.iter().map(|element| self.bindings_of(parameter, element)).try_collect_vec()?;
                Binding::Pack(elements.into_iter().flatten().collect())
            }
            (_, ty) => {
                let wanted = if ty.is_some() { "an integer" } else { "a type" };
                return self.fail(format!("the template argument `{}` must be {wanted}", parameter.name.text));
            }
        }])
    }

    /// Makes a struct, an alias or a variable from its template, once for each list of arguments.
    #[inline(never)]
    pub(super) fn instantiate(&mut self, found: &[Binding], given: Vec<Option<Generic>>) -> Fallible<Binding> {
        let site = self.deepen()?;
        let all = Templates::among(found);
        let mut templates = all.0.iter().map(|(template, owner)| (template, *owner)).collect_vec();
        let Some((primary, owner)) = primary_among(found) else {
            return self.fail(format!("`{}` is specialised but never declared", templates[0].0.name.text));
        };
        let outer = self.open_frame(primary.name.span, owner);
        // Its defaults may be on an earlier declaration.
        let has_defaults = |it: &&Rc<ast::Template>| {
            let ast::Generics { parameters, specialises, .. } = &it.generics;
            specialises.is_none()
                && parameters.len() == primary.generics.parameters.len()
                && parameters.iter().any(|it| it.default.is_some())
        };
        let declaration =
            [primary].into_iter().chain(templates.iter().map(|it| it.0)).find(has_defaults).unwrap_or(primary);
        let arguments = self.define_generics(&declaration.generics.parameters, given);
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
                let ast::Generics { parameters, specialises, .. } = &templates[*at].0.generics;
                let layers =
                    |pattern: &Argument| if let Argument::Type(name) = pattern { name.layers.len() } else { 0 };
                let pointers = std::cmp::Reverse(specialises.iter().flatten().map(layers).sum::<usize>());
                (
                    specialises.is_none(),
                    parameters.iter().any(|parameter| parameter.is_pack),
                    parameters.len(),
                    pointers,
                    templates[*at].0.generics.constraints.is_empty(),
                )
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
        let ast::Generics { parameters, specialises, .. } = &template.generics;
        let mut found = instance.arguments.iter().cloned().map(Some).collect_vec();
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
        if self.check_constraints(&template.generics).is_err() {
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
    pub(super) fn spell_the_same(&mut self, patterns: &[Argument], actual: &[Generic]) -> bool {
        let site = self.site;
        let spelt = self.generic_list(patterns);
        self.site = site;
        // Those that are left out have their defaults, but a pack has none.
        let has_pack = actual.iter().any(|generic| matches!(generic, Generic::Pack(_)));
        spelt.is_ok_and(|spelt| if has_pack { spread(actual) == spelt } else { actual.starts_with(&spelt) })
    }
}
