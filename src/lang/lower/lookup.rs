//! Finds a name through the scopes, classes and namespaces around it.
//!
//! All top-level names are in one table, each with its namespace, and the nearest wins. One that C++ would not find is
//! still found if there is no other, which stands in for argument-dependent lookup and for headers that are missing.

use super::Lowerer;
use super::names::Binding;
use crate::collect::Collect;
use crate::lang::Fallible;
use crate::lang::ast::{self, Root};
use crate::lang::lexer::{Name, among};
use crate::lang::types::Type;

/// Namespaces whose names are never the pattern's own.
pub const LIBRARIES: &str = "std cuda cub thrust cooperative_groups nvcuda wmma cute cutlass glm at c10 torch AscendC";

/// What the names before the last `::` stand for.
enum Scope {
    Struct(usize),
    /// An enum that is a member of this struct.
    MemberEnum(usize, Name),
    /// Or an enum. With no names, it is the global one.
    Namespace(Vec<Name>),
    Unqualified,
}

impl Lowerer {
    /// The definitions of a name that the current function can see, innermost first, each with its position.
    fn visible_at(&self, name: &str) -> impl Iterator<Item = (usize, &Binding)> {
        let globals = if self.frame.in_prelude { self.prelude_end.min(self.globals_end) } else { self.globals_end };
        self.names.find(name).filter(move |(at, _)| *at >= self.frame.base || *at < globals)
    }

    pub(super) fn visible(&self, name: &str) -> impl Iterator<Item = &Binding> {
        self.visible_at(name).map(|(_, binding)| binding)
    }

    /// Whether a top-level name at this position is in the namespace that is being read.
    pub(super) fn is_in_this_namespace(&self, position: usize) -> bool {
        self.homes.get(position).is_none_or(|home| *home == self.namespace)
    }

    /// Every meaning of a path's last name, innermost first, before its template arguments apply.
    pub(super) fn candidates(&mut self, path: &ast::Path) -> Fallible<Vec<Binding>> {
        let (mut scope, from) = match &path.root {
            Root::Within(namespace) => (Scope::Unqualified, &**namespace),
            Root::Global => (Scope::Namespace(Vec::new()), ""),
            Root::TypeOf(expr) => match self.type_of(expr)? {
                Type::Struct(id) => (Scope::Struct(id), ""),
                other => return self.mismatch("a struct", &other),
            },
        };
        for segment in &path.qualifiers {
            let mut found = self.within(&scope, from, &segment.name.text)?;
            // A namespace may have the name of a template in it.
            let has_arguments = segment.arguments.is_some();
            found.retain(|binding| {
                matches!(binding, Binding::Type(_)) || has_arguments && matches!(binding, Binding::Template(..))
            });
            let binding = if found.is_empty() { None } else { Some(self.apply_arguments(found, segment)?) };
            scope = match (binding, scope) {
                (Some(Binding::Type(Type::Struct(id))), _) => Scope::Struct(id),
                (Some(_), Scope::Struct(id)) => Scope::MemberEnum(id, segment.name.text.clone()),
                (_, Scope::Namespace(outer)) => Scope::Namespace([outer, vec![segment.name.text.clone()]].concat()),
                _ => Scope::Namespace(vec![segment.name.text.clone()]),
            };
        }
        let found = self.within(&scope, from, &path.last.name.text)?;
        Ok(if found.is_empty() { self.ascend_option(path).into_iter().collect_vec() } else { found })
    }

    fn within(&mut self, scope: &Scope, from: &str, name: &str) -> Fallible<Vec<Binding>> {
        let mut found: Vec<_> = match scope {
            Scope::Struct(id) => {
                self.field_of_this(*id, name)?.into_iter().chain(self.structs[*id].member(name).cloned()).collect_vec()
            }
            Scope::MemberEnum(id, own) => self.structs[*id].member(&format!("{own}::{name}")).cloned().collect_vec(),
            Scope::Unqualified => {
                let locals =
                    self.visible_at(name).filter(|(at, _)| *at >= self.globals_end).map(|found| found.1.clone());
                locals.chain(self.nearest(name, |at, home| self.nearness(at, home, from))).collect_vec()
            }
            Scope::Namespace(names) => {
                let enumerator = names.last().and_then(|last| self.visible(&format!("{last}::{name}")).next().cloned());
                let enumerator = enumerator.filter(|binding| matches!(binding, Binding::Constant(_)));
                enumerator
                    .into_iter()
                    .chain(self.nearest(name, |at, home| self.agreement(at, home, names, from)))
                    .collect_vec()
            }
        };
        self.work += found.len() + self.names.find(name).count() / 8;
        // What could not be read matters if there is nothing else, or if it may be the better overload.
        let is_alone = found.iter().all(|binding| matches!(binding, Binding::Broken { .. }));
        for binding in &found {
            if let Binding::Broken { error, is_overload } = binding
                && (is_alone || *is_overload)
            {
                return Err(Box::new((**error).clone()));
            }
        }
        found.retain(|binding| !matches!(binding, Binding::Broken { .. }));
        Ok(found)
    }

    /// `Base::name` in a method, which a field of the derived class may hide.
    fn field_of_this(&mut self, base: usize, name: &str) -> Fallible<Option<Binding>> {
        let Some(this) = self.implicit_object(Some(base))? else { return Ok(None) };
        let fields = self.fields(&self.as_base(this, &Type::Struct(base)));
        Ok(fields.into_iter().rfind(|field| &*field.0 == name).map(|field| field.1))
    }

    /// The top-level definitions whose position and namespace rank highest.
    fn nearest(&self, name: &str, rank: impl Fn(usize, &str) -> Option<usize>) -> Vec<Binding> {
        let globals = self.visible_at(name).filter(|(at, _)| *at < self.globals_end);
        let ranked = globals.filter_map(|(at, binding)| Some((rank(at, &self.homes[at])?, binding))).collect_vec();
        let best = ranked.iter().map(|found| found.0).max();
        ranked.into_iter().filter(|found| Some(found.0) == best).map(|found| found.1.clone()).collect_vec()
    }

    /// For a name without a qualifier. The prelude's namespaces are closed until a `using` opens them.
    fn nearness(&self, position: usize, home: &str, from: &str) -> Option<usize> {
        if encloses(home, from) {
            Some(1 + home.len())
        } else if self.host.used_namespaces.iter().any(|used| last_name(home) == &**used) {
            Some(1)
        } else {
            // The one-click fix spells a type without its namespace.
            (position >= self.prelude_end || self.frame.base == 0 && !self.frame.in_prelude).then_some(0)
        }
    }

    /// For a name after these namespaces.
    fn agreement(&self, position: usize, home: &str, names: &[Name], from: &str) -> Option<usize> {
        let shared = home.rsplit("::").zip(names.iter().rev()).take_while(|(own, written)| *own == &***written).count();
        let outside = home.rsplit_once("::").map_or("", |halves| halves.0);
        match names.first() {
            None => self.nearness(position, home, "").filter(|&nearness| nearness > 0),
            Some(_) if shared > 0 => Some((shared << 16) + if encloses(outside, from) { outside.len() } else { 0 }),
            Some(root) if among(LIBRARIES, root) => {
                // They borrow each other's names: `cuda::std::memory_order`, `torch::Half`, `thrust::pair`.
                (encloses(root, home) || position < self.prelude_end && !among("cub nvcuda::wmma", home)).then_some(0)
            }
            Some(_) => Some(0),
        }
    }

    #[inline(never)]
    pub(super) fn using(&mut self, path: &ast::Path) -> Fallible<()> {
        let namespace = path.qualifiers.last().map(|last| &last.name.text);
        self.work += self.host.used_namespaces.len();
        self.host.used_namespaces.extend(namespace.filter(|name| !self.host.used_namespaces.contains(name)).cloned());
        Ok(())
    }
}

fn encloses(outer: &str, inner: &str) -> bool {
    outer.is_empty() || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn last_name(namespace: &str) -> &str {
    namespace.rsplit("::").next().unwrap_or_default()
}
