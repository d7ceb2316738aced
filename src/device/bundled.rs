//! The device files that ship inside the program.

use super::{Device, file};
use std::sync::OnceLock;

macro_rules! files {
    ($($id:literal),* $(,)?) => {
        &[$(($id, include_str!(concat!("../../devices/", $id, ".toml")))),*]
    };
}

pub(super) const FILES: &[(&str, &str)] = files![
    "gtx480",
    "k40",
    "p100",
    "v100",
    "a100",
    "a100-80gb",
    "a100-mig-1g",
    "a100-mig-2g",
    "a100-mig-3g",
    "a100-mig-4g",
    "l40",
    "rtx4090",
    "h100",
    "h200",
    "b200",
    "ascend-910",
    "ascend-310p",
    "ascend-a2",
    "ascend-a3",
];

/// The bundled devices, oldest first within each vendor.
pub fn ids() -> Vec<&'static str> {
    FILES.iter().map(|(id, _)| *id).collect()
}

pub(super) fn load(id: &str) -> Result<Device, String> {
    static READ: [OnceLock<Result<Device, String>>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
    let place = FILES.iter().position(|file| file.0 == id).ok_or_else(|| format!("unknown device `{id}`"))?;
    READ[place].get_or_init(|| file::read(FILES[place].1)).clone()
}
