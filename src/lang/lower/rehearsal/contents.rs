//! What `main` puts in small pieces of host memory and copies to the device, as it does with Ascend's tiling data.

use super::Allocation;
use crate::collect::Collect;
use crate::ir::{Expr, fold};
use crate::lang::Fallible;
use crate::lang::lower::Lowerer;
use crate::lang::lower::value::{Place, Value};
use crate::lang::types::Leaf;

/// Larger allocations hold a kernel's data, not its parameters.
const MOST_BYTES: i64 = 1024;

impl Allocation {
    fn small_size(&self) -> Option<usize> {
        self.bytes.as_constant().filter(|bytes| (1..=MOST_BYTES).contains(bytes)).map(|bytes| bytes as usize)
    }

    /// As a list of 32-bit words, without the zeros at its end.
    pub(super) fn spell_contents(&self) -> Option<String> {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let mut words = self.contents.as_ref()?.chunks(4).map(word).collect_vec();
        while words.len() > 1 && words.pop_if(|last| *last == 0).is_some() {}
        Some(format!("{{{}}}", words.iter().map(u32::to_string).join(", ")))
    }
}

impl Lowerer {
    /// The bytes of a scalar in small host memory. Memory that has never been written has them only for a `write`.
    fn host_bytes(&mut self, place: &Place, leaf: Leaf, write: bool) -> Option<&mut [u8]> {
        let (allocation, offset) = self.allocation_at(&place.clone().pointer())?;
        if write && allocation.is_on_host && allocation.contents.is_none() {
            allocation.contents = Some(vec![0; allocation.small_size()?]);
        }
        let start = usize::try_from(offset).ok()? + leaf.offset as usize;
        allocation.contents.as_mut()?.get_mut(start..start + usize::from(leaf.int.bits).div_ceil(8))
    }

    pub(in crate::lang::lower) fn load_on_host(&mut self, place: Place, leaves: &[Leaf]) -> Fallible<Value> {
        let mut parts = Vec::new();
        for &leaf in leaves {
            let Some(bytes) = self.host_bytes(&place, leaf, false) else { return self.not_constant() };
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            parts.push(Expr::Const(leaf.int.wrap(bits)).into());
        }
        Ok(Value { ty: place.ty, parts })
    }

    /// What is not known, such as a field that the SDK would fill in, is stored as 0.
    pub(in crate::lang::lower) fn store_on_host(
        &mut self,
        place: &Place,
        leaves: &[Leaf],
        value: &Value,
    ) -> Fallible<()> {
        for (&leaf, part) in leaves.iter().zip(&value.parts) {
            let Some(bytes) = self.host_bytes(place, leaf, true) else { return self.not_constant() };
            bytes.copy_from_slice(&fold::constant(&part.expr).unwrap_or(0).to_le_bytes()[..bytes.len()]);
        }
        Ok(())
    }

    /// Gives an allocation all that another holds.
    pub(super) fn copy_contents(&mut self, to: &Value, from: &Value) {
        let contents = self.allocation_at(from).filter(|found| found.1 == 0).and_then(|found| found.0.contents.clone());
        if let (Some(mut contents), Some((allocation, 0))) = (contents, self.allocation_at(to))
            && let Some(size) = allocation.small_size().filter(|size| size % 4 == 0)
        {
            contents.resize(size, 0);
            allocation.contents = Some(contents);
        }
    }
}
