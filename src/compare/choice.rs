//! A set of hints that can be laid over a pattern.

use super::{Job, Pattern, Unit};
use crate::collect::Collect;
use crate::diagnostic::Edit;
use crate::hint::{self, Hint};
use crate::lang::edit;
use crate::map::Map;
use serde::{Deserialize, Serialize};

pub(super) const NO_HINTS: &str = "default";
pub(super) const SET_ASIDE: &str = "l2_set_aside";
pub(super) const OWN_HINTS: &str = "own_hints";
const MIB: u32 = 1 << 20;

/// One way to hint a pattern. What it leaves out stays as written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Choice {
    /// As in `Options::hints`.
    pub hints: Map<String, String>,
    /// Replaces the `l2_set_aside` setting. 0 removes it, which leaves the device's own default.
    pub set_aside_bytes: Option<u32>,
    /// Replaces the `own_hints` setting: whether the hints inside the kernel count.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub own_hints: Option<bool>,
}

impl Choice {
    /// Reads words such as `table=l2_persist(0.5) stream=l1_bypass,st_cs own_hints=ignore set_aside=30`, the last in MiB.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut choice = Self::default();
        for word in text.split_whitespace() {
            match word.split_once('=').ok_or("expected BUFFER=HINT,... or set_aside=MIB, with spaces between them")? {
                ("set_aside", mib) => {
                    let bytes = mib.parse::<u32>().ok().and_then(|mib| mib.checked_mul(MIB));
                    choice.set_aside_bytes = Some(bytes.ok_or("set_aside is a whole number of MiB, below 4096")?);
                }
                (OWN_HINTS, "keep") => choice.own_hints = Some(true),
                (OWN_HINTS, "ignore") => choice.own_hints = Some(false),
                (OWN_HINTS, _) => return Err("own_hints is `keep` or `ignore`"),
                (buffer, hints) => drop(choice.hints.insert(buffer.to_owned(), hints.to_owned())),
            }
        }
        Ok(choice)
    }

    /// Every hint that it asks for, such as "L2 disable on x and y".
    pub fn label(&self) -> String {
        let Self { hints, set_aside_bytes, own_hints } = self.without_defaults();
        let mut parts: Vec<String> = own_hints.map(|_| "The kernel's own hints".to_owned()).into_iter().collect_vec();
        let phrases = hints.iter().map(|(buffer, list)| (format!("{} on", describe(list)), &**buffer, String::new()));
        parts.extend(grouped(phrases));
        parts.extend(set_aside_bytes.map(|bytes| format!("{} set aside", Unit::Bytes.format(bytes.into()))));
        if parts.is_empty() { "No hints".to_owned() } else { parts.join(", ") }
    }

    pub fn apply(&self, job: &Job) -> Job {
        let mut options = job.options.clone();
        options.hints.extend(self.hints.clone());
        Job { source: edit::apply(&job.source, &self.setting_edits(&job.source)), options }
    }

    /// The edits that write it into the pattern's text.
    pub(crate) fn edits(&self, pattern: &Pattern) -> Vec<Edit> {
        let (source, written) = (&pattern.job.source, pattern.choice());
        let changed = self.hints.iter().filter(|(buffer, hints)| written.hints.get(*buffer) != Some(hints));
        let hints = |(buffer, hints): (&String, &String)| {
            edit::set_hints(source, buffer, &hint::parse_list(hints).unwrap_or_default())
        };
        let new_settings = Self {
            set_aside_bytes: self.set_aside_bytes.filter(|&bytes| Some(bytes) != written.set_aside_bytes),
            own_hints: self.own_hints.filter(|&keeps| Some(keeps) != written.own_hints),
            ..Self::default()
        };
        let mut edits = new_settings.setting_edits(source);
        edits.extend(changed.flat_map(hints));
        edits
    }

    fn setting_edits(&self, source: &str) -> Vec<Edit> {
        let set_aside = self.set_aside_bytes.map(|bytes| match bytes {
            0 => None,
            _ if bytes % MIB == 0 => Some(format!("{} * MiB", bytes / MIB)),
            _ => Some(bytes.to_string()),
        });
        let own_hints = self.own_hints.map(|keeps| (!keeps).then(|| "ignore".to_owned()));
        let settings = [(SET_ASIDE, set_aside), (OWN_HINTS, own_hints)].into_iter();
        let edits = settings.filter_map(|(name, value)| Some(edit::set_setting(source, name, value?.as_deref())));
        edits.flatten().collect_vec()
    }

    /// This choice with another laid over it.
    pub(crate) fn merged(&self, over: &Self) -> Self {
        let mut hints = self.hints.clone();
        hints.extend(over.hints.clone());
        let set_aside_bytes = over.set_aside_bytes.or(self.set_aside_bytes);
        Self { hints, set_aside_bytes, own_hints: over.own_hints.or(self.own_hints) }
    }

    /// Only what it adds to a pattern with no hints.
    pub fn without_defaults(&self) -> Self {
        let mut hints = self.hints.clone();
        hints.retain(|_, hints| hints != NO_HINTS);
        let set_aside_bytes = self.set_aside_bytes.filter(|&bytes| bytes > 0);
        Self { hints, set_aside_bytes, own_hints: self.own_hints.filter(|&keeps| keeps) }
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
    hints.iter().map(label).join(" + ")
}

/// Puts each buffer's name between its two phrases, naming together the buffers that share both.
pub(super) fn grouped<'a>(phrases: impl Iterator<Item = (String, &'a str, String)>) -> Vec<String> {
    let mut groups: Vec<(String, Vec<&str>, String)> = vec![];
    for (before, buffer, after) in phrases {
        match groups.iter_mut().find(|group| (&group.0, &group.2) == (&before, &after)) {
            Some((_, buffers, _)) => buffers.push(buffer),
            None => groups.push((before, vec![buffer], after)),
        }
    }
    groups.iter().map(|(before, buffers, after)| format!("{before} {}{after}", listed(buffers))).collect_vec()
}

/// "x, y and z"
pub(crate) fn listed(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}
