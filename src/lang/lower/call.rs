//! Calls. Every function is inlined where it is called.

use super::Lowerer;
use super::names::Binding;
use super::overload::Callee;
use super::template::{Generic, primary_among};
use super::value::{Operand, Place, Scalar, Value};
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::ir::{Expr, Label, Stmt, Var};
use crate::lang::ast::{self, Base, CONSTRUCTOR, ExprKind};
use crate::lang::lexer::among;
use crate::lang::types::Type;
use crate::lang::{Fallible, limits};
use std::rc::Rc;

/// Where a function's `return`s go.
pub struct Returns {
    label: Label,
    /// `None` for `auto`, until the first `return`.
    ty: Option<Type>,
    reference: bool,
    value: Option<Value>,
    /// What holds the value, if there are several `return`s.
    variables: Vec<Var>,
}

impl Lowerer {
    /// Evaluates arguments in order. A place stays one only where some candidate may take a reference.
    pub(super) fn arguments(&mut self, arguments: &[ast::Expr], candidates: &[Binding]) -> Fallible<Vec<Operand>> {
        let by_reference = |candidate: &Binding, position: usize| match candidate {
            Binding::Function(function, _) => {
                let pack = function.parameters.last().filter(|last| last.pack.is_some());
                function.parameters.get(position).or(pack).is_some_and(|parameter| parameter.ty.reference)
            }
            _ => true,
        };
        self.operands(arguments, &|position| candidates.iter().any(|candidate| by_reference(candidate, position)))
    }

    /// The items of a braced list, which may be a constructor's arguments.
    pub(super) fn items(&mut self, items: &[ast::Expr]) -> Fallible<Vec<Operand>> {
        self.operands(items, &|_| true)
    }

    fn operands(&mut self, list: &[ast::Expr], keeps_place: &dyn Fn(usize) -> bool) -> Fallible<Vec<Operand>> {
        let mut operands = Vec::new();
        for item in list {
            match &item.kind {
                ExprKind::Expand(pattern, words) => {
                    self.expand(words, &mut |this| this.push_operand(pattern, keeps_place, &mut operands))?
                }
                _ => self.push_operand(item, keeps_place, &mut operands)?,
            }
        }
        Ok(operands)
    }

    fn push_operand(
        &mut self,
        expr: &ast::Expr,
        keeps_place: &dyn Fn(usize) -> bool,
        operands: &mut Vec<Operand>,
    ) -> Fallible<()> {
        let site = self.site;
        let operand = match self.operand(expr) {
            // A function of `main`'s may be passed host data, and still launch.
            Err(_) if self.is_rehearsing() && self.work <= limits::WORK => {
                self.site = site;
                Operand::List(Vec::new())
            }
            operand => operand?,
        };
        let operand = match operand {
            Operand::Place(place) if !keeps_place(operands.len()) => Operand::Value(self.read(Operand::Place(place))?),
            Operand::Place(place) => Operand::Place(Place { address: self.stable(place.address), ..place }),
            operand => operand,
        };
        operands.push(operand);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn call(&mut self, callee: &ast::Expr, arguments: &[ast::Expr]) -> Fallible<Operand> {
        let object = match &callee.kind {
            ExprKind::Path(path) => {
                let found = self.candidates(path)?;
                if !matches!(found.first(), Some(Binding::Place(_) | Binding::Constant(_) | Binding::Reference(_))) {
                    return self.call_named(path, found, None, arguments);
                }
                self.operand(callee)?
            }
            ExprKind::Member(object, method) => {
                let object = self.operand(object)?;
                let object = self.materialise(object)?;
                if !self.methods(&object.ty, &method.name.text).is_empty() {
                    return self.call_on(object, method, arguments);
                }
                self.field(&object, &method.name)?
            }
            _ => self.operand(callee)?,
        };
        let path = ast::Path::of(ast::Ident { text: "operator()".into(), span: callee.span });
        if let Type::Struct(id) = *object.ty()
            && !self.structs[id].functions.is_empty()
        {
            return self.call_named(&path, self.structs[id].functions.clone(), Some(id), arguments);
        }
        let object = self.materialise(object)?;
        self.call_on(object, &path.last, arguments)
    }

    /// `passed` is the type of the function, if it came as a value.
    #[inline(never)]
    fn call_named(
        &mut self,
        path: &ast::Path,
        mut found: Vec<Binding>,
        passed: Option<usize>,
        arguments: &[ast::Expr],
    ) -> Fallible<Operand> {
        found.retain(|it| !self.is_wrapper_in_progress(it));
        // A specialisation of `std::hash` does not hide the function.
        if primary_among(&found).is_none() && found.iter().any(|it| matches!(it, Binding::Function(..))) {
            found.retain(|it| !matches!(it, Binding::Template(..)));
        }
        if found.is_empty() && self.folding && &*path.last.name.text == "tensor_map" {
            return self.stored_tensor_map(arguments);
        }
        if found.is_empty() && self.is_ignored(path, arguments)? || self.is_on_the_core(&found, arguments)? {
            return Ok(Operand::Value(Value::VOID));
        }
        let name = &path.last.name.text;
        let arguments =
            if self.host.friends.contains(name) { self.items(arguments)? } else { self.arguments(arguments, &found)? };
        if path.qualifiers.is_empty() && self.host.friends.contains(name) {
            found.extend(self.friends(name, &arguments));
        }
        let chosen = match found.first() {
            Some(Binding::Function(..)) => {
                let explicit = passed.map(|id| self.structs[id].arguments.clone()).unwrap_or_default();
                let explicit = [explicit, self.generics(&path.last)?].concat();
                Some(self.choose_function(path, &found, &explicit, &arguments))
            }
            Some(_) if let Some(ty) = self.deduced_class(path, &arguments)? => return self.create(&ty, arguments),
            Some(_) => {
                let Binding::Type(ty) = self.apply_arguments(found, &path.last)? else {
                    return self.fail("this is not a function");
                };
                return self.create(&ty, arguments);
            }
            None => None,
        };
        match chosen {
            Some(Ok(callee)) => {
                let this = self.implicit_object(callee.owner)?;
                self.inline(&callee, this, arguments)
            }
            other => match (self.builtin(&path.last.name.text, arguments)?, other) {
                (Some(value), _) => Ok(Operand::Value(value)),
                (None, Some(Err(error))) => Err(error),
                (None, _) => self.unknown("function", path),
            },
        }
    }

    /// Whether a call of this name means the library's function, from inside the pattern's own: after `using std::exp`,
    /// or in an overload for `long` that calls the one for `long long`, which is the same type here.
    fn is_wrapper_in_progress(&self, candidate: &Binding) -> bool {
        let Binding::Function(function, _) = candidate else { return false };
        let name = &*function.name.text;
        !self.frame.in_prelude
            && self.calls.iter().any(|call| Rc::ptr_eq(call, function))
            && (name.starts_with("atomic") || name.starts_with("__shfl") || function.mentions(&["::", name, ";"]))
    }

    /// The friends of this name that are defined inside the arguments' classes.
    #[inline(never)]
    fn friends(&mut self, name: &str, arguments: &[Operand]) -> Vec<Binding> {
        let classes = arguments.iter().map(|argument| argument.ty().inner().unwrap_or(argument.ty()));
        let mut found = classes.flat_map(|class| self.methods(class, name)).collect_vec();
        found.retain(|found| matches!(found, Binding::Function(it, _) if it.is_friend && it.body.is_some()));
        found
    }

    /// Where nothing nearby fits, an unqualified name may mean a function of another namespace, as its arguments do.
    #[inline(never)]
    fn choose_function(
        &mut self,
        path: &ast::Path,
        found: &[Binding],
        explicit: &[Generic],
        arguments: &[Operand],
    ) -> Fallible<Callee> {
        let arguments = arguments.iter().collect_vec();
        let owner = if let Some(Binding::Function(_, owner)) = found.first() { *owner } else { None };
        let this = self.implicit_object(owner)?;
        self.choose_method(this.as_ref(), found, explicit, &arguments).or_else(|error| {
            let is_unqualified = path.qualifiers.is_empty() && matches!(path.root, ast::Root::Within(_));
            let all =
                self.visible(&path.last.name.text).filter(|it| is_unqualified && !self.is_wrapper_in_progress(it));
            let all = all.cloned().collect_vec();
            if all.len() > found.len() {
                self.choose_overload(&all, explicit, &arguments).map_err(|_| error)
            } else {
                Err(error)
            }
        })
    }

    /// Calls one of the prelude's functions.
    pub(super) fn call_prelude(&mut self, name: &str, arguments: Vec<Value>) -> Fallible<Value> {
        let found = self.names.find(name).filter(|(at, _)| *at < self.prelude_end);
        let found = found.map(|(_, binding)| binding.clone()).collect_vec();
        let arguments = arguments.into_iter().map(Operand::Value).collect_vec();
        let callee = self.choose_overload(&found, &[], &arguments.iter().collect_vec())?;
        let result = self.inline(&callee, None, arguments)?;
        self.read(result)
    }

    /// `*this`, when one method calls another.
    pub(super) fn implicit_object(&mut self, owner: Option<usize>) -> Fallible<Option<Place>> {
        let this = self.visible("this").next().cloned();
        match this {
            Some(Binding::Constant(this))
                if this
                    .ty
                    .inner()
                    .zip(owner)
                    .is_some_and(|(own, owner)| self.base_offset(own, &Type::Struct(owner)).is_some()) =>
            {
                self.dereference(this).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn methods(&mut self, ty: &Type, name: &str) -> Vec<Binding> {
        let Type::Struct(id) = *ty else { return Vec::new() };
        self.work += self.structs[id].members.len() / 8;
        self.structs[id]
            .member(name)
            .filter(|member| matches!(member, Binding::Function(_, Some(owner)) if self.base_offset(ty, &Type::Struct(*owner)).is_some()))
            .cloned()
            .collect_vec()
    }

    fn call_on(&mut self, object: Place, method: &ast::Segment, arguments: &[ast::Expr]) -> Fallible<Operand> {
        let found = self.methods(&object.ty, &method.name.text);
        if found.is_empty() {
            return self.mismatch("a function", &object.ty);
        }
        if self.is_on_the_core(&found, arguments)? {
            return Ok(Operand::Value(Value::VOID));
        }
        let arguments = self.arguments(arguments, &found)?;
        self.call_method(object, method, arguments)
    }

    #[inline(never)]
    pub(super) fn call_method(
        &mut self,
        object: Place,
        method: &ast::Segment,
        arguments: Vec<Operand>,
    ) -> Fallible<Operand> {
        let (found, explicit) = (self.methods(&object.ty, &method.name.text), self.generics(method)?);
        let callee = self.choose_method(Some(&object), &found, &explicit, &arguments.iter().collect_vec())?;
        self.inline(&callee, Some(object), arguments)
    }

    /// Calls the operator's overload, if an operand is a struct that has one.
    #[inline(never)]
    pub(super) fn overloaded(&mut self, operator: &str, operands: &[&Operand]) -> Fallible<Option<Operand>> {
        if !operands.iter().any(|operand| matches!(operand.ty(), Type::Struct(_))) {
            return Ok(None);
        }
        let name = format!("operator{operator}");
        let (methods, free) =
            (self.methods(operands[0].ty(), &name), self.names.find(&name).map(|found| found.1.clone()).collect_vec());
        let mut operands = operands.iter().map(|&operand| operand.clone()).collect_vec();
        let borrowed = operands.iter().collect_vec();
        let object = if let Operand::Place(place) = borrowed[0] { Some(place) } else { None };
        if let Ok(callee) = self.choose_method(object, &methods, &[], &borrowed[1..]) {
            let object = self.materialise(operands.remove(0))?;
            return self.inline(&callee, Some(object), operands).map(Some);
        }
        // A `friend` is written among the methods, but takes both operands.
        let friends = if self.host.friends.contains(&*name) { self.friends(&name, &operands) } else { Vec::new() };
        match self.choose_overload(&[friends, free].concat(), &[], &borrowed) {
            Ok(callee) => self.inline(&callee, None, operands).map(Some),
            Err(_) => Ok(None),
        }
    }

    #[inline(never)]
    pub(super) fn inline(
        &mut self,
        callee: &Callee,
        this: Option<Place>,
        arguments: Vec<Operand>,
    ) -> Fallible<Operand> {
        let function = &callee.function;
        if function.kernel.is_some() {
            return self.fail_with(
                format!("`{}` is a kernel", function.name.text),
                "launch it with `<<<grid, block>>>` before the arguments",
            );
        }
        let (site, outer) = (self.deepen()?, self.open_frame(function.name.span, callee.owner));
        self.calls.push(function.clone());
        let tiling = self.tiling_copied_by(function, &arguments);
        let result = self.bind_arguments(callee, this, arguments).and_then(|()| self.run_body(function));
        let result = result.and_then(|result| tiling.map_or(Ok(()), |to| self.open_copied_tiling(to)).map(|()| result));
        self.calls.pop();
        self.close_frame(outer);
        self.site = site;
        result
    }

    #[inline(never)]
    fn bind_arguments(&mut self, callee: &Callee, mut this: Option<Place>, arguments: Vec<Operand>) -> Fallible<()> {
        let function = &callee.function;
        if let Some(owner) = callee.owner.filter(|&owner| !self.structs[owner].is_closure) {
            this.iter().try_for_each(|object| self.check_not_overridden(object, &function.name.text))?;
            this = this.map(|object| self.pinned(self.as_base(object, &Type::Struct(owner))));
            if let Some(object) = this.as_mut().filter(|_| !self.frame.in_prelude) {
                object.qualifiers.constant |= function.receiver.constant;
            }
            this.iter().for_each(|object| self.define_this(object.clone()));
        }
        self.define_callee_generics(callee)?;
        self.work += function.words.len() * function.parameters.len() / 256;
        let declaration =
            (arguments.len() < function.parameters.len()).then(|| self.declared_defaults(function, callee.owner));
        let (declaration, mut arguments) = (declaration.flatten().unwrap_or(function.clone()), arguments.into_iter());
        for (parameter, declared) in function.parameters.iter().zip(&declaration.parameters) {
            if parameter.pack.is_some() {
                self.bind_pack(parameter, arguments.by_ref().collect_vec())?;
                continue;
            }
            let argument = match (arguments.next(), &declared.value) {
                // nvcc reads a vector that is passed by `const&` with one instruction.
                (Some(Operand::Place(place)), _)
                    if parameter.ty.qualifiers.constant
                        && self.is_vector_in_memory(&place)
                        && !function.mentions(&["&", &parameter.name.text]) =>
                {
                    Operand::Value(self.load(place, &[])?)
                }
                (Some(argument), _) => argument,
                (None, default) => {
                    default.as_ref().map_or(Ok(Operand::List(Vec::new())), |default| self.operand(default))?
                }
            };
            self.bind(parameter, argument)?;
        }
        this.filter(|_| &*function.name.text == CONSTRUCTOR)
            .map_or(Ok(()), |object| self.construct_fields(&object, &function.initializers))
    }

    fn is_vector_in_memory(&self, place: &Place) -> bool {
        matches!(place.ty, Type::Struct(_))
            && self.cells_of(place).is_none()
            && self.layouts.bytes(&place.ty) == self.layouts.align(&place.ty)
    }

    /// Lowers a function's body in the current frame, and gives what it returns.
    pub(super) fn run_body(&mut self, function: &ast::Function) -> Fallible<Operand> {
        let Some(body) = &function.body else { return Ok(Operand::Value(Value::VOID)) };
        let start = self.out.len();
        self.expect_result(function)?;
        if let Some(ty) =
            self.frame.returns.as_ref().and_then(|returns| returns.ty.clone()).filter(|_| self.unevaluated)
        {
            let value = self.opaque(ty, Vec::new())?;
            return if returns_place(function) {
                self.dereference(value).map(Operand::Place)
            } else {
                Ok(Operand::Value(value))
            };
        }
        self.block(body)?;
        self.take_result(function, start)
    }

    #[inline(never)]
    fn expect_result(&mut self, function: &ast::Function) -> Fallible<()> {
        let (result, reference) = (&function.result, returns_place(function));
        let declared = if matches!(*result.base, Base::Auto) { None } else { Some(self.resolve_type(result, None)?) };
        let ty = declared.map(|(ty, qualifiers)| if reference { ty.pointer(qualifiers) } else { ty });
        self.frame.returns = Some(Returns { label: self.label(), ty, reference, value: None, variables: Vec::new() });
        Ok(())
    }

    #[inline(never)]
    fn take_result(&mut self, function: &ast::Function, start: usize) -> Fallible<Operand> {
        let Some(Returns { label, ty, reference, value, .. }) = self.frame.returns.take() else {
            return Ok(Operand::Value(Value::VOID));
        };
        self.close_block(label, start);
        match value {
            Some(value) if reference => self.referred(value, &function.result),
            None if let Some(ty) = ty.clone().filter(|_| !reference && never_returns(function)) => {
                self.opaque(ty, Vec::new()).map(Operand::Value)
            }
            None if let Some(ty) = ty.filter(|ty| *ty != Type::Void && &*function.name.text != "main") => {
                // nvcc only warns, but a template that does so is there to be specialised.
                let message = format!("`{}` ends without returning a value", function.name.text);
                if reference || self.folding || !function.generics.parameters.is_empty() {
                    return self.fail(message);
                }
                self.remark(Severity::Warning, &message);
                self.opaque(ty, Vec::new()).map(Operand::Value)
            }
            value => Ok(Operand::Value(value.unwrap_or(Value::VOID))),
        }
    }

    #[inline(never)]
    pub(super) fn return_value(&mut self, value: Option<&ast::Expr>) -> Fallible<()> {
        if let Some(value) = value {
            let operand = self.operand(value)?;
            self.deliver(operand)?;
        }
        self.jump(self.frame.returns.as_ref().map(|returns| returns.label))
    }

    #[inline(never)]
    fn deliver(&mut self, mut operand: Operand) -> Fallible<()> {
        let Some(mut returns) = self.frame.returns.take() else { return Ok(()) };
        if returns.reference {
            operand = Operand::Value(self.materialise(operand)?.pointer());
        }
        let ty = returns.ty.get_or_insert_with(|| operand.decayed()).clone();
        let value = self.coerce(operand, &ty)?;
        if returns.value.is_none() && (self.frame.nesting == 0 || self.folding) {
            returns.value = Some(self.stable_value(value));
        } else {
            let held = returns.value.get_or_insert_with(|| Value { ty, parts: Vec::new() });
            let function = self.calls.last().map_or(0, |function| Rc::as_ptr(function).addr());
            for (index, part) in value.parts.into_iter().enumerate() {
                let part = self.as_held_by(function, index as u64, part)?;
                if index == returns.variables.len() {
                    returns.variables.push(self.variable(true));
                    held.parts.push(Scalar { expr: Expr::Var(returns.variables[index]), tag: part.tag });
                }
                held.parts[index].tag = self.either(held.parts[index].tag, part.tag)?;
                self.note_holder(function, index as u64, held.parts[index].tag);
                self.emit(Stmt::Assign(returns.variables[index], part.expr));
            }
        }
        self.frame.returns = Some(returns);
        Ok(())
    }
}

/// A `const` reference to one of several things, as `max` returns, is as good as their value.
fn returns_place(function: &ast::Function) -> bool {
    let has_several = || function.words.iter().filter(|word| &***word == "return").count() > 1;
    function.result.reference && !(function.result.qualifiers.constant && has_several())
}

/// Whether its author has said that its end is not reached.
fn never_returns(function: &ast::Function) -> bool {
    function.words.iter().any(|word| among("__builtin_unreachable __trap assert", word))
}
