//! Declarations: variables, aliases, templates and namespaces.

use super::type_name::Specifiers;
use super::{Meaning, Parser};
use crate::collect::Collect;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, Name, among, closing};
use crate::lang::types::Type;
use crate::lang::{Fallible, fail};
use std::rc::Rc;

impl Parser {
    /// `class` is the struct whose members are being read.
    pub(super) fn declaration(&mut self, out: &mut Vec<Stmt>, class: Option<&str>) -> Fallible<()> {
        while self.skip_decoration(false) {}
        match &*self.peek().text {
            "template" => self.template(out, class),
            "using" => self.using(out),
            "namespace" => self.namespace_alias(),
            "static_assert" => self.static_assert(out),
            "extern" if self.ahead(1).is("template") => self.skip_statement(),
            "friend" if among("class struct", &self.ahead(1).text) => self.skip_statement(),
            _ => self.declarators(out, class, &mut Generics::default()),
        }
    }

    pub(super) fn skip_statement(&mut self) -> Fallible<()> {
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

    /// Reads `namespace a::b {` or `extern "C" {`, and gives the namespace inside it.
    pub(super) fn open_namespace(&mut self) -> Option<Name> {
        let is_inline = self.is("inline");
        let keyword = usize::from(is_inline);
        let first = if self.ahead(keyword).is("namespace") { self.past_visibility(keyword + 1) } else { keyword + 1 };
        let names = (first..first + 32)
            .step_by(2)
            .take_while(|&at| self.is_name(at) && (at == first || self.ahead(at - 1).is("::")));
        let names = names.map(|at| &*self.ahead(at).text).collect_vec();
        let open = match &*self.ahead(keyword).text {
            "namespace" => self.past_visibility(first + (2 * names.len()).saturating_sub(1)),
            "extern" if self.ahead(first).kind == Kind::Text => first + 1,
            _ => return None,
        };
        let inner = std::iter::once(&*self.namespace).chain(names.into_iter().filter(|_| !is_inline));
        let inner: Name = inner.filter(|name| !name.is_empty()).join("::").into();
        self.ahead(open).is("{").then(|| self.at += open + 1).map(|()| inner)
    }

    /// Looks past an attribute beside a namespace's name, or a macro for one whose header is missing.
    fn past_visibility(&self, at: usize) -> usize {
        let (token, start) = (self.ahead(at), self.at + at);
        match () {
            _ if token.is("[") => closing(&self.tokens, start) + 1 - self.at,
            _ if token.kind == Kind::Word && self.ahead(at + 1).is("(") => {
                closing(&self.tokens, start + 1) + 1 - self.at
            }
            _ => at + usize::from(self.is_name(at) && self.is_name(at + 1) && !self.ahead(at + 2).is("(")),
        }
    }

    fn namespace_alias(&mut self) -> Fallible<()> {
        self.next();
        let alias = self.ident()?;
        self.expect("=")?;
        let target = self.path(false)?.last.name.text;
        self.aliases.define(alias.text, target);
        self.expect(";")
    }

    fn using(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        let span = self.next().span;
        if self.ahead(1).is("=") {
            let name = self.ident()?;
            self.next();
            let base = self.specifiers(out, None)?.ty;
            let (_, ty) = self.declarator(&base, false)?;
            out.push(self.alias(name, ty));
            return self.expect(";");
        }
        let is_directive = self.eat("namespace");
        self.eat("typename");
        let mut path = self.path(true)?;
        if is_directive {
            path.qualifiers
                .push(std::mem::replace(&mut path.last, Segment { name: Ident::default(), arguments: None }));
        }
        out.push(Stmt { kind: StmtKind::Using(Box::new(path)), span });
        self.skip_statement()
    }

    fn alias(&mut self, name: Ident, mut ty: TypeName) -> Stmt {
        if self.is("(") && self.skip_group("(", ")").is_ok() {
            ty = TypeName::function(ty.span);
        }
        self.names.define(name.text.clone(), if ty.reference { Meaning::Reference } else { Meaning::Type });
        Stmt { span: name.span, kind: StmtKind::Alias(name, Box::new(ty)) }
    }

    pub(super) fn template_parameters(&mut self, generics: &mut Generics) -> Fallible<()> {
        self.expect("<")?;
        self.descend()?;
        let outer = std::mem::replace(&mut self.in_angles, true);
        let before = generics.parameters.len();
        while self.continues(generics.parameters.len() == before, ">")? {
            let concept = self.concept()?;
            generics.parameters.push(self.template_parameter(concept.is_some())?);
            generics
                .constraints
                .extend(concept.filter(|_| generics.parameters.last().is_some_and(|last| !last.is_pack)));
        }
        (self.depth, self.in_angles) = (self.depth - 1, outer);
        generics.constraints.extend(self.constraint()?);
        Ok(())
    }

    fn template_parameter(&mut self, has_concept: bool) -> Fallible<TemplateParameter> {
        let is_template = self.eat("template");
        if is_template {
            let mark = self.names.mark();
            self.template_parameters(&mut Generics::default())?;
            self.names.close(mark);
        }
        let names_member = self.is_name(1) && among(":: <", &self.ahead(2).text) || self.ahead(1).is("::");
        let is_type = has_concept || among("typename class", &self.peek().text) && !names_member;
        let base = if is_type {
            self.skip(usize::from(!has_concept));
            None
        } else {
            Some(self.specifiers(&mut Vec::new(), None)?.ty)
        };
        let base = base.map(|base| self.pointers(&base));
        let is_pack = self.eat("...");
        let (name, ty) = match base {
            Some(base) => self.finish_declarator(base, true).map(|(name, ty)| (name, Some(ty)))?,
            None => (self.optional_ident(), None),
        };
        let ty = match ty {
            Some(ty) if self.is("(") => self.skip_group("(", ")").map(|()| Some(TypeName::function(ty.span)))?,
            ty => ty,
        };
        let meaning = if is_template {
            Meaning::TypeTemplate
        } else if is_type {
            Meaning::Type
        } else {
            Meaning::Value
        };
        self.names.define(name.text.clone(), meaning);
        let default = if self.eat("=") { Some(self.argument()?) } else { None };
        Ok(TemplateParameter { name, ty, default, is_pack, is_template })
    }

    fn template(&mut self, out: &mut Vec<Stmt>, class: Option<&str>) -> Fallible<()> {
        if !self.ahead(1).is("<") {
            // An explicit instantiation: a launch makes its own.
            return self.skip_statement();
        }
        let (mark, mut items, mut generics) = (self.names.mark(), Vec::new(), Generics::default());
        // A method that is defined outside its class has the class's parameters first.
        while self.eat("template") {
            self.template_parameters(&mut generics)?;
        }
        generics.specialises = generics.parameters.is_empty().then(Vec::new);
        match &*self.peek().text {
            "using" => self.using(&mut items)?,
            "concept" => {
                let ty = TypeName::of(Base::Builtin(Type::Bool), self.next().span);
                let storage = Storage { constexpr: true, ..Storage::default() };
                let name = self.ident()?;
                items.push(self.variable(
                    name,
                    TypeName::of(Base::Builtin(Type::Bool), ty.span),
                    &Specifiers { ty, storage, align: None },
                )?);
                self.expect(";")?;
            }
            "friend" if among("class struct", &self.ahead(1).text) => self.skip_statement()?,
            "struct" | "class" | "union" => {
                self.structure(&mut items, &mut generics)?;
                self.expect(";")?;
            }
            _ => self.declarators(&mut items, class, &mut generics)?,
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

    fn declarators(&mut self, out: &mut Vec<Stmt>, class: Option<&str>, generics: &mut Generics) -> Fallible<()> {
        let specifiers = self.specifiers(out, class)?;
        let is_anonymous =
            matches!(out.last(), Some(Stmt { kind: StmtKind::Struct(last), .. }) if last.name.text.contains('#'));
        let is_anonymous = is_anonymous && self.tokens[self.at - 1].is("}") && self.is(";");
        if !is_anonymous && self.eat(";") {
            return Ok(());
        }
        loop {
            let ty = self.pointers(&specifiers.ty);
            if !specifiers.storage.typedef && self.starts_function(&specifiers, class) {
                let function = self.function(ty, specifiers.storage, class, std::mem::take(generics))?;
                out.extend(function.map(|it| Stmt { span: it.name.span, kind: StmtKind::Function(Rc::new(it)) }));
                return Ok(());
            }
            // A static member's definition. Only a value that is given in its class is known.
            if !self.in_function
                && self.is_name(0)
                && self.skim_path(0).is_some_and(|(end, _)| self.ahead(end.saturating_sub(2)).is("::"))
            {
                return self.skip_statement();
            }
            if self.is("[") {
                return self.structured_binding(ty, out);
            }
            if !(self.is_name(0) || self.is("(") && among("* &", &self.ahead(1).text) || is_anonymous || self.is(":")) {
                return self.expected("a name");
            }
            let (name, mut ty) = self.finish_declarator(ty, true)?;
            if let (Some(_), [.., Layer::Array(length)]) = (class, &mut ty.layers[..]) {
                length.take_if(|length| matches!(length.kind, ExprKind::Integer(0, _)));
            }
            if self.is("<") {
                generics.specialises = Some(self.template_arguments()?);
            }
            let statement =
                if specifiers.storage.typedef { self.alias(name, ty) } else { self.variable(name, ty, &specifiers)? };
            out.push(statement);
            self.attributes(&mut None)?;
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn variable(&mut self, name: Ident, ty: TypeName, specifiers: &Specifiers) -> Fallible<Stmt> {
        let (span, storage, mut align) = (name.span, specifiers.storage, specifiers.align.clone());
        self.attributes(&mut align)?;
        self.names.define(name.text.clone(), Meaning::Value);
        let width = if self.eat(":") { Some(Box::new(self.conditional()?)) } else { None };
        let is_sized = self.is("(") && matches!(&*ty.base, Base::Named(path) if &*path.last.name.text == "vector");
        let value = self.initial_value()?.map(|value| if is_sized { as_count(value) } else { value });
        let variable = Variable { storage, align, width, value, ..Variable::new(name, ty) };
        Ok(Stmt { kind: StmtKind::Variable(Rc::new(variable)), span })
    }

    /// From the `[` of `auto [a, b] = pair;`.
    fn structured_binding(&mut self, ty: TypeName, out: &mut Vec<Stmt>) -> Fallible<()> {
        let (span, mut names) = (self.next().span, Vec::new());
        while self.continues(names.is_empty(), "]")? {
            let name = self.ident()?.text;
            self.names.define(name.clone(), Meaning::Value);
            names.push(name);
        }
        let whole = Variable { value: self.initial_value()?, ..Variable::new(Ident { text: "[]".into(), span }, ty) };
        out.push(Stmt { kind: StmtKind::Unpack(Rc::new(whole), names), span });
        self.expect(";")
    }

    /// Its span includes any parentheses, so that an edit can replace it.
    pub(super) fn initial_value(&mut self) -> Fallible<Option<Expr>> {
        if self.is("(") || self.is("{") {
            return self.braces().map(Some);
        }
        if !self.eat("=") {
            return Ok(None);
        }
        let start = self.peek().span;
        Ok(Some(Expr { kind: self.assignment()?.kind, span: self.span_from(start) }))
    }
}

/// Parentheses give a `vector` its length, where braces would give its elements.
fn as_count(mut list: Expr) -> Expr {
    if let ExprKind::Braces(items) = &mut list.kind {
        let named =
            |count: Expr| Expr { span: count.span, kind: ExprKind::Designated("__count".into(), Box::new(count)) };
        *items = items.drain(..).take(1).map(named).collect_vec();
    }
    list
}
