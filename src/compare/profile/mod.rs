//! Reads what Nsight Compute prints: its text, and its CSV with a row for each launch or for each figure.
//!
//! Each form is first cut into the same cells. Only then are numbers and units read.

mod forms;
mod number;

use super::counts::{self, Counts};
use crate::Diagnostic;
use crate::collect::Collect;
use crate::real;
use serde::{Deserialize, Serialize};

/// What the profiler measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Profile {
    pub launches: Vec<MeasuredLaunch>,
    /// It warned that it left the caches alone. Without that warning it has most likely flushed them.
    pub keeps_caches: bool,
    /// Of the GPU that it ran on, such as "9.0".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub compute_capability: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MeasuredLaunch {
    /// As the profiler prints it.
    pub kernel: String,
    /// In the whole grid.
    pub blocks: Option<f64>,
    /// By their names in `Counters`. Those that were not collected are absent.
    pub counts: Counts,
}

/// One launch as it was printed.
#[derive(Default)]
struct Printed {
    kernel: String,
    grid: String,
    compute_capability: String,
    cells: Vec<Cell>,
}

struct Cell {
    metric: String,
    unit: String,
    value: String,
}

impl Profile {
    /// Whether the text is the profiler's, and not a pattern or its data.
    pub fn is_in(text: &str) -> bool {
        text.lines().any(|line| forms::is_csv_header(line) || forms::launch_heading(line).is_some())
    }

    pub fn read(text: &str) -> Result<Self, Diagnostic> {
        let refuse = |message: &str| {
            Diagnostic::error(None, message).with_help("save the output of `ncu`, as text or with `--csv`")
        };
        if text.starts_with("NVR\0") {
            let message = "this is Nsight Compute's own report format, which only it can read";
            return Err(Diagnostic::error(None, message).with_help("`ncu -i REPORT --csv --page raw` prints it"));
        }
        let printed = forms::launches(text);
        if printed.is_empty() {
            return Err(refuse("no launch that Nsight Compute measured is in this text"));
        }
        let cells = || printed.iter().flat_map(|launch| &launch.cells);
        if cells().next().is_some() && cells().all(|cell| cell.unit.is_empty()) {
            return Err(refuse("this profile has lost its units, which stand in the row below the headings"));
        }
        let point = number::decimal_point(cells());
        let launches = printed.iter().map(|launch| launch.read(point)).collect_vec();
        if launches.iter().all(|launch| launch.counts.is_empty()) {
            return Err(refuse("this profile has none of the figures that are predicted, not even the duration"));
        }
        let compute_capability = Some(printed[0].compute_capability.replace(',', ".")).filter(|text| !text.is_empty());
        Ok(Self { launches, keeps_caches: text.contains("uncontrolled GPU caches"), compute_capability })
    }
}

impl Printed {
    fn read(&self, point: char) -> MeasuredLaunch {
        let amount = |cell: &Cell| number::quantity(&cell.value, &cell.unit, point);
        let metric = |name: &str| self.cells.iter().filter(|cell| cell.metric == name).find_map(amount);
        let mut counts = counts::measured(&metric);

        // The default sections have no DRAM bytes, but they have the rate. A share of the peak has the same name.
        let is_rate = |cell: &&Cell| DRAM_RATE.contains(&&*cell.metric) && cell.unit.contains("byte/s");
        if let (Some(rate), Some(time_ns)) = (self.cells.iter().find(is_rate).and_then(amount), counts.get("time_ns")) {
            counts.insert(counts::DRAM_BYTES.to_owned(), rate * time_ns / 1e9);
        }
        let axes = self.grid.trim_matches(['(', ')']).split(',').map(|axis| real::parse(axis.trim()));
        MeasuredLaunch { kernel: self.kernel.clone(), blocks: axes.product(), counts }
    }
}

const DRAM_RATE: [&str; 2] = ["Memory Throughput", "dram__bytes.sum.per_second"];
