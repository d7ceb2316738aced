//! What differs between two patterns, in words. Layout and comments never count.

use super::choice::{OWN_HINTS, SET_ASIDE, grouped, labels};
use super::{Job, Pattern, Unit, pair_by_name};
use crate::collect::Collect;
use crate::device::Figure;
use crate::files::File;
use crate::ir::Buffer;
use crate::lang::lexer::{Kind, Name, Token, among, closing, tokenize};
use crate::lang::preprocess::spell;
use crate::sort::sort;
use rustc_hash::FxHashMap;

/// The settings that have a value when no line gives one.
const DEFAULTS: [(&str, &str); 3] = [(OWN_HINTS, "keep"), ("accesses", "compiled"), ("start", "cold")];

/// A pattern's text, sorted by what the controls can change.
#[derive(Default)]
pub(crate) struct Parts {
    /// All else, less the `device` line and the buffers' hints.
    pub code: Vec<Name>,
    constants: Vec<Assignment>,
    /// Those before the first launch. Later ones are code, since their place matters.
    settings: Vec<Assignment>,
}

struct Assignment {
    name: String,
    value: String,
    /// The value is made from other constants.
    derived: bool,
}

impl Assignment {
    fn new(name: &[Token], value: &[Token]) -> Self {
        let derived = value.iter().any(|token| token.kind == Kind::Word && !among("KiB MiB GiB", &token.text));
        Self { name: spell(name), value: spell(value), derived }
    }

    fn equals(&self, other: &Self) -> bool {
        self.value.replace(' ', "") == other.value.replace(' ', "")
    }
}

impl Parts {
    pub fn of(job: &Job) -> Self {
        let tokens = tokenize(&job.source_with_constants());
        let mut parts = Self::default();
        let (mut rest, mut in_constant, mut launched) = (&tokens[..], false, false);
        while let [first, after @ ..] = rest {
            let until = |words| rest.iter().position(|token| among(words, &token.text)).unwrap_or(rest.len());
            let starts_line_of = |word| first.is(word) && after.first().is_some_and(|next| next.kind == Kind::Word);
            let (kept, read) = match rest {
                _ if starts_line_of("device") => (0, rest.len().min(until(";") + 1)),
                _ if starts_line_of("set") && !launched && until("=") < until(";") => {
                    parts.settings.push(Assignment::new(&rest[1..until("=")], &rest[until("=") + 1..until(";")]));
                    (0, rest.len().min(until(";") + 1))
                }
                [_, open, ..] if first.is("hint") && open.is("(") => (0, closing(rest, 1) + 1),
                [_, define, _, value, ..] if first.is("#") && define.is("define") && value.after_space => {
                    let end = rest[3..].iter().position(|token| token.starts_line).map_or(rest.len(), |end| end + 3);
                    parts.constants.push(Assignment::new(&rest[2..3], &rest[3..end]));
                    (3, end)
                }
                [_, equals, _, ..]
                    if in_constant
                        && equals.is("=")
                        && (3..rest.len()).contains(&until(", ;"))
                        && until(", ; {") == until(", ;") =>
                {
                    parts.constants.push(Assignment::new(&rest[..1], &rest[2..until(", ;")]));
                    (2, until(", ;"))
                }
                _ => (closing(rest, 0) + 1, closing(rest, 0) + 1),
            };
            in_constant = among("const constexpr", &first.text) || in_constant && !among("; {", &first.text);
            launched |= rest[..kept].iter().any(|token| token.is("<<<")) && !first.is("{") || first.is("for");
            parts.code.extend(rest[..kept].iter().map(|token| token.text.clone()));
            rest = &rest[read..];
        }
        parts
    }
}

impl Pattern<'_> {
    /// Each change that leads here from `earlier`, other than to the constant `except`, with what it replaces.
    pub fn changes_from(&self, earlier: &Self, except: Option<&str>) -> Vec<String> {
        let (now, before) = (Parts::of(self.job), Parts::of(earlier.job));
        let mut changes = vec![];
        changes.extend((now.code != before.code).then(|| "This edit".to_owned()));
        changes.extend(self.file_changes(earlier));
        changes.extend(self.hint_changes(earlier));
        changes.extend(self.device_changes(earlier));
        for (new, old) in paired(&now.constants, &before.constants) {
            let same_value = || self.constant(&new.name).is_ok_and(|value| earlier.constant(&new.name) == Ok(value));
            if except != Some(&new.name) && !new.equals(old) && (new.derived || old.derived || !same_value()) {
                changes.push(format!("{} = {} instead of {}", new.name, new.value, old.value));
            }
        }
        changes.extend(self.set_aside_change(earlier));
        changes.extend(setting_changes(&now.settings, &before.settings));
        changes
    }

    /// A file that came or went takes an edit to be used, so only one that both sides have is named.
    fn file_changes(&self, earlier: &Self) -> Vec<String> {
        let differs =
            |(name, file): &(&String, &File)| earlier.job.options.files.get(*name).is_some_and(|old| old != *file);
        self.job.options.files.iter().filter(differs).map(|(name, _)| format!("The new {name}")).collect_vec()
    }

    fn hint_changes(&self, earlier: &Self) -> Vec<String> {
        let only_in =
            |a: &Buffer, b: &Buffer| labels(&a.hints.iter().filter(|h| !b.hints.contains(h)).copied().collect_vec());
        let overridden = self.buffers_with_own_hints();
        grouped(self.program.buffers.iter().filter_map(|new| {
            let old = earlier.program.buffers.iter().find(|old| old.name == new.name)?;
            let (before, mut after) = match (only_in(new, old), only_in(old, new)) {
                (added, removed) if added.is_empty() && removed.is_empty() => return None,
                (added, removed) if added.is_empty() => (format!("{removed} removed from"), String::new()),
                (added, removed) if removed.is_empty() => (format!("{added} on"), String::new()),
                (added, removed) => (format!("{added} on"), format!(" instead of {removed}")),
            };
            if overridden.contains(new.name.as_str()) {
                after += " (the kernel's own hints come first)";
            }
            Some((before, new.name.as_str(), after))
        }))
    }

    /// Two versions of one device file differ by their figures.
    fn device_changes(&self, earlier: &Self) -> Vec<String> {
        let (now, before) = (&self.info, &earlier.info);
        if now.name != before.name {
            return vec![format!("{} instead of {}", now.name, before.name)];
        }
        let changed = now.figures.iter().zip(&before.figures).filter(|(new, old)| new.value != old.value);
        let describe = |(new, old): (&Figure, &Figure)| format!("{} = {} instead of {}", new.key, new.value, old.value);
        let mut changes: Vec<String> = changed.map(describe).collect_vec();
        if changes.is_empty() && now != before {
            changes.push("Another device file".to_owned());
        }
        changes
    }

    fn set_aside_change(&self, earlier: &Self) -> Option<String> {
        let size = |bytes: u64| Unit::Bytes.format(bytes as f64);
        match (self.set_aside(), earlier.set_aside()) {
            (Some(new), Some(old)) if new != old => Some(format!("{} set aside instead of {}", size(new), size(old))),
            (Some(new), None) => Some(format!("{} set aside", size(new))),
            (None, Some(old)) => Some(format!("{} no longer set aside", size(old))),
            _ => None,
        }
    }
}

/// Each assignment with the one of its name on the other side.
fn paired<'a>(now: &'a [Assignment], before: &'a [Assignment]) -> Vec<(&'a Assignment, &'a Assignment)> {
    let names = |all: &'a [Assignment]| all.iter().map(|one| &one.name).collect_vec();
    let places = pair_by_name(&names(now), &names(before));
    now.iter().zip(places).filter_map(|(new, place)| Some((new, &before[place?]))).collect_vec()
}

fn setting_changes(now: &[Assignment], before: &[Assignment]) -> Vec<String> {
    let in_force = |all: &[Assignment]| -> FxHashMap<String, String> {
        let settings = all.iter().filter(|one| one.name != SET_ASIDE);
        settings.map(|one| (one.name.clone(), one.value.clone())).collect()
    };
    let (now, before) = (in_force(now), in_force(before));
    let mut names: Vec<&String> = now.keys().chain(before.keys()).collect_vec();
    sort(&mut names);
    names.dedup();
    let describe = |name: &String| {
        let default = DEFAULTS.iter().find(|(setting, _)| setting == name).map(|(_, value)| *value);
        let [new, old] = [&now, &before].map(|side| side.get(name).map(String::as_str).or(default));
        match (new, old) {
            (Some(new), Some(old)) if new.replace(' ', "") == old.replace(' ', "") => None,
            (Some("ignore"), _) if name == OWN_HINTS => Some("The kernel's own hints ignored".to_owned()),
            (Some(_), _) if name == OWN_HINTS => Some("The kernel's own hints restored".to_owned()),
            (Some(new), Some(old)) => Some(format!("{name} = {new} instead of {old}")),
            (Some(new), None) => Some(format!("{name} = {new}")),
            (None, old) => Some(format!("{name} = {} removed", old?)),
        }
    };
    names.into_iter().filter_map(describe).collect_vec()
}
