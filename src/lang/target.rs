//! What a pattern's text can learn of its device before it is parsed.

use super::lexer::{Kind, Token, among};
use super::prelude;
use super::preprocess::spell;
use crate::device::{DEFAULT, Device, Figures};
use crate::diagnostic::Span;
use crate::options::Options;
use crate::sources::Sources;

pub(super) const ASCEND_950: &str = "ascend-950";
/// Parts of Ascend C that only that chip has.
const WORDS_OF_THE_950: &str = "__simd_vf__ __VEC_SCOPE__ RegTensor _l2_cache_mode Arch3510 NdDma";

/// The device for an Ascend kernel that names none.
pub(super) fn ascend_device(sources: &Sources) -> &'static str {
    if prelude::has_cue(&prelude::texts(sources), WORDS_OF_THE_950) { ASCEND_950 } else { "ascend-a2" }
}

/// The lines that define `__CUDA_ARCH__` and its kin for the device that will run these tokens.
pub(crate) fn definitions(tokens: &[Token], sources: &Sources, options: &Options) -> Vec<Token> {
    // The one-click fix gives an Ascend kernel this device, and must see the same text before and after.
    let is_ascend = tokens.iter().any(|token| among("__aicore__ __vector__ __cube__ __mix__", &token.text));
    let line = device_line(tokens).or_else(|| is_ascend.then(|| (ascend_device(sources).into(), Span::default())));
    // A bad choice of device is reported when the run starts.
    let device = Device::select(options, line.as_ref()).or_else(|_| Device::bundled(DEFAULT));
    prelude::unplaced_tokens(&device.map(|device| macros(&device.figures)).unwrap_or_default())
}

fn macros(figures: &Figures) -> String {
    let (cuda_arch, npu_arch, scratchpad) = (figures.cuda_arch, figures.npu_arch, figures.scratchpad_kib.bytes());
    let ascend = format!("#define __NPU_ARCH__ {npu_arch}\n#define __SCRATCHPAD_BYTES__ {scratchpad}");
    format!("#define __CUDA_ARCH__ {cuda_arch}\n{}", if npu_arch > 0 { &ascend } else { "" })
}

/// The id in the first `device ID;` outside braces.
fn device_line(tokens: &[Token]) -> Option<(String, Span)> {
    let mut depth = 0;
    let start = (0..tokens.len().saturating_sub(1)).find(|&at| {
        depth += i32::from(tokens[at].is("{")) - i32::from(tokens[at].is("}"));
        let starts_statement = at == 0 || tokens[at].starts_line || tokens[at - 1].is(";") || tokens[at - 1].is("}");
        depth == 0 && starts_statement && tokens[at].is("device") && tokens[at + 1].kind == Kind::Word
    })?;
    let id = tokens[start + 1..].split(|token| token.is(";")).next()?;
    Some((spell(id), tokens[start].span))
}
