//! The instructions that only some devices have.

use super::Device;
use crate::diagnostic::Span;
use crate::ir::{Kernel, Stmt, each_statement};

impl Device {
    /// Each kind of instruction that the kernel has and the device lacks, with its first place.
    pub(crate) fn lacks(&self, kernel: &Kernel) -> Vec<(&'static str, Span)> {
        let mut lacked: Vec<(&str, Span)> = vec![];
        each_statement(&kernel.body, &mut |statement| {
            let arch = self.figures.cuda_arch;
            let (name, span) = match statement {
                Stmt::Shuffle { .. } if arch < 300 => ("warp shuffles", kernel.span),
                Stmt::Match(..) if arch < 700 => ("`match.sync`", kernel.span),
                Stmt::Matrix(matrix) if arch < 700 => ("tensor cores", matrix.span),
                Stmt::Matrix(matrix) if matrix.asynchronous && arch != 900 => ("`wgmma`", matrix.span),
                Stmt::AsyncLoad { from, .. } if arch < 800 => ("`cp.async`", from.span),
                Stmt::Mbarrier(barrier) if arch < 800 => ("`mbarrier`", barrier.span),
                Stmt::TensorCopy(copy) if arch < 900 => ("`cp.async.bulk`", copy.span),
                Stmt::Load(access, _) | Stmt::Store(access, _) if access.bytes > 16 && arch < 1000 => {
                    ("32-byte accesses", access.span)
                }
                Stmt::Copy(copy) if copy.padded && !self.figures.padded_copies => ("`DataCopyPad`", copy.span),
                _ => return,
            };
            if lacked.iter().all(|(known, _)| *known != name) {
                lacked.push((name, span));
            }
        });
        lacked
    }
}
