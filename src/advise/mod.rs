//! Searches a device's real hints, and the constants that the user offers, for changes that make a pattern faster.
//!
//! The search has four stages: the pattern as it stands, and with no hints; the few changes that those reports
//! suggest; the winners combined and trimmed; and the best from the other starting states. It keeps no state and runs
//! nothing. Each call replays it from the outcomes so far, so a caller may run the jobs anywhere, and stop at any time.

mod access;
mod candidates;
mod change;
mod effect;
mod finding;
mod lines;
mod reason;
mod search;
mod starts;
mod tuning;

pub use lines::{LineChange, Place};
pub use tuning::Tuning;

use crate::compare::{Choice, Job, Outcome};
use crate::diagnostic::{Diagnostic, Edit};
use crate::map::Map;
use change::Change;
use finding::Findings;
use search::Search;
use serde::Serialize;

const MOST_CANDIDATES: usize = 9;
const MOST_REFINEMENTS: usize = 5;

/// What the search needs next.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Round {
    /// Run these, append their outcomes in order, and ask again.
    Run {
        jobs: Vec<Job>,
    },
    Done {
        advice: Advice,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Advice {
    /// The finding in a sentence or two, also when there is nothing to suggest.
    pub summary: String,
    /// Best first.
    pub suggestions: Vec<Suggestion>,
    /// The time of the text as it stands, from which gains are counted.
    pub written_time_ns: f64,
    /// The time with no hint on any buffer or in the kernel.
    pub default_time_ns: f64,
    /// The margin of the text's time, as a share.
    pub time_margin: f64,
    /// The margin of a difference between two times. A smaller gain is not trusted.
    pub model_error: f64,
    pub estimated: bool,
    pub runs: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suggestion {
    /// Each thing that it changes in the text.
    pub label: String,
    /// All the hints that the pattern then has.
    pub choice: Choice,
    pub time_ns: f64,
    pub time_margin: f64,
    /// The share of the text's time that it saves.
    pub gain: f64,
    /// "29% faster"
    pub effect: String,
    /// From the pattern's own start the gain is within the margin. It is listed for its gain from another.
    pub within_error: bool,
    pub reason: String,
    /// What the gain depends on.
    pub caveats: Vec<String>,
    /// What to change in real code.
    pub lines: Vec<LineChange>,
    /// These apply it to the pattern's text, and `files` has the new text of any other file that changes.
    pub edits: Vec<Edit>,
    pub files: Map<String, String>,
}

/// The next jobs to run, or the advice. `outcomes` has an entry for each job so far, `None` for one that failed.
/// The first job is the one given.
pub fn next(job: &Job, outcomes: &[Option<Outcome>]) -> Result<Round, Vec<Diagnostic>> {
    next_with_tuning(job, &[], outcomes)
}

/// As [`next`], and it also tries other values of these constants.
pub fn next_with_tuning(job: &Job, tunings: &[Tuning], outcomes: &[Option<Outcome>]) -> Result<Round, Vec<Diagnostic>> {
    let pattern = job.open()?;
    let tuned = tuning::changes(&pattern, tunings)?;
    let unhinted = Change::from(pattern.unhinted());
    let mut search = Search::new(&pattern, outcomes);
    search.add([Change::default(), unhinted.clone()], usize::MAX);
    if let Some(round) = search.pending() {
        return Ok(round);
    }
    let (Some(written), Some(plain)) = (search.outcome(&Change::default()), search.outcome(&unhinted)) else {
        return Err(vec![Diagnostic::error(None, "the pattern must run to its end before it can get advice")]);
    };

    search.add(candidates::propose(&pattern, &plain.total), MOST_CANDIDATES);
    search.add(tuned, usize::MAX);
    if let Some(round) = search.pending() {
        return Ok(round);
    }
    search.add(search.refinements(written, plain), MOST_REFINEMENTS);
    if let Some(round) = search.pending() {
        return Ok(round);
    }
    let findings = Findings::new(&search, written, plain);
    for checks in [Findings::first_checks, Findings::promising_checks, Findings::last_checks] {
        search.add(checks(&findings, &search), usize::MAX);
        if let Some(round) = search.pending() {
            return Ok(round);
        }
    }
    Ok(Round::Done { advice: findings.advice(&search) })
}
