//! For each hinted buffer, the few lines that apply its hints in one toolchain.
//!
//! A form writes what it can, and names the hints that it cannot express.

use super::Form;
use super::element::Element;
use super::plan::Plan;
use super::ptx::{Qualifiers, fraction};
use crate::collect::Collect;
use crate::hint::{Applies, Hint, HintKind::*, Window};
use crate::sort::sort;

/// A buffer with the hints that its device really has.
pub(super) struct Hinted<'a> {
    pub name: &'a str,
    /// The element type as the pattern spells it.
    declared: &'a str,
    /// One for each width in which the kernels move it.
    pub elements: Vec<&'static Element>,
    pub hints: Vec<Hint>,
    window: Option<(Hint, Window)>,
    loaded: bool,
    stored: bool,
}

#[derive(Default)]
pub(super) struct Snippet {
    pub code: String,
    pub expressed: Vec<Hint>,
}

impl<'a> Hinted<'a> {
    pub fn new(plan: &'a Plan, number: usize, declared: &'a str) -> Self {
        let buffer = plan.buffer(number);
        let mut widths: Vec<u8> =
            plan.accesses(number).map(|reach| reach.bytes.min(16)).filter(|&bytes| bytes > 0).collect_vec();
        sort(&mut widths);
        widths.dedup();
        if widths.is_empty() {
            widths.push(1 << buffer.element_bytes.trailing_zeros().min(4));
        }
        Self {
            name: &buffer.name,
            declared,
            elements: widths.into_iter().map(|bytes| Element::of(declared, bytes)).collect_vec(),
            hints: plan.with_own(number),
            window: plan.window(number),
            loaded: plan.accesses(number).any(|reach| !reach.writes),
            stored: plan.accesses(number).any(|reach| reach.writes),
        }
    }

    pub fn snippet(&self, form: Form) -> Snippet {
        match form {
            Form::Intrinsics => self.for_each_width(|element| self.intrinsics(element)),
            Form::Ptx => self.for_each_width(|element| self.ptx(element)),
            Form::Cub => self.for_each_width(|element| self.cub(element)),
            Form::Triton => self.triton(),
            Form::Window => self.window(),
            Form::Ascend => self.ascend(),
            _ => Snippet::default(),
        }
    }

    fn for_each_width(&self, write: impl Fn(&Element) -> Snippet) -> Snippet {
        let mut all = Snippet::default();
        for element in &self.elements {
            let Snippet { code, expressed } = write(element);
            if element.name != self.declared.trim_start_matches("__") && !code.is_empty() {
                let (name, word, bytes) = (self.name, element.name, element.bytes());
                all.code +=
                    &format!("// The kernel moves {name} in {bytes}-byte pieces: cast its pointer to {word}*.\n");
            }
            all.code += &code;
            all.expressed.extend(expressed);
        }
        all
    }

    /// The hints for loads or for stores. One that suits both is written only for what the kernels do.
    fn on(&self, store: bool) -> Vec<Hint> {
        let hints: Vec<Hint> =
            self.hints.iter().copied().filter(|hint| hint.kind.suits(store) && hint.kind != L2Persist).collect_vec();
        let used = if store { self.stored } else { self.loaded };
        if used || hints.iter().any(|hint| hint.kind.info().on != Applies::Both) { hints } else { vec![] }
    }

    /// Writes a load and a store in a toolchain that takes one hint an access.
    fn spell(&self, word: fn(&Hint, bool) -> Option<&'static str>, write: &dyn Fn(&str, bool) -> String) -> Snippet {
        let mut snippet = Snippet::default();
        for store in [false, true] {
            let spelt = self.on(store).into_iter().filter_map(|hint| Some((hint, word(&hint, store)?)));
            if let Some((hint, word)) = spelt.min_by_key(|(hint, _)| hint.kind.qualifier()) {
                snippet.code += &write(word, store);
                snippet.expressed.push(hint);
            }
        }
        snippet
    }

    fn intrinsics(&self, element: &Element) -> Snippet {
        let (name, ty) = (self.name, element.name);
        if self.hints.contains(&Volatile.into()) && element.registers() == 1 && element.header.is_none() {
            let code = format!("__device__ volatile {ty}* access_{name}({ty}* p) {{ return p; }}\n");
            return Snippet { code, expressed: vec![Volatile.into()] };
        }
        let write = |call: &str, store| match store {
            false => format!("__device__ {ty} load_{name}(const {ty}* p) {{ return {call}(p); }}\n"),
            true => format!("__device__ void store_{name}({ty}* p, {ty} v) {{ {call}(p, v); }}\n"),
        };
        self.spell(|hint, _| Some(hint.kind.spellings().cuda).filter(|word| !word.is_empty()), &write)
    }

    fn cub(&self, element: &Element) -> Snippet {
        let (name, ty) = (self.name, element.name);
        let width = if self.elements.len() > 1 { element.bytes().to_string() } else { String::new() };
        let write = |modifier: &str, store| {
            let (role, iterator, verb) =
                if store { ("writer", "Output", "STORE") } else { ("reader", "Input", "LOAD") };
            format!(
                "using {name}_{role}{width} = cub::CacheModified{iterator}Iterator<cub::{verb}_{modifier}, {ty}>;\n"
            )
        };
        self.spell(|hint, _| Some(hint.kind.spellings().cub).filter(|word| !word.is_empty()), &write)
    }

    fn triton(&self) -> Snippet {
        let name = self.name;
        let write = |argument: &str, store| match store {
            false => format!("values = tl.load({name}_ptr + offsets, mask=mask, {argument})\n"),
            true => format!("tl.store({name}_ptr + offsets, values, mask=mask, {argument})\n"),
        };
        self.spell(Hint::triton, &write)
    }

    fn ptx(&self, element: &Element) -> Snippet {
        let (name, ty) = (self.name, element.name);
        let block = |qualifiers: &Qualifiers, instruction: String| match qualifiers.policy_operand() {
            "" => format!("\"{instruction};\""),
            operand => format!("\"{{ {}\"\n               \"{instruction}{operand}; }}\"", qualifiers.policy),
        };
        let [load, store] = [false, true].map(|store| Qualifiers::of(&self.on(store)));
        let register = element.register.unwrap_or(ty);
        let mut code = String::new();
        if load != Qualifiers::default() {
            let (suffix, data, bound) = element.operands(0, "=");
            let text = block(&load, format!("{}.{suffix} {data}, [%{}]", load.instruction("ld"), element.registers()));
            let result = element.header.map_or("v".to_owned(), |_| format!("reinterpret_cast<{ty}&>(v)"));
            code += &format!(
                "__device__ {ty} load_{name}(const {ty}* p) {{\n  {register} v;\n  asm volatile({text}\n               \
                 : {bound} : \"l\"(p) : \"memory\");\n  return {result};\n}}\n"
            );
        }
        if store != Qualifiers::default() {
            let (suffix, data, bound) = element.operands(1, "");
            let text = block(&store, format!("{}.{suffix} [%0], {data}", store.instruction("st")));
            let value = match element.header {
                Some(_) => format!("{ty} value) {{\n  {register} v = reinterpret_cast<{register}&>(value);"),
                None => format!("{register} v) {{"),
            };
            code += &format!(
                "__device__ void store_{name}({ty}* p, {value}\n  asm volatile({text}\n               \
                 :: \"l\"(p), {bound} : \"memory\");\n}}\n"
            );
        }
        Snippet { code, expressed: self.hints.clone() }
    }

    fn window(&self) -> Snippet {
        let Some((hint, Window { start, bytes })) = self.window else { return Snippet::default() };
        let (name, ratio) = (self.name, fraction(&hint));
        let first = if start == 0 { "base".to_owned() } else { format!("static_cast<char*>(base) + {start}") };
        let code = format!(
            "// Call before the launches on this stream, and cudaCtxResetPersistingL2Cache() after them.
cudaError_t persist_{name}(cudaStream_t stream, void* base) {{
  cudaStreamAttrValue value = {{}};
  value.accessPolicyWindow.base_ptr = {first};
  value.accessPolicyWindow.num_bytes = {bytes};  // at most cudaDeviceProp::accessPolicyMaxWindowSize
  value.accessPolicyWindow.hitRatio = {ratio}f;
  value.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;
  value.accessPolicyWindow.missProp = cudaAccessPropertyStreaming;
  return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
}}
"
        );
        Snippet { code, expressed: vec![hint] }
    }

    fn ascend(&self) -> Snippet {
        let Some(&hint) = self.hints.iter().find(|hint| !hint.kind.spellings().ascend.is_empty()) else {
            return Snippet::default();
        };
        let (name, ty, mode) = (self.name, self.declared, hint.kind.spellings().ascend);
        let code = format!(
            "AscendC::GlobalTensor<{ty}> {name}Gm;\n{name}Gm.SetGlobalBuffer((__gm__ {ty}*){name});\n\
             {name}Gm.SetL2CacheHint(AscendC::CacheMode::{mode});\n"
        );
        Snippet { code, expressed: vec![hint] }
    }
}
