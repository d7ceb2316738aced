//! Turns the trials into advice. Nothing in it rests on a difference within the margin.

use super::change::Change;
use super::lines::{joined_accesses, lines};
use super::reason::reason;
use super::search::{Search, Trial, WORTHWHILE};
use super::starts::{OtherStart, other_starts};
use super::{Advice, Suggestion};
use crate::collect::Collect;
use crate::compare::{Outcome, Pattern, Unit, change, limits_phrase, margin_of_difference, with_margin};
use crate::diagnostic::Span;
use crate::run::SAMPLING_ERROR;

const MOST_SUGGESTIONS: usize = 4;
/// Each costs two more runs, of which one has four passes.
const MOST_CHECKED_STARTS: usize = 2;

pub(super) struct Findings<'a> {
    pattern: &'a Pattern<'a>,
    written: &'a Outcome,
    plain: &'a Outcome,
    margin: f64,
    /// Those that gain more than the margin, and need every part to do so. Fastest first.
    winners: Vec<Trial<'a>>,
    /// The changes of hints that are also run from the other starts.
    checked: Vec<Trial<'a>>,
    /// The fastest that real code can do.
    fastest: Option<Trial<'a>>,
}

pub(super) fn gain(before: &Outcome, after: &Outcome) -> f64 {
    1.0 - after.time_ns() / before.time_ns()
}

/// The least by which gains from these runs must differ to count as different.
fn least_difference(outcomes: &[&Outcome]) -> f64 {
    if outcomes.iter().any(|outcome| outcome.estimated) { SAMPLING_ERROR } else { WORTHWHILE }
}

fn effect(before: &Outcome, after: &Outcome) -> String {
    change(Unit::Nanoseconds, before.time_ns(), after.time_ns()).0
}

/// The text's run and a change's.
fn runs_from<'a>(search: &Search<'a>, start: OtherStart, trial: &Trial) -> Option<(&'a Outcome, &'a Outcome)> {
    search.outcome(&start.with(&Change::default())).zip(search.outcome(&start.with(&trial.change)))
}

fn time(outcome: &Outcome) -> String {
    Unit::Nanoseconds.format(outcome.time_ns())
}

impl<'a> Findings<'a> {
    pub fn new(search: &Search<'a>, written: &'a Outcome, plain: &'a Outcome) -> Self {
        let (pattern, ranked) = (search.pattern, search.ranked());
        let estimated = written.estimated || ranked.iter().any(|trial| trial.outcome.estimated);
        let margin = margin_of_difference(&pattern.device, estimated);
        let is_winner = |trial: &&Trial| gain(written, trial.outcome) > margin;
        let needs_every_part = |trial: &&Trial| {
            let is_as_good = |fewer: &Trial| {
                let extra_gain = gain(written, trial.outcome) - gain(written, fewer.outcome);
                extra_gain <= least_difference(&[trial.outcome, fewer.outcome])
            };
            !ranked.iter().filter(is_winner).any(|fewer| trial.change.extends(&fewer.change) && is_as_good(fewer))
        };
        let winners: Vec<Trial> =
            ranked.iter().filter(is_winner).filter(needs_every_part).take(MOST_SUGGESTIONS).cloned().collect_vec();

        let changes_hints = |trial: &&Trial| trial.change.changes_hints();
        let mut checked: Vec<Trial> =
            winners.iter().filter(changes_hints).take(MOST_CHECKED_STARTS).cloned().collect_vec();
        if checked.is_empty() {
            checked.extend(ranked.iter().filter(changes_hints).take(MOST_CHECKED_STARTS).cloned());
        }
        Self { pattern, written, plain, margin, winners, checked, fastest: ranked.first().cloned() }
    }

    fn is_winner(&self, trial: &Trial) -> bool {
        gain(self.written, trial.outcome) > self.margin
    }

    fn at_each_start(&self, change: &Change) -> Vec<Change> {
        other_starts(self.pattern).map(|start| start.with(change)).collect_vec()
    }

    /// The text and the winners, from each other start.
    pub fn first_checks(&self, _: &Search) -> Vec<Change> {
        let text = self.checked.first().map(|_| Change::default());
        let winners = self.checked.iter().filter(|trial| self.is_winner(trial)).map(|trial| &trial.change);
        text.iter().chain(winners).flat_map(|change| self.at_each_start(change)).collect_vec()
    }

    /// The other changes, from the starts at which they may win.
    pub fn promising_checks(&self, search: &Search) -> Vec<Change> {
        let check = |trial: &Trial, start: OtherStart| {
            let text = search.outcome(&start.with(&Change::default()))?;
            start.may_favour(self.pattern, trial.outcome, text, self.margin).then(|| start.with(&trial.change))
        };
        let checks = |trial| other_starts(self.pattern).filter_map(move |start| check(trial, start));
        self.checked.iter().flat_map(checks).collect_vec()
    }

    /// A change that does win there is described from every start.
    pub fn last_checks(&self, search: &Search) -> Vec<Change> {
        self.gains_elsewhere(search).map_or(vec![], |trial| self.at_each_start(&trial.change))
    }

    fn gains_elsewhere(&self, search: &Search) -> Option<&Trial<'a>> {
        let wins_there = |trial: &&Trial| self.by_start(search, trial).iter().any(|&(wins, _)| wins);
        self.checked.iter().filter(|trial| !self.is_winner(trial)).find(wins_there)
    }

    /// For each other start from which the change is worth more or less: whether it wins there, and its effect in words.
    fn by_start(&self, search: &Search, trial: &Trial) -> Vec<(bool, String)> {
        let here = gain(self.written, trial.outcome);
        let compare = |start: OtherStart| {
            let (before, after) = runs_from(search, start, trial)?;
            // A longer run may be an estimate where the others are exact.
            let least = least_difference(&[self.written, trial.outcome, before, after]);
            let (there, margin) = (gain(before, after), self.margin.max(least));
            let (wins, apart) = (there > margin, (there - here).abs());
            let words = format!("{} {} (`set start = {};`)", effect(before, after), start.phrase, start.name);
            (wins != self.is_winner(trial) && apart > least || apart > margin).then_some((wins, words))
        };
        other_starts(self.pattern).filter_map(compare).collect_vec()
    }

    /// The text's run and the change's, from the other start at which it gains most.
    fn best_start<'s>(&self, search: &Search<'s>, trial: &Trial) -> Option<(&'s Outcome, &'s Outcome)> {
        let pairs = other_starts(self.pattern).filter_map(|start| runs_from(search, start, trial));
        pairs.max_by(|a, b| gain(a.0, a.1).total_cmp(&gain(b.0, b.1)))
    }

    pub fn advice(&self, search: &Search) -> Advice {
        let listed = self.winners.iter().chain(self.gains_elsewhere(search)).collect_vec();
        let joined = if listed.is_empty() { vec![] } else { joined_accesses(&self.pattern.program) };
        let suggestions = listed.into_iter().map(|trial| self.suggestion(search, trial, &joined)).collect_vec();
        let estimated = search.outcomes.iter().flatten().any(|outcome| outcome.estimated);
        let mut sentences = vec![self.verdict(suggestions.first())];
        sentences.extend(self.on_written_hints());
        sentences.extend(estimated.then(|| "These times are estimates, which widens the margin.".to_owned()));
        Advice {
            summary: sentences.join(" "),
            suggestions,
            written_time_ns: self.written.time_ns(),
            default_time_ns: self.plain.time_ns(),
            time_margin: self.written.total.time_margin,
            model_error: self.margin,
            estimated,
            runs: search.outcomes.len() as u32,
        }
    }

    fn suggestion(&self, search: &Search, trial: &Trial, joined: &[Span]) -> Suggestion {
        let (pattern, Trial { change, outcome }) = (self.pattern, trial);
        let by_start: Vec<String> = self.by_start(search, trial).into_iter().map(|(_, words)| words).collect_vec();
        let mut caveats = vec![];
        if !by_start.is_empty() {
            caveats.push(format!("Its worth depends on the start: {}.", by_start.join(", and ")));
        }
        let [before, after] = [self.written, outcome].map(|outcome| outcome.total.counters.useful_bytes);
        if !change.constants.is_empty() && (after / before - 1.0).abs() > WORTHWHILE {
            let [before, after] = [before, after].map(|bytes| Unit::Bytes.format(bytes));
            caveats.push(format!(
                "The kernel then asks for {after} instead of {before}: check that it does the same work."
            ));
        }
        let gain = gain(self.written, outcome);
        // The reason lies where the gain does.
        let (before, after) =
            self.best_start(search, trial).filter(|_| gain <= self.margin).unwrap_or((self.written, outcome));
        Suggestion {
            label: change.label(pattern),
            choice: pattern.choice().merged(&change.choice),
            time_ns: outcome.time_ns(),
            time_margin: outcome.total.time_margin,
            gain,
            effect: effect(self.written, outcome),
            within_error: gain <= self.margin,
            reason: reason(&before.total, &after.total),
            caveats,
            lines: lines(pattern, change, joined),
            edits: change.edits(pattern),
            files: change.files(pattern),
        }
    }

    fn verdict(&self, best: Option<&Suggestion>) -> String {
        let (written, margin) =
            (with_margin(self.written.time_ns(), self.written.total.time_margin), Unit::Share.format(self.margin));
        if let Some(Suggestion { label, effect, time_ns, within_error: false, .. }) = best {
            let time = Unit::Nanoseconds.format(*time_ns);
            return format!(
                "Best found: {label}. That is {effect} than the text as it stands, {time} against {written}."
            );
        }
        let subject = if self.pattern.is_hinted() { "your hints" } else { "the default" };
        let elsewhere = if best.is_some() { " From another start, a change does gain." } else { "" };
        let limits = limits_phrase(&self.written.total.limits);
        format!(
            "Nothing beats {subject} by more than {margin}, the margin of a difference. The text takes {written}, limited by {limits}.{elsewhere}"
        )
    }

    /// What the hints that the text has are worth.
    fn on_written_hints(&self) -> Option<String> {
        let hints = match self.pattern.choice().without_defaults() {
            _ if !self.pattern.is_hinted() => return None,
            choice if choice.own_hints.is_none() => "your hints",
            choice if choice.hints.is_empty() => "the kernel's own hints",
            _ => "your hints and the kernel's own",
        };
        let plain = time(self.plain);
        let worth = match gain(self.plain, self.written).abs() > self.margin {
            true => format!("With {hints} it is {} than the {plain} with none.", effect(self.plain, self.written)),
            false => format!("Without {hints} it takes {plain}, which is within the margin."),
        };
        let real = self.fastest.as_ref().filter(|fastest| self.written.what_if && !fastest.outcome.what_if);
        let real = real.map(|fastest| {
            format!(" The text is a what-if, and the best that real code can do is {}.", time(fastest.outcome))
        });
        Some(worth + &real.unwrap_or_default())
    }
}
