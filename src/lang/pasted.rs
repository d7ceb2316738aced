//! What went wrong in the pasting, which explains a text's errors better than they do themselves.

use super::lexer::{Kind, Token, among, raw_contents, tokenize};
use super::limits;
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Edit, Fix, Span};

const HOW_TO_GET_TRITON_PTX: &str = "run its PTX instead: a Triton launch returns a kernel whose `.asm[\"ptx\"]` is that, \
    `warmline.from_triton` compiles one without a GPU, and `torch.compile` leaves `.ptx` files in its cache folder";

pub fn cause(source: &str) -> Option<Diagnostic> {
    let tokens = tokenize(Some(source).filter(|source| source.len() <= limits::SOURCE_BYTES)?);
    let lines = tokens.chunk_by(|_, next| !next.starts_line).collect_vec();
    fences(&lines)
        .or_else(|| line_numbers(&lines))
        .or_else(|| entities(source, &tokens))
        .or_else(|| python(&lines))
        .or_else(|| quoted_kernel(source, &tokens))
}

fn with_edits(message: &str, title: &str, edits: Vec<Edit>) -> Option<Diagnostic> {
    let error = Diagnostic::error(edits.first()?.span, message);
    Some(Diagnostic { fix: Some(Box::new(Fix { title: title.into(), edits })), ..error })
}

fn removal(tokens: &[Token]) -> Edit {
    Edit { span: tokens[0].span.to(tokens[tokens.len() - 1].span), text: String::new() }
}

fn fences(lines: &[&[Token]]) -> Option<Diagnostic> {
    let fences = lines.iter().filter(|line| line.len() >= 3 && line[..3].iter().all(|token| token.is("`")));
    with_edits(
        "this is a Markdown fence, which was copied with the code",
        "Remove the fences",
        fences.map(|line| removal(line)).collect_vec(),
    )
}

fn line_numbers(lines: &[&[Token]]) -> Option<Diagnostic> {
    let number = |line: &[Token]| line[0].text.trim_end_matches('.').parse::<u32>().ok();
    let numbered = lines.iter().filter_map(|line| Some((number(line)?, *line))).collect_vec();
    let counts_up = numbered.windows(2).filter(|pair| pair[1].0 == pair[0].0.wrapping_add(1)).count();
    // Some pages put each number on a line of its own.
    if counts_up < 2
        || counts_up * 3 < lines.len()
        || numbered.iter().any(|(_, line)| line.get(1).is_some_and(|next| next.is(",")))
    {
        return None;
    }
    let edit = |(_, line): &(u32, &[Token])| {
        let has_rule = line.get(1).is_some_and(|next| among(": | │", &next.text));
        removal(&line[..1 + usize::from(has_rule)])
    };
    with_edits(
        "the lines start with their numbers, which were copied with the code",
        "Remove the line numbers",
        numbered.iter().map(edit).collect_vec(),
    )
}

const ENTITIES: [(&str, &str); 6] =
    [("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"), ("&quot;", "\""), ("&#39;", "'"), ("&nbsp;", " ")];

fn entities(source: &str, tokens: &[Token]) -> Option<Diagnostic> {
    let edit = |token: &Token| {
        let start = token.span.start;
        let (entity, text) = ENTITIES.iter().find(|(entity, _)| source[start as usize..].starts_with(entity))?;
        Some(Edit { span: Span::new(start, start + entity.len() as u32), text: (*text).into() })
    };
    let edits = tokens.iter().filter_map(edit).collect_vec();
    let first = edits.first()?;
    let message = format!("`{}` is how a web page spells `{}`", first.span.text(source), first.text);
    with_edits(&message, "Restore the characters", edits)
}

fn python(lines: &[&[Token]]) -> Option<Diagnostic> {
    let is_python = |line: &&&[Token]| match line {
        [first, name, rest @ ..] if name.kind == Kind::Word => match &*first.text {
            "import" => !rest.iter().any(|token| token.is(";")),
            "from" => rest.iter().any(|token| token.is("import")),
            "def" => rest.first().is_some_and(|open| open.is("(")),
            _ => first.is("@") && rest.iter().any(|token| among("jit autotune compile", &token.text)),
        },
        _ => false,
    };
    let line = lines.iter().find(is_python)?;
    Some(
        Diagnostic::error(removal(line).span, "this is Python, which is not run here").with_help(HOW_TO_GET_TRITON_PTX),
    )
}

/// A program that compiles its kernel as it runs.
fn quoted_kernel(source: &str, tokens: &[Token]) -> Option<Diagnostic> {
    let holds_kernel = |token: &&Token| token.text.contains("__global__");
    let strings: Option<Vec<_>> = tokens.iter().filter(holds_kernel).map(raw_contents).collect();
    let end = source.len() as u32;
    let copy = Edit { span: Span::new(end, end), text: format!("\n{}\n", strings?.join("\n")) };
    let error = with_edits("the kernel is inside a string", "Copy it out of the string", vec![copy])?;
    Some(Diagnostic { span: Some(tokens.iter().find(holds_kernel)?.span), ..error })
}
