//! The one-click fix for a kernel that is pasted alone. This turns its parameters into a request to [`scaffold`].

use super::Lowerer;
use super::ascend_scaffold::{CORES, settle_totals, shrink, usual_integer};
use super::names::Binding;
use super::overload::Callee;
use super::structs::Field;
use super::template::Generic;
use super::value::Value;
use crate::collect::Collect;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::ir::{Dialect, Int, Space};
use crate::lang::lexer::Name;
use crate::lang::types::Type;
use crate::lang::{Fallible, ast, edit};
use crate::options::Options;
use crate::scaffold::{self, Element, Parameter, Request, Scalar, has_any};
use crate::sort::sort_by_key;
use std::collections::VecDeque;
use std::rc::Rc;

const UNSET_CONSTANT: i64 = 32;
const STATIC_SHARED_BYTES: u64 = 48 << 10;
/// The texels of a texture reference that nothing binds, by its number of axes.
const TEXTURE_SIZES: [&str; 3] = ["4194304", "2048, 2048", "128, 128, 128"];
/// The first fields of a `TCubeTiling`: the cores, the whole shape, a core's part and a base block.
const CUBE_TILING: [i64; 11] = [CORES, 1024, 256, 256, 256, 128, 256, 256, 128, 256, 64];

/// An argument as the launch spells it, with a hole for each parameter of the request.
pub(super) enum Argument {
    Hole,
    /// A pointer to rows, which a flat buffer is not.
    Untyped,
    Braces(Vec<Argument>),
    /// `.field = value`, with which a class's constructor is passed over.
    Named(Name, Box<Argument>),
    /// Stands for so many parameters, whose texts are not used.
    Text(String, usize),
}

impl Argument {
    pub fn spell_all(arguments: &[Self], texts: &mut VecDeque<String>) -> String {
        let spell = |argument: &Self| match argument {
            Self::Hole => texts.pop_front().unwrap_or_default(),
            Self::Untyped => format!("(void*)({})", texts.pop_front().unwrap_or_default()),
            Self::Braces(fields) => format!("{{{}}}", Self::spell_all(fields, texts)),
            Self::Named(field, value) => format!(".{field} = {}", Self::spell_all(std::slice::from_ref(value), texts)),
            Self::Text(text, parameters) => {
                texts.drain(..*parameters);
                text.clone()
            }
        };
        arguments.iter().map(spell).join(", ")
    }
}

impl Lowerer {
    /// The error for a pattern that launches nothing.
    pub fn missing_launch(&mut self, source: &str, options: &Options) -> Diagnostic {
        let mut kernels = self.host.kernels.clone();
        sort_by_key(&mut kernels, |kernel| kernel.name.span.file != FileId::PATTERN);
        let is_ascend = kernels.first().is_some_and(|kernel| kernel.kernel == Some(Dialect::Ascend));
        let usual = is_ascend.then(|| (self.ascend_device().into(), Span::default()));
        let device = Device::select(options, self.program.device.as_ref().or(usual.as_ref()));
        if let (Some(kernel), Ok(device)) = (kernels.first(), device)
            && let Some(mut lines) = self.rehearse(&device, self.macros())
        {
            self.choose_device(kernel, &mut lines);
            self.bind_textures(&mut lines);
            return never_launched(&kernel.name, source, &lines);
        }
        let launches_from_main = self.visible("main").next().is_some();
        let assignments = self.guess_constants();
        let mut first_error = None;
        for kernel in &kernels {
            match self.draft(kernel) {
                Ok(mut lines) => {
                    lines.splice(0..0, assignments);
                    self.bind_textures(&mut lines);
                    if launches_from_main {
                        lines.insert(
                            0,
                            "// No launch in `main` could be worked out, so this one is guessed from the kernel."
                                .into(),
                        );
                    }
                    return never_launched(&kernel.name, source, &lines);
                }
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

    /// Gives a value to each `__constant__` integer that has none, and returns the lines that do so.
    fn guess_constants(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, place) in self.host.unset.clone() {
            let value = Value::constant(place.ty.clone(), if place.ty == Type::Bool { 1 } else { UNSET_CONSTANT });
            let line = format!("{name} = {};  // A guess.", value.as_constant().unwrap_or(0));
            let is_unique = self.names.find(&name).count() == 1;
            if is_unique
                && self.load(place.clone(), &[]).is_ok_and(|old| old.as_constant().is_none())
                && self.store(place, value, &[], false).is_ok()
            {
                lines.push(line);
            }
        }
        lines
    }

    /// Gives a buffer to each texture reference that the lines do not bind.
    fn bind_textures(&self, lines: &mut Vec<String>) {
        for (name, place) in &self.host.textures {
            let Type::Struct(id) = place.ty else { continue };
            let [element, Generic::Integer(axes), ..] = &self.structs[id].arguments[..] else { continue };
            if !lines.iter().any(|line| line.starts_with(&format!("{name} = "))) {
                let sizes = TEXTURE_SIZES[(*axes as usize).clamp(1, 3) - 1];
                let contents = if matches!(element, Generic::Type(Type::Int(_))) { " = hash(i) % 128" } else { "" };
                let buffer =
                    format!("buffer {} {name}_texels[{}]{contents};", self.spell(element), sizes.replace(',', " *"));
                lines.splice(0..0, [buffer, format!("{name} = {{{name}_texels, {sizes}}};")]);
            }
        }
    }

    fn choose_device(&self, kernel: &ast::Function, lines: &mut Vec<String>) {
        if kernel.kernel == Some(Dialect::Ascend) && self.program.device.is_none() {
            lines.insert(0, format!("device {};", self.ascend_device()));
        }
    }

    /// The lines for the kernel with these arguments, and the defaults of the rest.
    pub(super) fn draft_instance(&mut self, kernel: &Rc<ast::Function>, given: &[Generic]) -> Fallible<Vec<String>> {
        let (templated, needed) = (&kernel.generics.parameters, given.len());
        let generics = self.define_generics(templated, given.iter().cloned().map(Some).collect_vec())?;
        let spelt = generics[..needed].iter().map(|generic| self.spell(generic)).collect_vec();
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
            .collect_vec();
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for parameter in kernel.parameters.iter().filter(|parameter| parameter.pack.is_none()) {
            let (ty, _) = self.parameter_type(parameter)?;
            arguments.push(self.guess_argument(&parameter.name.text, &ty, is_ascend, &mut parameters)?);
        }
        let number = self.kernel(&Callee { function: kernel.clone(), owner: None, generics })?;
        let shared = self.program.kernels[number].arrays.iter().filter(|array| array.space == Space::Shared);
        if needed > 0 && shared.map(|array| u64::from(array.bytes)).sum::<u64>() > STATIC_SHARED_BYTES {
            return self.fail("the kernel declares more shared memory than nvcc allows");
        }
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

    fn macros(&self) -> Vec<String> {
        self.host.macros.iter().map(|found| found.0.to_string()).collect_vec()
    }

    /// The pattern's constants, and its macros that are one number.
    fn known_constants(&self) -> Vec<(String, i64)> {
        let defined = self.host.macros.iter().filter_map(|(name, value)| Some((name, (*value)?)));
        let constants = self.host.constants.iter().map(|(name, value)| (name, *value));
        constants.chain(defined).map(|(name, value)| (name.to_string(), value)).collect_vec()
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
        if self.is_tensor_map(ty.inner().unwrap_or(ty)) {
            let message = format!("the kernel is never launched, and what `{name}` describes cannot be guessed");
            return self.fail_with(message, super::tensor_map::HOW_TO_WRITE);
        }
        let parameter = match ty {
            // `GM_ADDR` does not say what it points to, so the accesses do.
            Type::Pointer(element, _)
                if is_ascend && self.layouts.bytes(element) == 1 && has_any(name, &["index", "indices", "idx"]) =>
            {
                self.guess_pointer(name, &Type::Void, parameters)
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
                let fields =
                    fields.map(|(field, value)| format!(".{} = {value}", field.variable.name.text)).collect_vec();
                return Ok(Argument::Text(format!("{{{}}}", fields.join(", ")), scalars));
            }
            Type::Struct(id) if !self.structs[*id].union && scalars <= 256 => {
                let named = |field: &str| if name.is_empty() { field.into() } else { format!("{name}_{field}") };
                self.structs[*id]
                    .fields
                    .iter()
                    .map(|field| (named(&field.variable.name.text), field.ty.clone()))
                    .collect_vec()
            }
            Type::Array(element, length) if scalars <= 8 || element.is_pointer() && scalars <= 32 => {
                (0..*length).map(|index| (format!("{name}{index}"), (**element).clone())).collect_vec()
            }
            _ => {
                parameters.extend(zeros(scalars));
                return Ok(Argument::Text("{}".into(), scalars));
            }
        };
        let outer = self.deepen()?;
        let fields = parts.iter().map(|(name, ty)| self.guess_argument(name, ty, is_ascend, parameters));
        let mut fields = fields.try_collect_vec()?;
        if let (Type::Struct(id), true) = (ty, self.has_constructor(ty)) {
            let named = |(value, field): (Argument, &Field)| match &field.variable.name {
                name if name.text.is_empty() || name.span == Span::default() => value,
                name => Argument::Named(name.text.clone(), Box::new(value)),
            };
            fields = fields.into_iter().zip(&self.structs[*id].fields).map(named).collect_vec();
        }
        if matches!(ty, Type::Struct(id) if &*self.structs[*id].name == "__Accessor") {
            let start = parameters.len() + 1 - scalars;
            make_contiguous(&mut parameters[start..]);
        }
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

/// Lays out a PyTorch tensor, given as its sizes and then its strides, with its last axis innermost.
/// All sizes grow alike, so a matrix's pitch can be one of them. With more axes they stay small.
fn make_contiguous(shape: &mut [Parameter]) {
    let axes = shape.len() / 2;
    let size = if axes > 3 { 8i64 } else { 64 };
    for (position, parameter) in shape.iter_mut().enumerate() {
        let power = if position < axes { 1 } else { 2 * axes - 1 - position };
        if power == 0 || axes > 2 {
            let bits = size.pow(power.min(10) as u32);
            *parameter = Parameter::Fixed { bits, text: bits.to_string() };
        }
    }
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
