//! Works out a template's arguments from the types that it is used with.

use super::Lowerer;
use super::names::Binding;
use super::template::{Generic, primary_among, spread};
use super::value::Operand;
use crate::collect::Collect;
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, Base, ExprKind, Layer, StmtKind, TemplateParameter};
use crate::lang::types::Type;

impl Lowerer {
    /// The instance that a class template's bare name stands for, from its constructor's arguments or its fields' values.
    #[inline(never)]
    pub(super) fn deduced_class(&mut self, path: &ast::Path, arguments: &[Operand]) -> Fallible<Option<Type>> {
        if path.last.arguments.is_some() || arguments.is_empty() {
            return Ok(None);
        }
        let templates = self.candidates(path)?;
        let (Some(Binding::Template(..)), Some((template, _))) = (templates.first(), primary_among(&templates)) else {
            return Ok(None);
        };
        let StmtKind::Struct(structure) = &template.body.kind else { return Ok(None) };
        if let [copied] = arguments
            && matches!(copied.ty(), Type::Struct(id) if self.structs[*id].name == template.name.text)
        {
            return Ok(Some(copied.ty().clone()));
        }
        let (parameters, mut fields) = (&template.generics.parameters, Vec::new());
        let mut constructor = None;
        for member in structure.members.iter().flatten() {
            match &member.kind {
                StmtKind::Variable(field) if !field.storage.is_static => fields.push(&**field),
                StmtKind::Function(function)
                    if &*function.name.text == ast::CONSTRUCTOR && function.parameters.len() >= arguments.len() =>
                {
                    constructor.get_or_insert(function.parameters.iter().collect_vec());
                }
                _ => {}
            }
        }
        let mut found = vec![None; parameters.len()];
        for (variable, argument) in constructor.unwrap_or(fields).into_iter().zip(arguments) {
            let passed = match variable.ty.layers[..] {
                // As in `std::array`.
                [Layer::Array(Some(_))] if !variable.ty.reference => {
                    Type::Array(argument.decayed().into(), arguments.len() as u64)
                }
                _ if variable.ty.reference => argument.ty().clone(),
                _ => argument.decayed(),
            };
            self.deduce_type(parameters, &variable.ty, &passed, &mut found);
        }
        Ok(if let Binding::Type(ty) = self.instantiate(&templates, found)? { Some(ty) } else { None })
    }

    /// The same for a variable or a cast, which spells its type thus and has this first value.
    pub(super) fn deduced_type(&mut self, name: &ast::TypeName, value: &Operand) -> Fallible<Option<Type>> {
        match (&*name.base, value) {
            (Base::Named(path), Operand::List(items)) if name.layers.is_empty() => self.deduced_class(path, items),
            (Base::Named(path), _) if name.layers.is_empty() && matches!(value.ty(), Type::Struct(_)) => {
                self.deduced_class(path, std::slice::from_ref(value))
            }
            _ => Ok(None),
        }
    }

    /// Deduces from a list of arguments, the last of which may be a pack.
    pub(super) fn deduce_list(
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
            (Argument::Type(name), _) if let Base::Named(path) = &*name.base => {
                self.deduce_path(parameters, path, actual, found)
            }
            (Argument::Value(ast::Expr { kind: ExprKind::Path(path), .. }), _) => {
                self.deduce_path(parameters, path, actual, found)
            }
            _ => {}
        }
    }

    pub(super) fn deduce_type(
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
        Some(found.into_iter().map_while(|generic| generic).collect_vec())
    }
}

/// Deduces the packs that `words` name, with an element for each of `actual`.
pub(super) fn deduce_pack<T>(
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
