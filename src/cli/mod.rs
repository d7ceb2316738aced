//! The `warmline` command. It reads files and prints; all that it knows comes from the rest of the library.

mod advice;
mod against;
mod args;
mod commands;
pub(crate) mod disk;
pub(crate) mod failure;
pub(crate) mod runner;
mod snapshot;
pub(crate) mod summary;
mod table;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};

/// Runs a command line, whose first word is the program's name, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, json } = Cli::parse_from(arguments);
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
    outcome.map_or_else(Failure::report, |()| 0)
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
