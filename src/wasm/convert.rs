//! Values into and out of JavaScript.

use crate::Diagnostic;
use crate::utf16::Utf16Offsets;
use js_sys::{Array, Map, Object, Reflect, Uint8Array};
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
    let serializer = Serializer::new().serialize_missing_as_null(true).serialize_large_number_types_as_bigints(true);
    adapt(value.serialize(&serializer).unwrap_throw(), &Utf16Offsets::new(source))
}

pub fn returned<T: Serialize>(result: Result<T, Vec<Diagnostic>>, source: &str) -> Returned {
    result.map(|value| to_js(&value, source)).map_err(|faults| to_js(&faults, source))
}

/// Rounds each `bigint` to a number, makes each map an object, and recounts each span of the pattern.
fn adapt(value: JsValue, offsets: &Utf16Offsets) -> JsValue {
    if value.is_bigint() {
        return to_number(&value).into();
    }
    if !value.is_object() || value.is_instance_of::<Uint8Array>() {
        return value;
    }
    // Assigning to a new object would lose the key `__proto__`, which may be a buffer's name.
    let object = if value.is_instance_of::<Map>() { Object::from_entries(&value).unwrap_throw().into() } else { value };
    let in_pattern = !Reflect::get(&object, &"file".into()).unwrap_throw().is_string();
    for entry in Object::entries(object.unchecked_ref()).iter().map(JsValue::unchecked_into::<Array>) {
        let (name, field) = (entry.get(0), adapt(entry.get(1), offsets));
        if in_pattern && field.is_object() && name == "span" {
            recount(&field, offsets);
        }
        Reflect::set(&object, &name, &field).unwrap_throw();
    }
    object
}

fn recount(span: &JsValue, offsets: &Utf16Offsets) {
    for name in ["start", "end"].map(JsValue::from) {
        if let Some(byte) = Reflect::get(span, &name).unwrap_throw().as_f64() {
            Reflect::set(span, &name, &(offsets.of(byte as usize) as f64).into()).unwrap_throw();
        }
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn to_number(value: &JsValue) -> f64;
}
