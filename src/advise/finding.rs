//! Turns the trials into advice. Nothing in it rests on a difference within the margin.

use super::change::Change;
use super::lines::lines;
use super::reason::reason;
use super::search::{Search, Trial, WORTHWHILE};
use super::{Advice, Suggestion};
use crate::compare::{Outcome, Pattern, Unit, change, limits_phrase, margin_of_difference, with_margin};
use crate::ir::Start;

const MOST_SUGGESTIONS: usize = 4;
/// Each costs two more runs, of which one has four passes.
const MOST_CHECKED_STARTS: usize = 2;
const STARTS: [(Start, &str, &str); 3] = [
    (Start::Cold, "cold", "from a cold L2"),
    (Start::Dirty, "dirty", "from a dirty L2"),
    (Start::Steady, "steady", "in steady state"),
];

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

fn gain(before: &Outcome, after: &Outcome) -> f64 {
    1.0 - after.time_ns() / before.time_ns()
}

fn effect(before: &Outcome, after: &Outcome) -> String {
    change(Unit::Nanoseconds, before.time_ns(), after.time_ns()).0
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
            let is_as_good = |fewer: &Trial| gain(written, trial.outcome) - gain(written, fewer.outcome) <= WORTHWHILE;
            !ranked.iter().filter(is_winner).any(|fewer| trial.change.extends(&fewer.change) && is_as_good(fewer))
        };
        let winners: Vec<Trial> =
            ranked.iter().filter(is_winner).filter(needs_every_part).take(MOST_SUGGESTIONS).cloned().collect();

        let changes_hints = |trial: &&Trial| trial.change.changes_hints();
        let mut checked: Vec<Trial> = winners.iter().filter(changes_hints).take(MOST_CHECKED_STARTS).cloned().collect();
        if checked.is_empty() {
            checked.extend(ranked.iter().filter(changes_hints).take(MOST_CHECKED_STARTS).cloned());
        }
        Self { pattern, written, plain, margin, winners, checked, fastest: ranked.first().cloned() }
    }

    fn other_starts(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        STARTS
            .into_iter()
            .filter(|(start, ..)| *start != self.pattern.program.start)
            .map(|(_, name, phrase)| (name, phrase))
    }

    /// The text and the best hints, from each other start.
    pub fn start_checks(&self) -> Vec<Change> {
        let pairs = self.checked.iter().flat_map(|trial| [Change::default(), trial.change.clone()]);
        let from_each =
            |change: Change| self.other_starts().map(move |(start, _)| Change { start: Some(start), ..change.clone() });
        pairs.flat_map(from_each).collect()
    }

    /// For each other start from which the change is worth more or less: its gain there, and that in words.
    fn by_start(&self, search: &Search, trial: &Trial) -> Vec<(f64, String)> {
        let here = gain(self.written, trial.outcome);
        let compare = |(start, phrase): (&'static str, &str)| {
            let from_start = |change: &Change| search.outcome(&Change { start: Some(start), ..change.clone() });
            let (before, after) = (from_start(&Change::default())?, from_start(&trial.change)?);
            let there = gain(before, after);
            let crosses_margin = (there > self.margin) != (here > self.margin) && (there - here).abs() > WORTHWHILE;
            let words = format!("{} {phrase} (`set start = {start};`)", effect(before, after));
            (crosses_margin || (there - here).abs() > self.margin).then_some((there, words))
        };
        self.other_starts().filter_map(compare).collect()
    }

    pub fn advice(&self, search: &Search) -> Advice {
        let gains_elsewhere = |trial: &&Trial| self.by_start(search, trial).iter().any(|(gain, _)| *gain > self.margin);
        let elsewhere =
            self.checked.iter().filter(|trial| gain(self.written, trial.outcome) <= self.margin).find(gains_elsewhere);
        let suggestions: Vec<_> =
            self.winners.iter().chain(elsewhere).map(|trial| self.suggestion(search, trial)).collect();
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

    fn suggestion(&self, search: &Search, trial: &Trial) -> Suggestion {
        let (pattern, Trial { change, outcome }) = (self.pattern, trial);
        let by_start: Vec<String> = self.by_start(search, trial).into_iter().map(|(_, words)| words).collect();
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
        Suggestion {
            label: change.label(pattern),
            choice: pattern.choice().merged(&change.choice),
            time_ns: outcome.time_ns(),
            time_margin: outcome.total.time_margin,
            gain,
            effect: effect(self.written, outcome),
            within_error: gain <= self.margin,
            reason: reason(&self.written.total, &outcome.total),
            caveats,
            lines: lines(pattern, change),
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
