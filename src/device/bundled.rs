//! The device files that ship inside the program.

use super::{Device, file};

macro_rules! files {
    ($($id:literal),* $(,)?) => {
        &[$(($id, include_str!(concat!("../../devices/", $id, ".toml")))),*]
    };
}

const FILES: &[(&str, &str)] = files!["h200", "ascend-a2"];

/// The bundled devices, oldest first within each vendor.
pub fn ids() -> Vec<&'static str> {
    FILES.iter().map(|(id, _)| *id).collect()
}

pub(super) fn load(id: &str) -> Result<Device, String> {
    let (_, text) = FILES.iter().find(|file| file.0 == id).ok_or_else(|| format!("unknown device `{id}`"))?;
    file::read(text)
}
