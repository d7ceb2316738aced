//! An entry as a kernel, with its variables laid out in arrays and buffers.

use super::Lowering;
use super::memory::Layout;
use super::parameters::Read;
use super::special::GRID_BARRIER;
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Array, Buffer, Contents, Dialect, Float, Kernel, Origin, Space, pointer_to};
use crate::map::Map;
use crate::ptx::code::{Code, Name};
use crate::ptx::spaces::PLAIN;
use crate::ptx::syntax::{Declaration, Function, Module, ONLY_WHOLE, Operand, StateSpace};
use crate::ptx::{Fallible, fail, limits, names, resolve};

pub struct Lowered {
    pub kernel: Kernel,
    /// It indexes its parameters at run time, so it holds a copy of the arguments and serves only those.
    pub holds_arguments: bool,
    pub statements: usize,
    pub remarks: Vec<Diagnostic>,
    pub(super) reads: Map<usize, Read>,
}

/// `arguments` are the parameters' 8-byte words. The module's variables that the entry names are added to `buffers`.
pub fn lower_entry(
    module: &Module,
    entry: &Function,
    arguments: &[i64],
    buffers: &mut Vec<Buffer>,
) -> Fallible<Lowered> {
    let code = resolve::entry(module, entry)?;
    let layout = layout(&code, module, entry, arguments, buffers)?;
    let mut lowering = Lowering::new(&code, layout, &vec![PLAIN; arguments.len()], 0);
    lowering.cluster = entry.cluster.unwrap_or([1; 3]);
    let body = lowering.body()?;
    let Layout { mut arrays, unused, .. } = lowering.memory;
    // Shared memory limits occupancy even if nothing reads it.
    arrays.extend(unused.into_iter().filter(|(space, _)| *space == StateSpace::Shared));
    let holds_arguments = arrays.iter().any(|(space, _)| *space == StateSpace::Parameter);
    let origins = code.origins.iter().map(|(span, from)| (*span, Origin { file: from.file.into(), line: from.line }));
    let kernel = Kernel {
        name: names::short(&entry.name).into(),
        span: entry.span,
        dialect: Dialect::Cuda,
        variables: lowering.next_variable,
        arrays: arrays.into_iter().map(|(_, array)| array).collect_vec(),
        body,
        optimised: true,
        restricted: Vec::new(),
        max_threads: entry
            .most_threads
            .or(entry.required_threads)
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)),
        min_blocks: entry.fewest_blocks,
        registers: None,
        origins: origins.collect(),
    };
    Ok(Lowered {
        kernel,
        holds_arguments,
        statements: code.statements,
        remarks: lowering.remarks,
        reads: lowering.reads,
    })
}

fn layout(
    code: &Code,
    module: &Module,
    entry: &Function,
    arguments: &[i64],
    buffers: &mut Vec<Buffer>,
) -> Fallible<Layout> {
    let array = |name: &str, space| Array {
        name: name.into(),
        span: entry.span,
        space,
        bytes: 0,
        dynamic: false,
        contents: None,
    };
    let (mut shared, mut local) =
        (Array { dynamic: true, ..array("shared memory", Space::Shared) }, array("local memory", Space::Local));
    let mut addresses = vec![0; code.variables.len()];
    let named =
        code.instructions().flat_map(|instruction| &instruction.operands).flat_map(Operand::names).collect_vec();
    let mut is_named = vec![false; addresses.len()];
    named.iter().filter_map(|name| name.variable()).for_each(|variable| is_named[variable] = true);
    // Those that the launch sizes follow all the others.
    for is_sized in [true, false] {
        for (index, variable) in code.variables.iter().enumerate() {
            if is_named[index] && variable.length.is_some() == is_sized {
                addresses[index] = match variable.space {
                    StateSpace::Shared => append(&mut shared, variable)?,
                    StateSpace::Local => append(&mut local, variable)?,
                    _ => buffer(module, variable, buffers)?,
                };
            }
        }
    }
    let bytes: Vec<u8> = arguments.iter().flat_map(|word| word.to_le_bytes()).collect_vec();
    let parameters =
        Array { bytes: bytes.len() as u32, contents: Some(bytes.into()), ..array("parameters", Space::Constant) };
    let unused = vec![(StateSpace::Shared, shared), (StateSpace::Local, local), (StateSpace::Parameter, parameters)];
    let grid_barrier = match named.contains(&&Name::Special(GRID_BARRIER[0])) {
        true => buffer(module, &Declaration::zeroed_words("grid_barrier", module.span, 2), buffers)?,
        false => 0,
    };
    Ok(Layout { addresses, grid_barrier, arrays: Vec::new(), unused })
}

/// Gives the variable's offset.
fn append(array: &mut Array, variable: &Declaration) -> Fallible<i64> {
    let start = u64::from(array.bytes).next_multiple_of(variable.align);
    match u32::try_from(start.saturating_add(variable.bytes())) {
        Ok(end) => array.bytes = end,
        Err(_) => return fail(variable.span, format!("`{}` is too large for {}", variable.name, array.name)),
    }
    Ok(start as i64)
}

/// The pointer to a variable in global or constant memory. If it has no initial value, a buffer of its name stands
/// for it, which is how a pattern gives it contents or hints.
fn buffer(module: &Module, variable: &Declaration, buffers: &mut Vec<Buffer>) -> Fallible<i64> {
    let mut name = names::short(&variable.name).to_owned();
    let stands_for =
        |buffer: &Buffer| buffer.span == variable.span || buffer.name == name && variable.initial.is_empty();
    if let Some(number) = buffers.iter().position(stands_for) {
        return Ok(pointer_to(number));
    }
    let Some(length @ 1..=limits::VARIABLE_ELEMENTS) = variable.length else {
        let error = Diagnostic::error(variable.span, format!("`{name}` has no size that a buffer can have"));
        return Err(error.with_help(format!("declare it before the launch, as in `buffer char {name}[1024];`")).into());
    };
    if buffers.len() == crate::ir::MOST_BUFFERS {
        return fail(
            variable.span,
            format!("a pattern has at most {} buffers, with its modules' variables", buffers.len()),
        );
    }
    while buffers.iter().any(|buffer| buffer.name == name) {
        name.push('_');
    }
    let (number, element_bytes) = (buffers.len(), variable.ty.bytes().into());
    buffers.push(Buffer {
        name,
        span: variable.span,
        element_bytes,
        length,
        hints: Vec::new(),
        contents: Contents::Unknown,
    });
    // Global memory starts as zeros. Constant memory is there for the host to fill.
    if variable.space == StateSpace::Global || !variable.initial.is_empty() {
        buffers[number].contents = Contents::Bytes(initial_bytes(module, variable, buffers)?.into());
    }
    Ok(pointer_to(number))
}

fn initial_bytes(module: &Module, variable: &Declaration, buffers: &mut Vec<Buffer>) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    for value in variable.initial.iter().take(variable.length.unwrap_or(0) as usize) {
        let bits = initial_bits(module, value, variable.ty.format(), variable.span, buffers)?;
        bytes.extend(i128::from(bits).to_le_bytes().into_iter().take(variable.ty.bytes().into()));
    }
    Ok(bytes)
}

fn initial_bits(
    module: &Module,
    value: &Operand<String>,
    format: Option<Float>,
    span: Span,
    buffers: &mut Vec<Buffer>,
) -> Fallible<i64> {
    Ok(match *value {
        Operand::Integer(value) => value,
        Operand::Single(bits) => format.map_or(bits.into(), |format| format.encode(f32::from_bits(bits).into())),
        Operand::Double(bits) => format.map_or(bits as i64, |format| format.encode(f64::from_bits(bits))),
        Operand::Name(ref name, offset) if let Some(other) = module.variable(name) => {
            buffer(module, other, buffers)?.wrapping_add(offset)
        }
        Operand::Name(ref name, 0) if let Some(function) = module.function(name) => function.address(),
        Operand::Name(ref name, _) | Operand::Not(ref name) if module.function(name).is_some() => {
            return fail(span, ONLY_WHOLE);
        }
        Operand::Pair(ref parts) if let [Operand::Integer(mask), whole] = &parts[..] => {
            (initial_bits(module, whole, None, span, buffers)? & mask).unbounded_shr(mask.trailing_zeros())
        }
        _ => 0,
    })
}
