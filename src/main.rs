//! The `warmline` command. Its work is in the library, so that Python's package can offer it too.
#![cfg_attr(target_arch = "wasm32", no_main)]
#![cfg(not(target_arch = "wasm32"))]

use std::process::ExitCode;

/// It asks for huge pages, which suit the model's megabytes of cache sets.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    warmline::cli::main(std::env::args_os()).into()
}
