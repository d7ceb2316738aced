//! The top level: the device, constants, buffers and settings.

use super::names::Binding;
use super::value::{GLOBAL, Operand, Place, Value};
use super::{Body, Frame, Lowerer, Site, fold};
use crate::diagnostic::{Diagnostic, Span};
use crate::hint::{self, Hint, HintKind};
use crate::lang::lexer::Name;
use crate::lang::program::{Buffer, CacheConfig, Dlcm, Expr, Settings, Stmt, Var, pointer_to};
use crate::lang::types::{INT, LONG, Qualifiers, Type};
use crate::lang::{Fallible, ast, fail, limits};
use crate::options::Options;
use std::rc::Rc;

#[derive(Default)]
pub struct Host {
    /// The top-level integer constants.
    pub constants: Vec<(Name, i64)>,
    /// Every kernel that is defined.
    pub kernels: Vec<Rc<ast::Function>>,
    /// What each of the program's kernels was made from.
    pub(super) launched: Vec<super::overload::Callee>,
    pub(super) settings: Settings,
    /// The settings that name a kernel.
    pub(super) preferences: Vec<(ast::Ident, Settings)>,
}

const SETTINGS: [&str; 6] = ["l2_set_aside", "l2_fetch_bytes", "shared_carveout", "cache_config", "dlcm", "registers"];

impl Lowerer {
    pub fn new(prelude: &[ast::Stmt], options: &Options) -> Fallible<Self> {
        let mut lowerer = Self { prelude_end: usize::MAX, ..Self::default() };
        prelude.iter().try_for_each(|item| lowerer.item(item))?;
        lowerer.prelude_end = lowerer.globals_end;
        lowerer.host = Host::default();
        lowerer.options = Options { set: options.set.clone(), hints: options.hints.clone(), ..Options::default() };
        Ok(lowerer)
    }

    /// Runs one top-level statement. After an error, the next one can still run.
    pub fn item(&mut self, item: &ast::Stmt) -> Fallible<()> {
        (self.folding, self.frame, self.site) = (true, Frame::default(), Site::default());
        (self.body, self.out) = (Body::default(), Vec::new());
        self.frame.in_prelude = item.span == Span::default();
        let result = self.statement(item);
        if result.is_err() {
            self.names.close(self.globals_end);
        }
        self.globals_end = self.names.mark();
        result
    }

    /// Refuses overrides that name nothing.
    pub fn check_options(&self) -> Fallible<()> {
        let constants: Vec<&str> = self.host.constants.iter().map(|constant| &*constant.0).collect();
        let buffers: Vec<&str> = self.program.buffers.iter().map(|buffer| &*buffer.name).collect();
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
            || !(variable.storage.constexpr || variable.ty.qualifiers.constant)
            || !variable.ty.layers.is_empty()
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
        let ast::Variable { name, value, .. } = &buffer.variable;
        self.check_unique(&buffer.variable.name)?;
        let element = self.device_memory(&buffer.variable)?;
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
        self.program.buffers[last].hints = hints;
        if let Some(formula) = value {
            let index = if self.program.buffers[last].length > i32::MAX as u64 { LONG } else { INT };
            self.program.buffers[last].formula = Some(self.formula(formula, index, &element)?);
        }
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

    /// Adds a buffer, and gives the type of its elements.
    fn device_memory(&mut self, variable: &ast::Variable) -> Fallible<Type> {
        if !self.at_top_level() {
            return self.fail("a buffer is declared at the top level, outside any loop");
        }
        if self.program.buffers.len() == limits::BUFFERS {
            return self.fail(format!("a pattern has at most {} buffers", limits::BUFFERS));
        }
        let ((ty, _), span) = (self.resolve_type(&variable.ty, None)?, variable.name.span);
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
            formula: None,
        });
        self.names.define(
            variable.name.text.clone(),
            Binding::Place(Place { ty, qualifiers: Qualifiers::default(), region: GLOBAL, address, span }),
        );
        Ok(element)
    }

    pub fn hint(&mut self, name: &ast::Ident, argument: Option<&ast::Expr>) -> Fallible<Hint> {
        let kind = HintKind::named(&name.text).map_err(|error| error.at(name.span))?;
        let value = argument.map(|argument| self.constant(argument)).transpose()?;
        let hint = Hint::new(kind, value.map(|value| Self::as_real(&value).unwrap_or(f64::NAN)));
        hint.map_err(|error| error.at(argument.map_or(name.span, |argument| argument.span)).into())
    }

    /// Whether the pattern itself has a top-level variable or constant of this name.
    pub fn declares(&self, name: &str) -> bool {
        matches!(self.names.find(name).next(), Some((at, Binding::Place(_))) if at >= self.prelude_end)
    }

    fn buffer_hints(&mut self, buffer: &ast::Buffer) -> Fallible<Vec<Hint>> {
        let mut hints = Vec::new();
        for (name, argument) in buffer.hints.iter().filter(|hint| &*hint.0.text != "default") {
            hints.push(self.hint(name, argument.as_ref())?);
            hint::check(&hints).map_err(|error| error.at(name.span))?;
        }
        Ok(hints)
    }

    /// Lowers a formula as if it were in a kernel, and then joins its statements into one expression.
    fn formula(&mut self, formula: &ast::Expr, index: Type, element: &Type) -> Fallible<Expr> {
        self.point_at(formula.span);
        if !element.is_integer() {
            let message =
                format!("only a buffer of integers has a formula, but this one holds `{}`", self.layouts.name(element));
            return self.fail_with(message, "floating-point values are not computed; for vectors or structs, declare integers and cast in the launch");
        }
        let (statements, value) = self.until_settled(None, &mut |lowerer| {
            let index = Value::new(index.clone(), Expr::Var(lowerer.variable(true)));
            lowerer.names.define("i".into(), Binding::Constant(index));
            let value = lowerer.value_as(formula, element)?;
            Ok((std::mem::take(&mut lowerer.out), value.expr()))
        })?;
        let mut values = vec![None; self.body.variables.len()];
        self.flatten(&statements, &Expr::Const(1), &mut values)?;
        self.inlined(&value, &Expr::Const(1), &values)
    }

    /// Records what each variable holds after statements that run where `reached` is true.
    fn flatten(&mut self, statements: &[Stmt], reached: &Expr, values: &mut Vec<Option<Expr>>) -> Fallible<()> {
        for statement in statements {
            match statement {
                Stmt::Assign(Var(var), value) => {
                    let (value, slot) = (self.inlined(value, reached, values)?, &mut values[*var as usize]);
                    *slot = Some(slot.take().map_or(value.clone(), |old| fold::select(reached.clone(), value, old)));
                    self.inlined(&Expr::Var(Var(*var)), reached, values)?;
                }
                Stmt::If { condition, then, otherwise, .. } => {
                    let condition = self.inlined(condition, reached, values)?;
                    for (condition, arm) in [(condition.clone(), then), (fold::not(condition), otherwise)] {
                        self.flatten(arm, &fold::select(reached.clone(), condition, Expr::Const(0)), values)?;
                    }
                }
                _ => {
                    return self
                        .fail("a formula is integer arithmetic on `i`: it cannot loop, return early or read memory");
                }
            }
        }
        Ok(())
    }

    fn inlined(&mut self, expr: &Expr, reached: &Expr, values: &[Option<Expr>]) -> Fallible<Expr> {
        let guarded = fold::guard_divisions(expr, reached);
        let result = fold::substitute(&guarded, &|Var(var)| values[var as usize].clone());
        self.work += fold::size(&result);
        if fold::contains(&result, &|node| matches!(node, Expr::Opaque(..) | Expr::Builtin(..) | Expr::Var(Var(1..)))) {
            return self.fail("a formula is integer arithmetic on `i` and constants");
        }
        if fold::size(&result) > limits::FORMULA_NODES {
            return self.fail(format!("a formula has at most {} operations", limits::FORMULA_NODES));
        }
        self.deepen().map(|site| self.site = site)?;
        Ok(result)
    }

    #[inline(never)]
    pub(super) fn setting(&mut self, ast::Setting { name, kernel, value }: &ast::Setting) -> Fallible<()> {
        if !SETTINGS.contains(&&*name.text) {
            let error = Diagnostic::error(name.span, format!("unknown setting `{}`", name.text));
            return Err(error
                .with_help(format!("the settings are {}", SETTINGS.join(", ")))
                .suggest(&name.text, &SETTINGS)
                .into());
        }
        self.work += self.host.preferences.len();
        let own =
            kernel.as_ref().map(|kernel| self.host.preferences.iter().position(|entry| entry.0.text == kernel.text));
        let mut settings =
            own.map_or(self.host.settings, |own| own.map(|at| self.host.preferences[at].1).unwrap_or_default());
        match &*name.text {
            "cache_config" => {
                let choice =
                    self.choice(name, value, &["prefer_none", "prefer_l1", "prefer_shared", "prefer_equal"])?;
                settings.cache_config = [
                    None,
                    Some(CacheConfig::PreferL1),
                    Some(CacheConfig::PreferShared),
                    Some(CacheConfig::PreferEqual),
                ][choice];
            }
            "registers" => {
                settings.registers =
                    Some(self.ranged(name, value, "from 1 to 255", |count| (1..=255).contains(&count))? as u32)
            }
            "shared_carveout" => {
                settings.shared_carveout =
                    Some(self.ranged(name, value, "from 0 to 100", |percent| (0..=100).contains(&percent))? as u32)
            }
            _ if kernel.is_some() => {
                return fail(name.span, format!("`{}` applies to every kernel, so it takes no name", name.text));
            }
            "dlcm" => settings.dlcm = Some([Dlcm::Ca, Dlcm::Cg][self.choice(name, value, &["ca", "cg"])?]),
            "l2_fetch_bytes" => {
                settings.l2_fetch_bytes =
                    Some(self.ranged(name, value, "32, 64 or 128", |bytes| matches!(bytes, 32 | 64 | 128))? as u32)
            }
            _ => {
                settings.l2_set_aside =
                    Some((self.ranged(name, value, "0 or more", |bytes| bytes >= 0)? as u64, value.span))
            }
        }
        match (kernel, own.flatten()) {
            (_, Some(at)) => self.host.preferences[at].1 = settings,
            (Some(kernel), None) => self.host.preferences.push((kernel.clone(), settings)),
            (None, _) => self.host.settings = settings,
        }
        Ok(())
    }

    fn ranged(&mut self, name: &ast::Ident, value: &ast::Expr, range: &str, allows: fn(i64) -> bool) -> Fallible<i64> {
        let number = self.integer(value)?;
        if allows(number) { Ok(number) } else { fail(value.span, format!("`{}` is {range}, not {number}", name.text)) }
    }

    fn choice(&self, name: &ast::Ident, value: &ast::Expr, choices: &[&str]) -> Fallible<usize> {
        let word = value.name().map_or("", |word| word);
        choices.iter().position(|choice| *choice == word).ok_or_else(|| {
            Diagnostic::error(value.span, format!("`{}` is one of {}", name.text, choices.join(", ")))
                .suggest(word, choices)
                .into()
        })
    }

    /// Refuses a setting for a kernel that does not exist. It may be defined after the setting.
    pub fn check_preferences(&self) -> Fallible<()> {
        let kernels: Vec<&str> = self.host.kernels.iter().map(|kernel| &*kernel.name.text).collect();
        match self.host.preferences.iter().find(|entry| !kernels.contains(&&*entry.0.text)) {
            Some((name, _)) => Err(Diagnostic::error(name.span, format!("unknown kernel `{}`", name.text))
                .suggest(&name.text, &kernels)
                .into()),
            None => Ok(()),
        }
    }
}
