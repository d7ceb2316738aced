//! Searches a device's real hints for those that make a pattern faster.

use crate::compare::{Choice, Job};
use crate::diagnostic::Edit;
use serde::Serialize;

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
    /// The time with no buffer hinted, from which gains are counted.
    pub default_time_ns: f64,
    /// The model's error in time on this device, as a share.
    pub model_error: f64,
    pub estimated: bool,
    pub runs: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suggestion {
    pub label: String,
    pub choice: Choice,
    pub time_ns: f64,
    /// The share of the default's time that it saves.
    pub gain: f64,
    /// The gain is no larger than the model's error.
    pub within_error: bool,
    pub reason: String,
    /// Applies it to the text, in place of the hints there. Empty if the text already has it.
    pub edits: Vec<Edit>,
}
