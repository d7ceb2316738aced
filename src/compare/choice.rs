//! A set of hints that can be laid over a pattern.

use super::{Job, Pattern, Unit};
use crate::diagnostic::Edit;
use crate::hint::{self, Hint};
use crate::lang::edit;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(super) const NO_HINTS: &str = "default";
pub(super) const SET_ASIDE: &str = "l2_set_aside";
const MIB: u32 = 1 << 20;

/// One way to hint a pattern. What it leaves out stays as written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Choice {
    /// As in `Options::hints`.
    pub hints: BTreeMap<String, String>,
    /// Replaces the `l2_set_aside` setting. 0 removes it, which leaves the device's own default.
    pub set_aside_bytes: Option<u32>,
}

impl Choice {
    /// Reads words such as `table=l2_persist(0.5) stream=l1_bypass,st_cs set_aside=30`, the last in MiB.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut choice = Self::default();
        for word in text.split_whitespace() {
            match word.split_once('=').ok_or("expected BUFFER=HINT,... or set_aside=MIB, with spaces between them")? {
                ("set_aside", mib) => {
                    let bytes = mib.parse::<u32>().ok().and_then(|mib| mib.checked_mul(MIB));
                    choice.set_aside_bytes = Some(bytes.ok_or("set_aside is a whole number of MiB, below 4096")?);
                }
                (buffer, hints) => drop(choice.hints.insert(buffer.to_owned(), hints.to_owned())),
            }
        }
        Ok(choice)
    }

    /// Such as "L2 disable on x and y".
    pub fn label(&self) -> String {
        let Self { hints, set_aside_bytes } = self.without_defaults();
        let mut parts = grouped(hints.iter().map(|(buffer, hints)| (buffer.as_str(), describe(hints), "on")));
        parts.extend(set_aside_bytes.map(|bytes| format!("{} set aside", Unit::Bytes.format(bytes.into()))));
        match self.hints.keys().map(String::as_str).collect::<Vec<_>>() {
            _ if !parts.is_empty() => parts.join(", "),
            cleared if cleared.is_empty() => "As written".to_owned(),

            cleared => format!("No hints on {}", listed(&cleared)),
        }
    }

    pub fn apply(&self, job: &Job) -> Job {
        let mut options = job.options.clone();
        options.hints.extend(self.hints.clone());
        Job { source: edit::apply(&job.source, &self.set_aside_edits(&job.source)), options }
    }

    /// The edits that write it into the pattern's text.
    pub(crate) fn edits(&self, pattern: &Pattern) -> Vec<Edit> {
        let (source, written) = (&pattern.job.source, pattern.choice());
        let changed = self.hints.iter().filter(|(buffer, hints)| written.hints.get(*buffer) != Some(hints));
        let hints = |(buffer, hints): (&String, &String)| {
            edit::set_hints(source, buffer, &hint::parse_list(hints).unwrap_or_default())
        };
        let keeps_set_aside = self.set_aside_bytes == written.set_aside_bytes;
        let mut edits = if keeps_set_aside { vec![] } else { self.set_aside_edits(source) };
        edits.extend(changed.flat_map(hints));
        edits
    }

    fn set_aside_edits(&self, source: &str) -> Vec<Edit> {
        let value = match self.set_aside_bytes {
            None => return vec![],
            Some(0) => None,
            Some(bytes) if bytes % MIB == 0 => Some(format!("{} * MiB", bytes / MIB)),
            Some(bytes) => Some(bytes.to_string()),
        };
        edit::set_setting(source, SET_ASIDE, value.as_deref())
    }

    /// This choice with another laid over it.
    pub(crate) fn merged(&self, over: &Self) -> Self {
        let mut hints = self.hints.clone();
        hints.extend(over.hints.clone());
        Self { hints, set_aside_bytes: over.set_aside_bytes.or(self.set_aside_bytes) }
    }

    /// Only what it adds to a pattern with no hints.
    pub fn without_defaults(&self) -> Self {
        let mut hints = self.hints.clone();
        hints.retain(|_, hints| hints != NO_HINTS);
        Self { hints, set_aside_bytes: self.set_aside_bytes.filter(|&bytes| bytes > 0) }
    }
}

fn describe(list: &str) -> String {
    hint::parse_list(list).map_or_else(|_| list.to_owned(), |hints| labels(&hints))
}

/// Such as "L1 bypass + L2 evict first (0.5)".
pub(super) fn labels(hints: &[Hint]) -> String {
    let label = |hint: &Hint| match &hint.to_string()[hint.kind.name().len()..] {
        "" => hint.kind.info().label.to_owned(),
        argument => format!("{} {argument}", hint.kind.info().label),
    };
    hints.iter().map(label).collect::<Vec<_>>().join(" + ")
}

/// Words each buffer's hints and verb, naming together the buffers that share both.
pub(super) fn grouped<'a>(buffers: impl Iterator<Item = (&'a str, String, &'a str)>) -> Vec<String> {
    let mut groups: Vec<(String, Vec<&str>)> = vec![];
    for (buffer, hints, verb) in buffers {
        let phrase = format!("{hints} {verb}");
        match groups.iter_mut().find(|(other, _)| *other == phrase) {
            Some((_, buffers)) => buffers.push(buffer),
            None => groups.push((phrase, vec![buffer])),
        }
    }
    groups.iter().map(|(phrase, buffers)| format!("{phrase} {}", listed(buffers))).collect()
}

fn listed(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}
