//! From a function's text to its [`Code`]: finds what each name refers to, and inlines the calls.

use super::code::{Block, Code, End, Instruction, Name, Operand};
use super::opcode::Op;
use super::parser::{Placement, parse_body};
use super::syntax::{self, Declaration, Function, Module, SourceLine, StateSpace, Statement};
use super::types::Type;
use super::{Fallible, fail, limits};
use crate::diagnostic::{Diagnostic, Span};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

type Written<'a> = syntax::Instruction<'a, &'a str>;
type Scope<'a> = BTreeMap<String, Binding<'a>>;

#[derive(Clone)]
enum Binding<'a> {
    Value(Operand<'a>),
    /// Registers that are made when they are first named.
    Numbered(Type, u64),
    Variable(Declaration),
    Label(usize),
    Targets(Vec<usize>),
}

/// A function that is being inlined.
struct Frame<'a> {
    name: &'a str,
    scopes: Vec<Scope<'a>>,
    /// Where `ret` goes.
    after: End<'a>,
}

struct Resolver<'a> {
    module: &'a Module,
    placement: Placement,
    functions: BTreeMap<&'a str, &'a Function>,
    /// The number in `code` of each variable, by where it is declared.
    variables: BTreeMap<(Span, String), usize>,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    code: Code<'a>,
    current: usize,
    /// The file of the entry's first `.loc`, and the latest line in it.
    origin: Option<SourceLine<'a>>,
    bytes: usize,
}

pub fn entry<'a>(module: &'a Module, entry: &'a Function) -> Fallible<Code<'a>> {
    let mut resolver = Resolver::new(module, Placement::From(module.span), &entry.name);
    entry.parameters.iter().try_for_each(|parameter| resolver.declare(parameter.clone()))?;
    resolver.finish(entry.body.clone().unwrap_or_default(), entry.span)
}

/// The whole of the module's text is an `asm` statement's, whose operands `%0`, `%1` and so on have these types.
pub fn inline<'a>(module: &'a Module, operands: &[Type]) -> Fallible<Code<'a>> {
    let mut resolver = Resolver::new(module, Placement::Within(module.span), "");
    for (number, &ty) in operands.iter().enumerate() {
        let register = resolver.register(ty);
        resolver.bind(format!("%{number}"), Binding::Value(register));
    }
    resolver.finish(0..module.text.len(), module.span)
}

impl<'a> Resolver<'a> {
    fn new(module: &'a Module, placement: Placement, name: &'a str) -> Self {
        let mut functions = BTreeMap::new();
        for function in &module.functions {
            if function.body.is_some() || !functions.contains_key(&*function.name) {
                functions.insert(&*function.name, function);
            }
        }
        Self {
            module,
            placement,
            functions,
            variables: BTreeMap::new(),
            frame: Frame { name, scopes: vec![Scope::new()], after: End::Finish },
            callers: Vec::new(),
            code: Code { blocks: vec![Block::default()], ..Code::default() },
            current: 0,
            origin: None,
            bytes: 0,
        }
    }

    fn finish(mut self, body: Range<usize>, span: Span) -> Fallible<Code<'a>> {
        self.body(body, span)?;
        self.code.simplify();
        Ok(self.code)
    }

    fn body(&mut self, body: Range<usize>, span: Span) -> Fallible<()> {
        self.bytes += body.len();
        let statements = parse_body(self.module, body, self.placement)?;
        self.code.statements += statements.len();
        self.check_size(span)?;
        let mut scopes = self.labels(&statements, span)?.into_iter();
        self.frame.scopes.extend(scopes.next());
        for statement in statements {
            match statement {
                Statement::Open => self.frame.scopes.extend(scopes.next()),
                Statement::Close => _ = self.frame.scopes.pop(),
                Statement::Declare(declaration) => self.declare(declaration)?,
                Statement::Label(name, _) => {
                    if let Some(&Binding::Label(block)) = self.frame.scopes.last().and_then(|scope| scope.get(name)) {
                        self.end_block(End::Jump(block), None, block);
                    }
                }
                Statement::Targets(name, labels) => {
                    let blocks = labels.iter().map(|label| self.label(label, span)).collect::<Fallible<_>>()?;
                    self.bind(name.into(), Binding::Targets(blocks));
                }
                Statement::Origin(lines) => self.follow(&lines),
                Statement::Instruction(instruction) => self.instruction(instruction)?,
            }
        }
        self.code.blocks[self.current].end = self.frame.after.clone();
        Ok(())
    }

    fn check_size(&self, span: Span) -> Fallible<()> {
        if self.code.statements.max(self.code.registers.len()) > limits::STATEMENTS {
            let limit = limits::STATEMENTS;
            return fail(
                span,
                format!("this entry has more than {limit} statements or registers once calls are inlined"),
            );
        }
        if self.bytes > limits::INLINED_BYTES {
            let limit = limits::INLINED_BYTES >> 20;
            return fail(span, format!("this entry has more than {limit} MiB of text once calls are inlined"));
        }
        Ok(())
    }

    /// A body's scopes in the order in which they open, each with a block for every label that is branched to.
    fn labels(&mut self, statements: &[Statement<'a>], span: Span) -> Fallible<Vec<Scope<'a>>> {
        let mut wanted: BTreeSet<&str> = BTreeSet::new();
        for statement in statements {
            match statement {
                Statement::Instruction(branch) if branch.op == Op::Branch => wanted.extend(branch.operand(0).names()),
                Statement::Targets(_, labels) => wanted.extend(labels.iter().flat_map(syntax::Operand::names)),
                _ => {}
            }
        }
        let (mut scopes, mut open) = (vec![Scope::new()], vec![0]);
        for statement in statements {
            match *statement {
                Statement::Open if open.len() == limits::NESTING => {
                    return fail(span, format!("this PTX has braces more than {} deep", limits::NESTING));
                }
                Statement::Open => {
                    open.push(scopes.len());
                    scopes.push(Scope::new());
                }
                Statement::Close if open.len() == 1 => return fail(span, "this PTX has a `}` that closes nothing"),
                Statement::Close => _ = open.pop(),
                Statement::Label(name, span) if wanted.contains(name) => {
                    let block = Binding::Label(self.new_block(span));
                    if scopes[open[open.len() - 1]].insert(name.into(), block).is_some() {
                        return fail(span, format!("the label `{name}` stands twice"));
                    }
                }
                _ => {}
            }
        }
        Ok(scopes)
    }

    /// Moves to the innermost of these lines that is in the entry's own file, and so not in a library's.
    fn follow(&mut self, lines: &[SourceLine<'a>]) {
        let bare = |file: &'a str| file.rsplit(['/', '\\']).next();
        let Some(own) = self.origin.or(lines.last().copied()) else { return };
        let found = lines.iter().find(|line| line.line > 0 && bare(line.file) == bare(own.file));
        self.origin = Some(SourceLine { line: found.map_or(own.line, |found| found.line), ..own });
    }

    fn bind(&mut self, name: String, binding: Binding<'a>) {
        if let Some(scope) = self.frame.scopes.last_mut() {
            scope.insert(name, binding);
        }
    }

    fn find(&self, name: &str) -> Option<&Binding<'a>> {
        self.frame.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// One of 128 bits is a pair of 64.
    fn register(&mut self, ty: Type) -> Operand<'a> {
        if ty.width() > 64 {
            return Operand::List(vec![self.register(Type::B64), self.register(Type::B64)]);
        }
        self.code.registers.push(ty);
        Operand::Name(Name::Register(self.code.registers.len() - 1), 0)
    }

    fn declare(&mut self, declaration: Declaration) -> Fallible<()> {
        let (name, ty, span) = (declaration.name.clone(), declaration.ty, declaration.span);
        let binding = match (declaration.space, declaration.numbered, declaration.length) {
            (StateSpace::Register, Some(count), _) => {
                self.bind(name + "<", Binding::Numbered(ty, count));
                return Ok(());
            }
            (StateSpace::Register, _, Some(length @ (2 | 4))) => {
                let elements: Vec<_> = (0..length).map(|_| self.register(ty)).collect();
                for (element, axis) in elements.iter().zip(["x", "y", "z", "w"]) {
                    self.bind(format!("{name}.{axis}"), Binding::Value(element.clone()));
                }
                Binding::Value(Operand::List(elements))
            }
            (StateSpace::Register, ..) => Binding::Value(self.register(ty)),
            (StateSpace::Parameter, ..) if declaration.bytes() > limits::PARAMETER_BYTES => {
                return fail(span, format!("a parameter has at most {} bytes", limits::PARAMETER_BYTES));
            }
            (StateSpace::Parameter, ..) => {
                let first = self.code.registers.len();
                self.code.registers.resize(first + declaration.words(), Type::B64);
                Binding::Value(Operand::Name(Name::Parameter(first), 0))
            }
            _ => Binding::Variable(declaration),
        };
        self.bind(name, binding);
        self.check_size(span)
    }

    fn numbered_register(&mut self, name: &str) -> Option<Operand<'a>> {
        let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let (key, number) = (format!("{prefix}<"), name[prefix.len()..].parse::<u64>().ok()?);
        let (level, ty) =
            self.frame.scopes.iter().enumerate().rev().find_map(|(level, scope)| match scope.get(&key) {
                Some(&Binding::Numbered(ty, count)) if number < count => Some((level, ty)),
                _ => None,
            })?;
        if self.frame.scopes[level..].iter().any(|scope| scope.contains_key(name)) {
            return None;
        }
        let register = self.register(ty);
        self.frame.scopes[level].insert(name.into(), Binding::Value(register.clone()));
        Some(register)
    }

    fn value(&mut self, name: &'a str, span: Span) -> Fallible<Operand<'a>> {
        if let Some(register) = self.numbered_register(name) {
            return Ok(register);
        }
        let declared = self.frame.scopes.iter().rev().find_map(|scope| scope.get(name));
        let variable = match (declared, self.module.variable(name)) {
            (Some(Binding::Value(operand)), _) => return Ok(operand.clone()),
            (Some(Binding::Variable(variable)), _) | (None, Some(variable)) => variable,
            _ if self.functions.contains_key(name) => return Ok(Operand::Name(Name::Function, 0)),
            _ if super::lower::is_special(name) => return Ok(Operand::Name(Name::Special(name), 0)),
            _ => return fail(span, format!("`{name:.200}` is not declared in this PTX")),
        };
        let number = *self.variables.entry((variable.span, name.into())).or_insert_with(|| {
            self.code.variables.push(variable.clone());
            self.code.variables.len() - 1
        });
        Ok(Operand::Name(Name::Variable(number), 0))
    }

    fn operand(&mut self, operand: &syntax::Operand<&'a str>, span: Span) -> Fallible<Operand<'a>> {
        operand.rename(&mut |name| self.value(name, span))
    }

    fn binding_of(&self, operand: &syntax::Operand<&str>) -> Option<&Binding<'a>> {
        if let syntax::Operand::Name(name, 0) = operand { self.find(name) } else { None }
    }

    fn label(&self, operand: &syntax::Operand<&str>, span: Span) -> Fallible<usize> {
        match self.binding_of(operand) {
            Some(Binding::Label(block)) => Ok(*block),
            _ => fail(span, "this branches to a label that is not in its function"),
        }
    }

    fn new_block(&mut self, span: Span) -> usize {
        self.code.blocks.push(Block { span, ..Block::default() });
        self.code.blocks.len() - 1
    }

    fn end_block(&mut self, end: End<'a>, span: Option<Span>, next: usize) {
        let block = &mut self.code.blocks[std::mem::replace(&mut self.current, next)];
        (block.end, block.span) = (end, span.unwrap_or(block.span));
    }

    fn instruction(&mut self, written: Written<'a>) -> Fallible<()> {
        let span = written.span;
        let guard = written.guard.as_ref().map(|guard| self.operand(guard, span)).transpose()?;
        if matches!(written.op, Op::Branch | Op::IndexedBranch | Op::Call | Op::Return | Op::Exit | Op::Trap) {
            return self.transfer(&written, guard);
        }
        let operands = written.operands.iter().map(|operand| self.operand(operand, span));
        let operands: Vec<_> = operands.collect::<Fallible<_>>()?;
        if operands.iter().any(|operand| matches!(operand, Operand::Address(_))) {
            let origin = self.origin.filter(|origin| origin.line > 0 && !origin.file.is_empty());
            self.code.origins.extend(origin.map(|origin| (span, origin)));
        }
        let Written { op, word, types, .. } = written;
        self.code.blocks[self.current].instructions.push(Instruction { op, word, types, guard, operands, span });
        Ok(())
    }

    /// An instruction that goes elsewhere. If it has a guard, it gets a block of its own.
    fn transfer(&mut self, written: &Written<'a>, guard: Option<Operand<'a>>) -> Fallible<()> {
        let (span, next) = (written.span, self.new_block(written.span));
        if let Some(guard) = guard {
            let taken = self.new_block(span);
            self.end_block(End::Branch(guard, [taken, next]), Some(span), taken);
        }
        let end = match written.op {
            Op::Branch => End::Jump(self.label(written.operand(0), span)?),
            Op::IndexedBranch => match self.binding_of(written.operand(1)).cloned() {
                Some(Binding::Targets(blocks)) if !blocks.is_empty() => {
                    self.code.statements += blocks.len();
                    self.check_size(span)?;
                    End::Indexed(self.operand(written.operand(0), span)?, blocks)
                }
                _ => return fail(span, "`brx.idx` needs a `.branchtargets` list before it"),
            },
            Op::Call => self.call(written, next)?,
            Op::Trap => End::Trap,
            _ if matches!(self.placement, Placement::Within(_)) => {
                return fail(span, format!("`{}` is not supported in `asm`: write `return;`", written.word));
            }
            Op::Return => self.frame.after.clone(),
            _ => End::Finish,
        };
        self.end_block(end, Some(span), next);
        Ok(())
    }

    /// `call (results), function, (arguments);` where either list may be missing.
    fn call(&mut self, call: &Written<'a>, next: usize) -> Fallible<End<'a>> {
        let (span, at) = (call.span, usize::from(matches!(call.operand(0), syntax::Operand::List(_))));
        let function = call.operand(at).names().first().and_then(|name| self.functions.get(**name).copied());
        let Some(function) = function else {
            return fail(span, "this calls through a pointer, or a function that the module does not declare");
        };
        let name = function.name.as_str();
        let Some(body) = function.body.clone() else {
            return match name {
                "__assertfail" => Ok(End::Trap),
                "vprintf" => Ok(End::Jump(next)),
                _ => Err(Diagnostic::error(span, format!("`{name:.200}` has no body in this module"))
                    .with_help("compile the function with its caller, and without `-rdc`")
                    .into()),
            };
        };
        if self.callers.iter().chain([&self.frame]).any(|frame| frame.name == name) {
            let error = Diagnostic::error(span, format!("`{name:.200}` is recursive"));
            return Err(error.with_help("calls are inlined; write the recursion as a loop").into());
        }
        if self.callers.len() == limits::NESTING {
            return fail(span, format!("calls are nested more than {} deep", limits::NESTING));
        }
        let mut list = |index: Option<usize>| match index.map(|index| call.operand(index)) {
            Some(list @ syntax::Operand::List(_)) => self.operand(list, span).map(|list| list.parts().to_vec()),
            _ => Ok(Vec::new()),
        };
        let (results, arguments) = (list(at.checked_sub(1))?, list(Some(at + 1))?);
        if (results.len(), arguments.len()) != (function.results.len(), function.parameters.len()) {
            return fail(span, format!("this call does not match the parameters of `{name:.200}`"));
        }
        let after = self.new_block(span);
        let frame = Frame { name, scopes: vec![Scope::new()], after: End::Jump(after) };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            if let Some(own) = self.pass(parameter, &argument)? {
                self.copy(self.current, parameter.ty, own, argument, span);
            }
        }
        for (parameter, result) in function.results.iter().zip(results) {
            if let Some(own) = self.pass(parameter, &result)? {
                self.copy(after, parameter.ty, result, own, span);
            }
        }
        self.body(body, span)?;
        if let Some(caller) = self.callers.pop() {
            self.frame = caller;
        }
        self.current = after;
        Ok(End::Jump(next))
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
