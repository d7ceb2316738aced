//! What the controls show about a pattern, even one that is half typed.

use super::ast::StmtKind;
use crate::collect::Collect;

use super::{Parsed, lexer, parse_sources};
use crate::diagnostic::{FileId, Span};
use crate::files::Files;
use crate::hint::{self, Hint, Slot};
use crate::ir::Dialect;
use crate::options::Options;
use crate::sources::Sources;
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outline {
    /// The id on the `device` line.
    pub device: Option<String>,
    /// The first kernel's.
    pub dialect: Option<Dialect>,
    pub buffers: Vec<BufferOutline>,
    pub constants: Vec<ConstantOutline>,
    pub settings: Vec<SettingOutline>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BufferOutline {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// The valid ones, with their arguments: `l2_persist(0.5)`.
    pub hints: Vec<String>,
    /// The name of the hint that each control shows.
    pub l1: Option<String>,
    pub l2: Option<String>,
    pub store: Option<String>,
    pub prefetch: Option<String>,
    /// Absent if its type or length has an error.
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ConstantOutline {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub value: i64,
    /// Whether its value is worked out from other constants.
    pub derived: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SettingOutline {
    /// With its kernel, if it has one: `registers(gemm)`.
    pub name: String,
    /// Of the value.
    pub span: Span,
    /// As it is written.
    pub value: String,
}

/// Lists a pattern's top-level declarations. Those with errors are left out; no kernel is checked.
pub fn outline(source: &str) -> Outline {
    outline_with(source, &Files::new())
}

/// The same, for a pattern whose sizes or types come from its files. It lists only what the pattern itself declares.
pub fn outline_with(source: &str, files: &Files) -> Outline {
    let sources = Sources::new(source, files);
    of_sources(&sources, &parse_sources(&sources, &Options::default()))
}

pub(super) fn of_sources(sources: &Sources, parsed: &Parsed) -> Outline {
    let source = sources.text(FileId::PATTERN);
    let mut outline = Outline::default();
    let Ok(mut lowerer) = super::lowerer(sources, &Options::default()) else { return outline };
    for item in parsed
        .items
        .iter()
        .filter(|item| !matches!(item.kind, StmtKind::Launch(_) | StmtKind::Block(_) | StmtKind::If { .. }))
    {
        let (buffers, constants) = (lowerer.program.buffers.len(), lowerer.host.constants.len());
        // An error here is `compile`'s to report.
        let _ = lowerer.item(item);
        match &item.kind {
            StmtKind::Function(function) => outline.dialect = outline.dialect.or(function.kernel),
            StmtKind::Device(id) => outline.device = Some(id.text.to_string()),
            _ if item.span.file != FileId::PATTERN => {}
            StmtKind::Module(_) => outline.dialect = outline.dialect.or(Some(Dialect::Cuda)),
            StmtKind::Set(setting) => {
                let kernel = setting.kernel.as_ref().map(|kernel| format!("({})", kernel.text)).unwrap_or_default();
                let span = setting.value.span;
                outline.settings.push(SettingOutline {
                    name: format!("{}{kernel}", setting.name.text),
                    span,
                    value: span.text(source).into(),
                });
            }
            StmtKind::Buffer(buffer) => {
                let hints: Vec<Hint> = buffer
                    .hints
                    .iter()
                    .filter_map(|(name, argument)| lowerer.hint(name, argument.as_ref()).ok())
                    .collect_vec();
                let shown = |slot| hint::in_slot(&hints, slot).map(|hint| hint.kind.name().into());
                outline.buffers.push(BufferOutline {
                    name: buffer.variable.name.text.to_string(),
                    span: buffer.variable.name.span,
                    hints: hints.iter().map(Hint::to_string).collect_vec(),
                    l1: shown(Slot::L1),
                    l2: shown(Slot::L2),
                    store: shown(Slot::Store),
                    prefetch: shown(Slot::Prefetch),
                    bytes: lowerer
                        .program
                        .buffers
                        .get(buffers)
                        .map(|buffer| buffer.length * u64::from(buffer.element_bytes)),
                });
            }
            StmtKind::Variable(variable) if let Some((name, value)) = lowerer.host.constants.get(constants) => {
                let words = lexer::tokenize(variable.value.as_ref().map_or("", |value| value.span.text(source)));
                let derived = words.iter().any(|word| word.kind == lexer::Kind::Word && lowerer.declares(&word.text));
                outline.constants.push(ConstantOutline {
                    name: name.to_string(),
                    span: variable.name.span,
                    value: *value,
                    derived,
                });
            }
            _ => {}
        }
    }
    outline
}
