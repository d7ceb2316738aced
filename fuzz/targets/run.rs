//! The start of a run, and its report.
#![no_main]

use warmline::{Options, Run};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let options = Options { estimate: source.len() & 1 != 0, explain: source.len() & 2 != 0, ..Options::default() };
    if let Ok(mut run) = Run::new(source, &options)
        && run.step(5_000).is_ok()
    {
        run.report();
    }
});
