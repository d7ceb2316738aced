//! The command line's grammar, and the job that it describes.

use super::disk;
use super::failure::Failure;
use crate::advise::Tuning;
use crate::compare::{Choice, Job};
use crate::examples::{self, Example};
use crate::export::Form;
use crate::{Diagnostic, Options};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use std::path::{Path, PathBuf};

/// Predicts what GPU and NPU cache hints do to a kernel, without the hardware.
#[derive(Parser)]
#[command(name = "warmline", version, after_help = "Try: warmline run --example lookup --hint table=l1_bypass")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON instead of text
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Predict a pattern's time, hit rates and traffic
    Run(RunArgs),
    /// Vary one constant, for several choices of hints
    Sweep(SweepArgs),
    /// Search the device's real hints for the fastest
    Advise {
        #[command(flatten)]
        input: Input,
        /// Also try other values of this constant, such as GROUP or GROUP=4,8,16
        #[arg(long, value_name = "NAME[=VALUE,...]", value_parser = tuning)]
        tune: Vec<Tuning>,
    },
    /// Print the pattern's hints as code, or as a CUDA benchmark
    Export {
        #[command(flatten)]
        input: Input,
        /// Print only this form [default: all but the benchmark]
        #[arg(long, value_parser = PossibleValuesParser::new(Form::ALL.map(Form::name)).try_map(form))]
        form: Option<Form>,
    },
    /// Print a stored result, from which an embed draws its charts before it loads the model
    Snapshot(SnapshotArgs),
    /// Print the Nsight Compute command that collects the counters for `run --against`
    Ncu {
        #[command(flatten)]
        input: Input,
    },
    /// List the devices, or show one with the sources of its figures
    Devices {
        #[arg(value_name = "ID|FILE.toml")]
        device: Option<String>,
    },
    /// List the bundled examples, or print one
    Examples { id: Option<String> },
}

#[derive(Args, Default)]
struct Text {
    /// The pattern, or - for standard input
    #[arg(required_unless_present = "example")]
    file: Option<String>,
    /// A bundled example, in place of a file
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    example: Option<String>,
    /// Another folder in which to look for the pattern's headers, PTX and data
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

#[derive(Args, Default)]
pub struct Input {
    #[command(flatten)]
    text: Text,
    /// The device, in place of the pattern's own
    #[arg(long, value_name = "ID|FILE.toml")]
    device: Option<String>,
    /// A new value for a constant, such as N=4096 or N=64MiB
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, i64)>,
    /// New hints for a buffer; `default` clears them
    #[arg(long, value_name = "BUFFER=HINT,...", value_parser = pair)]
    hint: Vec<(String, String)>,
    /// Sample long launches instead of running them whole
    #[arg(long)]
    estimate: bool,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub input: Input,
    /// Also show each access, why loads missed, and which buffer evicted which
    #[arg(long)]
    pub explain: bool,
    /// Show the run beside a stored --json report, or beside Nsight Compute's output
    #[arg(long, value_name = "OTHER")]
    pub against: Option<String>,
    /// Exit with status 3 if the time or the DRAM traffic grew by more than this
    #[arg(long, value_name = "PERCENT", requires = "against", value_parser = percent)]
    pub fail_over: Option<f64>,
}

#[derive(Args)]
pub struct SweepArgs {
    #[command(flatten)]
    pub input: Input,
    /// The constant to vary [default: the example's own, or the first]
    #[arg(long, value_name = "NAME")]
    pub constant: Option<String>,
    /// Its values [default: a range around its present value]
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', value_parser = integer, conflicts_with = "from")]
    pub values: Vec<i64>,
    /// The first of a log-spaced range of values
    #[arg(long, value_name = "VALUE", value_parser = positive, requires = "to")]
    pub from: Option<i64>,
    /// The last of that range
    #[arg(long, value_name = "VALUE", value_parser = positive, requires = "from")]
    pub to: Option<i64>,
    /// The most values in that range
    #[arg(long, default_value_t = 10, requires = "from", value_parser = clap::value_parser!(u32).range(2..))]
    pub points: u32,
    /// The hints of one curve, such as 'table=l2_persist set_aside=30' (in MiB); repeat it for more
    #[arg(long, value_name = "BUFFER=HINT,... ...", value_parser = Choice::parse)]
    pub choice: Vec<Choice>,
    /// Print CSV instead of a table
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
}

/// An embed shows its text as written, so there is no `--set` or `--hint`.
#[derive(Args)]
pub struct SnapshotArgs {
    #[command(flatten)]
    text: Text,
    /// The embed's `device` attribute, if it has one
    #[arg(long, value_name = "ID", value_parser = PossibleValuesParser::new(crate::device::ids()))]
    device: Option<String>,
}

impl From<SnapshotArgs> for Input {
    fn from(SnapshotArgs { text, device }: SnapshotArgs) -> Self {
        Self { text, device, ..Self::default() }
    }
}

/// A job, and the name by which messages call its text.
pub struct Loaded {
    pub name: String,
    pub job: Job,
}

impl Input {
    pub fn load(&self) -> Result<Loaded, Failure> {
        let (name, Job { source, options }) = match &self.text.example {
            Some(id) => (id.clone(), example(id)?.job()),
            None => self.text.read_file()?,
        };
        let options = Options {
            files: options.files,
            set: self.set.iter().cloned().collect(),
            hints: self.hint.iter().cloned().collect(),
            estimate: self.estimate,
            ..device_options(self.device.as_deref())?
        };
        Ok(Loaded { name, job: Job { source, options } })
    }
}

impl Text {
    /// Its name, and its text with the files that it mentions.
    fn read_file(&self) -> Result<(String, Job), Failure> {
        let path = self.file.as_deref().unwrap_or("-");
        let source = disk::read_text(path)?;
        let beside = Path::new(path).parent().map(Path::to_owned);
        let folders: Vec<_> = beside.into_iter().chain(self.folders.iter().cloned()).collect();
        let options = Options { files: disk::gather(&source, &folders)?, ..Options::default() };
        Ok((if path == "-" { "<stdin>" } else { path }.to_owned(), Job { source, options }))
    }
}

pub fn example(id: &str) -> Result<Example, Failure> {
    examples::find(id).ok_or_else(|| {
        Diagnostic::error(None, format!("there is no example `{id}`"))
            .with_help("`warmline examples` lists them")
            .into()
    })
}

/// Selects a bundled device or a device file.
pub fn device_options(device: Option<&str>) -> Result<Options, Failure> {
    Ok(match device {
        Some(path) if path.to_ascii_lowercase().ends_with(".toml") => {
            Options { device_file: Some(disk::read_text(path)?), ..Options::default() }
        }
        id => Options { device: id.map(str::to_owned), ..Options::default() },
    })
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn assignment(text: &str) -> Result<(String, i64), String> {
    let (name, value) = pair(text)?;
    Ok((name, integer(&value)?))
}

fn tuning(text: &str) -> Result<Tuning, String> {
    let Ok((constant, values)) = pair(text) else {
        return Ok(Tuning { constant: text.trim().to_owned(), values: vec![] });
    };
    Ok(Tuning { constant, values: values.split(',').map(integer).collect::<Result<_, _>>()? })
}

fn integer(text: &str) -> Result<i64, String> {
    let scaled = |(unit, shift): (&str, u32)| Some((text.strip_suffix(unit)?.trim_end_matches([' ', '*']), shift));
    let (digits, shift) = [("KiB", 10), ("MiB", 20), ("GiB", 30)].into_iter().find_map(scaled).unwrap_or((text, 0));
    let value = digits.trim().parse::<i64>().ok().and_then(|value| value.checked_mul(1 << shift));
    value.ok_or_else(|| "expected a 64-bit integer, with KiB, MiB or GiB if you like".to_owned())
}

fn positive(text: &str) -> Result<i64, String> {
    Some(integer(text)?).filter(|&value| value > 0).ok_or_else(|| "a log-spaced range lies above 0".to_owned())
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or_else(|| "expected 0 or more, in percent".to_owned())
}

fn form(name: String) -> Result<Form, String> {
    Form::ALL.into_iter().find(|form| form.name() == name).ok_or(name)
}
