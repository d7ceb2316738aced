//! The one-click fix for a PTX module that is pasted alone. This turns an entry's parameters into a request to
//! [`scaffold`].

use super::Lowerer;
use super::entry::Entry;
use super::scaffold::never_launched;
use crate::collect::Collect;
use crate::diagnostic::Diagnostic;
use crate::lang::{Fallible, ast};
use crate::ptx::parameters::{self, Role, Scalar};
use crate::ptx::tensor_map::TensorMap;
use crate::ptx::{self, Declaration};
use crate::scaffold::{self, Parameter, Request};

const ONE_AS_SINGLE: i64 = 1.0_f32.to_bits() as i64;
const ONE_AS_DOUBLE: i64 = 1.0_f64.to_bits() as i64;

impl Lowerer {
    /// The longest entry, as the others tend to be its helpers.
    pub(super) fn main_entry(&self) -> Option<Entry> {
        self.host.entries.iter().max_by_key(|entry| entry.function().text_bytes()).cloned()
    }

    /// The error that offers the fix.
    pub(super) fn draft_entry(&mut self, entry: &Entry, source: &str) -> Fallible<Diagnostic> {
        let function = entry.function();
        let short = ptx::names::short(&function.name);
        let is_unique = self.host.entries.iter().filter(|other| other.is_called(short)).count() == 1;
        let name = ast::Ident { text: if is_unique { short } else { &function.name }.into(), span: function.span };
        let words = vec![0; function.parameters.iter().map(Declaration::words).sum()];
        let lowered = ptx::lower_entry(&entry.module, function, &words, &mut self.program.buffers)?;
        let scalars = parameters::scalars(function, &lowered);
        let is_taken = |name: &str| self.names.find(name).any(|(at, _)| at < self.globals_end);
        let box_bytes = parameters::box_bytes(&lowered.kernel);
        let mut draft = scaffold::draft(&Request {
            kernel: &parameters::taking_scalars(lowered, &scalars),
            parameters: scalars.iter().map(|scalar| guess(scalar, box_bytes, &is_taken)).collect_vec(),
            block: function.required_threads,
            blocks: None,
            known: Vec::new(),
            template_integers: Vec::new(),
            is_taken: &is_taken,
        });
        let maps = scalars.iter().filter(|scalar| matches!(scalar.role, Role::TensorMap { .. })).collect_vec();
        if !maps.is_empty() {
            draft
                .lines
                .push("// PTX does not say what its tensor maps describe: put in each one's sizes and box.".into());
        }
        let buffer =
            |map: &&Scalar| format!("buffer half {}[{1} * {1}];", name_of(map, 'p', &is_taken), TensorMap::SIDE);
        draft.lines.extend(maps.iter().map(buffer));
        let mut texts = draft.arguments.iter();
        let arguments = scalars.chunk_by(|a, b| a.parameter == b.parameter).map(|fields| {
            let texts = texts.by_ref().take(fields.len()).collect_vec();
            let is_map = matches!(fields, [Scalar { role: Role::TensorMap { .. }, offset: 0, .. }]);
            if function.parameters[fields[0].parameter].is_array && !is_map {
                braces(fields, &texts)
            } else {
                texts[0].clone()
            }
        });
        Ok(never_launched(&name, source, &draft.with_launch(&name.text, &arguments.join(", "))))
    }
}

/// A name tells the parameter's number, and the byte at which a field starts.
fn name_of(scalar: &Scalar, letter: char, is_taken: &dyn Fn(&str) -> bool) -> String {
    let field = if scalar.offset == 0 { String::new() } else { format!("_{}", scalar.offset) };
    let mut name = format!("{letter}{}{field}", scalar.parameter);
    while is_taken(&name) {
        name.push('_');
    }
    name
}

fn spell_map(buffer: &str, TensorMap { sizes, strides, tile, .. }: TensorMap) -> String {
    let list = |values: Vec<i64>| values.iter().map(i64::to_string).join(", ");
    format!("tensor_map({buffer}, {{{}}}, {{{}}}, {{{}}})", list(sizes), list(strides), list(tile))
}

fn guess(scalar: &Scalar, box_bytes: i64, is_taken: &dyn Fn(&str) -> bool) -> Parameter {
    let named = |letter| name_of(scalar, letter, is_taken);
    let fixed = |bits, text: &str| Parameter::Fixed { bits, text: text.into() };
    match (scalar.role, scalar.bytes) {
        (Role::TensorMap { axes }, _) => fixed(0, &spell_map(&named('p'), TensorMap::guess(axes, box_bytes))),
        (Role::Pointer, _) => Parameter::Pointer { name: named('p'), element: None },
        (Role::Integer, 4..) => Parameter::Integer { name: named('n'), value: None },
        (Role::FirstBlock, 4) => Parameter::Integer { name: named('n'), value: Some(0) },
        (Role::Float, 8) => fixed(ONE_AS_DOUBLE, "1.0"),
        (Role::Float, 4) => fixed(ONE_AS_SINGLE, "1.0f"),
        (Role::Null, _) => fixed(0, "nullptr"),
        // Flags are off.
        _ => fixed(0, "0"),
    }
}

/// A struct's fields in their places, with zeros for those that the entry never reads.
fn braces(fields: &[Scalar], texts: &[&String]) -> String {
    let (mut spelt, mut end) = (Vec::new(), 0);
    for (field, text) in fields.iter().zip(texts).filter(|(field, _)| field.role != Role::Unused) {
        while end < field.offset {
            let bytes =
                [8, 4, 2].into_iter().find(|bytes| end % bytes == 0 && end + bytes <= field.offset).unwrap_or(1);
            spelt.push(typed("0", bytes));
            end += bytes;
        }
        let is_typed = matches!(field.role, Role::Pointer | Role::TensorMap { .. })
            || field.role == Role::Float && field.bytes >= 4;
        spelt.push(if is_typed { text.to_string() } else { typed(text, field.bytes.into()) });
        end += usize::from(field.bytes);
    }
    format!("{{{}}}", spelt.join(", "))
}

fn typed(integer: &str, bytes: usize) -> String {
    match (bytes, integer) {
        (1, _) => format!("(char){integer}"),
        (2, _) => format!("(short){integer}"),
        (4, _) => integer.into(),
        (_, "0") => "0LL".into(),
        _ => format!("(long long){integer}"),
    }
}
