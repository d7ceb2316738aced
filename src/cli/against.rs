//! `--against`: a run beside a stored report or a profile, and the verdict of `--fail-over`.

use super::args::Loaded;
use super::disk;
use super::failure::Failure;
use super::summary::{MOST_LAUNCHES, place};
use super::table::Table;
use crate::compare::{self, Beside, Culprit, Difference, Pair, Profile, StoredReport};
use crate::{Diagnostic, Report};

pub enum Other {
    Stored(Box<StoredReport>),
    Measured(Profile),
}

impl Other {
    pub fn read(path: &str) -> Result<Self, Failure> {
        let text = disk::read_text(path)?;
        let json = text.trim_start_matches('\u{feff}').trim_start();
        if json.starts_with('{') && !Profile::is_in(&text) {
            let refuse =
                |error| Failure::usage(format!("`{path}` is not a report from `warmline run --json`: {error}"));
            return serde_json::from_str(json).map(Self::Stored).map_err(refuse);
        }
        let refuse = |error: Diagnostic| Diagnostic { message: format!("`{path}`: {}", error.message), ..error }.into();
        Profile::read(&text).map(Self::Measured).map_err(refuse)
    }

    /// A profile of other kernels is an error, lest a check pass with nothing compared.
    pub fn beside(&self, loaded: &Loaded, report: &Report) -> Result<Beside, Failure> {
        let beside = match self {
            Self::Stored(stored) => compare::beside_stored(&report.into(), stored),
            Self::Measured(profile) => compare::beside_profile(&loaded.job, &report.into(), profile)
                .map_err(|errors| loaded.failure(errors))?,
        };
        if beside.total.is_none() { Err(Failure::usage(beside.summary)) } else { Ok(beside) }
    }

    /// Fails if the time or the DRAM traffic is more than `percent` above the other side's.
    pub fn check(&self, report: &Report, beside: &Beside, percent: f64) -> Result<(), Failure> {
        let share = percent / 100.0;
        let Some(total) = &beside.total else { return Ok(()) };
        if total.growths.is_empty() {
            return Err(Failure::usage("the profile has neither the time nor the DRAM traffic".to_owned()));
        }
        let grown = total.growths.iter().filter(|growth| growth.exceeds(share));
        let grown: Vec<String> = grown.map(|growth| format!("{} grew {}", growth.name, growth.range())).collect();
        if grown.is_empty() {
            return Ok(());
        }
        let failure = Diagnostic::error(None, format!("{}: more than {percent}%", grown.join(", and ")));
        let Self::Stored(stored) = self else { return Err(Failure::growth(failure)) };
        Err(Failure::growth(failure.with_help(match stored.culprit(report, share) {
            Some(Culprit { buffer, growth, access }) => {
                let line = access.map(|access| format!(", most of all at {}", place(access))).unwrap_or_default();
                format!("the {} of `{buffer}` grew {}{line}", growth.name, growth.range())
            }
            None => format!(
                "no link's traffic grew as much, and the run is limited by {}",
                compare::limits_phrase(&report.total.limits)
            ),
        })))
    }
}

pub fn text(loaded: &Loaded, report: &Report, beside: &Beside) -> String {
    let mut parts = vec![format!("{}\n", beside.summary)];
    let pairs = report.launches.iter().zip(&beside.launches).zip(1..);
    let pairs =
        pairs.filter_map(|((launch, pair), number)| Some((format!("{number}. {}", launch.kernel), pair.as_ref()?)));
    let mut pairs: Vec<(String, &Pair)> = pairs.take(MOST_LAUNCHES).collect();
    if report.launches.len() > 1 || pairs.is_empty() {
        pairs.extend(beside.total.iter().map(|total| ("together".to_owned(), total)));
    }
    parts.extend(pairs.iter().map(|(title, pair)| table(title, beside.label, pair).to_string()));
    parts.extend(beside.notes.iter().map(|note| format!("{note}\n")));
    if let (Ok(command), "measured") = (compare::ncu_command(&loaded.job), beside.label) {
        parts.push(format!("This collects every counter that is predicted:\n{command}\n"));
    }
    parts.join("\n")
}

fn table(title: &str, label: &str, pair: &Pair) -> Table {
    let mut table = Table::new(&[title], &["predicted", label, "difference", ""]);
    for Difference { key, label, baseline, current, change, .. } in &pair.differences {
        let remark = if pair.beyond_margin.contains(key) { "beyond the margin" } else { "" };
        table.row([*label, current, baseline, change, remark].map(str::to_owned));
    }
    for (label, predicted) in &pair.only_predicted {
        table.row([*label, predicted, "", "", ""].map(str::to_owned));
    }
    table
}
