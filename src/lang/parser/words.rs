//! The words that C++ reserves. The parser asks about nearly every token, so each list is a `match`.

#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue"
        | "return" | "goto" | "struct" | "class" | "union" | "enum" | "template" | "typename" | "typedef" | "using"
        | "namespace" | "operator" | "sizeof" | "new" | "delete" | "throw" | "try" | "catch" | "virtual" | "asm")
}

/// A word of a built-in type's name.
#[rustfmt::skip]
pub fn is_type_word(word: &str) -> bool {
    matches!(word, "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float" | "double"
        | "_Float16" | "__bf16" | "__fp8" | "auto")
}

/// Any other word that can start a declaration.
#[rustfmt::skip]
pub fn is_specifier(word: &str) -> bool {
    matches!(word, "register" | "thread_local" | "const" | "volatile" | "constexpr" | "static" | "extern" | "typedef"
        | "inline" | "struct" | "class" | "union" | "enum" | "typename" | "decltype" | "alignas" | "__attribute__"
        | "__shared__" | "__constant__" | "__device__" | "__global__" | "__aicore__" | "__simd_vf__" | "__ubuf__")
}

/// A specifier that changes nothing here.
pub fn is_ignored(word: &str) -> bool {
    matches!(word, "inline" | "typename" | "explicit" | "virtual" | "mutable" | "register" | "thread_local")
}
