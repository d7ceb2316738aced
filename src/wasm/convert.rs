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
    // Without bigints, a constant above 2^53 could not cross at all.
    let serializer = Serializer::json_compatible().serialize_large_number_types_as_bigints(true);
    let value = value.serialize(&serializer).unwrap_throw();
    adapt(&value, false, &Utf16Offsets::new(source));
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

/// Rounds each `bigint` to a number, and recounts each span: an object in a field whose name ends in `span`.
fn adapt(value: &JsValue, is_span: bool, offsets: &Utf16Offsets) {
    let Some(object) = value.dyn_ref::<Object>() else { return };
    for entry in Object::entries(object).iter().map(JsValue::unchecked_into::<Array>) {
        let (name, field) = (entry.get(0), entry.get(1));
        let named = |ending: &str| name.as_string().is_some_and(|name| name.ends_with(ending));
        let number = if field.is_bigint() {
            to_number(&field)
        } else if let Some(byte) = field.as_f64().filter(|_| is_span && (named("start") || named("end"))) {
            offsets.of(byte as usize) as f64
        } else {
            adapt(&field, field.is_object() && named("span"), offsets);
            continue;
        };
        Reflect::set(value, &name, &number.into()).unwrap_throw();
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn to_number(value: &JsValue) -> f64;
}
