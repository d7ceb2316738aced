//! What a device file holds, apart from its syntax.

use crate::collect::Collect;
use crate::real;
use toml::de::{DeTable, DeValue};

pub(super) type Table = Vec<(String, Value)>;

/// Where a file stops making sense, in bytes, and why.
pub(super) type Fault = (usize, String);

#[derive(Debug, PartialEq)]
pub(super) enum Value {
    Text(String),
    /// `true` and `false` are 1 and 0.
    Number(f64),
    List(Vec<Value>),
    Table(Table),
    Other,
}

pub(super) fn parse(text: &str) -> Result<Table, Fault> {
    match DeTable::parse(text) {
        Ok(parsed) => Ok(table(parsed.get_ref())),
        Err(error) => Err((error.span().map_or(0, |span| span.start), error.message().into())),
    }
}

fn table(from: &DeTable) -> Table {
    from.iter().map(|(key, entry)| (key.get_ref().to_string(), value(entry.get_ref()))).collect_vec()
}

fn value(from: &DeValue) -> Value {
    let number = match from {
        DeValue::String(text) => return Value::Text(text.to_string()),
        DeValue::Array(items) => return Value::List(items.iter().map(|item| value(item.get_ref())).collect_vec()),
        DeValue::Table(entries) => return Value::Table(table(entries)),
        DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix()).ok().map(|n| n as f64),
        DeValue::Float(float) => real::parse(float.as_str()),
        DeValue::Boolean(switch) => Some(u8::from(*switch).into()),
        DeValue::Datetime(_) => None,
    };
    number.map_or(Value::Other, Value::Number)
}

impl Value {
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { number.is_finite().then_some(number) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_table(&self) -> Option<&Table> {
        if let Self::Table(entries) = self { Some(entries) } else { None }
    }
}
