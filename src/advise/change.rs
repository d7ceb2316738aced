//! One thing to try: the pattern as it stands, with some hints or constants changed.

use super::access::AccessHint;
use crate::collect::Collect;
use crate::compare::{Choice, Job, Pattern};
use crate::diagnostic::{Edit, FileId};
use crate::lang::edit;
use crate::map::Map;

/// The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Change {
    pub choice: Choice,
    pub constants: Map<String, i64>,
    pub accesses: Vec<AccessHint>,
    /// Another value of the `start` setting, which is never suggested.
    pub start: Option<&'static str>,
}

impl From<Choice> for Change {
    fn from(choice: Choice) -> Self {
        Self { choice, ..Self::default() }
    }
}

impl Change {
    /// Without what the pattern has already, so that equal jobs come from equal changes.
    pub fn trimmed_to(mut self, written: &Choice) -> Self {
        let Choice { hints, set_aside_bytes, own_hints } = &mut self.choice;
        hints.retain(|buffer, hints| written.hints.get(buffer) != Some(hints));
        set_aside_bytes.take_if(|bytes| *bytes == written.set_aside_bytes.unwrap_or(0));
        own_hints.take_if(|keeps| Some(*keeps) == written.own_hints);
        self
    }

    /// This change with another laid over it.
    pub fn merged(&self, over: &Self) -> Self {
        let mut both = Self { choice: self.choice.merged(&over.choice), ..self.clone() };
        both.constants.extend(over.constants.clone());
        both.accesses.extend(over.accesses.iter().filter(|access| !self.accesses.contains(access)).cloned());
        both
    }

    /// It does all that the other does, and more.
    pub fn extends(&self, other: &Self) -> bool {
        self != other && self.merged(other) == *self
    }

    pub fn changes_hints(&self) -> bool {
        self.choice != Choice::default() || !self.accesses.is_empty()
    }

    pub fn job(&self, pattern: &Pattern) -> Job {
        let mut job = pattern.job.clone();
        job.source = edit::apply(&job.source, &self.access_edits(FileId::PATTERN));
        job.options.files.extend(self.files(pattern).into_iter().map(|(name, text)| (name, text.as_str().into())));
        job.options.set.extend(self.constants.clone());
        if let Some(start) = self.start {
            job.source = edit::apply(&job.source, &edit::set_setting(&job.source, "start", Some(start)));
        }
        self.choice.apply(&job)
    }

    /// Those that write it into the pattern's text.
    pub fn edits(&self, pattern: &Pattern) -> Vec<Edit> {
        let constants =
            self.constants.iter().flat_map(|(name, &value)| edit::set_constant(&pattern.job.source, name, value));
        self.choice.edits(pattern).into_iter().chain(constants).chain(self.access_edits(FileId::PATTERN)).collect_vec()
    }

    /// The new text of each other file that it changes.
    pub fn files(&self, pattern: &Pattern) -> Map<String, String> {
        let sources = &pattern.program.sources;
        let rewritten = |file| {
            let edits = Some(self.access_edits(file)).filter(|edits| !edits.is_empty())?;
            Some((sources.name(file)?.to_owned(), edit::apply(sources.text(file), &edits)))
        };
        sources.ids().filter_map(rewritten).collect()
    }

    fn access_edits(&self, file: FileId) -> Vec<Edit> {
        self.accesses
            .iter()
            .flat_map(|access| &access.edits)
            .filter(|edit| edit.span.file == file)
            .cloned()
            .collect_vec()
    }

    /// Each thing that it changes.
    pub fn label(&self, pattern: &Pattern) -> String {
        let but_accesses = Self { accesses: vec![], ..self.clone() }.job(pattern);
        let mut parts: Vec<String> = self.accesses.iter().map(AccessHint::label).collect_vec();
        parts.extend(but_accesses.open().iter().flat_map(|changed| changed.changes_from(pattern, None)));
        parts.join(", ")
    }
}
