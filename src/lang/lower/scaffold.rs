//! The one-click fix for a kernel that is pasted alone: buffers and a launch, guessed from its parameters.
//!
//! The guess has to run, not to be right. Buffers take no memory, so they err on the large side.

use super::Lowerer;
use super::overload::Generic;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Dialect, Int};
use crate::lang::lexer::{Token, tokenize};
use crate::lang::types::{FLOAT, INT, Type};
use crate::lang::{Fallible, ast, edit};

/// How the kernel maps threads to data.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// One size, and a thread for each element.
    Flat,
    /// Several sizes, or a block for each row.
    Rows,
    Square,
    Ascend,
}

struct Draft<'a> {
    kernel: &'a ast::Function,
    words: Vec<Token>,
    shape: Shape,
    /// The value of each size parameter, and the name of the first.
    size: i64,
    most_threads: Option<u32>,
    first_size: Option<String>,
    constants: Vec<String>,
    /// Each with its element type, and whether that is an integer.
    buffers: Vec<(String, String, bool)>,
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.to_ascii_lowercase().contains(part))
}

impl Draft<'_> {
    /// The value of a `#define` or a constant such as `BLOCK_SIZE`, if it is in this range.
    fn declared(&self, parts: &[&str], range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        self.words.windows(3).filter(|words| has_any(&words[0].text, parts)).find_map(|words| {
            words[if words[1].is("=") { 2 } else { 1 }].text.parse().ok().filter(|value| range.contains(value))
        })
    }

    /// Threads along each axis of a block.
    fn threads(&self) -> i64 {
        let most = self.most_threads.map_or(1024, i64::from);
        match self.shape {
            Shape::Square => self.declared(&["tile", "block"], 2..=32).unwrap_or(16).min(most.isqrt()),
            _ => {
                self.declared(&["block_size", "blocksize", "threads", "block_dim"], 32..=1024).unwrap_or(256).min(most)
            }
        }
    }

    /// Whether every subscript of this pointer is one name, as in `x[i]`.
    fn is_plainly_indexed(&self, name: &str) -> bool {
        let words = &self.kernel.words;
        words.windows(4).filter(|words| &*words[0] == name).all(|words| &*words[1] == "[" && &*words[3] == "]")
    }

    fn text(&self, generics: &str, arguments: &str) -> Vec<String> {
        let mut lines = vec![String::new(), "// The sizes and contents are guesses: put in your own.".into()];
        lines.extend_from_slice(&self.constants);
        let size = self.first_size.clone().unwrap_or(self.size.to_string());
        for (name, element, is_integer) in &self.buffers {
            let exact = self.shape == Shape::Flat && self.first_size.is_some() && self.is_plainly_indexed(name);
            let formula = match *is_integer {
                true if has_any(name, &["ptr", "offset", "start"]) => " = i * 8".into(),
                true if self.shape == Shape::Ascend => " = hash(i) % 1024".into(),
                true => format!(" = hash(i) % {size}"),
                false => String::new(),
            };
            lines.push(format!("buffer {element} {name}[{}]{formula};", if exact { &size } else { "256 * MiB" }));
        }
        let threads = self.threads();
        let blocks = format!("({size} + {}) / {threads}", threads - 1);
        let rows = self.declared(&["block_rows"], 1..=threads).unwrap_or(threads);
        let shared = if self.words.windows(2).any(|pair| pair[0].is("extern") && pair[1].is("__shared__")) {
            ", 16 * KiB"
        } else {
            ""
        };
        let configuration = match self.shape {
            Shape::Flat => format!("{blocks}, {threads}{shared}"),
            Shape::Rows => format!("{size}, {threads}{shared}"),
            Shape::Square => format!("dim3({blocks}, {blocks}), dim3({threads}, {rows}){shared}"),
            Shape::Ascend => "8".into(),
        };
        lines.extend([
            String::new(),
            format!("{}{generics}<<<{configuration}>>>({arguments});", self.kernel.name.text),
            String::new(),
        ]);
        lines
    }
}

impl Lowerer {
    /// The error for a pattern that launches nothing.
    pub fn missing_launch(&mut self, source: &str) -> Diagnostic {
        let Some(kernel) = self.host.kernels.first().cloned() else {
            let error = Diagnostic::error(Span::default(), "the pattern has no kernel");
            return error.with_help("paste a `__global__` function, or start from an example");
        };
        let error = Diagnostic::error(kernel.name.span, format!("`{}` is never launched", kernel.name.text)).with_help(
            format!(
                "declare each buffer, as in `buffer float x[1024];`, then add `{}<<<grid, block>>>(...);`",
                kernel.name.text
            ),
        );
        let outer = self.open_frame(kernel.name.span, None);
        let lines = self.draft(&kernel, source);
        self.close_frame(outer);
        let end = Span::new(source.len() as u32, source.len() as u32);
        match lines {
            Ok(lines) => {
                let (ending, is_open) = (edit::line_break(source), !source.ends_with('\n'));
                error.with_fix("Add buffers and a launch", end, ending.repeat(is_open.into()) + &lines.join(ending))
            }
            Err(cause) => *cause,
        }
    }

    fn draft(&mut self, kernel: &ast::Function, source: &str) -> Fallible<Vec<String>> {
        let uses = |index, axis| kernel.mentions(&[index, ".", axis]);
        let is_flat = ["blockIdx", "blockDim"].iter().any(|first| {
            kernel.mentions(&[first, ".", "x", "*", if *first == "blockIdx" { "blockDim" } else { "blockIdx" }])
        });
        let shape = match kernel.kernel {
            Some(Dialect::Ascend) => Shape::Ascend,
            _ if uses("threadIdx", "y") => Shape::Square,
            _ if is_flat => Shape::Flat,
            _ => Shape::Rows,
        };
        let mut draft = Draft {
            kernel,
            words: tokenize(source),
            shape,
            size: 0,
            most_threads: kernel.launch_bounds.first().and_then(|bound| self.launch_bound(bound)),
            first_size: None,
            constants: Vec::new(),
            buffers: Vec::new(),
        };
        let generics = self.guess_generics(&draft)?;
        let mut parameters = Vec::new();
        for parameter in &kernel.parameters {
            parameters.push((&*parameter.name.text, self.parameter_type(parameter)?.0));
        }
        let sizes = parameters.iter().filter(|parameter| matches!(parameter.1, Type::Int(_))).count();
        (draft.shape, draft.size) = match (shape, sizes) {
            (Shape::Ascend, _) | (Shape::Flat, 0 | 1) => (shape, 1 << 22),
            // Some millions of elements: more than a launch's overhead, and still quick to run.
            _ => (if shape == Shape::Flat { Shape::Rows } else { shape }, if sizes < 3 { 2048 } else { 256 }),
        };
        let arguments: Vec<_> =
            parameters.iter().map(|(name, ty)| self.guess_argument(&mut draft, name, ty, 0)).collect();
        if shape == Shape::Ascend && self.program.device.is_none() {
            draft.constants.insert(0, "device ascend-a2;".into());
        }
        Ok(draft.text(&generics, &arguments.join(", ")))
    }

    /// Defines the kernel's template parameters, and spells those that have no default.
    fn guess_generics(&mut self, draft: &Draft) -> Fallible<String> {
        let parameters = &draft.kernel.generics.parameters;
        let needed = parameters.iter().rposition(|parameter| parameter.default.is_none()).map_or(0, |last| last + 1);
        let guess =
            |ast::TemplateParameter { name, ty, .. }: &ast::TemplateParameter| match ty.as_ref().map(|ty| &*ty.base) {
                None if has_any(&name.text, &["index", "idx"]) => Generic::Type(INT),
                None => Generic::Type(FLOAT),
                Some(ast::Base::Builtin(Type::Bool)) => Generic::Integer(1),
                Some(_) if has_any(&name.text, &["block", "thread", "tile"]) => Generic::Integer(draft.threads()),
                Some(_) => Generic::Integer(4),
            };
        let all = self.define_generics(parameters, parameters[..needed].iter().map(guess).map(Some).collect())?;
        let spelt: Vec<_> = all[..needed].iter().map(|generic| self.spell(generic)).collect();
        Ok(if needed == 0 { String::new() } else { format!("<{}>", spelt.join(", ")) })
    }

    fn guess_argument(&self, draft: &mut Draft, name: &str, ty: &Type, depth: u32) -> String {
        let element = match ty {
            // `GM_ADDR` does not say what it points to.
            Type::Pointer(..) if draft.shape == Shape::Ascend && has_any(name, &["index", "indices", "idx"]) => &INT,
            Type::Pointer(element, _) if **element != Type::Void => element,
            Type::Pointer(..) => &Type::Int(Int { bits: 8, signed: true }),
            Type::Struct(id)
                if let ("GlobalTensor", [Generic::Type(element)]) =
                    (&*self.structs[*id].name, &self.structs[*id].arguments[..]) =>
            {
                element
            }
            Type::Struct(id) if depth < 2 && self.structs[*id].fields.len() <= 32 => {
                let fields = self.structs[*id].fields.iter();
                let fields: Vec<_> = fields
                    .map(|field| self.guess_argument(draft, &field.variable.name.text, &field.ty, depth + 1))
                    .collect();
                return format!("{{{}}}", fields.join(", "));
            }
            Type::Int(int) if int.bits >= 32 && !name.is_empty() => return self.guess_size(draft, name),
            Type::Float(_) => return "1.0f".into(),
            Type::Bool => return "true".into(),
            Type::Int(_) => return "1".into(),
            _ => return "{}".into(),
        };
        let name = if name.is_empty() { "unnamed" } else { name };
        if !self.declares(name) && draft.buffers.iter().all(|buffer| buffer.0 != name) {
            let is_index = matches!(element, Type::Int(int) if int.bits > 8 || draft.shape != Shape::Ascend);
            draft.buffers.push((name.into(), self.layouts.name(element.element()), is_index));
        }
        name.into()
    }

    fn guess_size(&self, draft: &mut Draft, parameter: &str) -> String {
        let mut name = parameter.to_ascii_uppercase();
        if self.declares(&name) {
            return name;
        }
        // The upper-case name may be a macro's, or another parameter's.
        while name != parameter && draft.words.iter().any(|word| word.is(&name))
            || draft.constants.iter().any(|line| line.contains(&format!(" {name} ")))
        {
            name.push('_');
        }
        let value = match draft.shape {
            _ if has_any(parameter, &["offset", "start", "seed"]) => 0,
            Shape::Ascend if has_any(parameter, &["num", "count"]) => 128,
            Shape::Ascend if has_any(parameter, &["tile", "row", "col", "dim"]) => 1024,
            _ => {
                draft.first_size.get_or_insert(name.clone());
                draft.size
            }
        };
        draft.constants.push(format!("const int {name} = {value};"));
        name
    }
}
