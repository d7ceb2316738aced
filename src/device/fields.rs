//! A TOML table whose look-ups name the field at fault.

use super::value::{Table, Value};
use crate::collect::Collect;

#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a Table);

impl<'a> Fields<'a> {
    pub fn get<T>(&self, key: &str, wanted: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<Option<T>, String> {
        let value = self.0.iter().find(|(name, _)| name == key).map(|(_, value)| read(value));
        value.map(|value| value.ok_or_else(|| format!("`{key}` must be {wanted}"))).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>, String> {
        self.get(key, "text in quotes", Value::as_str)
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>, String> {
        self.get(key, "a number", Value::as_number)
    }

    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let names = choices.iter().map(|(name, _)| *name).collect_vec();
        let pick = |value: &Value| choices.iter().find(|(name, _)| Some(*name) == value.as_str()).map(|found| found.1);
        self.get(key, &format!("one of {}", names.join(", ")), pick)
    }

    pub fn list<T>(&self, key: &str, item: fn(&Value) -> Option<T>) -> Result<Option<Vec<T>>, String> {
        let Some(items) = self.get(key, "a list", Value::as_list)? else { return Ok(None) };
        let fault = |index: usize| format!("entry {} of `{key}` is not valid there", index + 1);
        items.iter().enumerate().map(|(index, value)| item(value).map(Some).ok_or_else(|| fault(index))).collect()
    }

    pub fn only(&self, what: &str, known: &[&str]) -> Result<(), String> {
        match self.0.iter().map(|(key, _)| key.as_str()).find(|key| !known.contains(key)) {
            Some(key) => Err(format!("unknown {what} `{key}`")),
            None => Ok(()),
        }
    }
}
