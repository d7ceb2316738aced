//! Inlines calls. One through a pointer chooses among the functions whose addresses are taken.

use super::{Binding, Frame, Resolver, Scope, Written};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::ptx::code::{End, Instruction, Name, Operand};
use crate::ptx::lexer::{self, Kind};
use crate::ptx::opcode::Op;
use crate::ptx::syntax::{self, Declaration, Function, StateSpace};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, fail, limits};

struct Call<'a> {
    results: Vec<Operand<'a>>,
    arguments: Vec<Operand<'a>>,
    span: Span,
    /// The block that follows it.
    next: usize,
}

impl Call<'_> {
    fn fits(&self, function: &Function) -> bool {
        (self.results.len(), self.arguments.len()) == (function.results.len(), function.parameters.len())
    }
}

impl<'a> Resolver<'a> {
    /// `call (results), function, (arguments);` where either list may be missing. Gives the end of the current block.
    pub(super) fn call(&mut self, written: &Written<'a>, next: usize) -> Fallible<End<'a>> {
        let (span, at) = (written.span, usize::from(matches!(written.operand(0), syntax::Operand::List(_))));
        let mut list = |index: Option<usize>| match index.map(|index| written.operand(index)) {
            Some(list @ syntax::Operand::List(_)) => self.operand(list, span).map(|list| list.parts().to_vec()),
            _ => Ok(Vec::new()),
        };
        let call = Call { results: list(at.checked_sub(1))?, arguments: list(Some(at + 1))?, span, next };
        if let syntax::Operand::Name(name, 0) = written.operand(at)
            && let Some(function) = self.module.function(name)
        {
            return self.inline(function, &call);
        }
        let pointer = self.operand(written.operand(at), span)?;
        let functions = self.pointed_to();
        self.code.statements += functions.len();
        self.check_size(span)?;
        for function in functions {
            if !call.fits(function) || self.is_running(function) {
                continue;
            }
            let (is_it, [taken, other]) = (self.register(Type::PREDICATE), [span; 2].map(|span| self.new_block(span)));
            let operands = vec![is_it.clone(), pointer.clone(), Operand::Integer(function.address())];
            let test =
                Instruction { op: Op::Compare, word: "setp.eq", types: vec![Type::B64], guard: None, operands, span };
            self.code.blocks[self.current].instructions.push(test);
            self.end_block(End::Branch(is_it, [taken, other]), Some(span), taken);
            let end = self.inline(function, &call)?;
            self.end_block(end, None, other);
        }
        Ok(End::Trap)
    }

    /// The functions with bodies that a `mov` or an initial value names.
    fn pointed_to(&mut self) -> Vec<&'a Function> {
        let module = self.module;
        let find = || {
            let next =
                |token: &lexer::Token| (token.kind != Kind::End).then(|| lexer::token(&module.text, token.end()));
            let (mut found, mut takes_addresses) = (vec![false; module.functions.len()], false);
            for token in std::iter::successors(Some(lexer::token(&module.text, 0)), next) {
                takes_addresses =
                    token.text == "=" || token.text.starts_with("mov.") || takes_addresses && token.text != ";";
                if takes_addresses && let Some(&number) = module.numbers.get(token.text) {
                    found[number] = true;
                }
            }
            let named =
                module.functions.iter().zip(found).filter_map(|(function, is_found)| is_found.then_some(function));
            named.filter(|function| function.body.is_some() && !function.is_entry).collect_vec()
        };
        self.pointed_to.get_or_insert_with(find).clone()
    }

    fn is_running(&self, function: &Function) -> bool {
        self.callers.iter().chain([&self.frame]).any(|frame| frame.name == function.name)
    }

    fn inline(&mut self, function: &'a Function, call: &Call<'a>) -> Fallible<End<'a>> {
        let (name, span) = (function.name.as_str(), call.span);
        let refuse = |what: &str, help: &str| {
            Err(Diagnostic::error(span, format!("`{name:.200}` {what}")).with_help(help).into())
        };
        let body = match (function.body.clone(), name) {
            (Some(_), _) if self.is_running(function) => {
                return refuse("is recursive", "calls are inlined; write the recursion as a loop");
            }
            (Some(body), _) => body,
            (None, "__assertfail") => return Ok(End::Trap),
            (None, "vprintf") => return Ok(End::Jump(call.next)),
            (None, _) => return refuse("has no body in this module", "compile it with its caller, and without `-rdc`"),
        };
        if self.callers.len() == limits::NESTING {
            return fail(span, format!("calls are nested more than {} deep", limits::NESTING));
        }
        if !call.fits(function) {
            return fail(span, format!("this call does not match the parameters of `{name:.200}`"));
        }
        let after = self.new_block(span);
        let frame = Frame { name, scopes: vec![Scope::default()], after: End::Jump(after) };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        for (parameter, argument) in function.parameters.iter().zip(&call.arguments) {
            if let Some(own) = self.pass(parameter, argument)? {
                self.copy(self.current, parameter.ty, own, argument.clone(), span);
            }
        }
        for (parameter, result) in function.results.iter().zip(&call.results) {
            if let Some(own) = self.pass(parameter, result)? {
                self.copy(after, parameter.ty, result.clone(), own, span);
            }
        }
        self.body(body, span)?;
        if let Some(caller) = self.callers.pop() {
            self.frame = caller;
        }
        self.current = after;
        Ok(End::Jump(call.next))
    }

    /// Binds a callee's parameter to the caller's `.param` itself, or else to storage of its own, which this gives.
    fn pass(&mut self, parameter: &Declaration, given: &Operand<'a>) -> Fallible<Option<Operand<'a>>> {
        if let (StateSpace::Parameter, Operand::Name(Name::Parameter(_), _)) = (parameter.space, given) {
            self.bind(parameter.name.clone(), Binding::Value(given.clone()));
            return Ok(None);
        }
        self.declare(parameter.clone())?;
        Ok(if let Some(Binding::Value(own)) = self.find(&parameter.name) { Some(own.clone()) } else { None })
    }

    /// Moves a scalar between registers and parameters.
    fn copy(&mut self, block: usize, ty: Type, to: Operand<'a>, from: Operand<'a>, span: Span) {
        let is_parameter = |operand: &Operand| matches!(operand, Operand::Name(Name::Parameter(_), _));
        let (op, word, operands) = match (is_parameter(&to), is_parameter(&from)) {
            (true, _) => (Op::Store, "st.param", vec![Operand::Address(vec![to]), from]),
            (_, true) => (Op::Load, "ld.param", vec![to, Operand::Address(vec![from])]),
            _ => (Op::Move, "mov", vec![to, from]),
        };
        self.code.blocks[block].instructions.push(Instruction {
            op,
            word,
            types: vec![ty],
            guard: None,
            operands,
            span,
        });
    }
}
