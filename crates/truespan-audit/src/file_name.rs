//! Whether two names mean one file, as a data set, a folder and a service each spell it.

use percent_encoding::percent_decode_str;

/// What can follow a file's name where truespan cites a place in it.
const PLACES: [&str; 3] = [", page ", ", paragraph ", ", under "];
const LONGEST_EXTENSION: usize = 5;

/// Whether the shorter path is the end of the longer, in any letter case and with any extension. So
/// `https://help.example/pro/limits/#api` is `pro/limits.md` and `limits.pdf`, and is not `free/limits.md`.
pub(crate) fn is_same_file(one: &str, other: &str) -> bool {
    let (one, other) = (parts(one), parts(other));
    !one.is_empty() && !other.is_empty() && one.iter().rev().zip(other.iter().rev()).all(|(a, b)| a == b)
}

/// The files that one cell names. A name can have a semicolon of its own, so the whole cell counts too.
pub(crate) fn files_in(cell: &str) -> impl Iterator<Item = &str> {
    let named = without_place(cell);
    [named].into_iter().chain(named.split([';', '|', '\n'])).filter(|name| !name.trim().is_empty())
}

fn without_place(name: &str) -> &str {
    PLACES.iter().fold(name.trim(), |name, place| name.split(place).next().unwrap_or(name))
}

fn parts(name: &str) -> Vec<String> {
    let mut name = without_place(name);
    if let Some((file, line)) = name.rsplit_once(':')
        && line.bytes().all(|byte| byte.is_ascii_digit())
    {
        name = file;
    }
    // A local file can be called "C# guide.md".
    let mut starts = name.match_indices(['#', '?', '(', '[']).map(|(at, _)| name[..at].trim_end());
    let name = starts
        .find(|start| {
            stem(start) != *start || (start.contains("://") && name[start.len()..].starts_with(['#', '?']))
        })
        .unwrap_or(name);
    let name = percent_decode_str(name).decode_utf8_lossy().to_lowercase();
    let mut parts: Vec<&str> =
        name.split(['/', '\\']).map(str::trim).filter(|part| !part.trim_matches('.').is_empty()).collect();
    let last = parts.pop().map(stem);
    // A site shows `pro/index.md` as `pro/`.
    parts.extend(last.filter(|&last| last != "index" || parts.is_empty()));
    parts.into_iter().map(|part| part.replace(['_', ' '], "-")).collect()
}

/// "v1.2" has no extension.
fn stem(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, end))
            if end.len() <= LONGEST_EXTENSION
                && end.starts_with(char::is_alphabetic)
                && end.chars().all(char::is_alphanumeric) =>
        {
            stem
        }
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_under_its_other_spellings_and_its_sibling_is_not() {
        for [one, other] in [
            ["pro/limits.md", "https://help.example/docs/pro/limits/?x=1#api"],
            ["pro/limits.md:12, under Limits > API", "C:\\kb\\Pro\\Limits.MD"],
            ["Price list.pdf, page 3", "/srv/Price%20list.pdf#page=3"],
            ["fares (old).txt", "fares (old).txt (p. 2)"],
            ["./fares-2026.md", "fares_2026"],
            ["pro/index.md", "https://help.example/pro/"],
        ] {
            assert!(is_same_file(one, other), "{one} {other}");
        }
        for [one, other] in [
            ["pro/limits.md", "free/limits.md"],
            ["v1.2", "v1.3"],
            ["line-4.md", "line-42.md"],
            ["C# a.md", "C# b.md"],
            ["", "a.md"],
        ] {
            assert!(!is_same_file(one, other), "{one} {other}");
        }
        assert!(files_in("a.md; b.md").any(|name| is_same_file(name, "b.md")));
    }
}
