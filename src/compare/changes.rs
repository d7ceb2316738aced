//! What differs between two patterns, in words. Layout and comments never count.

use super::choice::{SET_ASIDE, grouped, labels};
use super::{Job, Pattern, Unit};
use crate::ir::Buffer;
use crate::lang::lexer::{Kind, Name, Token, among, closing, tokenize};
use crate::lang::preprocess::spell;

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
    /// Each change that leads here from `earlier`, other than to the constant `except`.
    pub fn changes_from(&self, earlier: &Self, except: Option<&str>) -> Vec<String> {
        let (now, before) = (Parts::of(self.job), Parts::of(earlier.job));
        let mut changes = self.hint_changes(earlier);
        if now.code != before.code {
            changes.insert(0, "This edit".to_owned());
        }
        if self.info != earlier.info {
            changes.push(format!("{} instead of {}", self.info.name, earlier.info.name));
        }
        for (new, old) in now.constants.iter().zip(&before.constants).filter(|(new, old)| new.name == old.name) {
            let same_value = || self.constant(&new.name).is_ok_and(|value| earlier.constant(&new.name) == Ok(value));
            if except != Some(&new.name) && !new.equals(old) && (new.derived || old.derived || !same_value()) {
                changes.push(format!("{} = {}", new.name, new.value));
            }
        }
        let in_other = |all: &[Assignment], one: &Assignment| all.iter().any(|a| a.name == one.name && a.equals(one));
        for new in now.settings.iter().filter(|new| !in_other(&before.settings, new)) {
            match self.set_aside().filter(|_| new.name == SET_ASIDE) {
                Some(bytes) if earlier.set_aside() == Some(bytes) => {}
                Some(bytes) => changes.push(format!("{} set aside", Unit::Bytes.format(bytes as f64))),
                None => changes.push(format!("{} = {}", new.name, new.value)),
            }
        }
        let removed = before.settings.iter().filter(|old| now.settings.iter().all(|new| new.name != old.name));
        changes.extend(removed.map(|old| format!("{} removed", old.name)));
        changes
    }

    fn hint_changes(&self, earlier: &Self) -> Vec<String> {
        let only_in =
            |a: &Buffer, b: &Buffer| a.hints.iter().filter(|h| !b.hints.contains(h)).copied().collect::<Vec<_>>();
        grouped(self.program.buffers.iter().filter_map(|new| {
            let old = earlier.program.buffers.iter().find(|old| old.name == new.name)?;
            match (only_in(new, old), only_in(old, new)) {
                (added, _) if !added.is_empty() => Some((new.name.as_str(), labels(&added), "on")),
                (_, removed) if !removed.is_empty() => Some((new.name.as_str(), labels(&removed), "removed from")),
                _ => None,
            }
        }))
    }
}
