//! The headers that a kernel would include, written in the language itself.
//!
//! A header is read only if the pattern, one of its files or a later header has one of its *cues*. So a text pays for
//! the libraries that it uses, and may take the others' names for its own things.

use super::{Reader, ast, lexer, limits};
use crate::collect::Collect;
use crate::diagnostic::{FileId, Span};
use crate::ptx;
use crate::sources::Sources;
use std::cell::RefCell;
use std::rc::Rc;

/// A header's text, less its comments, which so cue nothing.
macro_rules! header {
    ($file:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/src/lang/prelude/", $file))
    };
}

/// Each header's cues, which may be parts of words, and its text. One with an empty cue is always read.
const HEADERS: &[(&str, &str)] = &[
    ("", header!("cuda.h")),
    (
        "## char1 char2 char3 char4 short1 short2 short3 short4 long1 long2 long3 long4 double1 double2 double3 double4",
        header!("vectors.h"),
    ),
    ("", header!("maths.h")),
    ("", header!("block.h")),
    ("__heq __hne __hl __hg __hb __hc __lowhigh", header!("halves.h")),
    (
        "std thrust is_same is_integral conditional integral_constant enable_if numeric_limits plus< minimum< swap",
        header!("std.h"),
    ),
    (
        "__popc __clz __brev __ffs __fns __builtin_ mul24 mulhi mul64hi hadd sad __funnel __byte_perm __dp2a __dp4a hiint loint hiloint __vi",
        header!("intrinsics.h"),
    ),
    ("int128", header!("int128.h")),
    ("__shfl __ballot __any __all __activemask __match __reduce", header!("warps.h")),
    ("cooperative_groups cg:: thread_block this_grid this_thread __tile", header!("groups.h")),
    ("cuda:: <cuda/ memcpy_async", header!("async.h")),
    ("::ptx", header!("ptx.h")),
    ("cub: cub; cub/ CUB_ __Sorting", header!("cub.h")),
    ("RadixSort Discontinuity BlockHistogram RakingLayout", header!("cub_sort.h")),
    ("cutlass CUTLASS", header!("cutlass.h")),
    ("helper_math cutil_math __ON_ONE", header!("vector_maths.h")),
    ("glm", header!("glm.h")),
    ("thrust lower_bound upper_bound binary_search std::fill std::copy", header!("algorithms.h")),
    ("CUtensorMap tensor_map", header!("tensor_map.h")),
    ("wmma", header!("wmma.h")),
    ("tex Tex surf Surf", header!("textures.h")),
    ("fp8 fp4 _raw", header!("narrow.h")),
    ("omplex cufft", header!("complex.h")),
    ("curand", header!("curand.h")),
    ("at:: c10 C10 torch ATen CUDA_KERNEL Accessor gpuAtomic WARP_SHFL", header!("torch.h")),
    ("cuda", header!("host.h")),
    ("vector< unique_ptr shared_ptr string span< optional", header!("containers.h")),
    (
        "__aicore__ __vector__ __cube__ __mix__ AscendC GetBlockIdx GetBlockNum GlobalTensor",
        concat!(
            header!("ascend/core.h"),
            header!("ascend/tiling.h"),
            header!("ascend/options.h"),
            header!("ascend/tensors.h"),
            header!("ascend/copies.h"),
            header!("ascend/c_api.h"),
            header!("ascend/cube.h"),
            header!("ascend/matmul.h"),
            header!("ascend/host.h"),
        ),
    ),
];

pub(super) struct Prelude {
    /// Which of the headers it has.
    headers: Vec<bool>,
    /// As it stands after them.
    pub reader: Reader,
    pub items: Vec<ast::Stmt>,
}

thread_local! {
    static LATEST: RefCell<Option<Rc<Prelude>>> = const { RefCell::new(None) };
}

pub(super) fn needed_by(sources: &Sources) -> Rc<Prelude> {
    let headers = cued_by(sources);
    LATEST.with_borrow_mut(|latest| {
        latest.take_if(|prelude| prelude.headers != headers);
        latest.get_or_insert_with(|| Rc::new(read(headers))).clone()
    })
}

/// The pattern, and those of its files that may be code, less any PTX that they start with.
pub(super) fn texts(sources: &Sources) -> Vec<&str> {
    let may_be_code = |&file: &FileId| file == FileId::PATTERN || sources.bytes(file).len() <= limits::INCLUDED_BYTES;
    let past_module = |text| if ptx::starts_module(text) { ptx::module_length(text) } else { 0 };
    sources
        .ids()
        .filter(may_be_code)
        .map(|file| sources.text(file))
        .map(|text| &text[past_module(text)..])
        .collect_vec()
}

pub(super) fn has_cue(texts: &[&str], cues: &str) -> bool {
    cues.split(' ').any(|cue| texts.iter().any(|text| text.contains(cue)))
}

fn cued_by(sources: &Sources) -> Vec<bool> {
    let mut texts = texts(sources);
    let mut headers = vec![false; HEADERS.len()];
    for (is_cued, (cues, header)) in headers.iter_mut().zip(HEADERS).rev() {
        *is_cued = has_cue(&texts, cues);
        texts.extend(is_cued.then_some(header));
    }
    headers
}

/// They have empty spans, so that what happens inside them is reported at the user's call.
pub(super) fn unplaced_tokens(text: &str) -> Vec<lexer::Token> {
    let mut tokens = lexer::tokenize(text);
    tokens.iter_mut().for_each(|token| token.span = Span::default());
    tokens
}

fn read(headers: Vec<bool>) -> Prelude {
    let text: String =
        HEADERS.iter().zip(&headers).filter(|(_, is_cued)| **is_cued).map(|(header, _)| header.1).collect();
    let mut reader = Reader::default();
    let parsed = reader.read(&unplaced_tokens(&text));
    debug_assert_eq!(parsed.errors, []);
    Prelude { headers, reader, items: parsed.items }
}
