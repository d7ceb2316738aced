//! A run beside what the profiler measured, or beside a report that was stored.

use super::counts::{self, Counts, DRAM_BYTES};
use super::difference::{Difference, between, worded};
use super::pairs::pair_from_the_end;
use super::stored::{Growth, StoredLaunch, StoredReport};
use super::{Job, Pattern, Profile, Unit, Verdict, listed, pair_by_name};
use crate::collect::Collect;
use crate::ir::{Dialect, Start, Step};
use crate::{Diagnostic, ptx};
use serde::Serialize;

/// The profiler also counts code, constants and its own traffic, so smaller differences in bytes mean nothing.
const BACKGROUND_BYTES: f64 = 64.0 * 1024.0;
/// A list in a sentence counts what it has beyond these.
const MOST_NAMED: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Beside {
    /// "measured" or "stored".
    pub label: &'static str,
    /// "Measured 59.2 µs. The prediction is 5% faster, within its margin."
    pub summary: String,
    /// One for each of the run's launches, absent where the other side has no such launch.
    pub launches: Vec<Option<Pair>>,
    /// Of the launches that have a pair. For a stored report, of all.
    pub total: Option<Pair>,
    /// What explains a difference, or limits the comparison.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pair {
    /// The other side's, by their paths in `Counters`. What it lacks is absent.
    pub figures: Counts,
    pub differences: Vec<Difference>,
    /// The keys of those in which a prediction is further from its measurement than the margin.
    pub beyond_margin: Vec<&'static str>,
    /// The label and the value of each figure that the other side lacks.
    pub only_predicted: Vec<(&'static str, String)>,
    /// The time and the DRAM traffic, which a build can be held to.
    #[serde(skip)]
    pub growths: Vec<Growth>,
}

impl Pair {
    fn new(other: &Counts, ours: &Counts, margin: Option<f64>) -> Self {
        let (figures, ours) = (counts::with_figures(other), counts::with_figures(ours));
        let differences = between(&|key| figures.get(key).copied(), &|key| ours.get(key).copied());
        let is_beyond = |key: &&str| margin.is_some_and(|margin| is_beyond(key, figures[*key], ours[*key], margin));
        let beyond_margin = differences.iter().map(|difference| difference.key).filter(is_beyond).collect_vec();
        let only_predicted = worded(&|key| ours.get(key).copied().filter(|_| !figures.contains_key(key)));
        let growth = |(key, name, unit)| Some(Growth { name, unit, before: *figures.get(key)?, now: ours[key] });
        let held = [("time_ns", "the time", Unit::Nanoseconds), (DRAM_BYTES, "DRAM traffic", Unit::Bytes)];
        let growths = held.into_iter().filter_map(growth).collect_vec();
        Self { figures, differences, beyond_margin, only_predicted, growths }
    }

    pub fn difference(&self, key: &str) -> Option<&Difference> {
        self.differences.iter().find(|difference| difference.key == key)
    }
}

/// The margin is that of a time. It is a share of the prediction, or for a rate that many points.
fn is_beyond(key: &str, measured: f64, predicted: f64, margin: f64) -> bool {
    let allowed = match key {
        _ if key.starts_with("rates.") => margin,
        _ if key.contains("bytes") => BACKGROUND_BYTES.max(margin * predicted),
        _ => margin * predicted,
    };
    (measured - predicted).abs() > allowed
}

/// Pairs each launch with the profile's launch of that kernel.
pub fn beside_profile(job: &Job, run: &StoredReport, profile: &Profile) -> Result<Beside, Vec<Diagnostic>> {
    let pattern = job.open()?;
    let our_kernels: Vec<String> = run.launches.iter().map(|launch| plain_name(&launch.kernel)).collect_vec();
    let their_kernels: Vec<String> = profile.launches.iter().map(|launch| plain_name(&launch.kernel)).collect_vec();
    let places = match pattern.program.start {
        // A steady start stands for the last pass of a loop.
        Start::Steady => pair_from_the_end(&our_kernels, &their_kernels),
        _ => pair_by_name(&our_kernels, &their_kernels),
    };
    let ours: Vec<Counts> = run.launches.iter().map(|launch| counts::predicted(&launch.counters)).collect_vec();
    let theirs = |place: usize| &profile.launches[place].counts;
    let pair = |((place, ours), launch): ((&Option<usize>, _), &StoredLaunch)| {
        Some(Pair::new(theirs((*place)?), ours, Some(launch.time_margin)))
    };
    let launches: Vec<Option<Pair>> = places.iter().zip(&ours).zip(&run.launches).map(pair).collect_vec();

    let margin = Some(run.total.time_margin);
    let paired = places.iter().zip(&ours).filter_map(|(place, ours)| Some((theirs((*place)?), ours)));
    let (measured, predicted): (Vec<_>, Vec<_>) = paired.unzip();
    let total = (!measured.is_empty()).then(|| Pair::new(&counts::sum(&measured), &counts::sum(&predicted), margin));
    let summary = match &total {
        Some(total) => measured_summary(total, measured.len(), run.launches.len()),
        None => format!("The profile has no launch of {}, only of {}.", some_of(&our_kernels), some_of(&their_kernels)),
    };

    let mut notes = vec![];
    notes.extend(device_note(&pattern, profile));
    notes.extend(beyond_margin_notes(&our_kernels, &launches));
    notes.extend(flush_note(&pattern, run, profile, &launches));
    for ((launch, place), kernel) in pattern.program.launches().zip(&places).zip(&our_kernels) {
        let blocks: f64 = launch.grid.iter().copied().map(f64::from).product();
        if let Some(measured) = place.and_then(|place| profile.launches[place].blocks).filter(|&other| other != blocks)
        {
            notes.push(format!("`{kernel}` was measured with {measured} blocks, and has {blocks} here."));
        }
    }
    if total.is_some() {
        notes.extend(unpaired_notes(&our_kernels, &their_kernels, &places, "The profile"));
    }
    if launches
        .iter()
        .flatten()
        .flat_map(|pair| &pair.figures)
        .any(|(key, &rate)| key.starts_with("rates.") && rate > 1.01)
    {
        notes.push(
            "A measured hit rate is above 100%, as the profiler counted its parts in different passes.".to_owned(),
        );
    }
    notes.dedup();
    Ok(Beside { label: "measured", summary, launches, total, notes })
}

/// A stored report's totals count whole, as a launch that came or went is a change too.
pub fn beside_stored(run: &StoredReport, stored: &StoredReport) -> Beside {
    let kernels = |report: &StoredReport| report.launches.iter().map(|l| l.kernel.clone()).collect_vec();
    let (ours, theirs) = (kernels(run), kernels(stored));
    let places = pair_by_name(&ours, &theirs);
    let pair = |stored, ours| Pair::new(&counts::predicted(stored), &counts::predicted(ours), None);
    let launches = places.iter().zip(&run.launches);
    let launches = launches.map(|(place, ours)| Some(pair(&stored.launches[(*place)?].counters, &ours.counters)));
    let total = pair(&stored.total.counters, &run.total.counters);

    let phrase =
        |key| total.difference(key).map(|one| format!("{} ({})", one.baseline, one.change)).unwrap_or_default();
    let summary = format!("The stored report has {}, and {} of DRAM traffic.", phrase("time_ns"), phrase(DRAM_BYTES));
    let mut notes = unpaired_notes(&ours, &theirs, &places, "The stored report");
    if stored.model != run.model {
        notes.push(
            "The stored report was made with another version of the model, so its figures may have moved.".into(),
        );
    }
    if stored.device != run.device {
        notes.push(format!("The stored report is for `{}`, and this run for `{}`.", stored.device, run.device));
    }
    if stored.estimated != run.estimated {
        notes.push("One side is an estimate, and the other is exact.".to_owned());
    }
    Beside { label: "stored", summary, launches: launches.collect_vec(), total: Some(total), notes }
}

/// The command that collects the model's counters, with the caches treated as the pattern treats them.
pub fn ncu_command(job: &Job) -> Result<String, Vec<Diagnostic>> {
    let pattern = job.open()?;
    if pattern.info.dialect != Dialect::Cuda {
        return Err(vec![Diagnostic::error(None, format!("Nsight Compute cannot profile the {}", pattern.info.name))]);
    }
    // Replaying one kernel would leave it its own data in L2, in place of that of the launch before.
    let caches = if carries_caches(&pattern) { "none --replay-mode application" } else { "all" };
    let metrics = counts::metrics(pattern.info.l2_partitions > 1).join(",");
    Ok(format!("ncu --csv --clock-control none --cache-control {caches} --metrics {metrics} ./program > profile.csv"))
}

/// Some launch finds in L2 what earlier work left there.
fn carries_caches(pattern: &Pattern) -> bool {
    pattern.program.start != Start::Cold
        || pattern.program.steps.windows(2).any(|steps| matches!(steps, [Step::Launch(_), Step::Launch(_)]))
}

fn measured_summary(total: &Pair, paired: usize, launches: usize) -> String {
    let part = if paired < launches { format!(" for {paired} of the {launches} launches") } else { String::new() };
    let Some(time) = total.difference("time_ns") else { return format!("Measured{part}, but not the time.") };
    let verdict = match time.verdict {
        Verdict::Same => "the same".to_owned(),
        _ if total.beyond_margin.contains(&time.key) => format!("{}, beyond its margin", time.change),
        _ => format!("{}, within its margin", time.change),
    };
    format!("Measured {}{part}. The prediction is {verdict}.", time.baseline)
}

fn device_note(pattern: &Pattern, profile: &Profile) -> Option<String> {
    let (name, architecture) = (&pattern.device.name, pattern.device.figures.cuda_arch);
    let ours = format!("{}.{}", architecture / 100, architecture / 10 % 10);
    let theirs = profile.compute_capability.as_ref().filter(|&theirs| *theirs != ours)?;
    Some(format!("The profile is of a GPU of compute capability {theirs}, and the prediction is for the {name}."))
}

fn beyond_margin_notes(kernels: &[String], launches: &[Option<Pair>]) -> Vec<String> {
    let describe = |(kernel, pair): (&String, &Option<Pair>)| {
        let pair = pair.as_ref().filter(|pair| !pair.beyond_margin.is_empty())?;
        let figures = pair.beyond_margin.iter().filter_map(|key| pair.difference(key));
        let figures = figures.map(|d| format!("{} {}, measured {}", d.label, d.current, d.baseline)).collect_vec();
        Some(format!("Beyond the margin in `{kernel}`: {}.", figures.join("; ")))
    };
    let mut notes: Vec<String> = kernels.iter().zip(launches).filter_map(describe).collect_vec();
    if let more @ 1.. = notes.len().saturating_sub(MOST_NAMED) {
        notes.truncate(MOST_NAMED);
        notes.push(format!("Further launches that are beyond the margin: {more}."));
    }
    notes
}

/// The profile does not record a flush. It shows in DRAM reads of what an earlier launch should have left in L2.
fn flush_note(pattern: &Pattern, run: &StoredReport, profile: &Profile, pairs: &[Option<Pair>]) -> Option<String> {
    if profile.keeps_caches || !carries_caches(pattern) || pairs.iter().all(Option::is_none) {
        return None;
    }
    let evidence = run.launches.iter().zip(pairs).skip(usize::from(pattern.program.start == Start::Cold)).find_map(
        |(launch, pair)| {
            let (counters, figures) = (&launch.counters, &pair.as_ref()?.figures);
            let all_but_writes = || Some(figures.get(DRAM_BYTES)? - counters.bytes.l2_to_dram);
            let measured = figures.get("bytes.dram_to_l2").copied().or_else(all_but_writes)?;
            let (predicted, kernel) = (counters.bytes.dram_to_l2, plain_name(&launch.kernel));
            let from_l2 = 32.0 * (counters.served_by_l2 + counters.served_by_far_l2);
            let excess = measured - predicted;
            let [measured, shown] = [measured, predicted].map(|bytes| Unit::Bytes.format(bytes));
            (excess > BACKGROUND_BYTES.max(predicted / 2.0) && excess <= from_l2 + BACKGROUND_BYTES)
                .then(|| format!("`{kernel}` read {measured} from DRAM, against {shown} with L2 left as it was"))
        },
    );
    let finding = match evidence {
        Some(evidence) => format!(
            "The profiler seems to have flushed the caches between launches, as it does by default: {evidence}."
        ),
        None => {
            "Unless it was told not to, the profiler flushed the caches between launches, and the pattern does not."
                .into()
        }
    };
    Some(format!("{finding} Profile with `--cache-control none`, or give each launch a cold L2 with `flush_l2();`."))
}

fn unpaired_notes(ours: &[String], theirs: &[String], places: &[Option<usize>], other: &str) -> Vec<String> {
    let mut left_over: Vec<Option<&String>> = theirs.iter().map(Some).collect_vec();
    places.iter().flatten().for_each(|&place| left_over[place] = None);
    let only_theirs: Vec<String> = left_over.into_iter().flatten().cloned().collect_vec();
    let only_ours: Vec<String> =
        ours.iter().zip(places).filter(|(_, place)| place.is_none()).map(|(k, _)| k.clone()).collect_vec();
    let sides = [(only_ours, "lacks launches of"), (only_theirs, "has further launches of")];
    let unpaired = sides.into_iter().filter(|(kernels, _)| !kernels.is_empty());
    unpaired.map(|(kernels, verb)| format!("{other} {verb} {}.", some_of(&kernels))).collect_vec()
}

/// The first few kernels, each once.
fn some_of(kernels: &[String]) -> String {
    let mut names: Vec<String> = vec![];
    for name in kernels.iter().map(|kernel| format!("`{kernel}`")) {
        if names.len() <= MOST_NAMED && !names.contains(&name) {
            names.push(if names.len() < MOST_NAMED { name } else { "others".to_owned() });
        }
    }
    listed(&names.iter().map(String::as_str).collect_vec())
}

/// `gemm` for `void blas::gemm<half, (int)4>(const half *)`, as the two sides spell all but that differently.
fn plain_name(kernel: &str) -> String {
    let mut depth = 0;
    let is_outside = |&character: &char| {
        depth += i32::from("<(".contains(character));
        let outside = depth == 0;
        depth -= i32::from(">)".contains(character));
        outside
    };
    let outside: String = ptx::names::short(kernel).chars().filter(is_outside).collect();
    outside.trim().rsplit([' ', ':']).next().unwrap_or_default().to_owned()
}
