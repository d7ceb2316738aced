//! The `set` lines.

use super::Lowerer;
use crate::collect::Collect;
use crate::diagnostic::Diagnostic;
use crate::hint::OwnHints;
use crate::ir::{Accesses, CacheConfig, Dlcm, Start};
use crate::lang::{Fallible, ast, fail};

const SETTINGS: [&str; 9] = [
    "l2_set_aside",
    "l2_fetch_bytes",
    "shared_carveout",
    "cache_config",
    "dlcm",
    "registers",
    "own_hints",
    "accesses",
    "start",
];

impl Lowerer {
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
            "start" => {
                self.program.start = [Start::Cold, Start::Dirty, Start::Steady]
                    [self.choice(name, value, &["cold", "dirty", "steady"])?]
            }
            "own_hints" => {
                settings.own_hints =
                    [OwnHints::Keep, OwnHints::Ignore][self.choice(name, value, &["keep", "ignore"])?]
            }
            "accesses" => {
                settings.accesses =
                    [Accesses::Compiled, Accesses::AsWritten][self.choice(name, value, &["compiled", "as_written"])?]
            }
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
        let mut kernels: Vec<&str> = self.host.kernels.iter().map(|kernel| &*kernel.name.text).collect_vec();
        let entries = self.host.entries.iter().map(|entry| &*entry.function().name);
        kernels.extend(entries.flat_map(|name| [name, crate::ptx::names::short(name)]));
        match self.host.preferences.iter().find(|entry| !kernels.contains(&&*entry.0.text)) {
            Some((name, _)) => Err(Diagnostic::error(name.span, format!("unknown kernel `{}`", name.text))
                .suggest(&name.text, &kernels)
                .into()),
            None => Ok(()),
        }
    }
}
