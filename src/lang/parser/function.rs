//! Functions, methods and lambdas.

use super::type_name::Specifiers;
use super::{Meaning, Parser};
use crate::ir::Dialect;
use crate::lang::Fallible;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, Name, among};
use std::rc::Rc;

impl Parser {
    /// Whether a function's name and parameters follow, rather than a variable and its constructor's arguments.
    pub(super) fn starts_function(&self, specifiers: &Specifiers, class: Option<&str>) -> bool {
        if self.in_function {
            return false;
        }
        let Storage { kernel, device, ascend, .. } = specifiers.storage;
        let Some((end, _)) = self.skim_path(0).filter(|_| !self.starts_special_function(class)) else {
            return self.starts_special_function(class);
        };
        let takes_types =
            || among(") ...", &self.ahead(end + 1).text) || self.starts_type(end + 1) || self.starts_parameter(end + 1);
        self.ahead(end).is("(") && (end > 1 || class.is_some() || kernel || device || ascend || takes_types())
    }

    /// Whether the name of a constructor, a destructor or an operator follows, with or without its class before it.
    pub(super) fn starts_special_function(&self, class: Option<&str>) -> bool {
        let past_name = if self.ahead(1).is("<") { self.skim_angles(1).unwrap_or(1) } else { 1 };
        let (class, at) = match self.ahead(past_name).is("::") && self.is_name(0) {
            true => (Some(&*self.peek().text), past_name + 1),
            false => (class, 0),
        };
        let constructs =
            class == Some(&self.ahead(at).text) && self.ahead(at + 1).is("(") && !self.ahead(at + 2).is("*");
        !self.in_function && (constructs || among("operator ~", &self.ahead(at).text))
    }

    /// A list in parentheses, if there is one.
    pub(super) fn parameters(&mut self) -> Fallible<Vec<Variable>> {
        let mut parameters = Vec::new();
        if self.eat("(") {
            self.at += usize::from(self.is("void") && self.ahead(1).is(")"));
            while self.continues(parameters.is_empty(), ")")? {
                parameters.push(self.parameter()?);
            }
        }
        Ok(parameters)
    }

    pub(super) fn parameter(&mut self) -> Fallible<Variable> {
        let start = self.at;
        if self.is("...") {
            // C's `...` takes anything.
            let ty = TypeName::of(Base::Auto, self.next().span);
            return Ok(Variable { pack: Some(self.words_from(start)), ..Variable::new(Ident::default(), ty) });
        }
        let Specifiers { ty, storage, align } = self.specifiers(&mut Vec::new(), None)?;
        let ty = self.pointers(&ty);
        let pack = self.eat("...").then(|| self.words_from(start));
        let (name, mut ty) = self.finish_declarator(ty, true)?;
        if self.is("(") {
            self.skip_group("(", ")")?;
            ty = TypeName::function(ty.span);
        }
        self.attributes(&mut None)?;
        self.names.define(name.text.clone(), Meaning::Value);
        Ok(Variable { name, ty, storage, align, pack, width: None, value: self.initial_value()? })
    }

    /// What follows `operator` in a function's name.
    pub(super) fn operator_name(&mut self) -> Name {
        let mut text = format!("operator{}", self.next().text);
        while self.peek().kind == Kind::Symbol && !among("( ;", &self.peek().text) {
            text += &self.next().text;
        }
        text.into()
    }

    /// The name, and the class before it. A conversion operator's name is its result.
    fn function_name(
        &mut self,
        class: Option<&str>,
        result: &mut TypeName,
        generics: &mut Generics,
    ) -> Fallible<(Ident, Option<Name>)> {
        if !self.starts_special_function(class) {
            let mut path = self.path(true)?;
            // `template <> int Box<int>::get()` is for that class alone.
            let of_class = path
                .qualifiers
                .last_mut()
                .filter(|_| generics.specialises.is_some())
                .and_then(|class| class.arguments.take());
            generics.specialises = path.last.arguments.or(of_class).or(generics.specialises.take());
            return Ok((path.last.name, path.qualifiers.pop().map(|class| class.name.text)));
        }
        let (start, mut scope) = (self.peek().span, None);
        if self.is_name(0) && !self.ahead(1).is("(") {
            scope = Some(self.segment(true, false)?.name.text);
            self.expect("::")?;
        }
        let text = if self.eat("~") {
            self.ident()?;
            DESTRUCTOR.into()
        } else if !self.eat("operator") {
            self.ident()?;
            CONSTRUCTOR.into()
        } else if self.peek().kind == Kind::Symbol {
            self.operator_name()
        } else {
            let base = self.specifiers(&mut Vec::new(), None)?.ty;
            *result = self.pointers(&base);
            CONVERSION.into()
        };
        Ok((Ident { text, span: self.span_from(start) }, scope))
    }

    /// `None` for one that does nothing here: an empty or host destructor, or one that is `= default` or `= delete`.
    pub(super) fn function(
        &mut self,
        mut result: TypeName,
        storage: Storage,
        class: Option<&str>,
        mut generics: Generics,
    ) -> Fallible<Option<Function>> {
        let (name, scope) = self.function_name(class, &mut result, &mut generics)?;
        let kernel = storage.kernel.then_some(if storage.ascend { Dialect::Ascend } else { Dialect::Cuda });
        let launch_bounds = std::mem::take(&mut self.launch_bounds);
        let cores = std::mem::take(&mut self.cores);
        let Storage { friend: is_friend, on_registers, .. } = storage;
        let function = Function {
            is_friend,
            on_registers,
            scope,
            kernel,
            launch_bounds,
            cores,
            ..self.callable(name, result, generics)?
        };
        if self.eat("=") {
            if self.is("0") {
                return self.unsupported("calls through a table of `virtual` functions are");
            }
            return self.skip_statement().map(|()| None);
        }
        if function.body.is_none() {
            self.expect(";")?;
        }
        let is_destructor = &*function.name.text == DESTRUCTOR;
        let works_on_device = storage.device && function.words.iter().any(|word| !among("{ ; }", word));
        Ok((!is_destructor || works_on_device).then_some(function))
    }

    /// From the parameters to the end of the body.
    fn callable(&mut self, name: Ident, mut result: TypeName, mut generics: Generics) -> Fallible<Function> {
        let (mark, mut initializers) = (self.names.mark(), Vec::new());
        let outer =
            (std::mem::replace(&mut self.in_function, true), std::mem::take(&mut self.in_angles), self.recovers);
        let parameters = self.parameters()?;
        let receiver = self.function_qualifiers()?;
        if self.eat("->") {
            result = self.type_name()?;
            self.function_qualifiers()?;
        }
        generics.constraints.extend(self.constraint()?);
        while self.eat(if initializers.is_empty() { ":" } else { "," }) {
            initializers.push((self.path(true)?, self.braces()?));
        }
        let start = self.at;
        self.recovers = self.recovers || self.is("{") && self.is_balanced();
        let body = if among("; =", &self.peek().text) { None } else { Some(self.block()?) };
        (self.in_function, self.in_angles, self.recovers) = outer;
        self.names.close(mark);
        Ok(Function {
            name,
            scope: None,
            generics,
            kernel: None,
            launch_bounds: Rc::default(),
            cores: Rc::default(),
            on_registers: false,
            is_friend: false,
            result,
            parameters,
            receiver,
            initializers,
            body,
            words: self.words_from(start),
        })
    }

    fn function_qualifiers(&mut self) -> Fallible<Receiver> {
        let mut receiver = Receiver::default();
        while among("const volatile & && noexcept throw mutable constexpr override final inline", &self.peek().text) {
            receiver.constant |= self.is("const");
            receiver.lvalue |= self.is("&");
            receiver.rvalue |= self.is("&&");
            self.next();
            if self.is("(") {
                self.skip_group("(", ")")?;
            }
        }
        self.attributes(&mut None).map(|()| receiver)
    }

    pub(super) fn lambda(&mut self) -> Fallible<ExprKind> {
        let (mark, span) = (self.names.mark(), self.next().span);
        let outer = std::mem::take(&mut self.in_angles);
        self.descend()?;
        let captures = self.captures()?;
        let mut generics = Generics::default();
        if self.is("<") {
            self.template_parameters(&mut generics)?;
        }
        while self.eat("__device__") || self.eat("inline") || self.skip_decoration(true) {}
        self.attributes(&mut None)?;
        let function =
            self.callable(Ident { text: "operator()".into(), span }, TypeName::of(Base::Auto, span), generics)?;
        if function.body.is_none() {
            return self.expected("`{`");
        }
        (self.depth, self.in_angles) = (self.depth - 1, outer);
        self.names.close(mark);
        Ok(ExprKind::Lambda(Rc::new(function), captures))
    }

    /// GNU C's `({ statements; value; })`, as a lambda that is called at once.
    pub(super) fn statement_expression(&mut self) -> Fallible<Expr> {
        let span = self.next().span;
        let name = Ident { text: "operator()".into(), span };
        let mut function = self.callable(name, TypeName::of(Base::Auto, span), Generics::default())?;
        if function.mentions(&["return"]) {
            return self.unsupported("`return` inside `({ ... })` is");
        }
        if let Some(last) = function.body.as_mut().and_then(|body| body.last_mut()) {
            last.kind = match std::mem::replace(&mut last.kind, StmtKind::Break) {
                StmtKind::Expr(value) => StmtKind::Return(Some(value)),
                other => other,
            };
        }
        self.expect(")")?;
        let lambda = Expr { kind: ExprKind::Lambda(Rc::new(function), Captures::default()), span };
        Ok(Expr { kind: ExprKind::Call(Box::new(lambda), Vec::new()), span: self.span_from(span) })
    }

    fn captures(&mut self) -> Fallible<Captures> {
        let (mut captures, mut first) = (Captures::default(), true);
        while self.continues(std::mem::take(&mut first), "]")? {
            captures.all_by_value |= self.eat("=");
            let reference = self.eat("&");
            self.eat("*");
            let name = self.optional_ident();
            self.eat("...");
            if let Some(value) = self.initial_value()? {
                self.names.define(name.text.clone(), Meaning::Value);
                let ty = TypeName { reference, ..TypeName::of(Base::Auto, name.span) };
                captures.declared.push(Rc::new(Variable { value: Some(value), ..Variable::new(name, ty) }));
            } else if reference == captures.all_by_value && !name.text.is_empty() {
                captures.exceptions.push(name.text);
            }
        }
        Ok(captures)
    }
}
