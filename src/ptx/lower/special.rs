//! The special registers: `%tid.x`, `%laneid` and their like.

use super::Lowering;
use super::word::{Word, cast};
use crate::ir::fold::fused;
use crate::ir::{Builtin, Expr, Int};
use crate::ptx::opcode::among;

const WITH_AXES: &str = "%tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid %cluster_nctaid";
const OTHERS: &str = "%laneid %warpid %nwarpid %smid %nsmid %gridid %clock %clock_hi %clock64 %globaltimer \
    %globaltimer_lo %globaltimer_hi %lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt \
    %cluster_ctarank %cluster_nctarank %is_explicit_cluster %dynamic_smem_size %total_smem_size %aggr_smem_size \
    %current_graph_exec";
const FAMILIES: [&str; 3] = ["%envreg", "%pm", "%reserved_smem_offset_"];
/// The driver leaves the upper and the lower half of a pointer in these, for `this_grid().sync()`.
pub const GRID_BARRIER: [&str; 2] = ["%envreg1", "%envreg2"];
const AXES: [&str; 3] = ["x", "y", "z"];

pub fn is_special(name: &str) -> bool {
    match name.split_once('.') {
        Some((name, axis)) => among(WITH_AXES, name) && AXES.contains(&axis),
        None => among(OTHERS, name) || FAMILIES.iter().any(|family| name.starts_with(family)),
    }
}

pub fn lane() -> Word {
    Word(Expr::Builtin(Builtin::Lane, 0))
}

impl Lowering<'_> {
    pub(super) fn special(&mut self, name: &str, int: Int) -> Expr {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = AXES.iter().position(|other| *other == axis).unwrap_or(0);
        let builtin = |builtin, axis: usize| Word(Expr::Builtin(builtin, axis as u8));
        let size = |axis: usize| i64::from(self.cluster[axis]);
        let in_cluster =
            |axis: usize| if size(axis) == 1 { 0.into() } else { builtin(Builtin::BlockIdx, axis) % size(axis) };
        let value = match name {
            "%tid" => builtin(Builtin::ThreadIdx, axis),
            "%ntid" => builtin(Builtin::BlockDim, axis),
            "%ctaid" => builtin(Builtin::BlockIdx, axis),
            "%nctaid" => builtin(Builtin::GridDim, axis),
            "%laneid" => lane(),
            "%warpid" => builtin(Builtin::Warp, 0),
            "%smid" => builtin(Builtin::Sm, 0),
            "%nsmid" => builtin(Builtin::SmCount, 0),
            "%dynamic_smem_size" => builtin(Builtin::DynamicSharedBytes, 0),
            "%total_smem_size" => builtin(Builtin::DynamicSharedBytes, 0) + self.memory.static_shared_bytes(),
            "%clock" | "%clock64" => builtin(Builtin::Cycles, 0),
            "%clock_hi" => builtin(Builtin::Cycles, 0) >> 32,
            "%globaltimer" | "%globaltimer_lo" => builtin(Builtin::Nanoseconds, 0),
            "%globaltimer_hi" => builtin(Builtin::Nanoseconds, 0) >> 32,
            "%lanemask_eq" => Word::from(1) << lane(),
            "%lanemask_lt" => Word::ones(lane()),
            "%lanemask_le" => Word::ones(lane() + 1),
            "%lanemask_ge" => !Word::ones(lane()),
            "%lanemask_gt" => !Word::ones(lane() + 1),
            "%clusterid" => builtin(Builtin::BlockIdx, axis) / size(axis),
            "%nclusterid" => builtin(Builtin::GridDim, axis) / size(axis),
            "%cluster_ctaid" => in_cluster(axis),
            "%cluster_nctaid" => size(axis).into(),
            "%cluster_ctarank" => (in_cluster(2) * size(1) + in_cluster(1)) * size(0) + in_cluster(0),
            "%cluster_nctarank" => Word::from(size(0)) * size(1) * size(2),
            "%is_explicit_cluster" => i64::from(self.cluster != [1; 3]).into(),
            _ if name == GRID_BARRIER[0] => (self.memory.grid_barrier >> 32).into(),
            _ if name == GRID_BARRIER[1] => self.memory.grid_barrier.into(),
            _ => return Expr::Opaque(Vec::new(), self.span),
        };
        match value.0 {
            Expr::Builtin(builtin, _)
                if !matches!(builtin, Builtin::Cycles | Builtin::Nanoseconds) && int.bits >= 32 =>
            {
                value.0
            }
            other => fused(1, cast(other, Int::I64, int)),
        }
    }
}
