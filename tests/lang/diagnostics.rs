//! Mistakes and their messages. A line of carets marks the span, and gives part of the message or of its help.

use crate::{assert_none, cases, in_kernel, run};
use warmline::lang::edit;

pub fn check(text: &str) -> Result<(), String> {
    let (mut source, mut expected) = (String::new(), None);
    for line in text.lines() {
        if line.trim_start().starts_with('^') {
            let start = source.trim_end_matches('\n').rfind('\n').map_or(0, |at| at + 1) + line.find('^').unwrap();
            let (carets, words) = line.trim_start().split_once(' ').unwrap();
            expected = Some((start as u32, (start + carets.len()) as u32, words));
        } else {
            source = source + line + "\n";
        }
    }
    let (start, end, words) = expected.unwrap();
    let (severity, words) = words.split_once(": ").unwrap();
    let found = if severity.starts_with("error") {
        run(&source).err()
    } else {
        run(&source).ok().map(|report| report.diagnostics)
    };
    let found = found.and_then(|all| all.into_iter().next()).ok_or(format!("no {severity}"))?;
    let said = format!("{}; {}", found.message, found.help.clone().unwrap_or_default());
    let span = found.span.unwrap_or_default();
    if !said.contains(words) || (span.start, span.end) != (start, end) || found.line == 0 {
        return Err(format!("at `{}`: {said}", span.text(&source)));
    }
    if severity == "error, fixable" {
        let fixed = edit::apply(&source, &found.fix.ok_or("no fix")?.edits);
        run(&fixed).map_err(|errors| format!("after the fix: {errors:?}"))?;
    }
    Ok(())
}

#[test]
fn at_the_top_level() {
    assert_none(
        cases(include_str!("top-level.txt"))
            .filter_map(|(name, text)| check(text).err().map(|what| format!("{name}: {what}"))),
    );
}

#[test]
fn in_a_kernel() {
    let failure = |(name, text)| check(&in_kernel(text)).err().map(|what| format!("{name}: {what}"));
    assert_none(cases(include_str!("in-a-kernel.txt")).filter_map(failure));
}

#[test]
fn each_broken_item_is_reported() {
    let errors = run("const int A = ;\nbuffer float x[8];\nconst int B = 1 +;\n").unwrap_err();
    assert_eq!(errors.iter().map(|error| (error.line, error.column)).collect::<Vec<_>>(), [(1, 15), (3, 18)]);
}

#[test]
fn columns_count_characters_after_any_text() {
    let source = "\u{feff}// 缓存 кэш\r\n/* ذاكرة 🙂 */\u{a0}\tconst int N = missing;\r\n";
    let error = run(source).unwrap_err().remove(0);
    assert_eq!((error.line, error.column, error.span.unwrap().text(source)), (2, 30, "missing"));
}

#[test]
fn overrides_are_checked() {
    let message = |set: &[(&str, i64)], hints: &[(&str, &str)]| {
        let set = set.iter().map(|&(name, value)| (name.into(), value)).collect();
        let hints = hints.iter().map(|&(name, list)| (name.into(), list.into())).collect();
        let source = format!("const int ROWS = 1; {}", in_kernel(""));
        let error =
            warmline::simulate(&source, &warmline::Options { set, hints, ..Default::default() }).unwrap_err().remove(0);
        format!("{}; {}", error.message, error.help.unwrap_or_default())
    };
    assert_eq!(message(&[("ROW", 2)], &[]), "the pattern has no constant `ROW`; did you mean `ROWS`?");
    assert_eq!(message(&[("ROWS", 1 << 31)], &[]), "`ROWS` is set to 2147483648, which does not fit in `int`; ");
    assert_eq!(message(&[], &[("y", "ld_cs")]), "the pattern has no buffer `y`; it has x, n, ramp");
    assert_eq!(message(&[], &[("x", "ld_cz")]), "unknown hint `ld_cz`; did you mean `ld_ca`?");
}
