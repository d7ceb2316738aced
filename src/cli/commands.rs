//! Each subcommand, from its arguments to the text that it prints.

use super::advice;
use super::against::{self, Other};
use super::args::{self, Input, Loaded, RunArgs, SweepArgs};
use super::failure::Failure;
use super::runner;
use super::summary::{NOTHING, device_line, figure, summary};
use super::table::Table;
use crate::advise::Tuning;
use crate::compare::{self, Beside, Unit};
use crate::diagnostic::Severity;
use crate::export::{self, Export, Form};
use crate::sweep::{self, Mark, Point, Series, Sweep};
use crate::{Device, Diagnostic, Report, device, examples};
use serde::Serialize;
use serde_json::json;

type Output = Result<String, Failure>;

fn render<T: Serialize>(value: T, json: bool, text: impl FnOnce(T) -> String) -> Output {
    Ok(if json { serde_json::to_string_pretty(&value).expect("the data has only string keys") } else { text(value) })
}

/// A report, which `--against` can read back, with its comparison if it has one.
#[derive(Serialize)]
struct Compared<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<&'a Beside>,
}

pub fn run(args: &RunArgs, json: bool) -> Output {
    let mut loaded = args.input.load()?;
    loaded.job.options.explain = args.explain;
    let other = args.against.as_deref().map(Other::read).transpose()?;
    let report = runner::run(&loaded.job).map_err(|errors| loaded.failure(errors))?;
    let beside = other.as_ref().map(|other| other.beside(&loaded, &report)).transpose()?;
    let output = render(Compared { report: &report, against: beside.as_ref() }, json, |_| {
        loaded.show(&report.diagnostics);
        let comparison = beside.iter().map(|beside| format!("\n{}", against::text(&loaded, &report, beside)));
        summary(&loaded.job, &report) + &comparison.collect::<String>()
    })?;
    if let (Some(other), Some(beside), Some(percent)) = (&other, &beside, args.fail_over)
        && let Err(mut failure) = other.check(&report, beside, percent)
    {
        failure.output = Some(output);
        return Err(failure);
    }
    Ok(output)
}

pub fn ncu(input: &Input, json: bool) -> Output {
    let loaded = input.load()?;
    render(compare::ncu_command(&loaded.job).map_err(|errors| loaded.failure(errors))?, json, |command| command)
}

pub fn sweep(args: &SweepArgs, json: bool) -> Output {
    let loaded = args.input.load()?;
    let failure = |errors| loaded.failure(errors);
    let mut sweep = sweep::suggest(&loaded.job, args.constant.as_deref()).map_err(failure)?;
    if let (Some(from), Some(to)) = (args.from, args.to) {
        sweep.values = sweep::log_spaced(from, to, args.points);
    } else if !args.values.is_empty() {
        sweep.values = args.values.clone();
    }
    if !args.choice.is_empty() {
        sweep.choices = args.choice.clone();
    }
    let plan = sweep::plan(&loaded.job, &sweep).map_err(failure)?;
    let series = run_sweep(&loaded, &sweep, plan.curves)?;
    if args.csv {
        return Ok(sweep::csv(&sweep.constant, &series));
    }
    let data = json!({ "constant": sweep.constant, "device": plan.device, "marks": plan.marks, "series": series });
    render(data, json, |_| sweep_tables(&sweep.constant, &series, &plan.marks) + &device_line(&loaded.job))
}

/// A value at which the pattern fails is left out with a warning, unless all of them fail.
fn run_sweep(loaded: &Loaded, sweep: &Sweep, curves: Vec<sweep::Curve>) -> Result<Vec<Series>, Failure> {
    let jobs: Vec<_> = curves.iter().flat_map(|curve| curve.jobs.clone()).collect();
    let results = runner::run_all(&jobs);
    if let Some(Err(errors)) = results.first().filter(|_| results.iter().all(Result::is_err)) {
        return Err(loaded.failure(errors.clone()));
    }
    let point = |(&value, result): (&i64, &runner::Finished)| {
        let report = result.as_ref().inspect_err(|errors| loaded.left_out(&sweep.constant, value, errors)).ok()?;
        Some(Point::new(value, &report.into()))
    };
    let series = curves.into_iter().zip(results.chunks(sweep.values.len())).map(|(curve, results)| Series {
        label: curve.label,
        points: sweep.values.iter().zip(results).filter_map(point).collect(),
        measured: curve.measured,
    });
    Ok(series.collect())
}

fn sweep_tables(constant: &str, series: &[Series], marks: &[Mark]) -> String {
    let mut text = String::new();
    for Series { label, points, measured } in series {
        let figures = [constant, "time", "measured", "latency", "bandwidth", "L1 hits", "L2 hits", "basis"];
        let mut table = Table::new(&[], &figures);
        for point in points {
            table.row([
                point.value.to_string(),
                compare::with_margin(point.time_ns, point.time_margin.unwrap_or(0.0)),
                figure(Unit::Nanoseconds, measured.iter().find(|m| m.value == point.value).map(|m| m.time_ns)),
                figure(Unit::Cycles, point.latency_cycles),
                figure(Unit::GbPerS, point.gb_per_s),
                figure(Unit::Share, point.l1_hit),
                figure(Unit::Share, point.l2_hit),
                point.basis().to_owned(),
            ]);
        }
        text += &format!("{label}\n{}\n", table.without_columns_of(NOTHING).without_columns_of("predicted"));
    }
    text.extend(
        marks.iter().map(|Mark { label, value }| format!("At {constant} = {value:.1} the data fills {label}.\n")),
    );
    text
}

pub fn advise(input: &Input, tunings: &[Tuning], json: bool) -> Output {
    let loaded = input.load()?;
    let found =
        runner::advise(&loaded.job, tunings, |jobs| Ok(runner::run_all(jobs)), |errors| loaded.failure(errors))?;
    render(found, json, |found| format!("{}\n{}", advice::text(&loaded.job, &found), device_line(&loaded.job)))
}

pub fn export(input: &Input, form: Option<Form>, json: bool) -> Output {
    let loaded = input.load()?;
    let exports = export::all(&loaded.job).map_err(|errors| loaded.failure(errors))?;
    let Some(form) = form else {
        return render(exports, json, |exports| {
            exports.iter().filter(|e| e.form != Form::Benchmark).map(section).collect()
        });
    };
    let Some(export) = exports.into_iter().find(|export| export.form == form) else {
        return Err(Failure::usage(format!("`{}` is not a form for this pattern's device", form.name())));
    };
    if export.code.is_none() && !json {
        return Err(Failure::fault(export.notes.join("\n")));
    }
    render(export, json, |export| {
        loaded
            .show(&export.notes.iter().map(|note| Diagnostic::new(Severity::Warning, None, note)).collect::<Vec<_>>());
        export.code.unwrap_or_default()
    })
}

fn section(Export { title, code, notes, .. }: &Export) -> String {
    let notes: String = notes.iter().map(|note| format!("note: {note}\n")).collect();
    format!("== {title} ==\n{}{notes}\n", code.as_deref().unwrap_or_default())
}

pub fn devices(device: Option<&str>, json: bool) -> Output {
    if device.is_some() {
        return render(Device::select(&args::device_options(device)?, None)?.info(), json, |info| {
            let mut hints = Table::new(&["hint", "here"], &[]);
            info.hints.iter().for_each(|(hint, support)| hints.row([word(hint), word(support)]));
            let mut figures = Table::new(&["figure", "value", "grade", "source"], &[]);
            info.figures.iter().for_each(|f| {
                figures.row([f.key.to_owned(), f.value.to_string(), f.grade.to_owned(), f.source.clone()])
            });
            format!("{}\n{}\n\n{hints}\n{figures}", info.name, info.checked_note)
        });
    }
    let infos =
        device::ids().into_iter().map(|id| Ok(Device::bundled(id)?.info())).collect::<Result<Vec<_>, Diagnostic>>()?;
    render(infos, json, |infos| {
        let mut table = Table::new(&["id", "name", "checked"], &["SMs or cores", "L1", "L2", "partitions"]);
        for info in infos {
            let [l1, l2] = [info.l1_bytes as f64, info.l2_bytes as f64].map(|bytes| figure(Unit::Bytes, bytes));
            table.row([info.id, info.name, word(&info.checked), word(&info.sms), l1, l2, word(&info.l2_partitions)]);
        }
        table.to_string()
    })
}

/// A name or a number, spelt as in the JSON.
fn word(value: &impl Serialize) -> String {
    let value = json!(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn examples(id: Option<&str>, json: bool) -> Output {
    if let Some(id) = id {
        return render(args::example(id)?, json, |example| {
            format!("// {}\n// {}\n{}", example.question, example.answer.join("\n// "), example.in_one_text())
        });
    }
    render(examples::all(), json, |examples| {
        let mut table = Table::new(&["id", "device", "question"], &[]);
        examples.iter().for_each(|e| table.row([e.id, e.device, e.question].map(str::to_owned)));
        table.to_string()
    })
}
