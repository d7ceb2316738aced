//! Advice as text.

use crate::advise::{Advice, LineChange, Suggestion};
use crate::compare::{Job, with_margin};
use crate::lang::edit;

/// An unrolled kernel can have hundreds of accesses to one buffer.
const MOST_LINES: usize = 6;

pub fn text(job: &Job, advice: &Advice) -> String {
    let mut text = format!("{}\n", advice.summary);
    for (suggestion, rank) in advice.suggestions.iter().zip(1..) {
        let Suggestion { label, effect, reason, caveats, lines, .. } = suggestion;
        let time = with_margin(suggestion.time_ns, suggestion.time_margin);
        let doubt = if suggestion.within_error { ", within the margin" } else { "" };
        let mut details: Vec<String> = [reason].into_iter().chain(caveats).cloned().collect();
        details
            .extend(lines.iter().take(MOST_LINES).map(|LineChange { place, action }| format!("At {place}, {action}.")));
        details.extend((lines.len() > MOST_LINES).then(|| format!("--json lists all {} lines.", lines.len())));
        details.extend(
            pattern_lines(job, suggestion).iter().take(MOST_LINES).map(|line| format!("In the pattern: {line}")),
        );
        text += &format!("\n{rank}. {label}: {time}, {effect}{doubt}\n   {}\n", details.join("\n   "));
    }
    text
}

/// The lines that are new once the suggestion is applied.
fn pattern_lines(job: &Job, suggestion: &Suggestion) -> Vec<String> {
    let old: std::collections::HashSet<&str> = job.source.lines().collect();
    let applied = edit::apply(&job.source, &suggestion.edits);
    applied.lines().filter(|line| !old.contains(line)).map(|line| line.trim().to_owned()).collect()
}
