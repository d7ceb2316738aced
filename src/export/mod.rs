//! A pattern's hints as code for real toolchains. A what-if is never exported.

mod accesses;
mod benchmark;
mod element;
mod expand;
mod host;
mod instruction;
mod module;
mod plan;
mod ptx;
mod settings;
mod snippets;
mod source;

pub(crate) use {instruction::hint_access, source::is_from_triton};

use crate::Diagnostic;
use crate::collect::Collect;
use crate::compare::Job;
use crate::hint::{Hint, HintKind};
use crate::ir::Dialect;
use crate::lang::lexer::tokenize;
use crate::sort::sort;
use plan::Plan;
use serde::Serialize;
use snippets::Hinted;

/// The first architectures, as `__CUDA_ARCH__` numbers them, with the cache intrinsics and with Triton.
const INTRINSICS_SINCE: u32 = 320;
const TRITON_SINCE: u32 = 700;

const NO_HINT: &str = "No buffer has a hint.";

const CUB_HEADERS: [&str; 2] =
    ["cub/iterator/cache_modified_input_iterator.cuh", "cub/iterator/cache_modified_output_iterator.cuh"];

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
    /// For a pattern whose kernels are PTX.
    Source,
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
    pub const ALL: [Self; 8] = [
        Self::Source,
        Self::Intrinsics,
        Self::Ptx,
        Self::Cub,
        Self::Triton,
        Self::Window,
        Self::Ascend,
        Self::Benchmark,
    ];

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// Whether it is device code for nvcc.
    fn is_cuda(self) -> bool {
        matches!(self, Self::Intrinsics | Self::Ptx | Self::Cub)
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
            Self::Source => ["source", "Change to the source", "changes.txt"],
            Self::Benchmark => ["benchmark", "CUDA benchmark", "benchmark.cu"],
        }
    }
}

/// Every form for the device's dialect, with the benchmark last.
pub fn all(job: &Job) -> Result<Vec<Export>, Vec<Diagnostic>> {
    let plan = Plan::new(job)?;
    let text = expand::expanded(job);
    let declarations = host::buffers(&tokenize(&text));
    let declared = |name: &str| declarations.iter().find(|found| found.name == name).map_or("", |found| &found.element);
    let hinted = |number| Hinted::new(&plan, number, declared(&plan.buffer(number).name));
    let buffers: Vec<Hinted> = (0..plan.hints.len()).map(hinted).collect_vec();
    let is_compiled = plan.pattern.program.kernels.iter().any(|kernel| kernel.optimised);
    let export = |form: Form| {
        let mut notes = plan.notes.clone();
        let [_, mut title, mut file_name] = form.words();
        let code = match form {
            Form::Ptx if is_compiled => {
                (title, file_name) = ("PTX with the hints", "hinted.ptx");
                closed(module::modules(&plan, &mut notes), &plan, &mut notes)
            }
            Form::Source => closed(source::source(&plan, &buffers, &mut notes), &plan, &mut notes),
            Form::Benchmark if is_compiled => {
                notes = vec![
                    "The benchmark is for kernels in CUDA C++. Time the exported PTX in your own program.".to_owned(),
                ];
                None
            }
            Form::Benchmark => benchmark::benchmark(&plan, &text, &mut notes),
            _ => snippets(form, &plan, &buffers, &mut notes),
        };
        Export { form, title, file_name, code, notes }
    };
    let suits = |form: &Form| match form {
        Form::Source => is_compiled,
        _ => (*form == Form::Ascend) == (plan.device.dialect == Dialect::Ascend),
    };
    Ok(Form::ALL.into_iter().filter(suits).map(export).collect_vec())
}

/// Adds the last notes of a form that changes compiled kernels.
fn closed(code: Option<String>, plan: &Plan, notes: &mut Vec<String>) -> Option<String> {
    notes.extend(settings::note_on_window(plan));
    if code.is_some() {
        notes.extend(settings::notes_on_host(plan));
        notes.extend(settings::note_on_the_rest(plan));
    } else {
        notes.extend(plan.notes_on_own_hints());
        notes.extend(notes.is_empty().then(|| NO_HINT.to_owned()));
    }
    code
}

fn snippets(form: Form, plan: &Plan, buffers: &[Hinted], notes: &mut Vec<String>) -> Option<String> {
    if let Some(why) = why_unavailable(form, plan) {
        notes.push(why);
        return None;
    }
    let mut parts = settings::code(form, plan);
    let mut headers = if form == Form::Cub { CUB_HEADERS.to_vec() } else { vec![] };
    let (mut expressed, mut missing) = (vec![], vec![]);
    for buffer in buffers {
        let snippet = buffer.snippet(form);
        // The window goes with any of the other forms.
        let belongs = |hint: &&Hint| (hint.kind == HintKind::L2Persist) == (form == Form::Window);
        let unexpressed = buffer.hints.iter().filter(belongs).filter(|hint| !snippet.expressed.contains(hint));
        missing.extend(unexpressed.map(|hint| format!("{hint} on {}", buffer.name)));
        if !snippet.code.is_empty() {
            headers.extend(buffer.elements.iter().filter_map(|element| element.header).filter(|_| form.is_cuda()));
            parts.push(snippet.code);
            expressed.extend(snippet.expressed.iter().map(|hint| hint.kind));
        }
    }
    if !missing.is_empty() {
        notes.push(format!("This form leaves out {}. Inline PTX can express any of them.", missing.join(", ")));
    }
    if form != Form::Window {
        notes.extend(plan.notes_on_own_hints());
        notes.extend(settings::note_on_window(plan));
    }
    if parts.is_empty() {
        let nothing = if form == Form::Window { "No buffer has l2_persist." } else { NO_HINT };
        notes.extend(notes.is_empty().then(|| nothing.to_owned()));
        return None;
    }
    if form == Form::Triton {
        notes.extend(notes_on_triton(&expressed));
        notes.extend(settings::notes_on_host(plan));
    }
    notes.extend(settings::note_on_the_rest(plan));
    sort(&mut headers);
    headers.dedup();
    let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    Some([includes].into_iter().chain(parts).filter(|part| !part.is_empty()).join("\n"))
}

fn why_unavailable(form: Form, plan: &Plan) -> Option<String> {
    let (arch, id) = (plan.device.figures.cuda_arch, plan.device.id.escape_debug());
    match form {
        Form::Intrinsics if arch < INTRINSICS_SINCE => {
            Some(format!("The intrinsics need compute capability 3.2, which {id} lacks. Use inline PTX."))
        }
        Form::Triton if arch < TRITON_SINCE => Some(format!("Triton does not compile for {id}.")),
        _ => None,
    }
}

fn notes_on_triton(expressed: &[HintKind]) -> impl Iterator<Item = String> {
    use HintKind::*;
    let has = |kinds: [HintKind; 2]| kinds.iter().any(|kind| expressed.contains(kind));
    let notes = [
        (has([L2EvictFirst, L2EvictLast]), "Triton's eviction_policy also gives L1 that priority."),
        (has([LdCs, LdCv]), "Triton 3.9 takes `.cs` and `.cv` on a load. An older one may refuse or drop them."),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned())
}
