//! Sweeps, advice, export, baselines and snapshots.

use super::convert::{Returned, from_js, returned, to_js};
use crate::advise::Tuning;
use crate::compare::{self, Job, Outcome, Profile};
use crate::snapshot::{Snapshot, embedded};
use crate::sweep::{self, Point, Series};
use crate::{advise, export, simulate};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = suggestSweep, unchecked_return_type = "T.Sweep")]
pub fn suggest_sweep(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    constant: Option<String>,
) -> Returned {
    let job: Job = from_js(job)?;
    returned(sweep::suggest(&job, constant.as_deref()), &job.source)
}

#[wasm_bindgen(js_name = withWritten, unchecked_return_type = "[T.Sweep, number]")]
pub fn with_written(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Sweep")] what: JsValue,
) -> Returned {
    let job: Job = from_js(job)?;
    returned(sweep::with_written(&job, from_js(what)?), &job.source)
}

#[wasm_bindgen(js_name = planSweep, unchecked_return_type = "T.Plan")]
pub fn plan_sweep(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Sweep")] what: JsValue,
) -> Returned {
    let job: Job = from_js(job)?;
    returned(sweep::plan(&job, &from_js(what)?), &job.source)
}

#[wasm_bindgen(js_name = sweepPoint, unchecked_return_type = "T.Point")]
pub fn sweep_point(value: f64, #[wasm_bindgen(unchecked_param_type = "T.Outcome")] outcome: JsValue) -> Returned {
    Ok(to_js(&Point::new(value as i64, &from_js(outcome)?), ""))
}

#[wasm_bindgen(js_name = sweepCsv)]
pub fn sweep_csv(
    constant: &str,
    #[wasm_bindgen(unchecked_param_type = "T.Series[]")] series: JsValue,
) -> Result<String, JsValue> {
    Ok(sweep::csv(constant, &from_js::<Vec<Series>>(series)?))
}

#[wasm_bindgen(js_name = nextAdvice, unchecked_return_type = "T.Round")]
pub fn next_advice(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Tuning[]")] tunings: JsValue,
    #[wasm_bindgen(unchecked_param_type = "(T.Outcome | null)[]")] outcomes: JsValue,
) -> Returned {
    let job: Job = from_js(job)?;
    let (tunings, outcomes): (Vec<Tuning>, Vec<Option<Outcome>>) = (from_js(tunings)?, from_js(outcomes)?);
    returned(advise::next_with_tuning(&job, &tunings, &outcomes), &job.source)
}

#[wasm_bindgen(js_name = exportAll, unchecked_return_type = "T.Export[]")]
pub fn export_all(#[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue) -> Returned {
    let job: Job = from_js(job)?;
    returned(export::all(&job), &job.source)
}

#[wasm_bindgen(unchecked_return_type = "T.Difference[]")]
pub fn differences(
    #[wasm_bindgen(unchecked_param_type = "T.Counters")] baseline: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Counters")] current: JsValue,
) -> Returned {
    Ok(to_js(&compare::differences(&from_js(baseline)?, &from_js(current)?), ""))
}

#[wasm_bindgen(js_name = pairLaunches, unchecked_return_type = "(number | null)[]")]
pub fn pair_launches(kernels: Vec<String>, others: Vec<String>) -> JsValue {
    to_js(&compare::pair_by_name(&kernels, &others), "")
}

#[wasm_bindgen(js_name = isProfile)]
pub fn is_profile(text: &str) -> bool {
    Profile::is_in(text)
}

#[wasm_bindgen(js_name = readProfile, unchecked_return_type = "T.Profile")]
pub fn read_profile(text: &str) -> Returned {
    returned(Profile::read(text).map_err(|fault| vec![fault]), "")
}

#[wasm_bindgen(js_name = besideProfile, unchecked_return_type = "T.Beside")]
pub fn beside_profile(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Report")] report: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Profile")] profile: JsValue,
) -> Returned {
    let job: Job = from_js(job)?;
    returned(compare::beside_profile(&job, &from_js(report)?, &from_js(profile)?), &job.source)
}

#[wasm_bindgen(js_name = ncuCommand, unchecked_return_type = "string")]
pub fn ncu_command(#[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue) -> Returned {
    let job: Job = from_js(job)?;
    returned(compare::ncu_command(&job), &job.source)
}

#[wasm_bindgen(js_name = logSpaced, unchecked_return_type = "number[]")]
pub fn log_spaced(from: f64, to: f64, count: u32) -> JsValue {
    to_js(&sweep::log_spaced(from as i64, to as i64, count), "")
}

/// Runs the job to its end. The build calls this for the bundled examples and the manual.
#[wasm_bindgen(unchecked_return_type = "T.Snapshot")]
pub fn snapshot(#[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue) -> Returned {
    let asked: Job = from_js(job)?;
    let Job { source, options } = embedded(&asked);
    let take = |report| Snapshot::new(&asked, report).map_err(|fault| vec![fault]);
    returned(simulate(&source, &options).and_then(take), &source)
}
