//! The name that C++ gave to a mangled function or variable.

/// The last of its qualified name's parts: `scale` for `_ZN4demo5scaleIfEEvPT_`. Any other name is its own.
pub fn short(name: &str) -> &str {
    qualified(name).last().unwrap_or(&name)
}

/// The namespaces and the name, up to any template arguments.
pub fn qualified(name: &str) -> Vec<&str> {
    let Some(mangled) = name.strip_prefix("_Z") else { return vec![name] };
    let (is_nested, mut rest) = mangled.strip_prefix('N').map_or((false, mangled), |rest| (true, rest));
    let mut parts = Vec::new();
    while let Some((part, after)) = counted(rest.trim_start_matches('L')) {
        parts.push(part);
        rest = if is_nested { after } else { "" };
    }
    if parts.is_empty() { vec![name] } else { parts }
}

/// Splits off a word that follows its length.
fn counted(text: &str) -> Option<(&str, &str)> {
    let word = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    word.split_at_checked(text[..text.len() - word.len()].parse().ok().filter(|length| *length > 0)?)
}
