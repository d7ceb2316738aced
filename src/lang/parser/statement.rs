//! Statements.

use super::Parser;
use crate::collect::Collect;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, among};
use crate::lang::{Fallible, fail};
use std::rc::Rc;

/// GCC's limit on the operands of `asm`.
const NAMED_OPERANDS: usize = 30;

impl Parser {
    /// Appends one statement, or several for a declaration of several names.
    pub(super) fn statement(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        self.descend()?;
        let start = self.peek().span;
        let kind = match &*self.peek().text.clone() {
            ";" => self.expect(";").map(|()| None),
            "{" => self.block().map(|body| Some(StmtKind::Block(body))),
            "try" => self.try_block().map(Some),
            "if" => self.branch().map(Some),
            "for" | "while" | "do" | "#pragma unroll" => self.repetition().map(Some),
            // Such as `PRAGMA_UNROLL`, whose header is missing.
            _ if self.unknown_macro().is_some_and(|length| self.ahead(length).is("for")) => self.repetition().map(Some),
            "switch" => self.switch().map(Some),
            "break" | "continue" | "return" | "goto" => self.jump().map(Some),
            "asm" | "__asm__" | "__asm" => self.asm().map(Some),
            _ if self.peek().kind == Kind::Ptx => self.module().map(Some),
            _ if !self.in_function && self.starts_pattern_statement() => self.pattern_statement().map(Some),
            _ if self.is_name(0) && self.ahead(1).is(":") && self.in_function => self.label().map(Some),
            "[" if self.ahead(1).is("[") && self.ahead(5).is(";") => self.skip_statement().map(|()| None),
            _ if self.starts_declaration() || self.starts_special_function(None) => {
                self.declaration(out, None).map(|()| None)
            }
            _ => self.expression_statement().map(Some),
        }?;
        out.extend(kind.map(|kind| Stmt { kind, span: self.span_from(start) }));
        self.depth -= 1;
        Ok(())
    }

    /// Nothing is thrown here, so the handlers are left out.
    fn try_block(&mut self) -> Fallible<StmtKind> {
        self.next();
        let body = self.block()?;
        while self.eat("catch") {
            self.skip_group("(", ")")?;
            self.skip_group("{", "}")?;
        }
        Ok(StmtKind::Block(body))
    }

    fn label(&mut self) -> Fallible<StmtKind> {
        let name = self.ident()?.text;
        self.gone_back_to.define(name.clone(), false);
        self.expect(":").map(|()| StmtKind::Label(name))
    }

    fn expression_statement(&mut self) -> Fallible<StmtKind> {
        let kind = match self.expression()? {
            Expr { kind: ExprKind::Path(kernel), .. } if self.is("<<<") => self.launch(kernel)?,
            expression => StmtKind::Expr(expression),
        };
        self.expect(";")?;
        Ok(kind)
    }

    pub(super) fn block(&mut self) -> Fallible<Vec<Stmt>> {
        let (mark, mut body) = (self.names.mark(), Vec::new());
        self.statements(&mut body)?;
        self.names.close(mark);
        self.close_goto_loop(&mut body);
        Ok(body)
    }

    /// Turns `again: rest` into `again: for (;;) { rest goto end; again: } end:`, if a `goto` goes back to it.
    fn close_goto_loop(&self, block: &mut Vec<Stmt>) {
        let Some((at, again)) = block.iter().enumerate().find_map(|(at, statement)| match &statement.kind {
            StmtKind::Label(name) if *self.gone_back_to.find(name).next()?.1 => Some((at, name.clone())),
            _ => None,
        }) else {
            return;
        };
        let (span, end, mut body) = (block[at].span, "the end", block.split_off(at + 1));
        let statement = |kind| Stmt { kind, span };
        body.extend([StmtKind::Goto(end.into()), StmtKind::Label(again)].map(statement));
        let repeat = Box::new(Loop { body, is_goto: true, ..Loop::default() });
        block.extend([StmtKind::Loop(repeat), StmtKind::Label(end.into())].map(statement));
    }

    /// The statements between braces, in the current scope.
    fn statements(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        let open = self.peek().span;
        self.expect("{")?;
        while !self.eat("}") {
            if self.peek().kind == Kind::End || self.in_function && self.is("__global__") {
                return fail(open, "this `{` has no closing `}`");
            }
            self.inner_statement(out)?;
        }
        Ok(())
    }

    /// What an `if` or a loop controls.
    fn body(&mut self) -> Fallible<Vec<Stmt>> {
        self.attributes(&mut None)?;
        if self.is("{") {
            return self.block();
        }
        let (mark, mut body) = (self.names.mark(), Vec::new());
        self.statement(&mut body)?;
        self.names.close(mark);
        Ok(body)
    }

    fn branch(&mut self) -> Fallible<StmtKind> {
        self.next();
        let constexpr = self.eat("constexpr");
        self.expect("(")?;
        let (mark, start) = (self.names.mark(), self.peek().span);
        let declared = if self.starts_variable() { Some(self.parameter()?) } else { None };
        let condition = match &declared {
            Some(variable) if !self.eat(";") => {
                Expr { kind: ExprKind::Path(Path::of(variable.name.clone())), span: variable.name.span }
            }
            _ => self.enclosed()?,
        };
        self.expect(")")?;
        let then = self.body()?;
        let otherwise = if self.eat("else") { self.body()? } else { Vec::new() };
        self.names.close(mark);
        let branch = StmtKind::If { constexpr, condition, then, otherwise };
        let Some(variable) = declared else { return Ok(branch) };
        let parts = [StmtKind::Variable(variable.into()), branch];
        Ok(StmtKind::Block(parts.into_iter().map(|kind| Stmt { kind, span: start }).collect_vec()))
    }

    /// `while (int next = pop())` declares `next` before the loop, and assigns it in the test.
    fn declared_condition(&mut self, before: &mut Vec<Stmt>) -> Fallible<Expr> {
        let mut variable = self.parameter()?;
        let Some(value) = variable.value.take() else { return self.expected("`=`") };
        let span = variable.name.span;
        let target = Expr { kind: ExprKind::Path(Path::of(variable.name.clone())), span };
        variable.ty.qualifiers.constant &= !variable.ty.layers.is_empty();
        before.push(Stmt { kind: StmtKind::Variable(Rc::new(variable)), span });
        Ok(Expr { kind: ExprKind::Assign("", Box::new([target, value])), span })
    }

    fn optional_expression(&mut self, close: &str) -> Fallible<Option<Expr>> {
        let expression = if self.is(close) { None } else { Some(self.enclosed()?) };
        self.expect(close)?;
        Ok(expression)
    }

    /// A block that holds the loop's declarations and the loop, whose span is its header.
    fn repetition(&mut self) -> Fallible<StmtKind> {
        let (mark, mut block, mut repeat) = (self.names.mark(), Vec::new(), Box::<Loop>::default());
        self.skip(self.unknown_macro().unwrap_or(0));
        while self.eat("#pragma unroll") {
            self.expect("(")?;
            repeat.unroll = Some(self.optional_expression(")")?);
        }
        let mut span = self.peek().span;
        if self.eat("do") {
            repeat.tests_last = true;
            repeat.body = self.body()?;
            span = self.peek().span;
            self.expect("while")?;
            repeat.condition = Some(self.parenthesised()?);
            self.expect(";")?;
        } else if self.eat("while") {
            self.expect("(")?;
            repeat.condition =
                Some(if self.starts_variable() { self.declared_condition(&mut block)? } else { self.enclosed()? });
            self.expect(")")?;
        } else if self.eat("for") {
            self.expect("(")?;
            if (1..16)
                .map(|at| self.ahead(at))
                .take_while(|token| !among("= ; ?", &token.text))
                .any(|token| token.is(":"))
            {
                return self.each();
            }
            self.statement(&mut block)?;
            repeat.condition = self.optional_expression(";")?;
            repeat.step = self.optional_expression(")")?;
        } else {
            // nvcc also ignores the pragma where no loop follows.
            return Ok(StmtKind::Block(block));
        }
        span = self.span_from(span);
        if !repeat.tests_last {
            repeat.body = self.body()?;
        }
        self.names.close(mark);
        block.push(Stmt { kind: StmtKind::Loop(repeat), span });
        Ok(StmtKind::Block(block))
    }

    fn each(&mut self) -> Fallible<StmtKind> {
        let element = self.parameter()?;
        self.expect(":")?;
        let range = self.enclosed()?;
        self.expect(")")?;
        let span = range.span;
        let ident = |text: &str| Ident { text: text.into(), span };
        let expr = |kind| Expr { kind, span };
        let named = |text| Box::new(expr(ExprKind::Path(Path::of(ident(text)))));
        let declare = |variable| Stmt { kind: StmtKind::Variable(variable), span };
        let (at, end) = ("the iterator", "the end");
        let iterators = [(at, "begin"), (end, "end")].map(|(name, method)| {
            let method = expr(ExprKind::Member(named(RANGE), Segment { name: ident(method), arguments: None }));
            let value = Some(expr(ExprKind::Call(Box::new(method), Vec::new())));
            declare(Rc::new(Variable { value, ..Variable::new(ident(name), TypeName::of(Base::Auto, span)) }))
        });
        let element = Rc::new(Variable { value: Some(expr(ExprKind::Prefix("*", named(at)))), ..element });
        let repeat = Loop {
            condition: Some(expr(ExprKind::Chain(named(at), vec![("!=", *named(end))]))),
            step: Some(expr(ExprKind::Prefix("++", named(at)))),
            body: std::iter::once(declare(element.clone())).chain(self.body()?).collect_vec(),
            ..Loop::default()
        };
        Ok(StmtKind::Each(Box::new(Each { element, range, iterators, repeat })))
    }

    fn switch(&mut self) -> Fallible<StmtKind> {
        self.next();
        let selector = self.parenthesised()?;
        self.expect("{")?;
        let (mark, mut cases) = (self.names.mark(), Vec::<Case>::new());
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return self.expected("`}`");
            } else if self.is("case") || self.is("default") {
                let value = if self.next().is("case") { Some(self.conditional()?) } else { None };
                self.expect(":")?;
                cases.push(Case { value, body: Vec::new() });
            } else {
                let Some(case) = cases.last_mut() else { return self.expected("`case`") };
                self.inner_statement(&mut case.body)?;
            }
        }
        self.names.close(mark);
        Ok(StmtKind::Switch(selector, cases))
    }

    fn jump(&mut self) -> Fallible<StmtKind> {
        let word = self.next();
        if word.is("return") {
            return self.optional_expression(";").map(StmtKind::Return);
        }
        let kind = match &*word.text {
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            _ => {
                let label = self.ident()?.text;
                self.gone_back_to.define(label.clone(), true);
                StmtKind::Goto(label)
            }
        };
        self.expect(";").map(|()| kind)
    }

    fn asm(&mut self) -> Fallible<StmtKind> {
        self.next();
        let (mut volatile, mut clobbers_memory) = (false, false);
        while self.eat("volatile") || self.eat("__volatile__") {
            volatile = true;
        }
        self.expect("(")?;
        let (mut text, mut operands, mut section) = (self.text()?, Vec::new(), 0);
        while !self.eat(")") {
            if self.is(":") || self.is("::") {
                section += self.next().text.len();
            } else if operands.len() < NAMED_OPERANDS && self.eat("[") {
                text = text.replace(&format!("%[{}]", self.ident()?.text), &format!("%{}", operands.len()));
                self.expect("]")?;
            } else if !self.eat(",") {
                let constraint = self.text()?;
                clobbers_memory |= constraint == "memory";
                if section < 3 {
                    operands.push(AsmOperand { constraint, value: self.parenthesised()? });
                }
            }
        }
        self.expect(";")?;
        Ok(StmtKind::Asm(Asm { text, operands, volatile, clobbers_memory }))
    }
}
