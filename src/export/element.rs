//! The C++ and PTX types in which a snippet moves a buffer's elements.

use crate::collect::Collect;

/// A type that one instruction moves, and that CUDA's intrinsics take.
pub(super) struct Element {
    pub name: &'static str,
    ptx: &'static str,
    constraint: char,
    fields: &'static [&'static str],
    /// The type of the register, where inline PTX cannot take the element itself.
    pub register: Option<&'static str>,
    pub header: Option<&'static str>,
}

const fn plain(name: &'static str, ptx: &'static str, constraint: char, fields: &'static [&'static str]) -> Element {
    Element { name, ptx, constraint, fields, register: None, header: None }
}

const fn punned(name: &'static str, bytes: u8, header: &'static str) -> Element {
    let (ptx, constraint, register) =
        if bytes == 2 { ("b16", 'h', "unsigned short") } else { ("b32", 'r', "unsigned") };
    Element { name, ptx, constraint, fields: ONE, register: Some(register), header: Some(header) }
}

const ONE: &[&str] = &[""];
const TWO: &[&str] = &[".x", ".y"];
const FOUR: &[&str] = &[".x", ".y", ".z", ".w"];

/// It starts with a word of each size, from 1 byte to 16.
const ELEMENTS: [Element; 20] = [
    Element { register: Some("unsigned short"), ..plain("unsigned char", "u8", 'h', ONE) },
    plain("unsigned short", "u16", 'h', ONE),
    plain("unsigned", "u32", 'r', ONE),
    plain("uint2", "v2.u32", 'r', TWO),
    plain("uint4", "v4.u32", 'r', FOUR),
    plain("short", "s16", 'h', ONE),
    plain("int", "s32", 'r', ONE),
    plain("int2", "v2.s32", 'r', TWO),
    plain("int4", "v4.s32", 'r', FOUR),
    plain("long long", "s64", 'l', ONE),
    plain("float", "f32", 'f', ONE),
    plain("float2", "v2.f32", 'f', TWO),
    plain("float4", "v4.f32", 'f', FOUR),
    plain("double", "f64", 'd', ONE),
    plain("double2", "v2.f64", 'd', TWO),
    plain("unsigned long long", "u64", 'l', ONE),
    punned("nv_bfloat162", 4, "cuda_bf16.h"),
    punned("half", 2, "cuda_fp16.h"),
    punned("half2", 4, "cuda_fp16.h"),
    punned("nv_bfloat16", 2, "cuda_bf16.h"),
];

impl Element {
    /// The type for accesses of so many bytes: the declared one, a vector of it, or else an unsigned word.
    pub fn of(declared: &str, bytes: u8) -> &'static Self {
        let declared = declared.trim_start_matches("__");
        let is_kin =
            |element: &&Self| element.name.trim_end_matches(['2', '4']) == declared.trim_end_matches(['2', '4']);
        let kin = ELEMENTS.iter().filter(|element| element.bytes() == bytes).find(is_kin);
        kin.unwrap_or(&ELEMENTS[bytes.trailing_zeros().min(4) as usize])
    }

    pub fn bytes(&self) -> u8 {
        let bits =
            self.ptx.rsplit(|letter: char| letter.is_ascii_alphabetic()).next().and_then(|bits| bits.parse().ok());
        bits.unwrap_or(8) / 8 * self.fields.len() as u8
    }

    /// The instruction's type, its data operand, and the C++ operands that bind `v` to it.
    pub fn operands(&self, first: usize, modifier: &str) -> (&'static str, String, String) {
        let slots: Vec<String> = (first..first + self.fields.len()).map(|slot| format!("%{slot}")).collect_vec();
        let data = if slots.len() > 1 { format!("{{{}}}", slots.join(", ")) } else { slots.concat() };
        let bind = |field: &&str| format!("\"{modifier}{}\"(v{field})", self.constraint);
        (self.ptx, data, self.fields.iter().map(bind).join(", "))
    }

    pub fn registers(&self) -> usize {
        self.fields.len()
    }
}
