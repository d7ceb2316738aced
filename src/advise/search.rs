//! The changes tried so far, each with its outcome.

use super::Round;
use super::change::Change;
use super::effect::Effect;
use crate::collect::Collect;
use crate::compare::{Choice, Job, Outcome, Pattern};
use crate::sort::sort_by;

/// A change that saves a smaller share of the time is not worth its place in the code.
pub(super) const WORTHWHILE: f64 = 0.02;

pub(super) struct Search<'a> {
    pub pattern: &'a Pattern<'a>,
    written: Choice,
    /// Each with the number of its run. Changes that the device cannot tell apart share one.
    changes: Vec<(Change, usize)>,
    /// Each has the outcome of the same index, once it has run.
    runs: Vec<(Job, Effect)>,
    pub outcomes: &'a [Option<Outcome>],
}

#[derive(Clone)]
pub(super) struct Trial<'a> {
    pub change: Change,
    pub outcome: &'a Outcome,
}

impl<'a> Search<'a> {
    pub fn new(pattern: &'a Pattern<'a>, outcomes: &'a [Option<Outcome>]) -> Self {
        Self { pattern, written: pattern.choice(), changes: vec![], runs: vec![], outcomes }
    }

    /// Adds up to `most` changes that are new and that compile.
    pub fn add(&mut self, changes: impl IntoIterator<Item = Change>, most: usize) {
        let known = self.changes.len();
        for change in changes.into_iter().map(|change| change.trimmed_to(&self.written)) {
            let has_room = self.changes.len() - known < most;
            if !has_room || self.run_of(&change).is_some() {
                continue;
            }
            let job = change.job(self.pattern);
            let Ok(effect) = job.open().map(|changed| Effect::of(&changed)) else { continue };
            let run = self.runs.iter().position(|(_, other)| *other == effect).unwrap_or(self.runs.len());
            if run == self.runs.len() {
                self.runs.push((job, effect));
            }
            self.changes.push((change, run));
        }
    }

    fn run_of(&self, change: &Change) -> Option<usize> {
        self.changes.iter().find(|(other, _)| other == change).map(|&(_, run)| run)
    }

    /// The runs that have no outcome yet.
    pub fn pending(&self) -> Option<Round> {
        let jobs: Vec<Job> = self.runs.iter().skip(self.outcomes.len()).map(|(job, _)| job.clone()).collect_vec();
        (!jobs.is_empty()).then_some(Round::Run { jobs })
    }

    pub fn outcome(&self, change: &Change) -> Option<&'a Outcome> {
        self.outcomes.get(self.run_of(&change.clone().trimmed_to(&self.written))?)?.as_ref()
    }

    /// Those that real code can do, fastest first.
    pub fn ranked(&self) -> Vec<Trial<'a>> {
        let trial = |(change, run): &(Change, usize)| {
            Some(Trial { change: change.clone(), outcome: self.outcomes.get(*run)?.as_ref()? })
        };
        let mut trials: Vec<Trial> = self.changes.iter().filter_map(trial).collect_vec();
        // A what-if that no hint causes, such as an instruction that the device lacks, is in every run.
        let is_avoidable = trials.iter().any(|trial| !trial.outcome.what_if);
        trials.retain(|trial| trial.change.start.is_none() && !(trial.outcome.what_if && is_avoidable));
        sort_by(&mut trials, |a, b| a.outcome.time_ns().total_cmp(&b.outcome.time_ns()));
        trials
    }

    /// The best change together with each of the next that differ from it, and then without each of its parts.
    pub fn refinements(&self, written: &Outcome, plain: &Outcome) -> Vec<Change> {
        let mut winners = self.ranked();
        winners.retain(|trial| trial.outcome.time_ns() < (1.0 - WORTHWHILE) * written.time_ns().max(plain.time_ns()));
        let Some(best) = winners.first().map(|trial| &trial.change) else { return vec![] };

        // Laid over each other from the slowest up, the best value of each constant meets the best hints.
        let tuned = winners.iter().rev().filter(|trial| !trial.change.changes_hints());
        let best_hints = winners.iter().find(|trial| trial.change.changes_hints());
        let all_best = tuned.chain(best_hints).fold(Change::default(), |all, trial| all.merged(&trial.change));

        let added = |change: &Change| Change {
            choice: self.written.merged(&change.choice).without_defaults(),
            ..change.clone()
        };
        let others = winners.iter().skip(1).filter(|trial| trial.change.constants.is_empty()).take(2);
        let combined = others.map(|other| best.merged(&added(&other.change)).merged(&added(best)));
        let keeping_own = Change { choice: Choice { own_hints: None, ..best.choice.clone() }, ..best.clone() };
        let trimmed = best.choice.hints.keys().map(|buffer| {
            let mut fewer = best.clone();
            fewer.choice.hints.retain(|name, _| name != buffer);
            fewer
        });
        [all_best, keeping_own].into_iter().chain(combined).chain(trimmed).collect_vec()
    }
}
