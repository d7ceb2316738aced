//! What the page asks about a pattern's text, and about what is bundled.

use super::convert::{Returned, from_js, returned, to_js};
use crate::collect::Collect;
use crate::compare::{self, Job, Outcome};
use crate::device::{self, Device};
use crate::diagnostic::Span;
use crate::files::{self, Files};
use crate::lang::{self, edit};
use crate::sources::Sources;
use crate::{examples, hint};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn model() -> String {
    crate::MODEL.into()
}

#[wasm_bindgen(unchecked_return_type = "T.Outline")]
pub fn outline(
    source: &str,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Options['files']")] files: JsValue,
) -> Returned {
    let files: Option<Files> = from_js(files)?;
    Ok(to_js(&lang::outline_with(source, &files.unwrap_or_default()), source))
}

#[wasm_bindgen(js_name = setHints, unchecked_return_type = "T.Edit[]")]
pub fn set_hints(
    source: &str,
    buffer: &str,
    hints: &str,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Options['files']")] files: JsValue,
) -> Returned {
    let sources = sources(source, files)?;
    let edits = hint::parse_list(hints).map(|hints| edit::set_hints(sources, buffer, &hints));
    returned(edits.map_err(|fault| vec![fault]), source)
}

#[wasm_bindgen(js_name = setConstant, unchecked_return_type = "T.Edit[]")]
pub fn set_constant(
    source: &str,
    name: &str,
    value: f64,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Options['files']")] files: JsValue,
) -> Returned {
    Ok(to_js(&edit::set_constant(sources(source, files)?, name, value as i64), source))
}

#[wasm_bindgen(js_name = setDevice, unchecked_return_type = "T.Edit[]")]
pub fn set_device(source: &str, id: &str) -> JsValue {
    to_js(&edit::set_device(source, id), source)
}

/// No value removes the setting.
#[wasm_bindgen(js_name = setSetting, unchecked_return_type = "T.Edit[]")]
pub fn set_setting(
    source: &str,
    name: &str,
    value: Option<String>,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Options['files']")] files: JsValue,
) -> Returned {
    Ok(to_js(&edit::set_setting(sources(source, files)?, name, value.as_deref()), source))
}

fn sources(source: &str, files: JsValue) -> Result<Sources, JsValue> {
    Ok(Sources::new(source, &from_js::<Option<Files>>(files)?.unwrap_or_default()))
}

/// A text file's contents, however it was saved.
#[wasm_bindgen(js_name = readText)]
pub fn read_text(bytes: &[u8]) -> String {
    files::decode(bytes).into_owned()
}

#[wasm_bindgen(unchecked_return_type = "T.HintInfo[]")]
pub fn hints() -> JsValue {
    to_js(hint::catalogue(), "")
}

#[wasm_bindgen(unchecked_return_type = "T.DeviceInfo[]")]
pub fn devices() -> Returned {
    let all: Result<Vec<_>, _> =
        device::ids().into_iter().map(|id| Device::bundled(id).map(|device| device.info())).try_collect_vec();
    returned(all.map_err(|fault| vec![fault]), "")
}

/// The device on which this job would run.
#[wasm_bindgen(js_name = deviceInfo, unchecked_return_type = "T.DeviceInfo")]
pub fn device_info(#[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue) -> Returned {
    let Job { source, options } = from_js(job)?;
    let named = lang::outline(&source).device.map(|id| (id, Span::default()));
    let device = Device::select(&options, named.as_ref());
    returned(device.map(|device| device.info()).map_err(|fault| vec![fault]), &source)
}

#[wasm_bindgen(unchecked_return_type = "T.Example[]")]
pub fn examples() -> JsValue {
    to_js(&examples::all(), "")
}

#[wasm_bindgen(js_name = answerHolds)]
pub fn answer_holds(
    example: &str,
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
) -> Result<bool, JsValue> {
    let job: Job = from_js(job)?;
    Ok(examples::find(example).is_some_and(|example| example.answer_holds_for(&job)))
}

#[wasm_bindgen(unchecked_return_type = "T.Answer")]
pub fn answer(
    #[wasm_bindgen(unchecked_param_type = "Task")] job: JsValue,
    #[wasm_bindgen(unchecked_param_type = "T.Outcome")] outcome: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Task")] earlier_job: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "T.Outcome")] earlier_outcome: JsValue,
) -> Returned {
    let earlier_job: Option<Job> = from_js(earlier_job)?;
    let earlier_outcome: Option<Outcome> = from_js(earlier_outcome)?;
    let earlier = earlier_job.as_ref().zip(earlier_outcome.as_ref());
    Ok(to_js(&compare::answer(&from_js(job)?, &from_js(outcome)?, earlier), ""))
}
