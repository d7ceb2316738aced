//! Which files a pattern names.

use super::lexer::{Kind, Name, Token, among, tokenize_file};
use crate::diagnostic::FileId;
use crate::sources::Sources;

/// Headers that the prelude stands in for. They are never read, even from a toolkit's folder.
const BUILT_IN: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_fp16.h cuda_bf16.h cuda_fp8.h cuda_pipeline.h \
    cuda_pipeline_primitives.h cuda_profiler_api.h cuComplex.h cublas_v2.h cublasLt.h curand_kernel.h mma.h \
    cooperative_groups.h device_launch_parameters.h device_functions.h vector_types.h vector_functions.h \
    math_constants.h math.h assert.h float.h limits.h stdint.h stdio.h stdlib.h string.h time.h kernel_operator.h";
const BUILT_IN_FOLDERS: &str = "cooperative_groups cub cuda glm thrust sys";

/// The name after `#include`, unless the header is built in.
pub fn header_name(tokens: &[Token]) -> Option<String> {
    let name = match tokens {
        [text, ..] if text.kind == Kind::Text => text.text.trim_matches('"').to_owned(),
        [open, rest @ ..] if open.is("<") => {
            rest.iter().take_while(|token| !token.is(">")).map(|token| &*token.text).collect()
        }
        _ => return None,
    };
    // Many projects have a folder `cuda` too, but libcu++'s headers have no extension.
    let is_built_in =
        |(folder, file): (&str, &str)| among(BUILT_IN_FOLDERS, folder) && !(folder == "cuda" && file.contains('.'));
    let in_built_in_folder = name.split_once('/').is_some_and(is_built_in);
    (!among(BUILT_IN, &name) && !in_built_in_folder).then_some(name)
}

/// The macro of an `#ifndef` that encloses all of a header.
pub fn guard(tokens: &[Token]) -> Option<Name> {
    let mut lines = tokens.chunk_by(|_, next| !next.starts_line);
    let [hash, word, name] = lines.next()? else { return None };
    let mut depth = i32::from(hash.is("#") && word.is("ifndef"));
    while depth > 0 {
        match lines.next()? {
            [hash, word, ..] if hash.is("#") && depth == 1 && word.text.starts_with("el") => return None,
            [hash, word, ..] if hash.is("#") => {
                depth += i32::from(word.text.starts_with("if")) - i32::from(word.is("endif"))
            }
            _ => {}
        }
    }
    (word.is("ifndef") && lines.next().is_none()).then(|| name.text.clone())
}

/// A file that a text names.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub name: String,
    /// The file that names it.
    pub from: FileId,
}

/// The files that the pattern names, and those that its headers do, whether or not they are there.
///
/// It looks at the text alone, so it also lists what an `#if` leaves out.
pub fn mentions(sources: &Sources) -> Vec<Mention> {
    let (mut mentions, mut texts, mut read) = (Vec::new(), vec![FileId::PATTERN], 0);
    while let Some(&from) = texts.get(read) {
        read += 1;
        let tokens = tokenize_file(sources.text(from), from);
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            let header = match line {
                [hash, word, rest @ ..] if hash.is("#") && word.is("include") => header_name(rest),
                _ => None,
            };
            texts
                .extend(header.as_ref().and_then(|name| sources.find(name, from)).filter(|file| !texts.contains(file)));
            mentions.extend(header.map(|name| Mention { name, from }));
        }
        // `file("ids.npy")`, and PTX's `.file 1 "kernel.py"`.
        let names = tokens.windows(3).filter(|three| three[0].is("file") && three[2].kind == Kind::Text);
        mentions.extend(names.map(|three| Mention { name: three[2].text.trim_matches('"').to_owned(), from }));
    }
    mentions
}
