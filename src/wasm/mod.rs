//! The model as JavaScript sees it. It times the slices of a run, and has no other logic.
//!
//! Values cross as plain objects, whose types are in `www/engine/types.ts`. Spans of the pattern count UTF-16 units.
//! Bad input throws an array of diagnostics.

mod clock;
mod convert;
mod text;
mod tools;

use crate::Options;
use convert::{from_js, to_js};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type * as T from "../www/engine/types.ts";
export interface Task { source: string; options: Partial<T.Options> }
"#;

/// How much work is done between two looks at the clock.
const STEP_BUDGET: u32 = 20_000;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen]
pub struct Run {
    run: crate::Run,
    source: String,
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(constructor)]
    pub fn new(
        source: String,
        #[wasm_bindgen(unchecked_param_type = "Partial<T.Options>")] options: JsValue,
    ) -> Result<Run, JsValue> {
        let options: Options = from_js(options)?;
        let run = crate::Run::new(&source, &options).map_err(|faults| to_js(&faults, &source))?;
        Ok(Self { run, source })
    }

    /// Runs for about this long. True once the run has finished.
    pub fn advance(&mut self, milliseconds: f64) -> Result<bool, JsValue> {
        let deadline = clock::now() + milliseconds;
        loop {
            let finished = self.run.step(STEP_BUDGET).map_err(|fault| to_js(&vec![fault], &self.source))?;
            if finished || clock::now() >= deadline {
                return Ok(finished);
            }
        }
    }

    #[wasm_bindgen(unchecked_return_type = "T.Report")]
    pub fn report(&self) -> JsValue {
        to_js(&self.run.report(), &self.source)
    }
}
