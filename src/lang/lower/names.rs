//! What names mean, and the types that they spell.

use super::lookup::LIBRARIES;
use super::template::{gathered, primary_among};
use super::value::{Place, Value};
use super::{Frame, Lowerer, builtin};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::lang::ast::{self, Argument, Base, ExprKind, Layer};
use crate::lang::lexer::{Name, among};
use crate::lang::types::{Qualifiers, Type};
use crate::lang::{Fallible, limits};
use std::rc::Rc;

#[derive(Clone)]
pub enum Binding {
    Place(Place),
    Constant(Value),
    Type(Type),
    /// A top-level `__shared__` variable, of which each kernel that names it gets its own.
    Shared(Rc<ast::Variable>),
    /// With the struct that it is a member of.
    Function(Rc<ast::Function>, Option<usize>),
    Template(Rc<ast::Template>, Option<usize>),
    /// A member that is a reference, by the place of the pointer that holds it.
    Reference(Place),
    Pack(Rc<[Binding]>),
    /// A declaration that was left out, and why.
    Broken {
        error: Rc<Diagnostic>,
        is_overload: bool,
    },
}

/// Names from libraries that have no model here.
pub const UNMODELLED: &str = "texCubemap tex2DLod tex2Dgather malloc free \
    cudaMemcpy cudaFree this_cluster";

impl Lowerer {
    /// The current function's own names.
    pub(super) fn locals(&mut self) -> Vec<(Name, Binding)> {
        let locals = self.names.since(self.frame.base.max(self.globals_end));
        // A type from `decltype` outlives the variables around it.
        let locals = locals.filter(|(name, binding)| {
            !self.unevaluated
                || &***name != "this" && !matches!(binding, Binding::Place(place) if !self.is_folded(place))
        });
        let locals = locals.map(|(name, binding)| (name.clone(), binding.clone())).collect_vec();
        self.work += 4 * locals.len();
        locals
    }

    /// Hides the current function's names behind a struct's members. `close_frame` takes what this returns.
    pub(super) fn open_frame(&mut self, defined_at: Span, owner: Option<usize>) -> Frame {
        let frame = Frame { base: self.names.mark(), in_prelude: defined_at == Span::default(), ..Frame::default() };
        for (name, binding) in owner.iter().flat_map(|&owner| &self.structs[owner].members) {
            self.work += 1;
            self.names.define(name.clone(), binding.clone());
        }
        std::mem::replace(&mut self.frame, frame)
    }

    pub(super) fn close_frame(&mut self, outer: Frame) {
        self.names.close(std::mem::replace(&mut self.frame, outer).base);
    }

    pub(super) fn resolve(&mut self, path: &ast::Path) -> Fallible<Binding> {
        let found = self.candidates(path)?;
        if found.is_empty() {
            return self.unknown("name", path);
        }
        match self.apply_arguments(found, &path.last)? {
            Binding::Function(..) => Ok(Binding::Constant(Value { ty: self.function_type(path)?, parts: Vec::new() })),
            other => Ok(other),
        }
    }

    /// The innermost meaning, instantiated if it is a template.
    pub(super) fn apply_arguments(&mut self, mut found: Vec<Binding>, segment: &ast::Segment) -> Fallible<Binding> {
        let is_template = |binding: &Binding| matches!(binding, Binding::Template(..));
        if is_template(&found[0])
            || segment.arguments.is_some()
                && !matches!(found[0], Binding::Function(..))
                && found.iter().any(is_template)
        {
            // The prelude's namespaces are not the libraries' own, in which a pattern specialises their templates.
            if primary_among(&found).is_none_or(|primary| primary.0.name.span == Span::default())
                && !self.frame.in_prelude
            {
                let is_apart = |it: &&Binding| matches!(it, Binding::Template(it, None) if it.generics.specialises.is_some() || it.name.span == Span::default());
                let apart = self.visible(&segment.name.text).filter(is_apart).cloned().collect_vec();
                found.extend(apart);
            }
            let parameters = primary_among(&found).map_or(&[][..], |primary| &primary.0.generics.parameters);
            let given = gathered(parameters, self.generics(segment)?);
            return self.instantiate(&found, given);
        }
        match found.swap_remove(0) {
            Binding::Shared(variable) => self.shared_place(&variable).map(Binding::Place),
            Binding::Reference(pointer) => self.referent(pointer).map(Binding::Place),
            Binding::Pack(_) => self.fail(format!("`{}` is a pack, which needs `...`", segment.name.text)),
            other => Ok(other),
        }
    }

    #[cold]
    pub(super) fn unknown<T>(&mut self, what: &str, path: &ast::Path) -> Fallible<T> {
        let name = &path.last.name;
        self.point_at(name.span);
        if path.qualifiers.first().is_some_and(|first| among(LIBRARIES, &first.name.text)) {
            let names = path.qualifiers.iter().chain([&path.last]).map(|segment| &*segment.name.text).collect_vec();
            return self.unsupported(&format!("`{}` is", names.join("::")));
        }
        if &*name.text == "__RegisteredTiling" {
            let help =
                "include the operator's tiling header, or name the struct, as in `REGISTER_TILING_DEFAULT(Plan);`";
            return self.fail_with("`GET_TILING_DATA` does not know the tiling struct", help);
        }
        if among(UNMODELLED, &name.text) {
            let help = match &*name.text {
                "malloc" => "declare the memory at the top level, as in `buffer float x[1024];`",
                _ => "write plain loads and stores with the same addresses",
            };
            return self.fail_with(format!("`{}` is not supported", name.text), help);
        }
        // Nobody reads the errors of a rehearsal, and a suggestion is dear.
        if self.is_rehearsing() {
            return self.fail(format!("unknown {what} `{}`", name.text));
        }
        self.work += self.names.mark() / 8;
        let mut known: Vec<&str> = self.names.since(0).map(|(known, _)| &**known).collect_vec();
        known.extend("int float double unsigned const buffer device set return __global__ __shared__".split(' '));
        known.extend(builtin::NAMES.iter().flat_map(|list| list.split(' ')));
        known.extend(self.host.entries.iter().map(|entry| crate::ptx::names::short(&entry.function().name)));
        known.retain(|known| !known.starts_with("__maths_"));
        known.reverse();
        let error = self.error(format!("unknown {what} `{}`", name.text));
        let help = if self.frame.base == 0 && what == "name" {
            "declare it above, as a `buffer` or a `const`"
        } else {
            "paste its definition too, or supply the header that has it"
        };
        Err(error.with_help(help).suggest(&name.text, &known).into())
    }

    /// What a template's argument means, if it is a type or a name; otherwise its expression.
    pub(super) fn meaning<'a>(&mut self, argument: &'a Argument) -> Fallible<Result<Binding, &'a ast::Expr>> {
        let outer = self.deepen()?;
        let meaning = match argument {
            Argument::Type(name) => match &*name.base {
                Base::Named(path) if name.layers.is_empty() => Ok(self.resolve(path)?),
                _ => Ok(Binding::Type(self.resolve_type(name, None)?.0)),
            },
            Argument::Value(ast::Expr { kind: ExprKind::Path(path), .. }) => Ok(self.resolve(path)?),
            Argument::Value(expr) => Err(expr),
            Argument::Expand(..) => return self.fail("`...` cannot stand here"),
        };
        self.site = outer;
        Ok(meaning)
    }

    /// `initial` is the type of the value that `auto` is deduced from.
    pub(super) fn resolve_type(
        &mut self,
        name: &ast::TypeName,
        initial: Option<&Type>,
    ) -> Fallible<(Type, Qualifiers)> {
        let outer = self.enter(name, name.span)?;
        let mut qualifiers = name.qualifiers;
        let mut ty = match (&*name.base, initial) {
            (Base::Builtin(ty), _) => ty.clone(),
            (Base::Decltype(expr), _) => self.type_of(expr)?,
            (Base::Auto, Some(ty)) if *ty != Type::Void => {
                self.site = outer;
                return Ok((ty.clone(), if name.layers.is_empty() { qualifiers } else { Qualifiers::default() }));
            }
            (Base::Auto, _) => return self.fail("`auto` needs a value to take its type from"),
            (Base::Named(path), _) => {
                let found = self.candidates(path)?;
                if found.is_empty() {
                    return self.unknown("type", path);
                }
                let Binding::Type(ty) = self.apply_arguments(found, &path.last)? else {
                    return self.fail(format!("`{}` is not a type", path.last.name.text));
                };
                let is_function = matches!(ty, Type::Struct(id) if &*self.structs[id].name == ast::FUNCTION_TYPE);
                if let Some(given @ Type::Struct(_)) = initial.filter(|_| is_function) {
                    self.site = outer;
                    return Ok((given.clone(), qualifiers));
                }
                ty
            }
        };
        for layer in &name.layers {
            ty = match layer {
                Layer::Pointer(own) => ty.pointer(std::mem::replace(&mut qualifiers, *own)),
                Layer::Array(None) => Type::Array(Rc::new(ty), 0),
                Layer::Array(Some(length)) => self.array_type(ty, length)?,
            };
        }
        if ty.layers() > limits::TYPE_LAYERS {
            return self.fail(format!("a type has at most {} pointers and dimensions", limits::TYPE_LAYERS));
        }
        self.site = outer;
        Ok((ty, qualifiers))
    }

    #[inline(never)]
    fn array_type(&mut self, element: Type, length: &ast::Expr) -> Fallible<Type> {
        let count = self.integer(length)?;
        self.point_at(length.span);
        if count <= 0 {
            return self.fail(format!("a length must be at least 1, but this is {count}"));
        }
        let ty = Type::Array(Rc::new(element), count as u64);
        if self.layouts.bytes(&ty) > limits::BUFFER_BYTES {
            return self.fail("this makes 1 TiB or more, which is too large");
        }
        Ok(ty)
    }
}
