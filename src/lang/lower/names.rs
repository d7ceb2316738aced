//! What names mean, and the types that they spell.
//!
//! Namespaces are not scopes: a qualifier that is not a type is dropped.

use super::value::{Place, Value};
use super::{Frame, Lowerer, builtin};
use crate::diagnostic::Span;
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
}

/// Names from libraries that have no model here.
const LIBRARIES: &str = "cub thrust cute cutlass wmma nvcuda at torch cuda";
pub const UNMODELLED: &str = "tex1Dfetch tex1D tex2D tex3D surf2Dread surf2Dwrite cudaTextureObject_t malloc free cudaMalloc \
    cudaMemcpy cudaFree cudaMemset this_cluster memcpy_async Matmul LoadData Mmad Fixpipe GET_TILING_DATA";

impl Lowerer {
    /// The definitions of a name that the current function can see, innermost first.
    pub(super) fn visible(&self, name: &str) -> impl Iterator<Item = &Binding> {
        let globals = if self.frame.in_prelude { self.prelude_end.min(self.globals_end) } else { self.globals_end };
        self.names.find(name).filter(move |(at, _)| *at >= self.frame.base || *at < globals).map(|(_, binding)| binding)
    }

    /// The current function's own names.
    pub(super) fn locals(&mut self) -> Vec<(Name, Binding)> {
        let locals = self.names.since(self.frame.base.max(self.globals_end));
        // A type from `decltype` outlives the variables around it.
        let locals = locals.filter(|(name, binding)| {
            !self.unevaluated
                || &***name != "this" && !matches!(binding, Binding::Place(place) if !self.is_folded(place))
        });
        let locals: Vec<_> = locals.map(|(name, binding)| (name.clone(), binding.clone())).collect();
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

    /// Every meaning of a path's last name, innermost first, before its template arguments apply.
    pub(super) fn candidates(&mut self, path: &ast::Path) -> Fallible<Vec<Binding>> {
        let mut scope: Option<(&Name, Option<usize>)> = None;
        for segment in &path.qualifiers {
            let found = self.within(scope, &segment.name.text);
            let is_type = matches!(found.first(), Some(Binding::Type(_) | Binding::Template(..)));
            let binding = if is_type { Some(self.apply_arguments(found, segment)?) } else { None };
            scope = Some((
                &segment.name.text,
                if let Some(Binding::Type(Type::Struct(id))) = binding { Some(id) } else { None },
            ));
        }
        Ok(self.within(scope, &path.last.name.text))
    }

    /// Looks in a struct, or else in an enum or namespace of the given name.
    fn within(&mut self, scope: Option<(&Name, Option<usize>)>, name: &str) -> Vec<Binding> {
        let found: Vec<_> = match scope {
            Some((_, Some(id))) => self.structs[id].member(name).cloned().collect(),
            Some((scope, None)) => {
                self.visible(&format!("{scope}::{name}")).chain(self.visible(name)).cloned().collect()
            }
            None => match &self.frame.namespace {
                Some(own) if self.names.find(name).all(|(at, _)| at < self.frame.base) => {
                    return self.within(Some((&own.clone(), None)), name);
                }
                _ => self.visible(name).cloned().collect(),
            },
        };
        self.work += found.len() + self.names.find(name).count() / 8;
        found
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
        if is_template(&found[0]) || segment.arguments.is_some() && found.iter().any(is_template) {
            return self.instantiate(&found, segment);
        }
        match found.swap_remove(0) {
            Binding::Shared(variable) => self.shared_place(&variable).map(Binding::Place),
            other => Ok(other),
        }
    }

    #[cold]
    pub(super) fn unknown<T>(&mut self, what: &str, path: &ast::Path) -> Fallible<T> {
        let name = &path.last.name;
        self.point_at(name.span);
        if let Some(library) = path.qualifiers.first().filter(|first| among(LIBRARIES, &first.name.text)) {
            let message = format!("`{}::{}` is not supported", library.name.text, name.text);
            return self.fail_with(message, "libraries are not read; write out the loads and stores that it makes");
        }
        if among(UNMODELLED, &name.text) {
            let help = match &*name.text {
                "GET_TILING_DATA" => "make the tiling struct a parameter of the kernel, and pass `{...}` in the launch",
                "cudaMalloc" | "malloc" => "declare the memory at the top level, as in `buffer float x[1024];`",
                _ => "write plain loads and stores with the same addresses",
            };
            return self.fail_with(format!("`{}` is not supported", name.text), help);
        }
        self.work += self.names.mark();
        let mut known: Vec<&str> = self.names.since(0).map(|(known, _)| &**known).collect();
        known.extend("int float double unsigned const buffer device set return __global__ __shared__".split(' '));
        known.extend(builtin::NAMES.iter().flat_map(|list| list.split(' ')));
        known.extend(self.host.entries.iter().map(|entry| crate::ptx::names::short(&entry.function().name)));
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
