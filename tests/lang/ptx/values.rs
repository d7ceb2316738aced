//! Each instruction's result, seen in the address of a load.

use super::HEAD;
use crate::{assert_none, cases, run};

struct Case<'a> {
    line: &'a str,
    instructions: &'a str,
    inputs: Vec<&'a str>,
    expected: i64,
    lane: usize,
}

fn number(text: &str) -> i64 {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16)).unwrap()
}

impl<'a> Case<'a> {
    fn parse(line: &'a str) -> Self {
        let (instructions, rest) = line.split_once(" | ").unwrap();
        let columns: Vec<_> = rest.split('|').map(str::trim).collect();
        let (inputs, lane) = (columns[0].split_whitespace().collect(), columns.get(2).map_or(0, |lane| number(lane)));
        Self { line, instructions, inputs, expected: number(columns[1]), lane: lane as usize }
    }

    fn is_wide(&self) -> bool {
        !self.instructions.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "r")
    }

    /// Adds `zero` to each input, and loads a byte at each half of the result.
    fn text(&self, zero: &str) -> String {
        let names = ["a", "b", "c"].into_iter().zip(["A", "B", "C"]).zip(&self.inputs);
        let inputs: String = names
            .map(|((narrow, wide), input)| format!("add.s64 {wide}, {zero}, {input}; cvt.u32.u64 {narrow}, {wide};"))
            .collect();
        let halves = if self.is_wide() { "mov.b64 {r, s}, R;" } else { "mov.b32 s, 0;" };
        let show = |half| format!("mad.wide.u32 R, {half}, 1, base; ld.volatile.global.u8 h, [R];");
        format!(
            "{{ .reg .pred p, q; .reg .b16 h, g; .reg .b32 a, b, c, r, s; .reg .b64 A, B, C, R; {inputs} {} {halves} {} {} }}\n",
            self.instructions,
            show("r"),
            show("s")
        )
    }
}

/// `zero` is an operand whose value is 0.
fn check(zero: &str) {
    let lines = cases(include_str!("values.txt")).flat_map(|(_, lines)| lines.lines());
    let cases: Vec<_> = lines.map(Case::parse).collect();
    let body: String = cases.iter().map(|case| case.text(zero)).collect();
    let source = format!(
        "{HEAD}
        .entry k(.param .u64 bytes, .param .u64 zeros) {{
          .shared .align 16 .b32 words[32]; .shared .b32 counter; .reg .b32 t, at, value; .reg .b64 base, loaded;
          mov.u32 t, %tid.x; ld.param.u64 base, [bytes];
          ld.param.u64 loaded, [zeros]; mad.wide.u32 loaded, t, 8, loaded; ld.global.u64 loaded, [loaded];
          mov.u32 at, words; mad.lo.u32 at, t, 4, at; add.u32 value, t, 100; st.shared.u32 [at], value;
          st.shared.u32 [counter], 0; bar.sync 0;
          {body}
        }}
        buffer char bytes[1LL << 32]; buffer long zeros[32] = 0;
        k<<<1, 32>>>(bytes, zeros);"
    );
    let mut loads = run(&source).unwrap().accesses;
    loads.retain(|access| access.buffer == "bytes");
    assert_eq!(loads.len(), 2 * cases.len());
    assert_none(cases.iter().zip(loads.chunks(2)).filter_map(|(case, halves)| {
        let half = |index: usize| halves[index].lanes[case.lane].unwrap() as i64;
        let expected = if case.is_wide() { case.expected } else { i64::from(case.expected as u32) };
        (half(1) << 32 | half(0) != expected).then(|| format!("{}: got {:#x}", case.line, half(1) << 32 | half(0)))
    }));
}

#[test]
fn on_constants() {
    check("0");
}

#[test]
fn on_loaded_values() {
    check("loaded");
}
