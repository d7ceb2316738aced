//! A pattern and its files as one value, which turns a [`Span`] into text, a file's name and a line.

use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::files::{self, File, Files};
use std::sync::{Arc, OnceLock};

/// Cheap to copy. The same files get the same ids: the pattern first, then the others by name.
#[derive(Clone, Debug)]
pub struct Sources(Arc<[Source]>);

#[derive(Debug)]
struct Source {
    name: String,
    file: File,
    /// Decoded when first wanted, as index data never is.
    text: OnceLock<String>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Default for Sources {
    fn default() -> Self {
        Self::new("", &Files::new())
    }
}

/// A pattern that has no files.
impl<Text: AsRef<str> + ?Sized> From<&Text> for Sources {
    fn from(pattern: &Text) -> Self {
        Self::new(pattern.as_ref(), &Files::new())
    }
}

impl Sources {
    pub fn new(pattern: &str, files: &Files) -> Self {
        let source = |name: &str, file| Source {
            name: name.to_owned(),
            file,
            text: OnceLock::new(),
            line_starts: OnceLock::new(),
        };
        let others = files.iter().map(|(name, file)| source(name, file.clone()));
        Self(std::iter::once(source("", pattern.into())).chain(others).collect())
    }

    fn get(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }

    /// The pattern, then each file.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.0.len() as u32).map(FileId)
    }

    /// `None` for the pattern.
    pub fn name(&self, file: FileId) -> Option<&str> {
        (file != FileId::PATTERN).then(|| self.get(file).name.as_str())
    }

    pub fn bytes(&self, file: FileId) -> &[u8] {
        self.get(file).file.bytes()
    }

    pub fn text(&self, file: FileId) -> &str {
        self.get(file).text.get_or_init(|| files::decode(self.bytes(file)).into_owned())
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        span.text(self.text(span.file))
    }

    /// The file that `name` means where `from` mentions it. A page's files have no folders, so the bare name serves too.
    pub fn find(&self, name: &str, from: FileId) -> Option<FileId> {
        let bare = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let named = |name: &str| self.ids().find(|&file| self.name(file) == Some(name));
        self.paths(name, from).iter().find_map(|path| named(path)).or_else(|| named(bare))
    }

    /// Where to look for `name`: beside the file that mentions it, and then as it is written.
    pub fn paths(&self, name: &str, from: FileId) -> [String; 2] {
        let folder = self.get(from).name.rsplit_once('/').filter(|_| !name.starts_with('/'));
        let beside = folder.map_or(name.to_owned(), |(folder, _)| format!("{folder}/{name}"));
        [tidy(&beside), tidy(name)]
    }

    fn line_starts(&self, file: FileId) -> &[u32] {
        self.get(file).line_starts.get_or_init(|| {
            let text = self.text(file).as_bytes();
            let ends_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
            std::iter::once(0).chain((0..text.len()).filter(ends_line).map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.line_starts(span.file).partition_point(|&start| start <= span.start) as u32
    }

    /// The line and column where a span starts, counted from 1, in characters.
    pub fn position(&self, span: Span) -> (u32, u32) {
        let line = self.line(span);
        let before = Span { start: self.line_starts(span.file)[line as usize - 1], end: span.start, ..span };
        (line, self.snippet(before).trim_start_matches('\u{feff}').chars().count() as u32 + 1)
    }

    /// The span of a line, counted from 1, without its line break.
    pub fn line_span(&self, file: FileId, line: u32) -> Option<Span> {
        let start = *self.line_starts(file).get(line.checked_sub(1)? as usize)?;
        let rest = &self.text(file)[start as usize..];
        Some(Span { file, start, end: start + rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32 })
    }

    /// A place in words: "line 3", or "line 3 of k.cuh".
    pub fn describe(&self, span: Span) -> String {
        let file = self.name(span.file).map(|name| format!(" of {name}"));
        format!("line {}{}", self.line(span), file.unwrap_or_default())
    }
}

impl Diagnostic {
    /// Fills in the file, the line and the column. Only the pattern's own text can be fixed.
    pub fn locate(self, sources: &Sources) -> Self {
        let Some(span) = self.span else { return Self { fix: None, ..self } };
        let (line, column) = sources.position(span);
        let fix = self.fix.filter(|fix| fix.edits.iter().all(|edit| edit.span.file == FileId::PATTERN));
        Self { file: sources.name(span.file).map(str::to_owned), line, column, fix, ..self }
    }
}

/// A path with forward slashes, and without the steps that cancel.
fn tidy(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']).filter(|step| *step != ".") {
        if step != ".." || steps.pop_if(|last| !matches!(*last, ".." | "")).is_none() {
            steps.push(step);
        }
    }
    steps.join("/")
}
