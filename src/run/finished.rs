//! The launches that are over. Their rows by buffer are bounded, so that a report stays small enough to send and print.

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::Launch;
use crate::report::ledger::Ledger;

const MOST_ROWS: usize = 32_768;

#[derive(Default)]
pub struct Finished {
    pub launches: Vec<Launch>,
    pub total: Ledger,
    rows: usize,
    /// How many launches have their rows.
    detailed: usize,
}

impl Finished {
    pub fn push(&mut self, mut launch: Launch, ledger: &Ledger) {
        self.total.add(ledger);
        self.rows += launch.summary.buffers.len();
        if self.rows <= MOST_ROWS {
            self.detailed += 1;
        } else {
            (launch.summary.buffers, launch.summary.latency) = Default::default();
        }
        self.launches.push(launch);
    }

    pub fn note(&self) -> Option<Diagnostic> {
        let message = format!(
            "only the first {} launches list their buffers and latencies, as a report holds at most {MOST_ROWS} such rows; the total covers every launch",
            self.detailed
        );
        (self.rows > MOST_ROWS).then(|| Diagnostic::new(Severity::Note, None, message))
    }
}
