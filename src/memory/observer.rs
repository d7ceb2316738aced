//! What is noted beside the requests' own tallies. Nothing here changes what the caches do.

use super::Request;
use super::history::History;

pub struct Observer {
    /// This launch's sectors, by the buffer that they belong to, which need not be the one whose access moved them:
    /// those that L2 wrote back, and those that it read to complete a partial write.
    pub written_back: [u64; 256],
    pub filled: [u64; 256],
    /// The traffic of local memory that L1s wrote back in this launch.
    pub spilled: Option<Box<Request>>,
    pub history: Option<Box<History>>,
}

impl Observer {
    pub(super) fn new() -> Self {
        Self { written_back: [0; 256], filled: [0; 256], spilled: None, history: None }
    }

    pub(super) fn begin_launch(&mut self) {
        *self = Self { history: self.history.take(), ..Self::new() };
        if let Some(history) = &mut self.history {
            history.forget_l1();
        }
    }
}
