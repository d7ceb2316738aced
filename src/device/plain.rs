//! Reads the plain TOML in which the bundled files are written, and refuses the rest.
//!
//! Only the embeds' lean module uses this: with a whole TOML parser it would pass its download budget.

use super::value::{Fault, Table, Value};

const REFUSAL: &str = "an embedded figure cannot read this; open the file in the full playground";
const DEEPEST: u8 = 4;

pub(super) fn parse(text: &str) -> Result<Table, Fault> {
    let mut reader = Reader(text);
    reader.file().ok_or_else(|| (text.len() - reader.0.len(), REFUSAL.into()))
}

/// The text that is left.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn file(&mut self) -> Option<Table> {
        let mut file = self.table(0)?;
        if self.eat("[figures]") {
            file.push(("figures".into(), Value::Table(self.table(0)?)));
        }
        self.0.is_empty().then_some(file)
    }

    fn table(&mut self, depth: u8) -> Option<Table> {
        let mut table = Table::new();
        while let Some(key) = self.word() {
            (table.iter().all(|(other, _)| other != key) && table.len() < 1000 && self.eat("=")).then_some(())?;
            table.push((key.into(), self.value(depth)?));
            self.eat(",");
        }
        Some(table)
    }

    fn value(&mut self, depth: u8) -> Option<Value> {
        if depth == DEEPEST {
            None
        } else if self.eat("\"") {
            let text = self.take_until(|character| matches!(character, '"' | '\\' | '\n'));
            self.0 = self.0.strip_prefix('"')?;
            Some(Value::Text(text.into()))
        } else if self.eat("{") {
            let table = self.table(depth + 1)?;
            self.eat("}").then_some(Value::Table(table))
        } else if self.eat("[") {
            let mut items = Vec::new();
            while !self.eat("]") {
                items.push(self.value(depth + 1)?);
                self.eat(",");
            }
            Some(Value::List(items))
        } else {
            self.word().and_then(|word| match word {
                "true" | "false" => Some(Value::Number(u8::from(word == "true").into())),
                number => number.parse().ok().map(Value::Number),
            })
        }
    }

    fn word(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let word = self.take_until(|character| !character.is_ascii_alphanumeric() && !matches!(character, '_' | '.'));
        (!word.is_empty()).then_some(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_until(|character| !character.is_ascii_whitespace() && character != '\u{feff}');
            if !self.0.starts_with('#') {
                return;
            }
            self.take_until(|character| character == '\n');
        }
    }

    fn take_until(&mut self, stop: fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(stop).unwrap_or(self.0.len()));
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::super::{bundled, value};
    use super::*;

    fn sorted(mut table: Table) -> Table {
        table.sort_by(|a, b| a.0.cmp(&b.0));
        let inner = |value| if let Value::Table(table) = value { Value::Table(sorted(table)) } else { value };
        table.into_iter().map(|(key, value)| (key, inner(value))).collect()
    }

    #[test]
    fn every_bundled_file_reads_as_toml_reads_it() {
        for (id, text) in bundled::FILES {
            assert_eq!(parse(text).map(sorted), value::parse_toml(text).map(sorted), "{id}");
        }
    }

    #[test]
    fn other_toml_is_refused() {
        for text in ["a = 'b'", "a = \"\\n\"", "a = 1\na = 2", "[figures.sms]", "a = [[[[[1]]]]]", "a = [1"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
