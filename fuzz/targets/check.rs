//! The checker and the outline. Spans and fixes must lie inside the text.
#![no_main]

use warmline::hint::Slot;
use warmline::lang::{compile, edit};

libfuzzer_sys::fuzz_target!(|source: &str| {
    edit::apply(source, &edit::set_slot(source, "x", Slot::L1, None));
    let diagnostics = compile(source, &Default::default()).map_or_else(|errors| errors, |program| program.diagnostics);
    for diagnostic in diagnostics {
        assert!(diagnostic.span.is_none_or(|span| source.get(span.start as usize..span.end as usize).is_some()));
        edit::apply(source, &diagnostic.fix.map(|fix| fix.edits).unwrap_or_default());
    }
});
