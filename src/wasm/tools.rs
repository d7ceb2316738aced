//! Sweeps, advice, export, baselines and snapshots.

use super::convert::{Returned, from_js, returned, to_js};
use crate::compare::{self, Job, Outcome};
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
    #[wasm_bindgen(unchecked_param_type = "(T.Outcome | null)[]")] outcomes: JsValue,
) -> Returned {
    let job: Job = from_js(job)?;
    returned(advise::next(&job, &from_js::<Vec<Option<Outcome>>>(outcomes)?), &job.source)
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
