//! Launches of a PTX module's entries, and their arguments as bytes.

use super::value::{Operand, Region, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::hint;
use crate::ir::{Dialect, Launch, Step};
use crate::lang::ast::{self, ExprKind};
use crate::lang::types::{DOUBLE, FLOAT, Float, Type};
use crate::lang::{Fallible, limits};
use crate::ptx::{self, Declaration, Function, Module};
use std::rc::Rc;

/// One of a module's functions.
#[derive(Clone)]
pub struct Entry {
    pub module: Rc<Module>,
    number: usize,
}

/// What a kernel of the program was lowered from, and the arguments that it is tied to, if it is.
pub struct LoweredEntry {
    span: Span,
    arguments: Option<Vec<i64>>,
    kernel: usize,
}

/// A value laid out as C does it.
struct Bytes {
    bytes: Vec<u8>,
    align: usize,
}

impl Entry {
    pub fn function(&self) -> &Function {
        &self.module.functions[self.number]
    }

    /// Whether this is its own name, or the one that it had in C++.
    pub fn is_called(&self, name: &str) -> bool {
        self.function().name == name || ptx::names::short(&self.function().name) == name
    }
}

impl Lowerer {
    pub(super) fn module(&mut self, module: &Rc<Module>) -> Fallible<()> {
        if !self.at_top_level() {
            return self.fail("a PTX module belongs at the top level");
        }
        let entries = (0..module.functions.len()).map(|number| Entry { module: module.clone(), number });
        self.host.entries.extend(entries.filter(|entry| entry.function().is_launchable()));
        Ok(())
    }

    /// The entry that a launch names, if any. Of several modules that have the very name, the latest counts.
    pub(super) fn entry_named(&mut self, path: &ast::Path) -> Fallible<Option<Entry>> {
        let name = &path.last.name;
        self.work += self.host.entries.len() / 16;
        if let Some(entry) = self.host.entries.iter().rfind(|entry| entry.function().name == *name.text) {
            return Ok(Some(entry.clone()));
        }
        let wanted: Vec<&str> = path.qualifiers.iter().chain([&path.last]).map(|part| &*part.name.text).collect_vec();
        let fits = |entry: &&Entry| ptx::names::qualified(&entry.function().name).ends_with(&wanted);
        match self.host.entries.iter().filter(fits).collect_vec()[..] {
            [] => Ok(None),
            [entry] => Ok(Some(entry.clone())),
            ref several => {
                let first = &several[0].function().name;
                let error =
                    Diagnostic::error(name.span, format!("{} entries are called `{}`", several.len(), name.text));
                let error = error.with_help(format!("launch one by its name in the PTX, such as `{first}`"));
                Err(error.with_fix("Launch the first", name.span, first).into())
            }
        }
    }

    #[inline(never)]
    pub(super) fn launch_entry(&mut self, launch: &ast::Launch, entry: &Entry) -> Fallible<()> {
        let (function, name) = (entry.function(), &launch.kernel.last.name.text);
        let (grid, block, dynamic_shared_bytes) = self.configuration(&launch.configuration, Some(Dialect::Cuda))?;
        if let Some(required @ [x, y, z]) = function.required_threads
            && required != block
        {
            let threads = if [y, z] == [1, 1] { x.to_string() } else { format!("dim3({x}, {y}, {z})") };
            let error = Diagnostic::error(
                launch.configuration[1].span,
                format!("`{name}` was compiled for blocks of {threads} threads"),
            );
            return Err(error.with_fix(format!("Change to {threads}"), launch.configuration[1].span, threads).into());
        }
        if launch.arguments.len() != function.parameters.len() {
            let (wanted, given) = (function.parameters.len(), launch.arguments.len());
            let help = "give one for each `.param`; Triton adds pointers of its own at the end, which may be `nullptr`";
            return self.fail_with(format!("`{name}` has {wanted} parameters, but is given {given} arguments"), help);
        }
        let mut words = Vec::new();
        for (parameter, argument) in function.parameters.iter().zip(&launch.arguments) {
            let outer = self.enter(argument, argument.span)?;
            words.extend(self.parameter_words(parameter, argument)?);
            self.site = outer;
        }
        self.work += words.len();
        let (kernel, settings) = (self.entry_kernel(entry, &words)?, self.settings_for(&|name| entry.is_called(name)));
        let (span, arguments) = (self.site.span, words.into_iter().map(Some).collect_vec());
        self.step(Step::Launch(Launch { kernel, span, grid, block, dynamic_shared_bytes, arguments, settings }))
    }

    /// The kernel's number in the program. It is lowered the first time.
    fn entry_kernel(&mut self, entry: &Entry, arguments: &[i64]) -> Fallible<usize> {
        let span = entry.function().span;
        let serves =
            |known: &&LoweredEntry| known.span == span && known.arguments.as_ref().is_none_or(|own| own == arguments);
        if let Some(known) = self.host.lowered_entries.iter().find(serves) {
            return Ok(known.kernel);
        }
        let declared = self.program.buffers.len();
        let lowered = ptx::lower_entry(&entry.module, entry.function(), arguments, &mut self.program.buffers)?;
        self.host.ptx_statements += lowered.statements;
        if self.host.ptx_statements > ptx::limits::ALL_STATEMENTS {
            return self
                .fail(format!("the launched entries have more than {} statements", ptx::limits::ALL_STATEMENTS));
        }
        for buffer in &mut self.program.buffers[declared..] {
            buffer.hints = hint::parse_list(self.options.hints.get(&buffer.name).map_or("", |list| list))?;
        }
        let room = limits::ERRORS.saturating_sub(self.program.diagnostics.len());
        self.program.diagnostics.extend(lowered.remarks.into_iter().take(room));
        let (kernel, arguments) = (self.program.kernels.len(), lowered.holds_arguments.then(|| arguments.to_vec()));
        self.program.kernels.push(lowered.kernel);
        self.host.lowered_entries.push(LoweredEntry { span, arguments, kernel });
        Ok(kernel)
    }

    fn parameter_words(&mut self, parameter: &Declaration, argument: &ast::Expr) -> Fallible<Vec<i64>> {
        let size = parameter.bytes() as usize;
        let mut bytes = match argument.kind {
            _ if parameter.is_array => self.laid_out(argument)?.bytes,
            ExprKind::Braces(_) => self.laid_out(argument)?.bytes,
            _ => self.scalar_bits(parameter.ty, argument)?.to_le_bytes()[..size.min(8)].to_vec(),
        };
        if bytes.len() > size {
            return self.fail(format!("this argument has {} bytes, but its parameter has {size}", bytes.len()));
        }
        bytes.resize(parameter.words() * 8, 0);
        Ok(bytes.as_chunks().0.iter().map(|word| i64::from_le_bytes(*word)).collect_vec())
    }

    /// A number is converted to a float parameter's type. Other parameters do not say what their bits stand for.
    fn scalar_bits(&mut self, ty: ptx::Type, argument: &ast::Expr) -> Fallible<i64> {
        let (mut value, width) = (self.value(argument)?, ty.width());
        let is_address = value.ty.is_pointer() && width == 64 && !ty.is_float();
        if !value.ty.is_number() && !is_address {
            let wanted =
                format!("a number{} for a parameter of {width} bits", if width == 64 { " or a buffer" } else { "" });
            return self.mismatch(&wanted, &value.ty);
        }
        if ty.is_float() || matches!(value.ty, FLOAT | DOUBLE) {
            let format = match width {
                64 => DOUBLE,
                32 => FLOAT,
                _ => Type::Float(Float::Half),
            };
            value = self.convert(Operand::Value(value), &format)?;
        }
        let bits = self.constant_parts(value)?[0];
        if width < 64 && !(-1 << (width - 1)..1 << width).contains(&bits) {
            return self.fail(format!("{bits} does not fit in a parameter of {width} bits"));
        }
        Ok(bits)
    }

    pub(super) fn constant_parts(&mut self, value: Value) -> Fallible<Vec<i64>> {
        if value.parts.iter().any(|part| !matches!(part.region(), Region::Global { .. })) {
            return self.fail_with("this is host memory", "declare it as a buffer, as in `buffer float x[1024];`");
        }
        value
            .parts
            .iter()
            .map(|part| fold::constant(&part.expr).map_or_else(|| self.not_constant(), Ok))
            .try_collect_vec()
    }

    fn laid_out(&mut self, argument: &ast::Expr) -> Fallible<Bytes> {
        let outer = self.enter(argument, argument.span)?;
        let laid_out = match &argument.kind {
            ExprKind::Braces(fields) => self.record(fields)?,
            ExprKind::Call(callee, arguments) if callee.name().is_some_and(|name| &**name == "tensor_map") => {
                Bytes { bytes: self.tensor_map(arguments)?, align: 64 }
            }
            _ => {
                let value = self.value(argument)?;
                let (leaves, align) = (self.leaves(&value.ty)?, self.layouts.align(&value.ty).max(1) as usize);
                let mut bytes = vec![0; self.layouts.bytes(&value.ty).min(ptx::limits::PARAMETER_BYTES + 8) as usize];
                for (leaf, bits) in leaves.iter().zip(self.constant_parts(value)?) {
                    let place = bytes.iter_mut().skip(leaf.offset as usize).take(leaf.bytes.into());
                    place.zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
                }
                Bytes { bytes, align }
            }
        };
        self.site = outer;
        Ok(laid_out)
    }

    /// The padding at its end is added only where another value follows.
    fn record(&mut self, fields: &[ast::Expr]) -> Fallible<Bytes> {
        let (mut record, mut padded_end) = (Bytes { bytes: Vec::new(), align: 1 }, 0_usize);
        for field in fields {
            let Bytes { bytes, align } = self.laid_out(field)?;
            record.bytes.resize(padded_end.next_multiple_of(align), 0);
            record.bytes.extend(bytes);
            (record.align, padded_end) = (record.align.max(align), record.bytes.len().next_multiple_of(align));
            if record.bytes.len() as u64 > ptx::limits::PARAMETER_BYTES {
                return self.fail(format!("a parameter has at most {} bytes", ptx::limits::PARAMETER_BYTES));
            }
        }
        Ok(record)
    }
}
