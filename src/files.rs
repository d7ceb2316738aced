//! The files that travel with a pattern: headers, PTX and index data.
//!
//! Nothing here reads a disk. A caller gathers the files, by the names that the pattern gives them.

use crate::map::Map;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub type Files = Map<String, File>;

/// A file's contents, which its copies share.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct File(Arc<[u8]>);

impl File {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl From<&str> for File {
    fn from(text: &str) -> Self {
        Self(text.as_bytes().into())
    }
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

/// Reads text as editors save it: UTF-8, UTF-16 with a byte-order mark, or a code page.
///
/// Code is ASCII in all of them, so a code page is read as Latin-1: only its comments may look wrong.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes).into(),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes).into(),
        _ => str::from_utf8(bytes).map_or_else(|_| decode_code_page(bytes).into(), Cow::from),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    char::decode_utf16(units).map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn decode_code_page(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| char::from(byte))) {
            // In GBK and Shift JIS a character's second byte may be a backslash, which would continue a comment.
            let is_second_byte = character == '\\' && text.ends_with(|last: char| last > '\u{7f}' && last != '\u{a0}');
            text.push(if is_second_byte { '\u{a5}' } else { character });
        }
    }
    text
}

impl fmt::Debug for File {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "File({} bytes)", self.0.len())
    }
}

/// As a string if it is one, and otherwise as bytes.
impl Serialize for File {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_bytes(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrBytes)
    }
}

struct TextOrBytes;

impl<'de> Visitor<'de> for TextOrBytes {
    type Value = File;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or bytes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<File, E> {
        Ok(text.into())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<File, E> {
        Ok(File(bytes.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<File, A::Error> {
        let mut bytes = Vec::new();
        while let Some(byte) = items.next_element()? {
            bytes.push(byte);
        }
        Ok(bytes.into())
    }
}
