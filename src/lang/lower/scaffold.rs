//! The one-click fix for a kernel that is pasted alone. This turns its parameters into a request to [`scaffold`].

use super::Lowerer;
use super::ascend_scaffold::{CORES, settle_totals, shrink, usual_integer};
use super::names::Binding;
use super::overload::Callee;
use super::template::Generic;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::ir::{Dialect, Int};
use crate::lang::lexer::{Name, among};
use crate::lang::types::{FLOAT, Float, INT, Type};
use crate::lang::{Fallible, ast, edit};
use crate::options::Options;
use crate::scaffold::{self, Element, Parameter, Request, Scalar, has_any};
use std::collections::VecDeque;
use std::rc::Rc;

/// What a template's integers are tried with, after the values that their names suggest.
const OTHER_INTEGERS: [i64; 6] = [32, 128, 256, 8, 16, 1];
const MOST_NAMES: usize = 48;
/// The first fields of a `TCubeTiling`: the cores, the whole shape, a core's part and a base block.
const CUBE_TILING: [i64; 11] = [CORES, 1024, 256, 256, 256, 128, 256, 256, 128, 256, 64];

/// What a template's parameters are tried with.
#[derive(Clone)]
struct Guess {
    ty: Type,
    /// Without it, their names decide.
    integer: Option<i64>,
    /// For one that takes a function or a template.
    name: Option<Name>,
}

/// An argument as the launch spells it, with a hole for each parameter of the request.
pub(super) enum Argument {
    Hole,
    /// A pointer to rows, which a flat buffer is not.
    Untyped,
    Braces(Vec<Argument>),
    /// Stands for so many parameters, whose texts are not used.
    Text(String, usize),
}

impl Argument {
    pub fn spell_all(arguments: &[Self], texts: &mut VecDeque<String>) -> String {
        let spell = |argument: &Self| match argument {
            Self::Hole => texts.pop_front().unwrap_or_default(),
            Self::Untyped => format!("(void*)({})", texts.pop_front().unwrap_or_default()),
            Self::Braces(fields) => format!("{{{}}}", Self::spell_all(fields, texts)),
            Self::Text(text, parameters) => {
                texts.drain(..*parameters);
                text.clone()
            }
        };
        arguments.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}

impl Lowerer {
    /// The error for a pattern that launches nothing.
    pub fn missing_launch(&mut self, source: &str, options: &Options) -> Diagnostic {
        let mut kernels = self.host.kernels.clone();
        kernels.sort_by_key(|kernel| kernel.name.span.file != FileId::PATTERN);
        let is_ascend = kernels.first().is_some_and(|kernel| kernel.kernel == Some(Dialect::Ascend));
        let usual = is_ascend.then(|| (self.ascend_device().into(), Span::default()));
        let device = Device::select(options, self.program.device.as_ref().or(usual.as_ref()));
        if let (Some(kernel), Ok(device)) = (kernels.first(), device)
            && let Some(mut lines) = self.rehearse(&device, self.macros())
        {
            self.choose_device(kernel, &mut lines);
            return never_launched(&kernel.name, source, &lines);
        }
        let mut first_error = None;
        for kernel in &kernels {
            match self.draft(kernel) {
                Ok(lines) => return never_launched(&kernel.name, source, &lines),
                Err(error) => first_error = first_error.or(Some(*error)),
            }
        }
        if let Some(entry) = self.main_entry() {
            match self.draft_entry(&entry, source) {
                Ok(error) => return error,
                Err(error) => first_error = first_error.or(Some(*error)),
            }
        }
        first_error.unwrap_or_else(|| {
            let error = Diagnostic::error(Span::default(), "the pattern has no kernel");
            error.with_help("paste a `__global__` function or a PTX module, or start from an example")
        })
    }

    fn choose_device(&self, kernel: &ast::Function, lines: &mut Vec<String>) {
        if kernel.kernel == Some(Dialect::Ascend) && self.program.device.is_none() {
            lines.insert(0, format!("device {};", self.ascend_device()));
        }
    }

    /// Tries arguments for the kernel's template until it can be lowered.
    fn draft(&mut self, kernel: &Rc<ast::Function>) -> Fallible<Vec<String>> {
        self.declare_missing_tiling(kernel)?;
        // What a rehearsal has lowered reads its tiling data from memory.
        self.host.launched.clear();
        self.host.ascend.is_drafting = true;
        let is_template = !kernel.generics.parameters.is_empty();
        let plain = Guess { ty: FLOAT, integer: None, name: None };
        let mut guesses: Vec<_> =
            self.names_to_pass(kernel).into_iter().map(|name| Guess { name: Some(name), ..plain.clone() }).collect();
        guesses.extend([FLOAT, Type::Float(Float::Half), INT].map(|ty| Guess { ty, ..plain.clone() }));
        guesses.extend(OTHER_INTEGERS.map(|integer| Guess { integer: Some(integer), ..plain.clone() }));
        let mut errors = Vec::new();
        for guess in guesses.into_iter().take(if is_template { usize::MAX } else { 1 }) {
            self.point_at(kernel.name.span);
            let outer = self.open_frame(kernel.name.span, None);
            let lines = self.draft_instance(kernel, &guess);
            self.close_frame(outer);
            match lines {
                Ok(lines) => return Ok(lines),
                Err(error) => errors.push(error),
            }
        }
        let mut error = errors.swap_remove(0);
        if is_template {
            error.message += &format!(", with guessed arguments for `{}`, which is never launched", kernel.name.text);
        }
        Err(error)
    }

    fn draft_instance(&mut self, kernel: &Rc<ast::Function>, guess: &Guess) -> Fallible<Vec<String>> {
        let templated = &kernel.generics.parameters;
        let needed = templated
            .iter()
            .rposition(|parameter| parameter.default.is_none() && !parameter.is_pack)
            .map_or(0, |last| last + 1);
        let launched = launched_with(kernel);
        let mut guesses = Vec::new();
        for (position, parameter) in templated[..needed].iter().enumerate() {
            let written = launched.get(position).copied().flatten().unwrap_or(&parameter.name.text);
            let passed = guess.name.as_ref().filter(|_| self.takes_a_name(parameter));
            let words = &kernel.words.0;
            let called = self
                .generic_called(&format!("__selected_{written}").into(), parameter, words)
                .or_else(|| self.generic_called(written, parameter, words))
                .or_else(|| self.generic_called(passed?, parameter, words));
            guesses.push(called.or(Some(guess_generic(parameter, guess))));
        }
        let generics = self.define_generics(templated, guesses)?;
        let spelt: Vec<_> = generics[..needed].iter().map(|generic| self.spell(generic)).collect();
        let name = if needed == 0 {
            kernel.name.text.to_string()
        } else {
            format!("{}<{}>", kernel.name.text, spelt.join(", "))
        };

        let is_ascend = kernel.kernel == Some(Dialect::Ascend);
        let template_integers = templated
            .iter()
            .zip(&generics)
            .filter_map(|(parameter, generic)| match generic {
                Generic::Integer(value @ ..=1024) if !is_ascend => Some((parameter.name.text.to_string(), *value)),
                _ => None,
            })
            .collect();
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for parameter in kernel.parameters.iter().filter(|parameter| parameter.pack.is_none()) {
            let (ty, _) = self.parameter_type(parameter)?;
            arguments.push(self.guess_argument(&parameter.name.text, &ty, is_ascend, &mut parameters)?);
        }
        let number = self.kernel(&Callee { function: kernel.clone(), owner: None, generics })?;
        let last = parameters.len().saturating_sub(1);
        self.note_tiles(number, CORES as u32, &[]);
        let tiling = self.guess_tiling(&mut parameters)?;
        settle_totals(&mut parameters);
        let macros = self.macros();
        let mut request = Request {
            kernel: &self.program.kernels[number],
            parameters,
            block: is_ascend.then_some([1; 3]),
            blocks: is_ascend.then_some(CORES as u32),
            known: self.known_constants(),
            template_integers,
            is_taken: &|name| {
                macros.iter().any(|own| own == name) || self.names.find(name).any(|(at, _)| at < self.globals_end)
            },
        };
        let mut draft = scaffold::draft(&request);
        while is_ascend && draft.faults && shrink(&mut request.parameters) {
            draft = Some(scaffold::draft(&request)).filter(|smaller| !smaller.faults).unwrap_or(draft);
        }
        if let Some(tiling) = tiling {
            draft.lines.extend(self.tiling_lines(tiling, &draft.arguments[last], &draft.arguments));
        }
        self.choose_device(kernel, &mut draft.lines);
        Ok(draft.with_launch(&name, &Argument::spell_all(&arguments, &mut draft.arguments.iter().cloned().collect())))
    }

    fn takes_a_name(&mut self, parameter: &ast::TemplateParameter) -> bool {
        let site = self.site;
        let ty = parameter.ty.as_ref().and_then(|name| self.resolve_type(name, None).ok());
        self.site = site;
        let is_auto = parameter.ty.as_ref().is_some_and(|name| matches!(*name.base, ast::Base::Auto));
        parameter.is_template || is_auto || matches!(ty, Some((Type::Struct(_), _)))
    }

    /// The pattern's own templates or functions, the latest first, if the kernel's template takes one.
    fn names_to_pass(&mut self, kernel: &ast::Function) -> Vec<Name> {
        let Some(parameter) = kernel.generics.parameters.iter().find(|parameter| self.takes_a_name(parameter)) else {
            return Vec::new();
        };
        let fits = |binding: &Binding| match binding {
            Binding::Function(function, None) => {
                !parameter.is_template && function.kernel.is_none() && !function.mentions(&["<<<"])
            }
            Binding::Template(..) => parameter.is_template,
            _ => false,
        };
        let names: Vec<_> =
            self.names.since(self.prelude_end).filter(|found| fits(found.1)).map(|found| found.0.clone()).collect();
        names.into_iter().rev().take(MOST_NAMES).collect()
    }

    /// What a word means as a template's argument: at the top level, or else as a constant of the host code.
    fn generic_called(&mut self, word: &Name, parameter: &ast::TemplateParameter, words: &[Name]) -> Option<Generic> {
        let (site, name) = (self.site, ast::Ident { text: word.clone(), span: self.site.span });
        let declared = self.generic(&ast::Argument::Value(ast::Expr {
            span: name.span,
            kind: ast::ExprKind::Path(ast::Path::of(name)),
        }));
        self.site = site;
        let mut assigned =
            words.windows(4).filter(|four| four[0] == *word && &*four[1] == "=" && among("; ,", &four[3]));
        let number = word.parse().ok().or_else(|| assigned.find_map(|four| four[2].parse().ok()));
        // Ascend takes an undeclared name such as `Mode` for one of its enums.
        let fits = |generic: &Generic| *generic != Generic::Type(INT) || parameter.ty.is_none();
        declared.ok().filter(fits).or(number.filter(|_| parameter.ty.is_some()).map(Generic::Integer))
    }

    fn macros(&self) -> Vec<String> {
        self.host.macros.iter().map(|found| found.0.to_string()).collect()
    }

    /// The pattern's constants, and its macros that are one number.
    fn known_constants(&self) -> Vec<(String, i64)> {
        let defined = self.host.macros.iter().filter_map(|(name, value)| Some((name, (*value)?)));
        let constants = self.host.constants.iter().map(|(name, value)| (name, *value));
        constants.chain(defined).map(|(name, value)| (name.to_string(), value)).collect()
    }

    /// Adds one parameter for each scalar of the type.
    pub(super) fn guess_argument(
        &mut self,
        name: &str,
        ty: &Type,
        is_ascend: bool,
        parameters: &mut Vec<Parameter>,
    ) -> Fallible<Argument> {
        let fixed = |bits, text: &str| Parameter::Fixed { bits, text: text.into() };
        let parameter = match ty {
            // `GM_ADDR` does not say what it points to.
            Type::Pointer(..) if is_ascend && has_any(name, &["index", "indices", "idx"]) => {
                self.guess_pointer(name, &INT, parameters)
            }
            Type::Pointer(rows, _) if matches!(**rows, Type::Array(..)) => {
                parameters.push(self.guess_pointer(name, rows, parameters));
                return Ok(Argument::Untyped);
            }
            Type::Pointer(element, _) => self.guess_pointer(name, element, parameters),
            Type::Struct(_) | Type::Array(..) => return self.guess_aggregate(name, ty, is_ascend, parameters),
            Type::Int(int) if int.bits >= 32 && !name.is_empty() => self.guess_integer(name, is_ascend),
            Type::Float(_) => fixed(ty.format().map_or(0, |format| format.encode(1.0)), "1.0f"),
            Type::Bool => fixed(1, "true"),
            _ => fixed(1, "1"),
        };
        parameters.push(parameter);
        Ok(Argument::Hole)
    }

    fn guess_aggregate(
        &mut self,
        name: &str,
        ty: &Type,
        is_ascend: bool,
        parameters: &mut Vec<Parameter>,
    ) -> Fallible<Argument> {
        let scalars = self.leaves(ty)?.len();
        let zeros = |count| (0..count).map(|_| Parameter::Fixed { bits: 0, text: String::new() });
        let parts: Vec<(String, Type)> = match ty {
            Type::Struct(id) if &*self.structs[*id].name == "GlobalTensor" => {
                let first = self.structs[*id].fields[0].ty.clone();
                let Type::Pointer(element, _) = first else { return self.mismatch("a pointer", &first) };
                let pointer = self.guess_pointer(name, &element, parameters);
                let (Parameter::Pointer { name, .. } | Parameter::Fixed { text: name, .. }) = &pointer else {
                    unreachable!()
                };
                let argument = Argument::Text(name.clone(), scalars);
                parameters.extend(std::iter::once(pointer).chain(zeros(scalars - 1)));
                return Ok(argument);
            }
            Type::Struct(id) if &*self.structs[*id].name == "TCubeTiling" => {
                let given = CUBE_TILING.map(|bits| Parameter::Fixed { bits, text: String::new() });
                parameters.extend(given.into_iter().chain(zeros(scalars)).take(scalars));
                let fields = self.structs[*id].fields.iter().zip(CUBE_TILING);
                let fields: Vec<_> =
                    fields.map(|(field, value)| format!(".{} = {value}", field.variable.name.text)).collect();
                return Ok(Argument::Text(format!("{{{}}}", fields.join(", ")), scalars));
            }
            Type::Struct(id) if !self.structs[*id].union && scalars <= 64 => {
                let named = |field: &str| if name.is_empty() { field.into() } else { format!("{name}_{field}") };
                self.structs[*id]
                    .fields
                    .iter()
                    .map(|field| (named(&field.variable.name.text), field.ty.clone()))
                    .collect()
            }
            Type::Array(element, length) if scalars <= 8 => {
                (0..*length).map(|index| (format!("{name}{index}"), (**element).clone())).collect()
            }
            _ => {
                parameters.extend(zeros(scalars));
                return Ok(Argument::Text("{}".into(), scalars));
            }
        };
        let outer = self.deepen()?;
        let fields = parts.iter().map(|(name, ty)| self.guess_argument(name, ty, is_ascend, parameters));
        let fields = fields.collect::<Fallible<_>>()?;
        self.site = outer;
        Ok(Argument::Braces(fields))
    }

    fn guess_pointer(&self, name: &str, pointee: &Type, earlier: &[Parameter]) -> Parameter {
        let mut name = if name.is_empty() { "unnamed" } else { name }.to_owned();
        if let Some(buffer) = self.program.buffers.iter().position(|buffer| buffer.name == name) {
            return Parameter::Fixed { bits: crate::ir::pointer_to(buffer), text: name };
        }
        let is_global =
            |name: &str| self.names.find(name).any(|(at, _)| (self.prelude_end..self.globals_end).contains(&at));
        let is_needed = |name: &str| matches!(name, "hash" | "dim3" | "half" | "i");
        while is_global(&name)
            || is_needed(&name)
            || earlier.iter().any(|it| matches!(it, Parameter::Pointer { name: own, .. } if *own == name))
        {
            name.push('_');
        }
        let element = Some(pointee.element()).filter(|element| **element != Type::Void).map(|element| Element {
            name: self.layouts.name(element),
            bytes: self.layouts.bytes(element).max(1) as i64,
            scalar: self.scalar_kind(element),
        });
        Parameter::Pointer { name, element }
    }

    fn scalar_kind(&self, element: &Type) -> Scalar {
        match element {
            Type::Bool => Scalar::Integer { below: 2 },
            Type::Int(Int { bits: bits @ ..32, signed }) => Scalar::Integer { below: 1 << (bits - u8::from(*signed)) },
            Type::Int(_) => Scalar::Integer { below: i64::MAX },
            Type::Struct(_) if self.layouts.leaves(element).iter().flatten().any(|leaf| !leaf.is_float) => {
                Scalar::Record
            }
            _ => Scalar::Other,
        }
    }

    fn guess_integer(&self, name: &str, is_ascend: bool) -> Parameter {
        let capitals = name.to_ascii_uppercase();
        if let Some((_, value)) = self.host.constants.iter().find(|(own, _)| **own == *capitals)
            && matches!(self.visible(&capitals).next(), Some(Binding::Place(_)))
        {
            return Parameter::Declared { name: capitals, value: *value };
        }
        Parameter::Integer { name: name.into(), value: usual_integer(name).filter(|_| is_ascend) }
    }
}

/// The template arguments of the kernel's first launch in host code, where each is one word.
fn launched_with(kernel: &ast::Function) -> Vec<Option<&Name>> {
    let words = &kernel.words.0;
    let starts =
        (0..words.len().saturating_sub(2)).filter(|&at| words[at] == kernel.name.text && &*words[at + 1] == "<");
    let mut lists = starts.filter_map(|at| {
        let length =
            words[at..].iter().take(256).position(|word| among("<<< ( ;", word)).filter(|&length| length > 3)?;
        Some(&words[at + 2..at + length - 1])
    });
    let arguments = lists.next().unwrap_or_default().split(|word| &**word == ",");
    arguments.map(|argument| argument.first().filter(|_| argument.len() == 1)).collect()
}

fn guess_generic(ast::TemplateParameter { name, ty, .. }: &ast::TemplateParameter, guess: &Guess) -> Generic {
    let name = &*name.text;
    Generic::Integer(match ty.as_ref().map(|ty| &*ty.base) {
        None if has_any(name, &["index", "idx"]) => return Generic::Type(INT),
        None => return Generic::Type(guess.ty.clone()),
        Some(ast::Base::Builtin(Type::Bool)) => 1,
        _ if let Some(integer) = guess.integer => integer,
        _ if has_any(name, &["per_", "items", "vec", "unroll"]) => 4,
        _ if has_any(name, &["thread", "block", "head_"]) => 128,
        _ if has_any(name, &["tile", "warp_size"]) => 32,
        // A matrix product's tile for a block, and for a thread.
        _ if matches!(name, "BM" | "BN") => 128,
        _ if matches!(name, "BK" | "TM" | "TN") => 8,
        _ => 4,
    })
}

/// The error whose fix adds these lines at the end.
pub(super) fn never_launched(kernel: &ast::Ident, source: &str, lines: &[String]) -> Diagnostic {
    let help = format!(
        "declare each buffer, as in `buffer float x[1024];`, then add `{}<<<grid, block>>>(...);`",
        kernel.text
    );
    let (end, ending) = (source.len() as u32, edit::line_break(source));
    let text = ending.repeat(usize::from(!source.ends_with('\n'))) + &lines.join(ending);
    let error = Diagnostic::error(kernel.span, format!("`{}` is never launched", kernel.text)).with_help(help);
    error.with_fix("Add buffers and a launch", Span::new(end, end), text)
}
