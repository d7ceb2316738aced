//! Structs, classes, unions and enums.

use super::{Meaning, Parser};
use crate::lang::Fallible;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, among};
use crate::lang::types::LONG;
use std::rc::Rc;

impl Parser {
    /// The name of a struct or enum, made up from its position if it has none.
    fn tag(&mut self) -> Ident {
        let name = self.optional_ident();
        if name.text.is_empty() { Ident { text: format!("unnamed#{}", self.at).into(), ..name } } else { name }
    }

    pub(super) fn structure(&mut self, out: &mut Vec<Stmt>, generics: &mut Generics) -> Fallible<Ident> {
        let (union, mut align) = (self.next().is("union"), None);
        self.packing = None;
        self.attributes(&mut align)?;
        let packing = self.packing.take();
        let name = self.tag();
        self.names.define(name.text.clone(), Meaning::TypeTemplate);
        if self.is("<") {
            generics.specialises = Some(self.template_arguments()?);
        }
        self.eat("final");
        let (start, bases) = (self.at, self.bases()?);
        let mut members = if self.eat("{") { Some(self.members(&name.text)?) } else { None };
        if let Some(members) =
            members.as_mut().filter(|_| self.tokens[start..self.at].iter().any(|it| it.is("virtual")))
        {
            let table = Variable::new(
                Ident { text: VIRTUAL_TABLE.into(), ..name },
                TypeName::of(Base::Builtin(LONG), name.span),
            );
            members.insert(0, Stmt { kind: StmtKind::Variable(Rc::new(table)), span: name.span });
        }
        self.attributes(&mut align)?;
        let packing = self.packing.take().or(packing);
        let structure = Struct { name: name.clone(), union, packing, align, bases, members };
        out.push(Stmt { span: name.span, kind: StmtKind::Struct(Box::new(structure)) });
        Ok(name)
    }

    /// Each is a field without a name.
    fn bases(&mut self) -> Fallible<Vec<Rc<Variable>>> {
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() { ":" } else { "," }) {
            while among("public private protected virtual", &self.peek().text) {
                self.next();
            }
            let ty = self.specifiers(&mut Vec::new(), None)?.ty;
            bases.push(Rc::new(Variable::new(Ident { text: "".into(), span: ty.span }, ty)));
        }
        Ok(bases)
    }

    fn members(&mut self, class: &str) -> Fallible<Vec<Stmt>> {
        let (mark, mut members) = (self.names.mark(), Vec::new());
        let outer = (std::mem::take(&mut self.in_angles), std::mem::take(&mut self.in_function));
        self.descend()?;
        while !self.eat("}") {
            let span = self.peek().span;
            if self.peek().kind == Kind::End {
                return self.expected("`}`");
            } else if among("public private protected", &self.peek().text) {
                self.next();
                self.expect(":")?;
            } else if !self.eat(";") {
                match self.attempt(&mut members, |parser, out| parser.declaration(out, Some(class))) {
                    Some(broken) if broken.is_field => return Err(Box::new((*broken.error).clone())),
                    Some(broken) => members.push(Stmt { kind: StmtKind::Broken(Box::new(broken)), span }),
                    None => {}
                }
            }
        }
        self.depth -= 1;
        (self.in_angles, self.in_function) = outer;
        self.names.close(mark);
        Ok(members)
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
                let item = self.ident()?;
                if !scoped {
                    self.names.define(item.text.clone(), Meaning::Value);
                }
                items.push((item, if self.eat("=") { Some(self.conditional()?) } else { None }));
            }
            let enumeration = Enum { name: name.clone(), scoped, underlying, items };
            out.push(Stmt { span: name.span, kind: StmtKind::Enum(Box::new(enumeration)) });
        }
        Ok(name)
    }
}
