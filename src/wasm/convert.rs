//! Values into and out of JavaScript.

use crate::Diagnostic;
use js_sys::{Array, Object, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

/// A value to return, or diagnostics to throw.
pub type Returned = Result<JsValue, JsValue>;

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, JsValue> {
    serde_wasm_bindgen::from_value(value).map_err(JsValue::from)
}

/// Any spans in `value` are spans of `source`.
pub fn to_js<T: Serialize + ?Sized>(value: &T, source: &str) -> JsValue {
    let value = value.serialize(&Serializer::json_compatible()).unwrap_throw();
    if !source.is_ascii() {
        convert_spans(&value, &Utf16Offsets::new(source));
    }
    value
}

pub fn returned<T: Serialize>(result: Result<T, Vec<Diagnostic>>, source: &str) -> Returned {
    result.map(|value| to_js(&value, source)).map_err(|faults| to_js(&faults, source))
}

/// After each character outside ASCII: its end in bytes, and by how much bytes then outnumber UTF-16 units.
struct Utf16Offsets(Vec<(usize, usize)>);

impl Utf16Offsets {
    fn new(source: &str) -> Self {
        let wide = source.char_indices().filter(|(_, character)| !character.is_ascii());
        let marks = wide.scan(0, |surplus, (start, character)| {
            *surplus += character.len_utf8() - character.len_utf16();
            Some((start + character.len_utf8(), *surplus))
        });
        Self(marks.collect())
    }

    fn of(&self, byte: usize) -> usize {
        let before = &self.0[..self.0.partition_point(|&(end, _)| end <= byte)];
        byte - before.last().map_or(0, |&(_, surplus)| surplus)
    }
}

/// A span is an object with a `start` and an `end`, in a field whose name ends in `span`.
fn convert_spans(value: &JsValue, offsets: &Utf16Offsets) {
    let Some(object) = value.dyn_ref::<Object>() else { return };
    for entry in Object::entries(object).iter().map(JsValue::unchecked_into::<Array>) {
        let field = entry.get(1);
        if !field.is_object() {
            continue;
        }
        if entry.get(0).as_string().is_some_and(|name| name.ends_with("span")) {
            for edge in ["start", "end"].map(JsValue::from) {
                if let Some(byte) = Reflect::get(&field, &edge).unwrap_throw().as_f64() {
                    Reflect::set(&field, &edge, &offsets.of(byte as usize).into()).unwrap_throw();
                }
            }
        }
        convert_spans(&field, offsets);
    }
}
