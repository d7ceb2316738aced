//! The host's clock. A window, a worker and Node each have it as the global `performance`.

use wasm_bindgen::prelude::*;
use web_sys::Performance;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_name = performance)]
    static PERFORMANCE: Performance;
}

/// In milliseconds.
pub fn now() -> f64 {
    PERFORMANCE.with(Performance::now)
}
