//! The model as JavaScript sees it. There is no logic here.
//!
//! Values cross as plain objects, whose types are in `www/engine/types.ts`. Spans of the pattern count UTF-16 units.
//! Bad input throws an array of diagnostics.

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

    /// True once the run has finished.
    pub fn step(&mut self, budget: u32) -> Result<bool, JsValue> {
        self.run.step(budget).map_err(|fault| to_js(&vec![fault], &self.source))
    }

    #[wasm_bindgen(unchecked_return_type = "T.Report")]
    pub fn report(&self) -> JsValue {
        to_js(&self.run.report(), &self.source)
    }
}
