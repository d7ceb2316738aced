//! Declarations: variables, functions, structs, enums, aliases, templates and namespaces.

use super::type_name::Specifiers;
use super::{Meaning, Parser};
use crate::ir::Dialect;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, Name, among};
use crate::lang::{Fallible, fail};
use std::rc::Rc;

impl Parser {
    /// `class` is the struct whose members are being read.
    pub(super) fn declaration(&mut self, out: &mut Vec<Stmt>, class: Option<&str>) -> Fallible<()> {
        match &*self.peek().text {
            "template" => self.template(out, class),
            "using" => self.using(out),
            "namespace" => self.namespace(out),
            "static_assert" => self.static_assert(out),
            "extern" if self.ahead(1).kind == Kind::Text && self.ahead(2).is("{") => {
                self.at += 2;
                self.statements(out)
            }
            _ => self.declarators(out, class, &mut Generics::default()),
        }
    }

    fn skip_statement(&mut self) -> Fallible<()> {
        while !self.is(";") && self.peek().kind != Kind::End {
            self.next();
        }
        self.expect(";")
    }

    fn static_assert(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        self.next();
        self.expect("(")?;
        let condition = self.conditional()?;
        let message = if self.eat(",") { self.text()? } else { String::new() };
        out.push(Stmt { span: condition.span, kind: StmtKind::StaticAssert(condition, message) });
        self.expect(")")?;
        self.expect(";")
    }

    /// A namespace's names join the top level's.
    fn namespace(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        self.next();
        let name = if self.is("{") { None } else { Some(self.path(false)?.last.name.text) };
        if self.is("=") {
            return self.skip_statement();
        }
        let outer = std::mem::replace(&mut self.namespace, name);
        let result = self.statements(out);
        self.namespace = outer;
        result
    }

    fn using(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        self.next();
        if !self.ahead(1).is("=") {
            return self.skip_statement();
        }
        let name = self.ident()?;
        self.next();
        let ty = Box::new(self.type_name()?);
        self.names.define(name.text.clone(), Meaning::Type);
        out.push(Stmt { span: name.span, kind: StmtKind::Alias(name, ty) });
        self.expect(";")
    }

    fn template_parameters(&mut self) -> Fallible<Vec<TemplateParameter>> {
        self.expect("<")?;
        let outer = std::mem::replace(&mut self.in_angles, true);
        let mut parameters = Vec::new();
        while self.continues(parameters.is_empty(), ">")? {
            if self.is("template") {
                return self.unsupported("templates as template parameters");
            }
            let (name, ty) = if (self.is("typename") || self.is("class")) && !among(":: <", &self.ahead(2).text) {
                self.next();
                (self.optional_ident(), None)
            } else {
                let specifiers = self.specifiers(&mut Vec::new(), None)?;
                self.declarator(&specifiers.ty, true).map(|(name, ty)| (name, Some(ty)))?
            };
            if self.is(".") {
                return self.unsupported("variadic templates");
            }
            self.names.define(name.text.clone(), if ty.is_some() { Meaning::Value } else { Meaning::Type });
            let default = if self.eat("=") { Some(self.argument()?) } else { None };
            parameters.push(TemplateParameter { name, ty, default });
        }
        self.in_angles = outer;
        Ok(parameters)
    }

    fn template(&mut self, out: &mut Vec<Stmt>, class: Option<&str>) -> Fallible<()> {
        self.next();
        if !self.is("<") {
            // An explicit instantiation: a launch makes its own.
            return self.skip_statement();
        }
        let (mark, mut items) = (self.names.mark(), Vec::new());
        let mut generics = Generics { parameters: self.template_parameters()?, specialises: None };
        if self.is("using") {
            self.using(&mut items)?;
        } else if self.is("struct") || self.is("class") || self.is("union") {
            self.structure_of(&mut items, &mut generics)?;
            self.expect(";")?;
        } else {
            self.declarators(&mut items, class, &mut generics)?;
        }
        self.names.close(mark);
        let Some(body) = items.pop() else { return Ok(()) };
        let (name, meaning) = match &body.kind {
            StmtKind::Function(function) => {
                self.names.define(function.name.text.clone(), Meaning::Template);
                out.push(body);
                return Ok(());
            }
            StmtKind::Struct(structure) => (structure.name.clone(), Meaning::TypeTemplate),
            StmtKind::Alias(name, _) => (name.clone(), Meaning::TypeTemplate),
            StmtKind::Variable(variable) => (variable.name.clone(), Meaning::Template),
            _ => return fail(body.span, "this cannot be a template"),
        };
        self.names.define(name.text.clone(), meaning);
        out.push(Stmt { span: name.span, kind: StmtKind::Template(Rc::new(Template { name, generics, body })) });
        Ok(())
    }

    /// The name of a struct or enum, made up from its position if it has none.
    fn tag(&mut self) -> Ident {
        let name = self.optional_ident();
        if name.text.is_empty() { Ident { text: format!("unnamed#{}", self.at).into(), ..name } } else { name }
    }

    pub(super) fn structure(&mut self, out: &mut Vec<Stmt>) -> Fallible<Ident> {
        self.structure_of(out, &mut Generics::default())
    }

    fn structure_of(&mut self, out: &mut Vec<Stmt>, generics: &mut Generics) -> Fallible<Ident> {
        let (union, mut align) = (self.next().is("union"), None);
        self.attributes(&mut align)?;
        let name = self.tag();
        self.names.define(name.text.clone(), Meaning::TypeTemplate);
        if self.is("<") {
            generics.specialises = Some(self.template_arguments()?);
        }
        self.eat("final");
        if self.is(":") {
            return self.unsupported("base classes");
        }
        let mut members = None;
        if self.eat("{") {
            let (mark, members) = (self.names.mark(), members.insert(Vec::new()));
            self.descend()?;
            while !self.eat("}") {
                if among("public private protected", &self.peek().text) {
                    self.next();
                    self.expect(":")?;
                } else if !self.eat(";") {
                    self.declaration(members, Some(&name.text))?;
                }
            }
            self.depth -= 1;
            self.names.close(mark);
            self.attributes(&mut align)?;
        }
        out.push(Stmt {
            span: name.span,
            kind: StmtKind::Struct(Box::new(Struct { name: name.clone(), union, align, members })),
        });
        Ok(name)
    }

    pub(super) fn enumeration(&mut self, out: &mut Vec<Stmt>) -> Fallible<Ident> {
        self.next();
        let scoped = self.eat("class") || self.eat("struct");
        let name = self.tag();
        self.names.define(name.text.clone(), Meaning::Type);
        let underlying = if self.eat(":") { Some(self.type_name()?) } else { None };
        if self.eat("{") {
            let mut items = Vec::new();
            while self.continues(items.is_empty(), "}")? {
                items.push((self.ident()?, if self.eat("=") { Some(self.conditional()?) } else { None }));
            }
            out.push(Stmt {
                span: name.span,
                kind: StmtKind::Enum(Box::new(Enum { name: name.clone(), scoped, underlying, items })),
            });
        }
        Ok(name)
    }

    /// Whether a function's name and parameters follow, rather than a variable and its constructor's arguments.
    fn starts_function(&self, specifiers: &Specifiers, class: Option<&str>) -> bool {
        let Storage { kernel, device, ascend, .. } = specifiers.storage;
        let takes_types = || self.ahead(2).is(")") || self.starts_type(2) || self.starts_parameter(2);
        self.is("operator")
            || self.is("~")
            || !self.in_function && self.is_name(0) && among(":: <", &self.ahead(1).text)
            || self.is_name(0)
                && self.ahead(1).is("(")
                && (class.is_some() || !self.in_function && (kernel || device || ascend || takes_types()))
    }

    fn declarators(&mut self, out: &mut Vec<Stmt>, class: Option<&str>, generics: &mut Generics) -> Fallible<()> {
        let specifiers = self.specifiers(out, class)?;
        let anonymous = matches!(&*specifiers.ty.base, Base::Named(path) if path.last.name.text.contains('#'));
        let is_member =
            anonymous && class.is_some() && matches!(out.last(), Some(Stmt { kind: StmtKind::Struct(_), .. }));
        if !is_member && self.eat(";") {
            return Ok(());
        }
        loop {
            let ty = self.pointers(&specifiers.ty);
            if self.starts_function(&specifiers, class) {
                let function = self.function(ty, specifiers.storage, class, std::mem::take(generics))?;
                out.push(Stmt { span: function.name.span, kind: StmtKind::Function(Rc::new(function)) });
                return Ok(());
            }
            if !(self.is_name(0) || self.is("(") && among("* &", &self.ahead(1).text) || is_member) {
                return if self.is("[") { self.unsupported("structured bindings") } else { self.expected("a name") };
            }
            let (name, ty) = self.finish_declarator(ty, true)?;
            let (span, mut align) = (name.span, specifiers.align.clone());
            self.attributes(&mut align)?;
            if self.is(":") && class.is_some() {
                return self.unsupported("bit-fields");
            }
            self.names
                .define(name.text.clone(), if specifiers.storage.typedef { Meaning::Type } else { Meaning::Value });
            let kind = if specifiers.storage.typedef {
                StmtKind::Alias(name, Box::new(ty))
            } else {
                StmtKind::Variable(Rc::new(Variable {
                    name,
                    ty,
                    storage: specifiers.storage,
                    align,
                    value: self.initial_value()?,
                }))
            };
            out.push(Stmt { kind, span });
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    /// Its span includes any parentheses, so that an edit can replace it.
    fn initial_value(&mut self) -> Fallible<Option<Expr>> {
        if self.is("(") || self.is("{") {
            return self.braces().map(Some);
        }
        if !self.eat("=") {
            return Ok(None);
        }
        let start = self.peek().span;
        Ok(Some(Expr { kind: self.assignment()?.kind, span: self.span_from(start) }))
    }

    pub(super) fn parameter(&mut self) -> Fallible<Variable> {
        if self.is(".") {
            return self.unsupported("variadic functions");
        }
        let Specifiers { ty, storage, align } = self.specifiers(&mut Vec::new(), None)?;
        let (name, ty) = self.declarator(&ty, true)?;
        self.names.define(name.text.clone(), Meaning::Value);
        Ok(Variable { name, ty, storage, align, value: self.initial_value()? })
    }

    /// The name, and the class before it.
    fn function_name(&mut self, class: Option<&str>, generics: &mut Generics) -> Fallible<(Ident, Option<Name>)> {
        let start = self.peek().span;
        let text: Name = if self.eat("~") {
            self.ident()?;
            "~".into()
        } else if self.eat("operator") {
            if self.peek().kind != Kind::Symbol {
                return self.unsupported("conversion operators");
            }
            let mut text = format!("operator{}", self.next().text);
            while self.peek().kind == Kind::Symbol && !self.is("(") {
                text += &self.next().text;
            }
            text.into()
        } else if class.is_some_and(|class| self.eat(class)) {
            CONSTRUCTOR.into()
        } else {
            let mut path = self.path(true)?;
            generics.specialises = path.last.arguments;
            return Ok((path.last.name, path.qualifiers.pop().map(|class| class.name.text).or(self.namespace.clone())));
        };
        Ok((Ident { text, span: self.span_from(start) }, None))
    }

    fn function(
        &mut self,
        result: TypeName,
        storage: Storage,
        class: Option<&str>,
        mut generics: Generics,
    ) -> Fallible<Function> {
        let (name, scope) = self.function_name(class, &mut generics)?;
        let kernel = storage.kernel.then_some(if storage.ascend { Dialect::Ascend } else { Dialect::Cuda });
        let is_host = class.is_none() && !(storage.kernel || storage.device || storage.ascend || storage.constexpr);
        let launch_bounds = std::mem::take(&mut self.launch_bounds);
        let function = Function { scope, generics, kernel, launch_bounds, ..self.callable(name, result, is_host)? };
        if &*function.name.text == "~" && function.words.len() > 2 {
            return fail(function.name.span, "destructors that do work are not supported");
        }
        Ok(function)
    }

    /// From the parameters to the end of the body.
    fn callable(&mut self, name: Ident, mut result: TypeName, is_host: bool) -> Fallible<Function> {
        let (mark, mut parameters, mut initializers) = (self.names.mark(), Vec::new(), Vec::new());
        let outer = (std::mem::replace(&mut self.in_function, true), std::mem::take(&mut self.in_angles), self.depth);
        if self.eat("(") {
            self.at += usize::from(self.is("void") && self.ahead(1).is(")"));
            while self.continues(parameters.is_empty(), ")")? {
                parameters.push(self.parameter()?);
            }
        }
        while among("const noexcept mutable constexpr volatile", &self.peek().text) {
            self.next();
        }
        self.attributes(&mut None)?;
        if self.eat("->") {
            result = self.type_name()?;
        }
        while self.eat(if initializers.is_empty() { ":" } else { "," }) {
            initializers.push((self.ident()?, self.braces()?));
        }
        let start = self.at;
        let body = if self.eat("=") {
            let defaulted = self.is("default") && parameters.is_empty();
            self.skip_statement()?;
            defaulted.then(|| Ok(Vec::new()))
        } else if self.eat(";") {
            None
        } else if is_host {
            self.skip_group("{", "}")?;
            let end = std::mem::replace(&mut self.at, start);
            let body = self.block();
            self.at = end;
            Some(body)
        } else {
            Some(Ok(self.block()?))
        };
        let words = Words(self.words.clone(), if self.tokens[start].is("{") { start } else { self.at }..self.at);
        (self.in_function, self.in_angles, self.depth) = outer;
        self.names.close(mark);
        Ok(Function {
            name,
            scope: None,
            generics: Generics::default(),
            kernel: None,
            launch_bounds: Rc::default(),
            result,
            parameters,
            initializers,
            body,
            words,
        })
    }

    pub(super) fn lambda(&mut self) -> Fallible<ExprKind> {
        let span = self.next().span;
        let (mut captures, mut first) = (Captures::default(), true);
        while self.continues(std::mem::take(&mut first), "]")? {
            if self.eat("=") {
                captures.all_by_value = true;
            } else if self.eat("&") == captures.all_by_value && self.is_name(0) {
                captures.exceptions.push(self.next().text);
            } else {
                self.optional_ident();
            }
        }
        self.eat("__device__");
        self.descend()?;
        let function =
            self.callable(Ident { text: "operator()".into(), span }, TypeName::of(Base::Auto, span), false)?;
        self.depth -= 1;
        Ok(ExprKind::Lambda(Rc::new(function), captures))
    }
}
