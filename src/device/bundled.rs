//! The device files that ship inside the program.

use super::{Device, file};
use crate::collect::Collect;
use std::sync::OnceLock;

macro_rules! cards {
    ($($id:literal),* $(,)?) => {
        &[$(($id, include_str!(concat!("../../devices/", $id, ".toml")))),*]
    };
}

macro_rules! architectures {
    ($($id:literal on $card:literal),* $(,)?) => {
        &[$(($id, $card, include_str!(concat!("../../devices/architectures/", $id, ".toml")))),*]
    };
}

const CARDS: &[(&str, &str)] = cards![
    "gtx480",
    "k40",
    "p100",
    "v100",
    "t4",
    "a100",
    "a100-80gb",
    "a100-mig-1g",
    "a100-mig-2g",
    "a100-mig-3g",
    "a100-mig-4g",
    "rtx3090",
    "a40",
    "a10",
    "jetson-orin",
    "l40",
    "l4",
    "rtx4060",
    "rtx4090",
    "h100",
    "h200",
    "b200",
    "rtx5090",
    "rtx-pro-6000",
    "gb10",
    "ascend-910",
    "ascend-310p",
    "ascend-a2",
    "ascend-a3",
    "ascend-950",
];

/// Each with the card whose rates it holds.
pub(super) const ARCHITECTURES: &[(&str, &str, &str)] = architectures![
    "fermi" on "gtx480",
    "kepler" on "k40",
    "pascal" on "p100",
    "volta" on "v100",
    "turing" on "t4",
    "ampere-ga100" on "a100",
    "ampere-ga10x" on "a40",
    "ada" on "l40",
    "hopper" on "h200",
    "blackwell-gb100" on "b200",
    "blackwell-gb20x" on "rtx5090",
];

type Read = OnceLock<Result<Device, String>>;

/// The bundled devices, oldest first within each vendor.
pub fn ids() -> Vec<&'static str> {
    CARDS.iter().map(|(id, _)| *id).collect_vec()
}

pub(super) fn load(id: &str) -> Result<Device, String> {
    static READ: [Read; CARDS.len()] = [const { Read::new() }; CARDS.len()];
    let place = place_of(id)?;
    READ[place].get_or_init(|| file::read(CARDS[place].1)).clone()
}

/// What a file may extend: an architecture or a card.
pub(super) fn load_parent(id: &str) -> Result<Device, String> {
    static READ: [Read; ARCHITECTURES.len()] = [const { Read::new() }; ARCHITECTURES.len()];
    let Some(place) = ARCHITECTURES.iter().position(|architecture| architecture.0 == id) else {
        return load(id).map_err(|error| {
            let names: Vec<&str> = ARCHITECTURES.iter().map(|architecture| architecture.0).collect_vec();
            format!("{error}; a file extends a bundled device, or one of the architectures {}", names.join(", "))
        });
    };
    let (_, card, text) = ARCHITECTURES[place];
    READ[place].get_or_init(|| file::read_architecture(text, CARDS[place_of(card)?])).clone()
}

fn place_of(id: &str) -> Result<usize, String> {
    CARDS.iter().position(|card| card.0 == id).ok_or_else(|| format!("unknown device `{id}`"))
}
