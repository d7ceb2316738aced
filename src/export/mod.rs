//! A pattern's hints as code for real toolchains. A what-if is never exported.

mod accesses;
mod benchmark;
mod element;
mod expand;
mod host;
mod ptx;
mod snippets;

use crate::Diagnostic;
use crate::compare::{Job, Pattern};
use crate::device::Support;
use crate::hint::{Hint, HintKind};
use crate::ir::{Dialect, Dlcm};
use crate::lang::lexer::tokenize;
use crate::passes::points_to::uses;
use element::Element;
use serde::Serialize;
use snippets::Hinted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Intrinsics,
    Ptx,
    Cub,
    Triton,
    Window,
    Ascend,
    Benchmark,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Export {
    pub form: Form,
    pub title: &'static str,
    pub file_name: &'static str,
    /// Absent when this form can express none of the hints.
    pub code: Option<String>,
    /// Each thing that the code leaves out, and why.
    pub notes: Vec<String>,
}

impl Form {
    pub const ALL: [Self; 7] =
        [Self::Intrinsics, Self::Ptx, Self::Cub, Self::Triton, Self::Window, Self::Ascend, Self::Benchmark];

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// Its name, title and file name.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Intrinsics => ["intrinsics", "CUDA intrinsics", "intrinsics.cuh"],
            Self::Ptx => ["ptx", "Inline PTX", "ptx.cuh"],
            Self::Cub => ["cub", "CUB", "cub.cuh"],
            Self::Triton => ["triton", "Triton", "hints.py"],
            Self::Window => ["window", "Access policy window", "window.cuh"],
            Self::Ascend => ["ascend", "Ascend C", "hints.cpp"],
            Self::Benchmark => ["benchmark", "CUDA benchmark", "benchmark.cu"],
        }
    }
}

/// Every form for the device's dialect, with the benchmark last.
pub fn all(job: &Job) -> Result<Vec<Export>, Vec<Diagnostic>> {
    let pattern = job.open()?;
    let text = expand::expanded(&job.source_with_constants());
    let tokens = tokenize(&text);
    let declarations = host::buffers(&tokens);
    let (buffers, left_out) = hinted(&pattern, &declarations);
    let export = |form: Form| {
        let mut notes = left_out.clone();
        let code = match form {
            Form::Benchmark => benchmark::benchmark(&pattern, &buffers, &text, &mut notes),
            _ => snippets(form, &pattern, &buffers, &mut notes),
        };
        let [_, title, file_name] = form.words();
        Export { form, title, file_name, code, notes }
    };
    let suits = |form: &Form| (*form == Form::Ascend) == (pattern.info.dialect == Dialect::Ascend);
    Ok(Form::ALL.into_iter().filter(suits).map(export).collect())
}

/// Each buffer with the hints that its device takes, and a note for each of the others.
fn hinted<'a>(pattern: &'a Pattern, declarations: &'a [host::Declaration]) -> (Vec<Hinted<'a>>, Vec<String>) {
    let (mut buffers, mut notes) = (vec![], vec![]);
    for (buffer, uses) in pattern.program.buffers.iter().zip(uses(&pattern.program)) {
        let (name, device) = (buffer.name.as_str(), &pattern.info.id);
        let mut hints = buffer.hints.clone();
        hints.retain(|hint| {
            let why = match pattern.info.hints[&hint.kind] {
                Support::WhatIf => "is a what-if",
                Support::Ignored if pattern.info.dialect == Dialect::Ascend => "has no effect",
                _ => return true,
            };
            notes.push(format!("{hint} on {name} {why} on {}, so it is left out.", device.escape_debug()));
            false
        });
        let declared = declarations.iter().find(|found| found.name == name).map_or("", |found| &found.element);
        let (element, bytes) =
            (Element::of(declared, buffer.element_bytes), buffer.length * u64::from(buffer.element_bytes));
        buffers.push(Hinted { name, declared, element, bytes, hints, uses });
    }
    (buffers, notes)
}

fn snippets(form: Form, pattern: &Pattern, buffers: &[Hinted], notes: &mut Vec<String>) -> Option<String> {
    let mut parts: Vec<String> = settings(form, pattern).into_iter().collect();
    let mut headers = if form == Form::Cub { CUB_HEADERS.to_vec() } else { vec![] };
    let mut missing = vec![];
    for buffer in buffers {
        let snippet = buffer.snippet(form);
        // The window goes with any of the other forms.
        let belongs = |hint: &&Hint| (hint.kind == HintKind::L2Persist) == (form == Form::Window);
        let unexpressed = buffer.hints.iter().filter(belongs).filter(|hint| !snippet.expressed.contains(&hint.kind));
        missing.extend(unexpressed.map(|hint| format!("{hint} on {}", buffer.name)));
        if !snippet.code.is_empty() {
            let is_device_code = matches!(form, Form::Intrinsics | Form::Ptx | Form::Cub);
            headers.extend(buffer.element.header.filter(|header| is_device_code && !headers.contains(header)));
            parts.push(snippet.code);
        }
    }
    if !missing.is_empty() {
        notes.push(format!("This form leaves out {}. Inline PTX can express any of them.", missing.join(", ")));
    }
    if form != Form::Window && buffers.iter().any(|buffer| buffer.find(HintKind::L2Persist).is_some()) {
        notes.push("l2_persist is set on the host: see the access policy window.".to_owned());
    }
    if parts.is_empty() {
        let nothing = if form == Form::Window { "No buffer has l2_persist." } else { "No buffer has a hint." };
        notes.extend(notes.is_empty().then(|| nothing.to_owned()));
        return None;
    }
    if !headers.is_empty() {
        parts.insert(0, headers.iter().map(|header| format!("#include <{header}>\n")).collect());
    }
    if form == Form::Triton && parts.iter().any(|part| part.contains("eviction_policy")) {
        notes.push("Triton's eviction_policy also gives L1 that priority.".to_owned());
    }
    Some(parts.join("\n"))
}

const CUB_HEADERS: [&str; 2] =
    ["cub/iterator/cache_modified_input_iterator.cuh", "cub/iterator/cache_modified_output_iterator.cuh"];

/// The code for a setting that belongs with a form's hints.
fn settings(form: Form, pattern: &Pattern) -> Option<String> {
    match form {
        Form::Intrinsics => dlcm_flag(pattern).map(|flag| format!("// Compile with{flag}\n")),
        Form::Window if pattern.has(HintKind::L2Persist) => pattern.set_aside().map(|bytes| {
            let call = format!("cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, {bytes})");
            format!("cudaError_t set_l2_aside() {{ return {call}; }}\n")
        }),
        _ => None,
    }
}

fn dlcm_flag(pattern: &Pattern) -> Option<&'static str> {
    let dlcm = pattern.launches().find_map(|launch| launch.settings.dlcm)?;
    Some(if dlcm == Dlcm::Ca { " -Xptxas -dlcm=ca" } else { " -Xptxas -dlcm=cg" })
}
