//! A declaration that has an error is left out. Its names stand for the error, which comes only if they are used.

use super::Lowerer;
use super::names::Binding;
use crate::diagnostic::{Diagnostic, FileId, Severity};
use crate::lang::ast::{self, Base, StmtKind};
use crate::lang::lexer::Name;
use crate::lang::{Fallible, limits};
use std::rc::Rc;

impl Lowerer {
    /// Lowers a statement at the top level or in a struct.
    pub(super) fn statement_or_skip(&mut self, statement: &ast::Stmt) -> Fallible<()> {
        let (mark, site, steps) = (self.names.mark(), self.site, self.program.steps.len());
        let Err(error) = self.statement(statement) else { return Ok(()) };
        self.names.close(mark);
        self.globals_end = self.globals_end.min(mark);
        self.site = site;
        let may_wait =
            self.work <= limits::WORK && self.program.steps.len() == steps && !self.is_the_pattern_s_own(statement);
        let Some(names) = statement.declared().filter(|_| may_wait) else { return Err(error) };
        let is_overload = matches!(&statement.kind, StmtKind::Broken(broken) if broken.is_overload);
        if self.frame.base == 0 && site.depth == 0 && self.host.skipped.len() < limits::ERRORS {
            self.host.skipped.push((*error).clone());
        }
        self.define_broken(names, *error, is_overload);
        Ok(())
    }

    pub(super) fn define_broken(&mut self, names: Vec<Name>, error: Diagnostic, is_overload: bool) {
        let error = Rc::new(error);
        names
            .into_iter()
            .for_each(|name| self.names.define(name, Binding::Broken { error: error.clone(), is_overload }));
    }

    /// Whether leaving it out would change the run: a constant that is set or repeated, or a misspelt `device` or `set`.
    fn is_the_pattern_s_own(&self, statement: &ast::Stmt) -> bool {
        let StmtKind::Variable(variable) = &statement.kind else { return false };
        let is_near = |word: &str| {
            !word.starts_with("CU")
                && ["device", "set"].iter().any(|keyword| strsim::osa_distance(keyword, word) <= keyword.len() / 3)
        };
        let is_misspelt = matches!(&*variable.ty.base, Base::Named(path) if path.qualifiers.is_empty() && is_near(&path.last.name.text));
        let is_repeated = self.check_unique(&variable.name).is_err();
        let is_misspelt = is_misspelt && statement.span.file == FileId::PATTERN && variable.ty.layers.is_empty();
        self.frame.base == 0 && (is_misspelt || is_repeated || self.options.set.contains_key(&*variable.name.text))
    }

    /// Says that the pattern's own text has a part that was not read.
    pub fn note_skipped(&mut self) {
        let mut in_pattern =
            self.host.skipped.iter().filter(|error| error.span.is_some_and(|span| span.file == FileId::PATTERN));
        if let Some(first) = in_pattern.next() {
            let others = if in_pattern.next().is_some() {
                " and others are left out, as no launch needs them"
            } else {
                " is left out, as no launch needs it"
            };
            let note =
                Diagnostic::new(Severity::Note, first.span, format!("this declaration{others}: {}", first.message));
            self.program.diagnostics.push(note);
        }
    }
}
