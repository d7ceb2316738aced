//! For each hinted buffer, the few lines that apply its hints in one toolchain.
//!
//! A form writes what it can, and names the hints that it cannot express.

use super::Form;
use super::element::Element;
use super::ptx::{Instructions, PLAIN_LOAD, PLAIN_STORE, fraction};
use crate::hint::{Hint, HintKind, HintKind::*};
use crate::passes::points_to::Uses;

/// A buffer with the hints that its device really has.
pub(super) struct Hinted<'a> {
    pub name: &'a str,
    /// The element type as the pattern spells it.
    pub declared: &'a str,
    pub element: &'static Element,
    pub bytes: u64,
    pub hints: Vec<Hint>,
    pub uses: Uses,
}

#[derive(Default)]
pub(super) struct Snippet {
    pub code: String,
    pub expressed: Vec<HintKind>,
}

/// The intrinsic, CUB's modifier and Triton's argument for each operator.
const LOADS: [(HintKind, [&str; 3]); 9] = [
    (L1Bypass, ["__ldcg(p)", "LOAD_CG", "cache_modifier=\".cg\""]),
    (LdCa, ["__ldca(p)", "LOAD_CA", "cache_modifier=\".ca\""]),
    (LdCs, ["__ldcs(p)", "LOAD_CS", ""]),
    (LdLu, ["__ldlu(p)", "", ""]),
    (LdCv, ["__ldcv(p)", "LOAD_CV", ""]),
    (LdNc, ["__ldg(p)", "LOAD_LDG", ""]),
    (Volatile, ["", "LOAD_VOLATILE", "volatile=True"]),
    (L2EvictFirst, ["", "", "eviction_policy=\"evict_first\""]),
    (L2EvictLast, ["", "", "eviction_policy=\"evict_last\""]),
];
const STORES: [(HintKind, [&str; 3]); 7] = [
    (StWb, ["__stwb(p, v)", "STORE_WB", "cache_modifier=\".wb\""]),
    (StCg, ["__stcg(p, v)", "STORE_CG", "cache_modifier=\".cg\""]),
    (StCs, ["__stcs(p, v)", "STORE_CS", "cache_modifier=\".cs\""]),
    (StWt, ["__stwt(p, v)", "STORE_WT", "cache_modifier=\".wt\""]),
    (Volatile, ["", "STORE_VOLATILE", ""]),
    (L2EvictFirst, ["", "", "eviction_policy=\"evict_first\""]),
    (L2EvictLast, ["", "", "eviction_policy=\"evict_last\""]),
];

impl Hinted<'_> {
    pub fn snippet(&self, form: Form) -> Snippet {
        match form {
            Form::Intrinsics => self.intrinsics(),
            Form::Ptx => self.ptx(),
            Form::Cub => self.cub(),
            Form::Triton => self.triton(),
            Form::Window => self.window(),
            Form::Ascend => self.ascend(),
            Form::Benchmark => Snippet::default(),
        }
    }

    pub fn find(&self, kind: HintKind) -> Option<&Hint> {
        self.hints.iter().find(|hint| hint.kind == kind)
    }

    /// How one toolchain spells the hints on loads and on stores. Each of them takes one hint an access.
    fn spell(&self, toolchain: usize, load: &dyn Fn(&str) -> String, store: &dyn Fn(&str) -> String) -> Snippet {
        let mut snippet = Snippet::default();
        let is_policy = |kind| matches!(kind, L2EvictFirst | L2EvictLast);
        for (table, used, write) in [(&LOADS[..], self.uses.loaded, load), (&STORES[..], self.uses.stored, store)] {
            let whole = |kind| self.find(kind).is_some_and(|hint| hint.argument.is_none_or(|share| share == 1.0));
            let fits = |&&(kind, words): &&(_, [&str; 3])| {
                whole(kind) && !words[toolchain].is_empty() && (used || !is_policy(kind))
            };
            if let Some((kind, words)) = table.iter().find(fits) {
                snippet.code += &write(words[toolchain]);
                snippet.expressed.push(*kind);
            }
        }
        snippet
    }

    /// Opens the code for a buffer whose own type no instruction takes.
    fn in_words(&self, mut snippet: Snippet) -> Snippet {
        if self.element.name != self.declared.trim_start_matches("__") && !snippet.code.is_empty() {
            let (name, word) = (self.name, self.element.name);
            snippet.code.insert_str(0, &format!("// Cast {name} to {word}*, and move it a word at a time.\n"));
        }
        snippet
    }

    fn intrinsics(&self) -> Snippet {
        let (name, ty) = (self.name, self.element.name);
        if self.find(Volatile).is_some() && self.element.registers() == 1 && self.element.header.is_none() {
            let code = format!("__device__ volatile {ty}* access_{name}({ty}* p) {{ return p; }}\n");
            return self.in_words(Snippet { code, expressed: vec![Volatile] });
        }
        self.in_words(self.spell(
            0,
            &|call| format!("__device__ {ty} load_{name}(const {ty}* p) {{ return {call}; }}\n"),
            &|call| format!("__device__ void store_{name}({ty}* p, {ty} v) {{ {call}; }}\n"),
        ))
    }

    fn cub(&self) -> Snippet {
        let (name, ty) = (self.name, self.element.name);
        self.in_words(self.spell(
            1,
            &|modifier| format!("using {name}_reader = cub::CacheModifiedInputIterator<cub::{modifier}, {ty}>;\n"),
            &|modifier| format!("using {name}_writer = cub::CacheModifiedOutputIterator<cub::{modifier}, {ty}>;\n"),
        ))
    }

    fn triton(&self) -> Snippet {
        let name = self.name;
        self.spell(
            2,
            &|argument| format!("values = tl.load({name}_ptr + offsets, mask=mask, {argument})\n"),
            &|argument| format!("tl.store({name}_ptr + offsets, values, mask=mask, {argument})\n"),
        )
    }

    fn ptx(&self) -> Snippet {
        let (name, ty) = (self.name, self.element.name);
        let instructions = Instructions::new(&self.hints, false);
        let block = |instruction: String| match (&instructions.policy, instructions.policy_operand()) {
            (_, "") => format!("\"{instruction};\""),
            (policy, operand) => format!("\"{{ {policy}\"\n               \"{instruction}{operand}; }}\""),
        };
        // A hint that suits both is written only for what the kernels do.
        let shared = Instructions::new(&self.only(&[Volatile, L2EvictFirst, L2EvictLast]), false);
        let register = self.element.register.unwrap_or(ty);
        let mut code = String::new();
        if instructions.load != PLAIN_LOAD && (self.uses.loaded || instructions.load != shared.load) {
            let (suffix, data, bound) = self.element.operands(0, "=");
            let text = block(format!("{}.{suffix} {data}, [%{}]", instructions.load, self.element.registers()));
            let result = self.element.header.map_or("v".to_owned(), |_| format!("reinterpret_cast<{ty}&>(v)"));
            code += &format!(
                "__device__ {ty} load_{name}(const {ty}* p) {{\n  {register} v;\n  asm volatile({text}\n               \
                 : {bound} : \"l\"(p) : \"memory\");\n  return {result};\n}}\n"
            );
        }
        if instructions.store != PLAIN_STORE && (self.uses.stored || instructions.store != shared.store) {
            let (suffix, data, bound) = self.element.operands(1, "");
            let text = block(format!("{}.{suffix} [%0], {data}", instructions.store));
            let value = match self.element.header {
                Some(_) => format!("{ty} value) {{\n  {register} v = reinterpret_cast<{register}&>(value);"),
                None => format!("{register} v) {{"),
            };
            code += &format!(
                "__device__ void store_{name}({ty}* p, {value}\n  asm volatile({text}\n               \
                 :: \"l\"(p), {bound} : \"memory\");\n}}\n"
            );
        }
        let expressed = self.hints.iter().map(|hint| hint.kind).filter(|&kind| kind != L2Persist).collect();
        self.in_words(Snippet { code, expressed })
    }

    fn only(&self, kinds: &[HintKind]) -> Vec<Hint> {
        self.hints.iter().filter(|hint| kinds.contains(&hint.kind)).copied().collect()
    }

    fn window(&self) -> Snippet {
        let Some(hint) = self.find(L2Persist) else { return Snippet::default() };
        let (name, bytes, ratio) = (self.name, self.bytes, fraction(hint));
        let code = format!(
            "// Call before the launches on this stream, and cudaCtxResetPersistingL2Cache() after them.
cudaError_t persist_{name}(cudaStream_t stream, void* base) {{
  cudaStreamAttrValue value = {{}};
  value.accessPolicyWindow.base_ptr = base;
  value.accessPolicyWindow.num_bytes = {bytes};  // at most cudaDeviceProp::accessPolicyMaxWindowSize
  value.accessPolicyWindow.hitRatio = {ratio}f;
  value.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;
  value.accessPolicyWindow.missProp = cudaAccessPropertyStreaming;
  return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
}}
"
        );
        Snippet { code, expressed: vec![L2Persist] }
    }

    fn ascend(&self) -> Snippet {
        let (name, ty) = (self.name, self.declared);
        let code = format!(
            "AscendC::GlobalTensor<{ty}> {name}Gm;\n{name}Gm.SetGlobalBuffer((__gm__ {ty}*){name});\n\
             {name}Gm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);\n"
        );
        self.find(L2Disable).map(|_| Snippet { code, expressed: vec![L2Disable] }).unwrap_or_default()
    }
}
