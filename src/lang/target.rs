//! What a pattern's text can learn of its device before it is parsed.

use super::lexer::{Kind, Token, tokenize};
use super::preprocess::spell;
use crate::device::{DEFAULT, Device};
use crate::diagnostic::Span;
use crate::options::Options;

/// The line that defines `__CUDA_ARCH__` for the device that will run these tokens.
pub(crate) fn definitions(tokens: &[Token], options: &Options) -> Vec<Token> {
    // A bad choice of device is reported when the run starts.
    let device = Device::select(options, device_line(tokens).as_ref()).or_else(|_| Device::bundled(DEFAULT));
    let cuda_arch = device.map_or(0, |device| device.figures.cuda_arch);
    let mut line = tokenize(&format!("#define __CUDA_ARCH__ {cuda_arch}"));
    line.iter_mut().for_each(|token| token.span = Span::default());
    line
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
