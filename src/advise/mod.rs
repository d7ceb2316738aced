//! Searches a device's real hints for those that make a pattern faster.
//!
//! The search has three rounds: the pattern with no hints; the few changes that its report suggests; and then
//! the winners combined and trimmed. It keeps no state and runs nothing. Each call replays it from the outcomes so
//! far, so a caller may run the jobs anywhere, and stop at any time.

mod candidates;
mod reason;

use crate::compare::{Choice, Job, Outcome, Pattern, Unit, limit_name};
use crate::diagnostic::{Diagnostic, Edit};
use serde::Serialize;

const MOST_CANDIDATES: usize = 7;
const MOST_REFINEMENTS: usize = 4;
const MOST_SUGGESTIONS: usize = 4;

/// A hint that saves a smaller share of the time is not worth its place in the code.
const WORTHWHILE: f64 = 0.02;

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

/// The next jobs to run, or the advice. `outcomes` has an entry for each job so far, `None` for one that failed.
pub fn next(job: &Job, outcomes: &[Option<Outcome>]) -> Result<Round, Vec<Diagnostic>> {
    let pattern = job.open()?;
    let mut search = Search { pattern: &pattern, unhinted: pattern.unhinted(), choices: vec![], outcomes };
    let written = Some(pattern.choice().without_defaults()).filter(|_| pattern.has_only_real_hints());
    if let Some(round) = search.add([Choice::default()].into_iter().chain(written).collect(), 2) {
        return Ok(round);
    }
    let Some(default) = &outcomes[0] else {
        return Err(vec![Diagnostic::error(None, "the pattern must run to its end before it can get advice")]);
    };
    let round = search.add(candidates::propose(&pattern, &default.total), MOST_CANDIDATES);
    let round = round.or_else(|| search.add(search.refinements(default), MOST_REFINEMENTS));
    Ok(round.unwrap_or_else(|| Round::Done { advice: search.advice(default) }))
}

struct Search<'a> {
    pattern: &'a Pattern<'a>,
    unhinted: Choice,
    /// Each is laid over `unhinted`, and has the outcome of the same index.
    choices: Vec<Choice>,
    outcomes: &'a [Option<Outcome>],
}

type Trial<'a> = (&'a Choice, &'a Outcome);

fn time(outcome: &Outcome) -> f64 {
    outcome.total.counters.time_ns
}

impl Search<'_> {
    /// Adds up to `most` new choices, and asks for any run that has no outcome yet.
    fn add(&mut self, choices: Vec<Choice>, most: usize) -> Option<Round> {
        let end = self.choices.len() + most;
        for choice in choices {
            if self.choices.len() < end && !self.choices.contains(&choice) && self.job(&choice).compile().is_ok() {
                self.choices.push(choice);
            }
        }
        let jobs: Vec<Job> = self.choices.iter().skip(self.outcomes.len()).map(|choice| self.job(choice)).collect();
        (!jobs.is_empty()).then_some(Round::Run { jobs })
    }

    fn job(&self, choice: &Choice) -> Job {
        self.unhinted.merged(choice).apply(self.pattern.job)
    }

    /// The trials that beat the default, fastest first.
    fn winners(&self, default: &Outcome) -> Vec<Trial<'_>> {
        let mut winners: Vec<Trial> = vec![];
        for (choice, outcome) in self.choices.iter().zip(self.outcomes) {
            if let Some(outcome) = outcome.as_ref().filter(|o| time(o) < (1.0 - WORTHWHILE) * time(default)) {
                winners.insert(winners.partition_point(|(_, other)| time(other) <= time(outcome)), (choice, outcome));
            }
        }
        winners
    }

    /// The best choice together with each of the next two, and then without each of its hints.
    fn refinements(&self, default: &Outcome) -> Vec<Choice> {
        let winners = self.winners(default);
        let Some(((best, _), others)) = winners.split_first() else { return vec![] };
        let combined = others.iter().take(2).map(|(other, _)| other.merged(best));
        let trimmed = best.hints.keys().map(|buffer| {
            let mut fewer = Choice::clone(best);
            fewer.hints.remove(buffer);
            fewer
        });
        combined.chain(trimmed.filter(|fewer| !fewer.hints.is_empty())).collect()
    }

    fn advice(&self, default: &Outcome) -> Advice {
        let model_error = self.pattern.info.time_error;
        let winners = self.winners(default);
        let needs_every_hint = |(choice, outcome): &&Trial| {
            let as_good = |other: &Outcome| time(other) <= time(outcome) + WORTHWHILE * time(default);
            !winners.iter().any(|(fewer, other)| fewer != choice && choice.merged(fewer) == **choice && as_good(other))
        };
        let suggest = |&(choice, outcome): &Trial| {
            let gain = 1.0 - time(outcome) / time(default);
            let whole = self.unhinted.merged(choice);
            Suggestion {
                label: choice.label(),
                time_ns: time(outcome),
                gain,
                within_error: gain <= model_error,
                reason: reason::reason(&default.total, &outcome.total),
                edits: whole.edits(self.pattern),
                choice: whole,
            }
        };
        let suggestions: Vec<_> = winners.iter().filter(needs_every_hint).take(MOST_SUGGESTIONS).map(suggest).collect();
        let estimated = self.outcomes.iter().flatten().any(|outcome| outcome.estimated);
        let mut summary = self.summary(default, suggestions.first());
        if estimated {
            summary += " These times are estimates.";
        }
        if default.what_if {
            summary += " A hint inside the kernel makes them what-ifs.";
        }
        let runs = self.choices.len() as u32;
        Advice { summary, suggestions, default_time_ns: time(default), model_error, estimated, runs }
    }

    fn summary(&self, default: &Outcome, best: Option<&Suggestion>) -> String {
        let plain = Unit::Nanoseconds.format(time(default));
        let summary = match best.filter(|best| !best.within_error) {
            Some(Suggestion { label, time_ns, gain, edits, .. }) => {
                let (gain, time) = (Unit::Share.format(*gain), Unit::Nanoseconds.format(*time_ns));
                let whose = if edits.is_empty() { "Your hints are the best found" } else { "Best found" };
                return format!("{whose}: {label}. That is {gain} faster than no hints, {time} against {plain}.");
            }
            None => format!(
                "Nothing beats the default by more than the model's error of {}. With no hints it takes {plain}, limited by {}.",
                Unit::Share.format(self.pattern.info.time_error),
                limit_name(default.total.limit),
            ),
        };
        let written = self.pattern.choice().without_defaults();
        let trial = self.choices.iter().zip(self.outcomes).find(|(choice, _)| **choice == written);
        match trial.and_then(|(_, outcome)| outcome.as_ref()).map(time) {
            Some(slower) if slower > (1.0 + self.pattern.info.time_error) * time(default) => {
                format!("{summary} Remove your hints: with them it takes {}.", Unit::Nanoseconds.format(slower))
            }
            _ => summary,
        }
    }
}
