//! One `.cu` file that times a pattern without and with its hints.
//!
//! The user's code appears twice, in two namespaces. In the second, each access to a hinted buffer goes through an
//! inline PTX instruction. `benchmark.cu` is the part that never changes.

use super::accesses::{self, Rewrite};
use super::expand::system_headers;
use super::host::{self, Role};
use super::plan::Plan;
use super::ptx::fraction;
use super::settings::dlcm_flag;
use crate::compare::{Job, Pattern};
use crate::hint::Window;
use crate::ir::{Contents, Launch, Space, Start};
use crate::lang::lexer::{Kind, Token, among, closing, tokenize};
use crate::lang::preprocess::spell;
use crate::options::Options;
use std::ops::Range;

const RUNTIME: &str = include_str!("benchmark.cu");
const BENCH: &str = "warmline::bench()";

/// A kernel must opt in to more shared memory than this.
const PLAIN_SHARED_BYTES: u32 = 48 << 10;

/// The most contents, from files and lists, that are written into the benchmark.
const MOST_GIVEN_BYTES: usize = 16 << 20;

/// `text` is the pattern after the preprocessor.
pub(super) fn benchmark(plan: &Plan, text: &str, notes: &mut Vec<String>) -> Option<String> {
    let pattern = &plan.pattern;
    let given = pattern
        .program
        .buffers
        .iter()
        .map(|buffer| if let Contents::Bytes(bytes) = &buffer.contents { bytes.len() } else { 0 });
    if given.sum::<usize>() > MOST_GIVEN_BYTES {
        notes.push(format!("A benchmark holds its buffers' contents, and these pass {} MiB.", MOST_GIVEN_BYTES >> 20));
        return None;
    }
    let options = Options { set: Default::default(), ..pattern.job.options.clone() };
    let Ok(program) = (Job { source: text.to_owned(), options }).compile() else {
        notes.push("The pattern's macros could not be written out as plain code.".to_owned());
        return None;
    };
    let tokens = tokenize(text);
    let rewrite = accesses::rewrite(plan, &program, text, &tokens);
    let variant = |hinted| Variant { plan, pattern, text, tokens: &tokens, hinted }.write();
    let (plain, hinted) = (variant(None), variant(Some(&rewrite)));
    notes.extend(rewrite.notes.iter().cloned());
    notes.extend(caveats(pattern, plain == hinted).map(str::to_owned));

    let flag = dlcm_flag(plan).unwrap_or_default();
    let remarks: String =
        notes.iter().map(|note| format!("  puts({});\n", literal(format!("note: {note}").as_bytes()))).collect();
    let include = |header: &String| format!("#if __has_include(<{header}>)\n#include <{header}>\n#endif\n");
    let headers: String = system_headers(&pattern.job.source).iter().map(include).collect();
    let definitions = &rewrite.definitions;
    Some(format!(
        "// Times a pattern without and with its cache hints. Written by warmline; the pattern is at the end.
//
//   nvcc -std=c++17 -arch=native{flag} benchmark.cu -o benchmark && ./benchmark

{headers}{RUNTIME}
namespace pattern {{

[[maybe_unused]] constexpr int KiB = 1 << 10, MiB = 1 << 20;
[[maybe_unused]] constexpr long long GiB = 1ll << 30;
using bfloat16 = __nv_bfloat16;
using warmline::hash;
using warmline::zipf;

namespace plain {{{plain}}}  // namespace plain

namespace hinted {{
{definitions}{hinted}}}  // namespace hinted
}}  // namespace pattern

int main() {{
  warmline::compare(pattern::plain::warmline_run, pattern::hinted::warmline_run);
{remarks}}}
"
    ))
}

fn caveats(pattern: &Pattern, same_code: bool) -> impl Iterator<Item = &'static str> {
    let dlcm = pattern.launches().find_map(|launch| launch.settings.dlcm);
    let caveats = [
        (same_code, "Both variants are the same code, as no buffer has a hint that applies."),
        (
            pattern.launches().any(|l| l.settings.dlcm != dlcm),
            "nvcc takes one dlcm a module, so the first applies to every launch.",
        ),
        (
            pattern.launches().any(|l| l.settings.registers.is_some()),
            "nvcc chooses the registers; `set registers` is left out.",
        ),
    ];
    caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat))
}

/// A C string that holds any bytes.
fn literal(bytes: &[u8]) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{}{}{}", byte >> 6, byte >> 3 & 7, byte & 7),
    };
    format!("\"{}\"", bytes.iter().copied().map(escape).collect::<String>())
}

struct Variant<'a> {
    pattern: &'a Pattern<'a>,
    plan: &'a Plan<'a>,
    text: &'a str,
    tokens: &'a [Token],
    hinted: Option<&'a Rewrite>,
}

impl Variant<'_> {
    fn write(&self) -> String {
        let (mut definitions, mut setup, mut timed) = (String::new(), String::new(), String::new());
        if let (Some(_), Some(bytes), None) = (self.hinted, self.plan.set_aside(), self.pattern.set_aside()) {
            setup += &format!("\n{BENCH}.set_l2_set_aside({bytes});");
        }
        for (role, range) in host::items(self.tokens) {
            match role {
                Role::Definition => definitions += &self.code(range),
                Role::Buffer => self.buffer(range, &mut definitions, &mut setup),
                // Changing a limit waits for the GPU, so do it before the flush where that is possible.
                Role::Statement if timed.is_empty() && self.tokens[range.start].is("set") => setup += &self.code(range),
                Role::Statement => timed += &self.code(range),
                Role::Unused => {}
            }
        }
        setup += &format!("\n{BENCH}.flush_l2();");
        for buffer in (0..self.plan.hints.len()).filter(|_| self.hinted.is_some()) {
            if let Some((hint, Window { start, bytes })) = self.plan.window(buffer) {
                let name = &self.plan.buffer(buffer).name;
                let first = if start == 0 { name.clone() } else { format!("(char*){name} + {start}") };
                setup += &format!("\n{BENCH}.persist({first}, {bytes}, {}f);", fraction(&hint));
            }
        }
        match self.pattern.program.start {
            Start::Cold => {}
            Start::Dirty => setup += &format!("\n{BENCH}.dirty_l2();"),
            Start::Steady => {
                timed =
                    format!("for (int warm_up = 3; warm_up >= 0; warm_up--) {{\n{BENCH}.forget_marks();\n{timed}\n}}")
            }
        }
        let lines = setup.lines().chain(timed.lines()).filter(|line| !line.trim().is_empty());
        let body: String = lines.map(|line| format!("  {line}\n")).collect();
        format!("{definitions}\n\nvoid warmline_run() {{\n{body}}}\n")
    }

    fn buffer(&self, range: Range<usize>, definitions: &mut String, setup: &mut String) {
        let Some(host::Declaration { name, element, dimensions, formula }) = host::declaration(&self.tokens[range])
        else {
            return;
        };
        let buffers = &self.pattern.program.buffers;
        let Some(buffer) = buffers.iter().find(|buffer| buffer.name == name) else { return };
        let (length, bytes) = (buffer.length, buffer.bytes());
        *setup += &format!("\nauto* {name} = {BENCH}.buffer<{element}{dimensions}>({bytes});");
        match (&buffer.contents, formula) {
            (Contents::Bytes(given), _) => {
                *setup += &format!("\n{BENCH}.copy({name}, {bytes}, {}, {});", literal(given), given.len());
            }
            (_, Some(formula)) => {
                // The buffers that the formula names become its members.
                let words = tokenize(&formula);
                let named = host::buffers(self.tokens)
                    .into_iter()
                    .filter(|other| words.iter().any(|word| word.is(&other.name)));
                let (members, values): (String, String) = named
                    .map(|other| {
                        (format!("{} (*{}){}; ", other.element, other.name, other.dimensions), other.name + ", ")
                    })
                    .unzip();
                let index = if length > i32::MAX as u64 { "long long" } else { "int" };
                let call = format!("__device__ auto operator()({index} i) const {{ return {formula}; }}");
                *definitions += &format!("\nstruct {name}_formula {{ {members}{call} }};");
                *setup +=
                    &format!("\n{BENCH}.fill<{index}>(({element}*){name}, {length}, {name}_formula{{{values}}});");
            }
            _ => {}
        }
    }

    /// The tokens as they were laid out, with launches, settings and hinted accesses rewritten.
    fn code(&self, range: Range<usize>) -> String {
        let mut code = String::new();
        let mut at = range.start;
        while at < range.end {
            let gap = at.checked_sub(1).map_or(0, |before| self.tokens[before].span.end)..self.tokens[at].span.start;
            code += &self.text[gap.start as usize..gap.end as usize];
            let rest = &self.tokens[at..range.end];
            let starts_statement = at == range.start || among("; { } ) else do", &self.tokens[at - 1].text);
            let (length, text) = self.rewritten(rest).filter(|_| starts_statement).unwrap_or_else(|| {
                (1, self.hinted.map_or(rest[0].text.to_string(), |rewrite| rewrite.words[at].clone()))
            });
            code += &text;
            at += length;
        }
        code
    }

    /// How many tokens to replace, and with what, if they start something that is not plain CUDA.
    fn rewritten(&self, tokens: &[Token]) -> Option<(usize, String)> {
        let [first, second, ..] = tokens else { return None };
        let statement = || tokens.iter().position(|token| token.is(";")).map(|end| &tokens[..end]);
        let (statement, code) = match &*first.text {
            // The two variants of a kernel need different symbols.
            "extern" if second.kind == Kind::Text => return Some((2, "extern \"C++\"".to_owned())),
            "flush_l2" | "reset_persisting" => return Some((1, format!("{BENCH}.{}", first.text))),
            "set" if second.kind == Kind::Word => statement().map(|words| (words, self.setting(words)))?,
            _ if first.kind == Kind::Word && !among("else do", &first.text) => {
                let mut name = 0;
                while !among("<<< ; ) { } if for while", &tokens.get(name)?.text) {
                    name = closing(tokens, name) + 1;
                }
                statement().filter(|_| tokens[name].is("<<<")).map(|words| (words, self.launch(words, name)))?
            }
            _ => return None,
        };
        Some((statement.len() + 1, code))
    }

    fn setting(&self, words: &[Token]) -> String {
        let equals = words.iter().position(|token| token.is("=")).unwrap_or(0);
        let value = spell(&words[equals + 1..]);
        let preference = match &*value {
            "prefer_l1" => "cudaFuncCachePreferL1",
            "prefer_shared" => "cudaFuncCachePreferShared",
            "prefer_equal" => "cudaFuncCachePreferEqual",
            _ => "cudaFuncCachePreferNone",
        };
        match &*words[1].text {
            "l2_set_aside" if self.hinted.is_some() => {
                let most = self.plan.device.figures.max_set_aside_mib.bytes();
                let too_much = self
                    .pattern
                    .launches()
                    .filter_map(|launch| launch.settings.l2_set_aside)
                    .any(|(bytes, _)| bytes > most);
                let bytes = if too_much { format!("std::min<size_t>({value}, {most})") } else { value };
                format!("{BENCH}.set_l2_set_aside({bytes});")
            }
            "l2_fetch_bytes" => format!("{BENCH}.set_l2_fetch_bytes({value});"),
            "shared_carveout" => format!("{BENCH}.carveout = {value};"),
            "cache_config" if equals > 2 => format!("cudaFuncSetCacheConfig({}, {preference});", words[3].text),
            "cache_config" => format!("cudaDeviceSetCacheConfig({preference});"),
            _ => "{}".to_owned(),
        }
    }

    fn launch(&self, words: &[Token], chevrons: usize) -> String {
        let kernel = spell(&words[..chevrons]);
        let (mut configuration, mut start, mut at) = (vec![], chevrons + 1, chevrons + 1);
        let ends = |at: usize| words[at..].iter().map(|token| &*token.text).take(4).eq([">", ">", ">", "("]);
        while at < words.len() && !ends(at) {
            if words[at].is(",") {
                configuration.push(spell(&words[start..at]));
                start = at + 1;
            }
            at = closing(words, at) + 1;
        }
        configuration.push(spell(&words[start..at]));
        configuration.resize(3, "0".to_owned());

        let mut code = "{ ".to_owned();
        if self.pattern.launches().any(|launch| self.needs_more_shared(launch)) {
            code += &format!(
                "{BENCH}.configure({kernel}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}); ",
                configuration[2]
            );
        }
        if self.pattern.launches().any(|launch| launch.settings.shared_carveout.is_some()) {
            code += &format!(
                "{BENCH}.configure({kernel}, cudaFuncAttributePreferredSharedMemoryCarveout, {BENCH}.carveout); "
            );
        }
        let (configuration, arguments) = (configuration.join(", "), spell(words.get(at + 3..).unwrap_or_default()));
        format!("{code}{BENCH}.mark(); {kernel}<<<{configuration}, {BENCH}.stream>>>{arguments}; {BENCH}.mark(); }}")
    }

    fn needs_more_shared(&self, launch: &Launch) -> bool {
        let arrays = self.pattern.program.kernels[launch.kernel].arrays.iter();
        let fixed: u64 = arrays.filter(|array| array.space == Space::Shared).map(|a| a.bytes).map(u64::from).sum();
        fixed + u64::from(launch.dynamic_shared_bytes) > u64::from(PLAIN_SHARED_BYTES)
    }
}
