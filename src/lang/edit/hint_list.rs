//! A buffer's `hint(...)` as it is written, so that a control can change one entry and leave the rest as it stands.

use crate::lang::lexer;

/// One hint, with the spaces and comments around it.
#[derive(Default)]
struct Entry<'a> {
    before: &'a str,
    /// Absent once it is removed.
    hint: Option<String>,
    after: &'a str,
}

pub struct HintList<'a> {
    /// The spaces and comments before the word `hint`.
    lead: &'a str,
    /// From that word to the parenthesis.
    opening: &'a str,
    entries: Vec<Entry<'a>>,
    /// What follows the last comma, or fills an empty list.
    tail: &'a str,
}

impl<'a> HintList<'a> {
    pub fn empty() -> Self {
        Self { lead: " ", opening: "hint(", entries: Vec::new(), tail: "" }
    }

    /// `None` unless the text is a list of `count` entries, as when a macro stands for several.
    pub fn read(text: &'a str, count: usize) -> Option<Self> {
        let tokens = lexer::tokenize(text);
        let [word, open, inside @ .., close] = &tokens[..] else { return None };
        if !(word.is("hint") && open.is("(") && close.is(")")) {
            return None;
        }
        let slice = |start: u32, end: u32| &text[start as usize..end as usize];
        let (mut entries, mut start, mut at) = (Vec::new(), open.span.end, 0);
        while let Some(first) = inside.get(at) {
            let has_argument = inside.get(at + 1).is_some_and(|next| next.is("("));
            let last = if has_argument { lexer::closing(inside, at + 1) } else { at };
            let comma = inside.get(last + 1);
            let (hint_end, end) = (inside[last].span.end, comma.unwrap_or(close).span.start);
            entries.push(Entry {
                before: slice(start, first.span.start),
                hint: Some(slice(first.span.start, hint_end).into()),
                after: slice(hint_end, end),
            });
            (start, at) = (comma.map_or(end, |comma| comma.span.end), last + 2);
        }
        (entries.len() == count).then(|| Self {
            lead: slice(0, word.span.start),
            opening: slice(word.span.start, open.span.end),
            entries,
            tail: slice(start, close.span.start),
        })
    }

    pub fn set(&mut self, index: usize, hint: Option<String>) {
        self.entries[index].hint = hint;
    }

    pub fn push(&mut self, hint: String) {
        self.entries.push(Entry { hint: Some(hint), ..Entry::default() });
    }

    /// A list with no hints left shrinks to its comments.
    pub fn text(&self) -> String {
        let mut left = self.entries.iter().filter(|entry| entry.hint.is_some()).count();
        let is_empty = left == 0;
        let (mut inside, mut gap) = (String::new(), "");
        for Entry { before, hint, after } in &self.entries {
            let Some(hint) = hint else {
                inside.extend([comments(before), comments(after)]);
                continue;
            };
            left -= 1;
            let before = if before.trim_matches(' ').is_empty() { gap } else { before };
            inside.extend(if left > 0 { [before, hint, comments(after), ","] } else { [before, hint, after, ""] });
            gap = " ";
        }
        inside += comments(self.tail);
        if is_empty {
            format!("{}{inside}", comments(self.lead))
        } else {
            format!("{}{}{inside})", self.lead, self.opening)
        }
    }
}

/// The text between two tokens, or nothing if it is only spaces.
pub fn comments(between: &str) -> &str {
    if between.trim().is_empty() { "" } else { between }
}
