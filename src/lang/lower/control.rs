//! Statements and branches.

use super::value::{Operand, Value};
use super::{Lowerer, fold};
use crate::diagnostic::Span;
use crate::ir::{BinaryOp, Expr, Int, Label, Stmt, each_statement_mut};
use crate::lang::Fallible;
use crate::lang::ast::{self, StmtKind};
use crate::lang::types::LONG;

impl Lowerer {
    /// Lowers statements in a scope of their own, as far as they can be reached.
    pub(super) fn block(&mut self, statements: &[ast::Stmt]) -> Fallible<()> {
        let mark = self.names.mark();
        self.sequence(statements)?;
        self.names.close(mark);
        Ok(())
    }

    /// What comes before a label is a block that `goto` leaves.
    fn sequence(&mut self, statements: &[ast::Stmt]) -> Fallible<()> {
        let start = self.out.len();
        self.open_labels(statements);
        for statement in statements {
            if let StmtKind::Label(_) = statement.kind
                && let Some((_, label)) = self.frame.gotos.pop()
            {
                self.frame.nesting -= 1;
                self.close_block(label, start);
            } else if !self.has_left() {
                if self.is_rehearsing() && !self.frame.in_prelude {
                    self.rehearse_statement(statement)
                } else {
                    self.statement(statement)
                }?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn open_labels(&mut self, statements: &[ast::Stmt]) {
        for statement in statements.iter().rev() {
            if let StmtKind::Label(name) = &statement.kind {
                let label = self.label();
                self.frame.gotos.push((name.clone(), label));
                self.frame.nesting += 1;
            }
        }
    }

    #[inline(never)]
    fn goto(&mut self, name: &str) -> Fallible<()> {
        match self.frame.gotos.iter().rfind(|ahead| &*ahead.0 == name) {
            Some(&(_, label)) => self.jump(Some(label)),
            None => self.unsupported("a `goto` into a block or a loop is"),
        }
    }

    pub(super) fn statement(&mut self, statement: &ast::Stmt) -> Fallible<()> {
        let outer = self.enter(statement, statement.span)?;
        if self.calls.is_empty() && !self.folding {
            self.progress = self.progress.max(statement.span.start as usize);
        }
        match &statement.kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Block(statements) => self.block(statements),
            StmtKind::Variable(variable) => self.declare(variable),
            StmtKind::Unpack(whole, names) => self.unpack(whole, names),
            StmtKind::Namespace(name) => {
                self.namespace = name.clone();
                Ok(())
            }
            StmtKind::Using(path) => self.using(path),
            StmtKind::Broken(broken) => Err(Box::new((*broken.error).clone())),
            StmtKind::Label(_) => Ok(()),
            StmtKind::Goto(name) => self.goto(name),
            StmtKind::Alias(name, ty) => self.alias(name, ty),
            StmtKind::Struct(structure) => self.define_struct(structure, None),
            StmtKind::Enum(enumeration) => self.define_enum(enumeration),
            StmtKind::Function(function) => self.define_function(function, None),
            StmtKind::Template(template) => self.define_template(template),
            StmtKind::StaticAssert(condition, message) => self.static_assert(condition, message),
            StmtKind::If { constexpr, condition, then, otherwise } => {
                self.if_else(*constexpr, condition, then, otherwise)
            }
            StmtKind::Loop(repeat) if self.folding => self.repeat_now(repeat),
            StmtKind::Loop(repeat) => self.repeat(repeat),
            StmtKind::Each(each) => self.each(each),
            StmtKind::Switch(selector, cases) => self.switch(selector, cases),
            StmtKind::Break => self.jump(self.frame.break_to),
            StmtKind::Continue => self.jump(self.frame.continue_to),
            StmtKind::Return(value) => self.return_value(value.as_ref()),
            StmtKind::Asm(asm) => self.guarded_asm(asm),
            StmtKind::Module(module) => self.module(module),
            StmtKind::Device(id) => self.device(id),
            StmtKind::Buffer(buffer) => self.buffer(buffer),
            StmtKind::Set(setting) => self.setting(setting),
            StmtKind::Launch(launch) => self.launch(launch),
        }?;
        self.site = outer;
        Ok(())
    }

    /// Inline PTX, with what `volatile` and `"memory"` forbid the compiler.
    #[inline(never)]
    fn guarded_asm(&mut self, asm: &ast::Asm) -> Fallible<()> {
        let (start, span) = (self.out.len(), self.site.span);
        self.asm(asm)?;
        // The accesses of its operands have spans of their own.
        each_statement_mut(&mut self.out[start..], &mut |stmt| {
            stmt.accesses_mut()
                .into_iter()
                .for_each(|access| access.known.fixed |= asm.volatile && access.span == span);
        });
        if asm.clobbers_memory {
            self.emit(Stmt::Order);
        }
        Ok(())
    }

    #[inline(never)]
    fn static_assert(&mut self, condition: &ast::Expr, message: &str) -> Fallible<()> {
        // One that cannot be worked out, as it names what a missing header has, is taken to hold.
        let site = self.site;
        let holds = !matches!(self.integer(condition), Ok(0));
        self.site = site;
        if holds {
            return Ok(());
        }
        self.fail(format!("this static assertion fails{}{message}", if message.is_empty() { "" } else { ": " }))
    }

    #[inline(never)]
    pub(super) fn jump(&mut self, target: Option<Label>) -> Fallible<()> {
        let Some(label) = target else { return self.fail("there is no loop or function here to leave") };
        let exit = self.exit(label);
        self.emit(exit);
        Ok(())
    }

    pub(super) fn branch(&mut self, condition: Expr, span: Span, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
        let span = if span == Span::default() { self.site.span } else { span };
        match fold::constant(&condition) {
            Some(value) => self.out.extend(if value != 0 { then } else { otherwise }),
            None if then.is_empty() && otherwise.is_empty() => {}
            None => self.emit(Stmt::If { condition, span, then, otherwise }),
        }
    }

    #[inline(never)]
    fn if_else(
        &mut self,
        constexpr: bool,
        test: &ast::Expr,
        then: &[ast::Stmt],
        otherwise: &[ast::Stmt],
    ) -> Fallible<()> {
        let condition = if constexpr { Expr::Const(self.integer(test)?) } else { self.condition(test)? };
        if let Some(value) = fold::constant(&condition) {
            return self.block(if value != 0 { then } else { otherwise });
        }
        let (then, otherwise) = (self.arm(then)?, self.arm(otherwise)?);
        self.branch(condition, test.span, then, otherwise);
        Ok(())
    }

    fn arm(&mut self, statements: &[ast::Stmt]) -> Fallible<Vec<Stmt>> {
        let outer = self.start_branch();
        self.block(statements)?;
        Ok(self.finish_branch(outer))
    }

    /// Finds the number of the first case to run, and guards each case with it, so that cases fall through.
    #[inline(never)]
    fn switch(&mut self, selector: &ast::Expr, cases: &[ast::Case]) -> Fallible<()> {
        let value = self.value(selector)?;
        if !value.ty.is_integer() {
            return self.mismatch("an integer", &value.ty);
        }
        let ty = value.ty.promoted();
        let value = Value::new(ty.clone(), self.leaf(value.expr()));
        let mut entry = Expr::Const(cases.iter().position(|case| case.value.is_none()).unwrap_or(cases.len()) as i64);
        for (number, case) in cases.iter().enumerate() {
            let Some(label) = &case.value else { continue };
            let label = Value::constant(LONG, self.integer(label)?);
            let label = self.convert(Operand::Value(label), &ty)?;
            let matches = self.arithmetic("==", value.clone(), label)?.expr();
            entry = self.bounded(fold::select(matches, Expr::Const(number as i64), entry));
        }
        let entry = self.leaf(entry);
        let (label, start, mark) = (self.label(), self.out.len(), self.names.mark());
        let outer = self.frame.break_to.replace(label);
        for (number, case) in cases.iter().enumerate() {
            let reached = self.operation(BinaryOp::Le, Int::I32, entry.clone(), Expr::Const(number as i64));
            if reached != Expr::Const(0) && !self.has_left() {
                let outer = self.start_branch();
                self.sequence(&case.body)?;
                let body = self.finish_branch(outer);
                self.branch(reached, selector.span, body, Vec::new());
            }
        }
        self.frame.break_to = outer;
        self.names.close(mark);
        self.close_block(label, start);
        Ok(())
    }
}
