//! A PTX module from its second line on: parsing, lowering, the offered launch and the start of a run.
#![no_main]

use warmline::{Options, Run};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(mut run) = Run::new(&format!(".version 8.7\n{text}"), &Options::default()) {
        _ = run.step(1_000);
    }
});
