//! Reading a floating-point number.

/// The nearest double, for all that `f64::from_str` accepts.
#[cfg(not(target_arch = "wasm32"))]
pub fn parse(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// The same without Rust's reader and its 10 KB table, as JavaScript's rounds alike.
#[cfg(target_arch = "wasm32")]
pub fn parse(text: &str) -> Option<f64> {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_name = Number)]
        fn number(text: &str) -> f64;
    }

    // JavaScript also takes spaces, other bases and an empty text.
    if !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E')) {
        return Some(number(text)).filter(|number| !number.is_nan());
    }
    let magnitude = match text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase().as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" => f64::NAN,
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
