//! The `warmline` command. It reads files and prints; all that it knows comes from the library.
#![cfg_attr(target_arch = "wasm32", no_main)]
#![cfg(not(target_arch = "wasm32"))]

mod advice;
mod against;
mod args;
mod commands;
mod disk;
mod failure;
mod runner;
mod snapshot;
mod summary;
mod table;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

/// It asks for huge pages, which suit the model's megabytes of cache sets.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let output = match command {
        Command::Run(run) => commands::run(&run, json),
        Command::Ncu { input } => commands::ncu(&input, json),
        Command::Sweep(sweep) => commands::sweep(&sweep, json),
        Command::Advise { input, tune } => commands::advise(&input, &tune, json),
        Command::Export { input, form } => commands::export(&input, form, json),
        Command::Snapshot(input) => snapshot::snapshot(&input.into()),
        Command::Devices { device } => commands::devices(device.as_deref(), json),
        Command::Examples { id } => commands::examples(id.as_deref(), json),
    };
    let outcome = match output {
        Ok(text) => print(&text),
        Err(failure) => failure.output.as_deref().map_or(Ok(()), print).and(Err(failure)),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn print(text: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        // A reader that stops early, such as `head`, has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
