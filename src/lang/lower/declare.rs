//! Declarations of variables, aliases, enums and functions.

use super::Lowerer;
use super::names::Binding;
use super::value::{Operand, Place, Region, Value};
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::ir::{Array, Dialect, Expr, Space, Stmt};
use crate::lang::ast::{self, ExprKind};
use crate::lang::lexer::{Name, among};
use crate::lang::types::{CHAR, INT, Qualifiers, Type};
use crate::lang::{Fallible, fail};
use std::rc::Rc;

/// CUDA's limit on a thread's local memory.
const LOCAL_BYTES: u64 = 512 << 10;

impl Lowerer {
    pub(super) fn at_top_level(&self) -> bool {
        self.frame.base == 0 && self.site.depth == 1
    }

    #[inline(never)]
    pub(super) fn declare(&mut self, variable: &Rc<ast::Variable>) -> Fallible<()> {
        let ast::Variable { storage, ty, name, .. } = &**variable;
        // A texture reference is bound by the host, and read like a constant.
        let is_texture =
            matches!(&*ty.base, ast::Base::Named(path) if &*path.last.name.text == "texture") && self.at_top_level();
        let is_fixed = storage.constexpr || storage.constant || ty.qualifiers.constant;
        // What is defined in another file stands here without a value, unless its definition follows.
        if storage.is_extern && !storage.shared && variable.value.is_none() {
            let is_defined_here = self.host.defined.contains(&name.text);
            if is_defined_here || !(storage.constant || storage.device) || self.declares(&name.text) {
                return Ok(());
            }
        }
        if self.at_top_level() {
            self.check_unique(name)?;
        }
        if storage.shared {
            let binding = if self.at_top_level() {
                Binding::Shared(variable.clone())
            } else {
                Binding::Place(self.shared_place(variable)?)
            };
            self.define_variable(name, binding);
            return Ok(());
        }
        if storage.device && !is_fixed {
            return self.device_variable(variable);
        }
        if storage.is_static && !is_fixed && !self.folding {
            return self.fail_with("`static` variables in a kernel are not supported", "make it a buffer");
        }

        let outer = (self.folding, self.unevaluated);
        self.folding |= storage.constexpr || storage.is_static;
        self.unevaluated &= !self.folding;
        let result = match &variable.value {
            Some(value) => self.first_value(variable, value).and_then(|operand| {
                self.point_at(value.span);
                let operand = match self.overridden(variable, operand)? {
                    Operand::Value(value) if self.is_rehearsing() && !self.frame.in_prelude => {
                        Operand::Value(self.named_size(&name.text, value))
                    }
                    other => other,
                };
                self.bind(variable, operand)
            }),
            None => self.declare_empty(variable),
        };
        (self.folding, self.unevaluated) = outer;
        result?;
        let texture = self.visible(&name.text).next().filter(|_| is_texture).cloned();
        if let Some(Binding::Place(place)) = texture {
            let place = Place { qualifiers: Qualifiers { constant: true, ..place.qualifiers }, ..place };
            self.host.textures.push((name.text.clone(), place.clone()));
            self.names.define(name.text.clone(), Binding::Place(place));
        }
        let declared = self.visible(&name.text).next().filter(|_| storage.constant || is_texture);
        if let Some(&Binding::Place(Place { region: Region::Object(id), .. })) = declared {
            self.objects[id].is_constant_memory = true;
        }
        Ok(())
    }

    /// A `const` integer that a call gives is a constant if the call can be run now, loops and all.
    fn first_value(&mut self, variable: &ast::Variable, value: &ast::Expr) -> Fallible<Operand> {
        if let ExprKind::Text(text) = &value.kind
            && self.rehearsal.is_none()
            && !variable.ty.layers.is_empty()
        {
            return self.characters(text, matches!(variable.ty.layers[..], [ast::Layer::Pointer(_)]));
        }
        let is_number = matches!(*variable.ty.base, ast::Base::Builtin(Type::Int(_))) && variable.ty.layers.is_empty();
        let is_call = matches!(&value.kind, ExprKind::Call(callee, _) if matches!(callee.kind, ExprKind::Path(_)));
        if variable.ty.qualifiers.constant && !variable.ty.reference && is_number && is_call && !self.folding {
            let site = self.site;
            match self.constant(value) {
                Ok(folded) if folded.as_constant().is_some() => return Ok(Operand::Value(folded)),
                _ => self.site = site,
            }
        }
        self.operand(value)
    }

    /// A string as a list of its characters, or as a constant array of them.
    fn characters(&mut self, text: &str, is_pointed_to: bool) -> Fallible<Operand> {
        let character = |it: char| Operand::Value(Value::constant(CHAR, (it as i8).into()));
        let list = text.chars().chain(['\0']).map(character).collect_vec();
        if !is_pointed_to {
            return Ok(Operand::List(list));
        }
        let folding = std::mem::replace(&mut self.folding, true);
        let array = self.temporary(Type::Array(CHAR.into(), list.len() as u64));
        let filled = self.initialise(array.clone(), Operand::List(list));
        self.folding = folding;
        filled.map(|()| Operand::Place(array))
    }

    #[inline(never)]
    fn declare_empty(&mut self, variable: &ast::Variable) -> Fallible<()> {
        let (ty, mut qualifiers) = self.resolve_type(&variable.ty, None)?;
        qualifiers.constant |= variable.storage.constant;
        let place = self.new_variable(&variable.name, ty)?;
        self.construct_default(place.clone())?;
        if variable.storage.constant && place.ty.is_integer() {
            self.host.unset.push((variable.name.text.clone(), place.clone()));
        }
        self.define_variable(&variable.name, Binding::Place(Place { qualifiers, ..place }));
        Ok(())
    }

    /// An anonymous union lends its members' names to the scope around it.
    fn define_variable(&mut self, name: &ast::Ident, binding: Binding) {
        match binding {
            Binding::Place(place) if name.text.is_empty() => self.define_fields(&place),
            _ => self.names.define(name.text.clone(), binding),
        }
    }

    /// `auto [a, b] = pair`.
    #[inline(never)]
    pub(super) fn unpack(&mut self, whole: &Rc<ast::Variable>, names: &[Name]) -> Fallible<()> {
        self.declare(whole)?;
        let Some(Binding::Place(place)) = self.visible(&whole.name.text).next().cloned() else { return Ok(()) };
        let parts: Vec<_> = match place.ty {
            Type::Struct(id) if among("tuple array", &self.structs[id].name) && self.is_built_in(id) => {
                self.library_parts(place.clone())?
            }
            Type::Array(..) => self.elements(&place)?.into_iter().map(Binding::Place).collect_vec(),
            _ => self.fields(&place).into_iter().map(|field| field.1).collect_vec(),
        };
        if parts.len() != names.len() {
            return self.fail(format!(
                "`{}` has {} parts, not {}",
                self.layouts.name(&place.ty),
                parts.len(),
                names.len()
            ));
        }
        names.iter().zip(parts).for_each(|(name, part)| self.names.define(name.clone(), part));
        Ok(())
    }

    /// The prelude's `tuple` is a head and the rest, and its `array` has one field.
    fn library_parts(&mut self, mut rest: Place) -> Fallible<Vec<Binding>> {
        let mut parts = Vec::new();
        loop {
            match &self.elements(&rest)?[..] {
                [head, tail] => {
                    parts.push(head.clone());
                    rest = tail.clone();
                    continue;
                }
                [all @ Place { ty: Type::Array(..), .. }] => parts = self.elements(all)?,
                last => parts.extend_from_slice(last),
            }
            return Ok(parts.into_iter().map(Binding::Place).collect_vec());
        }
    }

    /// The place at its present address, whatever is assigned later.
    pub(super) fn pinned(&mut self, place: Place) -> Place {
        let address = self.leaf(place.address);
        Place { address: self.stable(address), ..place }
    }

    pub(super) fn check_complete(&self, ty: &Type) -> Fallible<()> {
        if *ty.element() == Type::Void || self.layouts.align(ty) == 0 || self.layouts.bytes(ty) == 0 {
            return self.fail(format!("the size of `{}` is not known", self.layouts.name(ty)));
        }
        Ok(())
    }

    fn new_variable(&mut self, name: &ast::Ident, ty: Type) -> Fallible<Place> {
        self.check_complete(&ty)?;
        self.check_destructor(&ty)?;
        if self.layouts.bytes(&ty) > LOCAL_BYTES {
            return self.fail_with(
                format!("`{}` is larger than a thread's 512 KiB of local memory", name.text),
                "make it a buffer",
            );
        }
        Ok(self.allocate(name, ty))
    }

    /// Defines a variable or a parameter with its first value.
    #[inline(never)]
    pub(super) fn bind(&mut self, variable: &ast::Variable, operand: Operand) -> Fallible<()> {
        let source = match &operand {
            _ if variable.ty.reference => operand.ty().clone(),
            Operand::List(items) if items.len() == 1 => items[0].decayed(),
            _ => operand.decayed(),
        };
        let (mut ty, mut qualifiers) = match self.deduced_type(&variable.ty, &operand)? {
            Some(ty) => (ty, variable.ty.qualifiers),
            None => self.resolve_type(&variable.ty, Some(&source))?,
        };
        qualifiers.constant |= variable.storage.constexpr || variable.storage.constant;
        match (&mut ty, &operand) {
            (Type::Array(row, length @ 0), Operand::List(items)) => {
                // The braces around rows of numbers may be left out.
                let is_flat = items.iter().all(|item| item.ty().is_number()) && matches!(**row, Type::Array(..));
                let in_row = if is_flat { self.leaves(row)?.len().max(1) } else { 1 };
                *length = items.len().div_ceil(in_row) as u64;
            }
            (Type::Array(element, _), _)
                if !variable.ty.reference && source.is_pointer() && !is_declaration(variable) =>
            {
                ty = Type::Pointer(element.clone(), std::mem::take(&mut qualifiers));
            }
            _ => {}
        }
        let operand = match operand {
            Operand::List(mut items) if variable.ty.reference && items.len() == 1 && *items[0].ty() == ty => {
                items.remove(0)
            }
            _ => self.adapted(operand, Some(&ty))?,
        };
        self.site.node = std::ptr::from_ref(variable).addr();
        let place = match operand {
            Operand::Place(place) if variable.ty.reference && place.ty == ty => {
                Place { qualifiers: qualifiers.and(place.qualifiers), ..self.pinned(place) }
            }
            _ => {
                let operand = if qualifiers.restrict { self.restrict(operand, &ty)? } else { operand };
                let place = self.new_variable(&variable.name, ty)?;
                self.initialise(place.clone(), operand)?;
                Place { qualifiers, ..place }
            }
        };
        self.names.define(variable.name.text.clone(), Binding::Place(place));
        Ok(())
    }

    /// Passes a `__restrict__` pointer's first value through a variable that stands for the promise.
    #[inline(never)]
    fn restrict(&mut self, operand: Operand, ty: &Type) -> Fallible<Operand> {
        if self.folding || !ty.is_pointer() || matches!(operand, Operand::List(_)) {
            return Ok(operand);
        }
        let mut pointer = self.coerce(operand, ty)?.scalar();
        if !matches!(pointer.expr, Expr::Var(var) if self.body.restricted.contains(&var)) {
            let var = self.variable(true);
            self.emit(Stmt::Assign(var, std::mem::replace(&mut pointer.expr, Expr::Var(var))));
            self.body.restricted.insert(var);
        }
        Ok(Operand::Value(Value::new(ty.clone(), pointer)))
    }

    #[inline(never)]
    pub(super) fn shared_place(&mut self, variable: &ast::Variable) -> Fallible<Place> {
        self.require(Dialect::Cuda)?;
        let (ty, qualifiers) = self.resolve_type(&variable.ty, None)?;
        self.check_layout(&ty)?;
        if !variable.storage.is_extern {
            self.check_complete(&ty)?;
        }
        // A function's `__shared__` variable is the same one wherever the function is inlined.
        let (node, bytes) = if variable.storage.is_extern {
            (0, 0)
        } else {
            (std::ptr::from_ref(variable).addr(), self.layouts.bytes(&ty))
        };
        self.work += self.body.shared.len() / 16;
        let known = self.body.shared.iter().find(|entry| (entry.0, entry.1) == (node, bytes)).copied();
        let (.., array, offset) = known.unwrap_or_else(|| {
            let last =
                self.body.shared.iter().rfind(|entry| entry.1 > 0).filter(|_| self.facts.merge_shared && bytes > 0);
            let (array, offset) =
                last.map_or((self.body.arrays.len(), 0), |last| (last.2, (last.3 + last.1).next_multiple_of(16)));
            if offset == 0 {
                self.body.arrays.push(Array {
                    name: variable.name.text.to_string(),
                    span: self.site.span,
                    space: Space::Shared,
                    bytes: 0,
                    dynamic: bytes == 0,
                    contents: None,
                });
            }
            self.body.arrays[array].bytes = (offset + bytes).min(1 << 30) as u32;
            self.body.shared.push((node, bytes, array, offset));
            (node, bytes, array, offset)
        });
        Ok(Place {
            member: None,
            expires: false,
            bits: None,
            ty,
            qualifiers,
            region: Region::Shared(array),
            address: Expr::Const(offset as i64),
            span: self.site.span,
        })
    }

    /// Refuses a second top-level variable, buffer or constant of one name in one namespace.
    pub(super) fn check_unique(&self, name: &ast::Ident) -> Fallible<()> {
        let is_same = |(at, binding): (usize, &Binding)| {
            matches!(binding, Binding::Place(_)) && at >= self.prelude_end && self.is_in_this_namespace(at)
        };
        if self.names.find(&name.text).any(is_same) {
            return fail(name.span, format!("`{}` is already defined", name.text));
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn alias(&mut self, name: &ast::Ident, ty: &ast::TypeName) -> Fallible<()> {
        let (ty, _) = self.resolve_type(ty, None)?;
        if let Type::Struct(id) = ty
            && self.layouts.0[id].name.contains('#')
        {
            self.layouts.0[id].name = name.text.to_string();
        }
        self.names.define(name.text.clone(), Binding::Type(ty));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn define_enum(&mut self, enumeration: &ast::Enum) -> Fallible<()> {
        let ty = enumeration
            .underlying
            .as_ref()
            .map_or(Ok(INT), |name| self.resolve_type(name, None).map(|found| found.0))?;
        let Type::Int(int) = ty else { return self.mismatch("an integer type", &ty) };
        self.names.define(enumeration.name.text.clone(), Binding::Type(ty.clone()));
        let mut next = 0;
        for (name, value) in &enumeration.items {
            let number = int.wrap(value.as_ref().map_or(Ok(next), |value| self.integer(value))?);
            let binding = Binding::Constant(Value::constant(ty.clone(), number));
            self.names.define(format!("{}::{}", enumeration.name.text, name.text).into(), binding.clone());
            if !enumeration.scoped || !self.frame.in_prelude && self.visible(&name.text).next().is_none() {
                self.names.define(name.text.clone(), binding);
            }
            next = number.wrapping_add(1);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn define_function(&mut self, function: &Rc<ast::Function>, owner: Option<usize>) -> Fallible<()> {
        let binding = Binding::Function(function.clone(), owner);
        if function.kernel.is_some() && function.body.is_some() {
            self.host.kernels.push(function.clone());
        }
        if function.is_friend {
            self.host.friends.insert(function.name.text.clone());
        }
        if &*function.name.text == "main" {
            self.remark(Severity::Warning, "`main` is not run; launches go at the top level");
        }
        // The qualified name finds a method that is defined outside its class.
        if let Some(scope) = &function.scope {
            self.names.define(format!("{scope}::{}", function.name.text).into(), binding.clone());
            if matches!(self.visible(scope).next(), Some(Binding::Type(_) | Binding::Template(..))) {
                return Ok(());
            }
        }
        self.names.define(function.name.text.clone(), binding);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn define_template(&mut self, template: &Rc<ast::Template>) -> Fallible<()> {
        // A specialisation of `std::hash` would hide the prelude's function, and a repeated declaration its definition.
        let is_template = |found: &Binding| matches!(found, Binding::Template(..) | Binding::Broken { .. });
        let is_declared = self.visible(&template.name.text).any(is_template);
        let is_repeated = is_declared
            && template.generics.specialises.is_none()
            && matches!(&template.body.kind, ast::StmtKind::Struct(it) if it.members.is_none())
            && self
                .names
                .find(&template.name.text)
                .next()
                .is_some_and(|(at, _)| at >= self.prelude_end && self.is_in_this_namespace(at));
        if template.generics.specialises.is_some() && !is_declared || is_repeated {
            return Ok(());
        }
        self.names.define(template.name.text.clone(), Binding::Template(template.clone(), None));
        Ok(())
    }
}

/// An array with a value of its own, unlike an array parameter, which is a pointer.
fn is_declaration(variable: &ast::Variable) -> bool {
    variable.value.as_ref().is_some_and(|value| !matches!(value.kind, ExprKind::Integer(..)))
}
