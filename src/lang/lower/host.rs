//! The top level: the device, constants and buffers.

use super::names::Binding;
use super::value::{GLOBAL, Operand, Place, Value};
use super::{Body, Frame, Lowerer, Site};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::hint::{self, Hint, HintKind};
use crate::ir::{Buffer, Contents, Expr, Settings, pointer_to};
use crate::lang::lexer::Name;
use crate::lang::types::{Qualifiers, Type};
use crate::lang::{Fallible, ast, fail, limits};
use crate::options::Options;
use rustc_hash::FxHashSet;
use std::rc::Rc;

#[derive(Default)]
pub struct Host {
    /// The top-level integer constants.
    pub constants: Vec<(Name, i64)>,
    /// The pattern's macros, each with its value if it is one number.
    pub macros: Vec<(Name, Option<i64>)>,
    /// The errors of the first declarations that were left out.
    pub skipped: Vec<Diagnostic>,
    /// The last name of each namespace that a `using` has opened.
    pub(super) used_namespaces: Vec<Name>,
    /// The names of functions that some class has as a friend.
    pub(super) friends: FxHashSet<Name>,
    /// The top-level variables that the text defines, wherever it does.
    pub defined: FxHashSet<Name>,
    /// The `__constant__` integers that are declared without a value.
    pub(super) unset: Vec<(Name, Place)>,
    pub(super) textures: Vec<(Name, Place)>,
    /// Every kernel that is defined.
    pub kernels: Vec<Rc<ast::Function>>,
    /// What each of the program's C++ kernels was made from, and its number.
    pub(super) launched: Vec<(super::overload::Callee, usize)>,
    /// Those of the PTX modules so far.
    pub entries: Vec<super::entry::Entry>,
    pub(super) lowered_entries: Vec<super::entry::LoweredEntry>,
    pub(super) ascend: super::ascend_scaffold::AscendDraft,
    pub(super) ptx_statements: usize,
    pub(super) settings: Settings,
    /// The settings that name a kernel.
    pub(super) preferences: Vec<(ast::Ident, Settings)>,
}

impl Lowerer {
    pub fn new(prelude: &[ast::Stmt], options: &Options) -> Fallible<Self> {
        let mut lowerer = Self { prelude_end: usize::MAX, ..Self::default() };
        prelude.iter().try_for_each(|item| lowerer.item(item))?;
        lowerer.prelude_end = lowerer.globals_end;
        debug_assert_eq!(lowerer.host.skipped, []);
        lowerer.host = Host { friends: std::mem::take(&mut lowerer.host.friends), ..Host::default() };
        lowerer.options = Options { set: options.set.clone(), hints: options.hints.clone(), ..Options::default() };
        Ok(lowerer)
    }

    /// Runs one top-level statement. After an error, the next one can still run.
    pub fn item(&mut self, item: &ast::Stmt) -> Fallible<()> {
        (self.folding, self.frame, self.site) = (true, Frame::default(), Site::default());
        (self.body, self.out) = (Body::default(), Vec::new());
        self.frame.in_prelude = item.span == Span::default();
        let result = self.statement_or_skip(item);
        self.publish_names();
        result
    }

    /// Makes the names so far visible to every function.
    fn publish_names(&mut self) {
        self.globals_end = self.names.mark();
        self.homes.resize(self.globals_end, self.namespace.clone());
    }

    /// Refuses overrides that name nothing.
    pub fn check_options(&self) -> Fallible<()> {
        let constants: Vec<&str> = self.host.constants.iter().map(|constant| &*constant.0).collect_vec();
        let buffers: Vec<&str> = self.program.buffers.iter().map(|buffer| &*buffer.name).collect_vec();
        let set = self.options.set.keys().map(|name| (name, "constant", &constants));
        for (name, kind, known) in set.chain(self.options.hints.keys().map(|name| (name, "buffer", &buffers))) {
            if !known.contains(&name.as_str()) {
                let error = Diagnostic::error(None, format!("the pattern has no {kind} `{name}`"));
                let help = if known.is_empty() { "it has none".into() } else { format!("it has {}", known.join(", ")) };
                return Err(error.with_help(help).suggest(name, known).into());
            }
        }
        Ok(())
    }

    /// The first value of a variable, which the caller may have replaced if it is a top-level integer constant.
    pub(super) fn overridden(&mut self, variable: &ast::Variable, operand: Operand) -> Fallible<Operand> {
        if !self.at_top_level()
            || self.frame.in_prelude
            || !(variable.storage.constexpr || variable.ty.qualifiers.constant)
            || !variable.ty.layers.is_empty()
            || self.declares(&variable.name.text)
        {
            return Ok(operand);
        }
        let (name, (ty, _)) = (&variable.name.text, self.resolve_type(&variable.ty, Some(&operand.decayed()))?);
        let Some(int) = ty.int().filter(|_| ty.is_integer()) else { return Ok(operand) };
        let value = match self.options.set.get(&**name) {
            Some(&value)
                if int.wrap(value) == value && (int.signed || value >= 0) && (ty != Type::Bool || value <= 1) =>
            {
                value
            }
            Some(value) => {
                return fail(
                    variable.name.span,
                    format!("`{name}` is set to {value}, which does not fit in `{}`", self.layouts.name(&ty)),
                );
            }
            None => self.coerce(operand, &ty)?.as_constant().map_or_else(|| self.not_constant(), Ok)?,
        };
        self.host.constants.push((name.clone(), value));
        Ok(Operand::Value(Value::constant(ty, value)))
    }

    #[inline(never)]
    pub(super) fn device(&mut self, id: &ast::Ident) -> Fallible<()> {
        if self.program.device.replace((id.text.to_string(), id.span)).is_some() {
            return self.fail("a pattern has one `device` line");
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn buffer(&mut self, buffer: &ast::Buffer) -> Fallible<()> {
        let name = &buffer.variable.name;
        self.check_unique(&buffer.variable.name)?;
        self.device_memory(&buffer.variable)?;
        let hints = match self.options.hints.get(&*name.text) {
            Some(list) => hint::parse_list(list)?,
            None => self.buffer_hints(buffer)?,
        };
        let persists = |hints: &[Hint]| hints.iter().any(|hint| hint.kind == HintKind::L2Persist);
        if let Some(other) = self.program.buffers.iter().find(|other| persists(&other.hints) && persists(&hints)) {
            let error = Diagnostic::error(
                name.span,
                format!("`{}` and `{}` cannot both have `l2_persist`", other.name, name.text),
            );
            return Err(error
                .with_help("a stream has one access policy window; try `l2_evict_last` on one of them")
                .into());
        }
        let last = self.program.buffers.len() - 1;
        hint::check_windows(&hints, self.program.buffers[last].bytes()).map_err(|error| error.at(name.span))?;
        self.program.buffers[last].hints = hints;
        Ok(())
    }

    /// A `__device__` variable is a buffer too.
    #[inline(never)]
    pub(super) fn device_variable(&mut self, variable: &ast::Variable) -> Fallible<()> {
        self.device_memory(variable)?;
        if let (Some(list), Some(buffer)) =
            (self.options.hints.get(&*variable.name.text), self.program.buffers.last_mut())
        {
            buffer.hints = hint::parse_list(list)?;
        }
        Ok(())
    }

    /// Adds a buffer with its contents.
    fn device_memory(&mut self, variable: &ast::Variable) -> Fallible<()> {
        if !self.at_top_level() {
            return self.fail("a buffer is declared at the top level, outside any loop");
        }
        if self.program.buffers.len() >= limits::BUFFERS {
            return self.fail(format!("a pattern has at most {} buffers", limits::BUFFERS));
        }
        let ((mut ty, _), span) = (self.resolve_type(&variable.ty, None)?, variable.name.span);
        self.check_complete(ty.element())?;
        self.check_layout(&ty)?;
        let contents = self.given_contents(variable, &mut ty)?;
        let formula = variable.value.as_ref().filter(|_| contents.is_none());
        if matches!(ty, Type::Array(_, 0)) {
            let error = Diagnostic::error(span, "a buffer needs a length, unless a list or a file gives it");
            return Err(error.with_help("write it as `buffer float x[1024];`").into());
        }
        self.check_complete(&ty)?;
        let element = ty.element().clone();
        let Ok(element_bytes) = u32::try_from(self.layouts.bytes(&element)) else {
            return self.fail("a buffer's element is smaller than 4 GiB");
        };
        let (length, address) =
            (self.layouts.bytes(&ty) / u64::from(element_bytes), Expr::Const(pointer_to(self.program.buffers.len())));
        self.program.buffers.push(Buffer {
            name: variable.name.text.to_string(),
            span,
            element_bytes,
            length,
            hints: Vec::new(),
            contents: contents.unwrap_or(Contents::Unknown),
        });
        self.names.define(
            variable.name.text.clone(),
            Binding::Place(Place {
                expires: false,
                bits: None,
                ty,
                qualifiers: Qualifiers::default(),
                region: GLOBAL,
                address,
                member: None,
                span,
            }),
        );
        if let Some(formula) = formula {
            // It may hold its own addresses.
            self.publish_names();
            let last = self.program.buffers.len() - 1;
            self.program.buffers[last].contents = self.formula_contents(formula, &element, length)?;
        }
        Ok(())
    }

    pub fn hint(&mut self, name: &ast::Ident, argument: Option<&ast::Expr>) -> Fallible<Hint> {
        let kind = HintKind::named(&name.text).map_err(|error| error.at(name.span))?;
        let arguments: Vec<&ast::Expr> = match argument.map(|argument| &argument.kind) {
            Some(ast::ExprKind::Chain(first, rest)) if rest[0].0 == "," => {
                [&**first].into_iter().chain(rest.iter().map(|(_, next)| next)).collect_vec()
            }
            _ => argument.into_iter().collect_vec(),
        };
        let number = |argument| self.constant(argument).map(|value| Self::as_real(&value).unwrap_or(f64::NAN));
        let hint = Hint::with_arguments(kind, &arguments.into_iter().map(number).try_collect_vec()?);
        hint.map_err(|error| error.at(argument.map_or(name.span, |argument| argument.span)).into())
    }

    /// Whether the pattern itself has a top-level variable or constant of this name.
    pub fn declares(&self, name: &str) -> bool {
        matches!(self.names.find(name).next(), Some((at, Binding::Place(_))) if at >= self.prelude_end)
    }

    /// Whether the name means one of the constants that a caller can set.
    pub(super) fn is_top_level_constant(&self, name: &str) -> bool {
        let is_hidden = self.names.find(name).any(|(at, _)| at >= self.frame.base.max(self.globals_end));
        !is_hidden && self.host.constants.iter().any(|constant| &*constant.0 == name)
    }

    fn buffer_hints(&mut self, buffer: &ast::Buffer) -> Fallible<Vec<Hint>> {
        let mut hints = Vec::new();
        for (name, argument) in buffer.hints.iter().filter(|hint| &*hint.0.text != "default") {
            hints.push(self.hint(name, argument.as_ref())?);
            hint::check(&hints).map_err(|error| error.at(name.span))?;
        }
        Ok(hints)
    }
}
