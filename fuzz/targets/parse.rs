//! The lexer, the preprocessor and the parser, through an edit that needs nothing more.
#![no_main]

use warmline::lang::edit;

libfuzzer_sys::fuzz_target!(|source: &str| {
    edit::apply(source, &edit::set_device(source, "h100"));
    edit::apply(source, &edit::set_constant(source, "N", 1 << 20));
});
