//! The bundled examples, each of which answers one question.
//!
//! A file in `examples/` is a pattern under a header of `//! key: value` lines.

use crate::collect::Collect;
use crate::compare::{Choice, Job, Metric, Parts, Pattern, Point, Sweep};
use crate::lang::edit;
use crate::map::Map;
use serde::Serialize;

macro_rules! files {
    ($ending:literal: $($id:literal)*) => { &[$(($id, include_str!(concat!("../../examples/", $id, $ending)))),*] };
}

/// In the gallery's order.
const FILES: &[(&str, &str)] = files![".pattern":
    "lookup"
    "bypass-one" "bypass-module" "scattered-fermi" "scattered-pascal" "kepler-read-only" "spill" "miss-latency"
    "l1-split"
    "a100-capacity" "far-latency" "far-bandwidth" "mig" "blocks-together" "writes-count" "persisting" "hit-ratio"
    "ascend-add" "ascend-reuse" "ascend-what-if" "ascend-tiling" "ascend-capacity"
    "evict-first" "protect-table" "h200-capacity" "l1-capacity" "spill-hopper"
    "decode-gemm" "grouped-order" "paged-attention"
];

/// The PTX that the example of the same name includes.
const MODULES: &[(&str, &str)] = files![".ptx": "decode-gemm" "grouped-order" "paged-attention"];

/// What an H200 did with some of the sweeps: a row for each example, choice and value.
const MEASURED: &str = include_str!("../../examples/measured.csv");

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Example {
    /// Its file's name in `examples/`, without `.pattern`.
    pub id: &'static str,
    /// The heading that it has in the gallery.
    pub topic: &'static str,
    pub question: &'static str,
    /// Two lines.
    pub answer: Vec<&'static str>,
    pub device: &'static str,
    /// The pattern, without the header that holds these fields.
    pub source: &'static str,
    /// Those that it includes, by name.
    pub files: Map<String, &'static str>,
    pub sweep: Sweep,
    /// Its sweep has points from silicon.
    pub measured: bool,
    /// The changes that the answer speaks of, besides the sweep's choices: `TABLE_KB=8 table=default`.
    #[serde(skip)]
    also: Vec<&'static str>,
    /// The answer describes the sweep, so it holds at any value of its constant.
    #[serde(skip)]
    is_about_sweep: bool,
}

/// Every example. The first is the one that the playground opens with.
pub fn all() -> Vec<Example> {
    FILES.iter().map(|&(id, file)| Example::parse(id, file)).collect_vec()
}

pub fn find(id: &str) -> Option<Example> {
    all().into_iter().find(|example| example.id == id)
}

/// The examples that have this code, whatever their hints, constants, settings and device.
fn with_code_of(pattern: &Pattern) -> impl Iterator<Item = Example> {
    let code = Parts::of(pattern.job).code;
    all().into_iter().filter(move |example| Parts::of(&example.job()).code == code)
}

/// The example on this device that the pattern most likely came from.
pub(crate) fn behind(pattern: &Pattern) -> Option<Example> {
    let distance = |example: &Example| example.job().open().ok().map(|own| pattern.changes_from(&own, None).len());
    with_code_of(pattern).filter(|example| example.device == pattern.info.id).min_by_key(distance)
}

/// The points from silicon, if the pattern differs from a measured curve in nothing but this constant.
pub(crate) fn measured(pattern: &Pattern, constant: &str) -> Vec<Point> {
    let curve = |example: Example| {
        let is_measured = |choice: &Choice| {
            let job = choice.apply(&example.job());
            job.open().is_ok_and(|measured| pattern.changes_from(&measured, Some(constant)).is_empty())
        };
        let choice = example.sweep.choices.iter().position(is_measured)?;
        Some(rows(example.id).filter(|(row, _)| *row == choice).map(|(_, point)| point).collect_vec())
    };
    let mut candidates = with_code_of(pattern).filter(|example| example.measured && example.sweep.constant == constant);
    candidates.find_map(curve).unwrap_or_default()
}

fn rows(id: &str) -> impl Iterator<Item = (usize, Point)> {
    MEASURED.lines().filter_map(move |line| {
        let fields = line.strip_prefix(id)?.strip_prefix(',')?.split(',');
        let fields: Vec<i64> = fields.filter_map(|field| field.parse().ok()).collect_vec();
        let &[choice, value, time_ns, gb_per_s, l1_hit, l2_hit] = fields.as_slice() else { return None };
        let [l1_hit, l2_hit] = [l1_hit, l2_hit].map(|permille| Some(permille as f64 / 1000.0));
        let (time_ns, gb_per_s) = (time_ns as f64, Some(gb_per_s as f64));
        Some((choice as usize, Point { value, time_ns, gb_per_s, l1_hit, l2_hit, ..Point::default() }))
    })
}

impl Example {
    pub fn job(&self) -> Job {
        let mut job = Job::from(self.source);
        job.options.files = self.files.iter().map(|(name, &text)| (name.clone(), text.into())).collect();
        job
    }

    /// The pattern, with each file in place of the line that includes it.
    pub fn in_one_text(&self) -> String {
        let inline =
            |text: String, (name, file): (&String, &&str)| text.replace(&format!("#include \"{name}\"\n"), file);
        self.files.iter().fold(self.source.to_owned(), inline)
    }

    /// The example with changes such as `MB=16 data=l1_bypass start=dirty`. Constants are in capitals.
    pub fn with(&self, changes: &str) -> Option<Job> {
        changes.split_whitespace().try_fold(self.job(), |job, change| match change.split_once('=')? {
            (name, value) if name.starts_with(|letter: char| letter.is_ascii_uppercase()) => {
                Some(job.with(name, value.parse().ok()?))
            }
            ("start", start) => {
                let source = edit::apply(&job.source, &edit::set_setting(&job.source, "start", Some(start)));
                Some(Job { source, ..job })
            }
            _ => Some(Choice::parse(change).ok()?.apply(&job)),
        })
    }

    /// The job is the example, or a variant of it that the answer speaks of. Of any other, the answer may be false.
    pub fn answer_holds_for(&self, job: &Job) -> bool {
        let Ok(pattern) = job.open() else { return false };
        let bases = [""].iter().chain(&self.also).filter_map(|changes| self.with(changes));
        let with_choices =
            |base: Job| self.sweep.choices.iter().map(|choice| choice.apply(&base)).chain([base.clone()]).collect_vec();
        let free = self.is_about_sweep.then_some(self.sweep.constant.as_str());
        let is_same =
            |variant: Job| variant.open().is_ok_and(|variant| pattern.changes_from(&variant, free).is_empty());
        bases.flat_map(with_choices).any(is_same)
    }

    fn parse(id: &'static str, file: &'static str) -> Self {
        let is_header = |line: &&str| line.starts_with("//!");
        let source = &file[file.split_inclusive('\n').take_while(is_header).map(str::len).sum()..];
        let each = |key| file.lines().filter_map(move |line| Some(line.strip_prefix(key)?.trim()));
        let one = |key| each(key).next().unwrap_or_default();
        let (constant, values) = one("//! sweep:").split_once(" = ").unwrap_or_default();
        let sweep = Sweep {
            constant: constant.to_owned(),
            values: values.split(' ').filter_map(|value| value.parse().ok()).collect_vec(),
            choices: each("//! choice:").filter_map(|choice| Choice::parse(choice).ok()).collect_vec(),
            metric: match one("//! plot:") {
                "latency_cycles" => Metric::LatencyCycles,
                "gb_per_s" => Metric::GbPerS,
                "l1_hit" => Metric::L1Hit,
                "l2_hit" => Metric::L2Hit,
                _ => Metric::TimeNs,
            },
        };
        Self {
            id,
            topic: one("//! topic:"),
            question: one("//! question:"),
            answer: each("//! answer:").collect_vec(),
            device: one("device ").trim_end_matches(';'),
            source,
            files: MODULES.iter().filter(|module| module.0 == id).map(|(_, ptx)| (format!("{id}.ptx"), *ptx)).collect(),
            sweep,
            measured: rows(id).next().is_some(),
            also: each("//! also:").collect_vec(),
            is_about_sweep: one("//! about:") == "the sweep",
        }
    }
}
