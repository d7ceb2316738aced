//! A pattern's text after the preprocessor, so that every access has a place of its own, also one in a macro.

use crate::collect::Collect;
use crate::compare::Job;
use crate::lang::lexer::{Kind, Token, closing, tokenize};
use crate::lang::preprocess::Preprocessor;
use crate::lang::target;
use crate::sources::Sources;

/// What conditionals may test, as when the pattern is simulated. Other built-in macros are left to nvcc.
const PREDEFINED: &str = "#define __CUDACC__ 1\n#define __cplusplus 201703L";

/// Keeps the lines and their indentation, drops the comments, and takes in the headers that travel with the pattern.
pub(super) fn expanded(job: &Job) -> String {
    let source = job.source_with_constants();
    let (sources, pattern) = (Sources::new(&source, &job.options.files), tokenize(&source));
    let (mut preprocessor, mut tokens) = (Preprocessor::default(), vec![]);
    preprocessor.sources = sources.clone();
    for part in [tokenize(PREDEFINED), target::definitions(&pattern, &sources, &job.options), pattern] {
        // After an error the text stops short, which shows when it is compiled.
        let _ = preprocessor.run(&part, &mut tokens);
    }
    tokens.retain(|token| token.kind != Kind::Ptx);
    let mut text = String::new();
    let (mut rest, mut previous) = (&tokens[..], None::<&Token>);
    while let [token, after @ ..] = rest {
        rest = after;
        if token.kind == Kind::Unroll {
            let (factor, after) = rest.split_at(closing(rest, 0) + 1);
            let factor: String = factor.iter().filter(|_| factor.len() > 2).map(|t| format!(" {}", t.text)).collect();
            text += &format!(
                "\n#pragma unroll{factor}{}",
                if after.first().is_some_and(|t| t.starts_line) { "" } else { "\n" }
            );
            (rest, previous) = (after, None);
            continue;
        }
        if token.starts_line {
            let mut lines =
                sources.text(token.span.file).get(..token.span.start as usize).unwrap_or_default().rsplit('\n');
            let indent = lines.next().unwrap_or_default().chars().take_while(|c| c.is_whitespace()).count();
            let starts_paragraph =
                lines.find(|line| !line.trim_start().starts_with("//")).is_some_and(|line| line.trim().is_empty());
            text += if starts_paragraph { "\n\n" } else { "\n" };
            text += &" ".repeat(indent.min(40));
        } else if token.after_space || previous.is_some_and(|previous| would_fuse(previous, token)) {
            text.push(' ');
        }
        text += &token.text;
        previous = Some(token);
    }
    format!("\n{}\n", text.trim_start())
}

fn would_fuse(left: &Token, right: &Token) -> bool {
    tokenize(&format!("{}{}", left.text, right.text)).first().is_none_or(|first| first.text != left.text)
}

/// The `#include <...>` lines. A project's own headers would not be found beside the benchmark.
pub(super) fn system_headers(source: &str) -> Vec<String> {
    let header = |line: &[Token]| match line {
        [hash, include, open, name @ .., close]
            if hash.is("#") && include.is("include") && open.is("<") && close.is(">") =>
        {
            Some(name.iter().map(|token| &*token.text).collect())
        }
        _ => None,
    };
    tokenize(source).chunk_by(|_, next| !next.starts_line).filter_map(header).collect_vec()
}
