//! A module's top level.

use super::{Parser, Placement};
use crate::diagnostic::Span;
use crate::ptx::lexer::{self, Kind};
use crate::ptx::opcode::among;
use crate::ptx::syntax::{Declaration, Function, Module, StateSpace};
use crate::ptx::{Fallible, fail, limits};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A module starts with its version, or with its first function if that is all that was copied.
pub fn starts_module(text: &str) -> bool {
    let first = lexer::token(text, 0);
    let second = || lexer::token(text, first.end());
    match first.text {
        ".version" => second().kind == Kind::Number,
        ".entry" => second().kind == Kind::Word,
        ".visible" | ".extern" | ".weak" => among(".entry .func .global .shared .const", second().text),
        _ => false,
    }
}

/// The length of the module that `text` starts with. It ends before the first thing at its top level that is not a
/// directive, or at the next module. One that has an error takes all the text.
pub fn module_length(text: &str) -> usize {
    let mut parser = Parser::new(text, 0, Placement::Within(Span::default()));
    parser.module(&mut Module::empty("".into(), Span::default())).map_or(text.len(), |()| parser.previous_end)
}

impl Module {
    /// `span` is where the text stands in its file.
    pub fn parse(text: Rc<str>, span: Span) -> Fallible<Self> {
        let mut module = Self::empty(text.clone(), span);
        Parser::new(&text, 0, Placement::From(span)).module(&mut module)?;
        Ok(module)
    }

    pub(in crate::ptx) fn empty(text: Rc<str>, span: Span) -> Self {
        Self {
            text,
            span,
            functions: Vec::new(),
            numbers: FxHashMap::default(),
            variables: FxHashMap::default(),
            files: FxHashMap::default(),
        }
    }
}

impl Parser<'_> {
    fn module(&mut self, module: &mut Module) -> Fallible<()> {
        if self.eat(".version") {
            self.take(Kind::Number, "a version such as 8.0")?;
        }
        while self.next.kind == Kind::Directive && !self.is(".version") {
            self.top_level(module)?;
        }
        // NVRTC ends its text as a C string.
        self.eat("\0");
        Ok(())
    }

    fn top_level(&mut self, module: &mut Module) -> Fallible<()> {
        if self.starts_declaration() {
            for variable in self.declarations()? {
                // A later `.extern` must not take a definition's place.
                if module.variable(&variable.name).is_none_or(|earlier| earlier.initial.is_empty()) {
                    module.variables.insert(variable.name.clone(), variable);
                }
            }
            return Ok(());
        }
        let directive = self.advance();
        match directive.text {
            ".visible" | ".extern" | ".weak" | ".common" => {}
            ".entry" | ".func" => {
                let function = self.function(directive.text == ".entry")?;
                if function.body.is_some() || module.function(&function.name).is_none() {
                    module.numbers.insert(function.name.clone(), module.functions.len());
                }
                module.functions.push(function);
            }
            ".target" => while self.take(Kind::Word, "a target such as `sm_90`").map(|_| self.eat(","))? {},
            ".address_size" if self.count()? == 64 => {}
            ".address_size" => return self.fail(directive, "this PTX has 32-bit addresses: compile it for 64 bits"),
            ".file" => module.files.extend([self.file()?]),
            ".section" => {
                while matches!(self.next.kind, Kind::Directive | Kind::Word) {
                    self.advance();
                }
                self.skip_braces()?;
            }
            ".alias" => {
                let alias = self.take(Kind::Word, "a function's name")?;
                self.expect(",")?;
                let original = module.numbers.get(self.take(Kind::Word, "a function's name")?.text).copied();
                module.numbers.extend(original.map(|number| (alias.text.into(), number)));
                self.expect(";")?;
            }
            ".pragma" => self.skip_past(";")?,
            other => return self.fail(directive, format!("unknown PTX directive `{other:.60}`")),
        }
        Ok(())
    }

    /// `1 "name"`, perhaps with a folder before the name, or a time and a size after it.
    fn file(&mut self) -> Fallible<(u32, String)> {
        let (number, mut name) = (self.count()?, self.take(Kind::Text, "a file's name")?);
        if self.next.kind == Kind::Text {
            name = self.advance();
        }
        if name.text.len() > limits::PATH_BYTES {
            return self.fail(name, format!("a file's name has at most {} characters", limits::PATH_BYTES));
        }
        while self.eat(",") {
            self.advance();
        }
        Ok((number, unescaped(name.text.trim_matches('"'))))
    }

    fn function(&mut self, is_entry: bool) -> Fallible<Function> {
        self.skip_attribute()?;
        let (results, name) = (self.parameters()?, self.take(Kind::Word, "the function's name")?);
        let (name, span, parameters) = (name.text.into(), self.span_of(name), self.parameters()?);
        let mut function = Function { name, span, is_entry, results, parameters, ..Function::default() };
        if is_entry {
            check_parameters(&function)?;
        }
        while self.next.kind == Kind::Directive {
            match self.advance().text {
                ".reqntid" => function.required_threads = Some(self.dimensions()?),
                ".maxntid" => function.most_threads = Some(self.dimensions()?),
                ".minnctapersm" => function.fewest_blocks = Some(self.count()?),
                ".reqnctapercluster" => function.cluster = Some(self.dimensions()?),
                ".pragma" => self.skip_past(";")?,
                // The others advise the assembler.
                _ if self.next.kind == Kind::Number => _ = self.advance(),
                _ => {}
            }
        }
        if !self.eat(";") {
            let start = self.next.end();
            self.skip_braces()?;
            function.body = Some(start..self.previous_end - 1);
        }
        Ok(function)
    }

    fn parameters(&mut self) -> Fallible<Vec<Declaration>> {
        if self.eat("(") { self.list(")", &mut Self::parameter) } else { Ok(Vec::new()) }
    }

    fn dimensions(&mut self) -> Fallible<[u32; 3]> {
        let mut sizes = [self.count()?, 1, 1];
        for size in &mut sizes[1..] {
            if self.eat(",") {
                *size = self.count()?;
            }
        }
        Ok(sizes.map(|size| size.max(1)))
    }
}

/// LLVM doubles a backslash, and writes each byte beyond ASCII in octal.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high @ b'2'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

fn check_parameters(entry: &Function) -> Fallible<()> {
    let mut bytes = 0_u64;
    for parameter in &entry.parameters {
        bytes = bytes.saturating_add(parameter.bytes().max(1));
        if parameter.space != StateSpace::Parameter {
            return fail(parameter.span, "an entry's parameters are declared `.param`");
        }
        if bytes > limits::PARAMETER_BYTES {
            return fail(
                parameter.span,
                format!("an entry's parameters have at most {} bytes", limits::PARAMETER_BYTES),
            );
        }
    }
    Ok(())
}
