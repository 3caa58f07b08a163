//! From a model's whole output to what it tells its user: no reasoning, and no marks of sources.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What opens and what closes a model's reasoning, in lower case. The last pair is gpt-oss's channels.
const REASONING: [(&str, &str); 8] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("[think]", "[/think]"),
    ("<|channel|>analysis", "<|channel|>final"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A token of a chat template, as in `<|start|>assistant` and `<|end|>`.
static TEMPLATE_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<\|start\|>assistant|<\|channel\|>final|<\|[a-z_]+\|>"));
/// `[2]`, `[1, 3]`, `[^1^]`, `[doc2]`, `[ID:4]`, with any link; `【3†source】`; `(Source: a.pdf, p. 4)`; `<sup>2</sup>`.
static SOURCE_MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (\S*?) [\ \t]* (
            \[+ \^? (?: (?:doc|document|source|ref|id|citation|cite|passage|chunk) s? [\ :_\#]* )?
                [0-9]{1,3} (?: [\ ,;–-]+ [a-z]* [0-9]{1,3} )* \^? \]+ (?: \([^()\s]*\) )?
            | 【 [^【】]{1,80} 】
            | [\[(] sources? [:\ ] [^\[\]()]{1,200} [\])]
            | <sup> [0-9,\ ]+ </sup> (?: $ | \B )
        )",
    )
});
/// A closing list of sources.
static SOURCES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)\n[\s*_#>-]*(?:sources?|references?|citations?)[*_ ]*(?::|\n).*"));
static LIST_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:[0-9]{1,2}[.)]|[-*•])[ \t]+(\S)"));
static FRACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}"));
static FORMULA: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$+([^$]*\\[^$]*)\$+"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"~~[^~]*~~|\\(?:boxed|text[a-z]*|math[a-z]*|left|right)\b|\\[,;()\[\]]|</?[a-zA-Z][a-zA-Z_]*/?>|[{}\\*`]",
    )
});
static OPENING_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^<([A-Za-z][\w:-]{0,30})>"));

/// `output` less its reasoning. `None` if it is all reasoning, so that the user was told nothing.
pub fn without_reasoning(output: &str) -> Option<String> {
    let (mut text, mut has_reasoned) = (output.to_owned(), false);
    for (opening, closing) in REASONING {
        let lower = text.to_ascii_lowercase();
        if !lower.contains(opening) && !lower.contains(closing) {
            continue;
        }
        // A chat template can hold the opening tag, and a reply that is cut off lacks the closing one.
        let (mut kept, mut start) = (String::new(), 0);
        for (end, _) in lower.match_indices(closing) {
            kept += &text[start..start + lower[start..end].find(opening).unwrap_or(0)];
            start = end + closing.len();
        }
        kept += &text[start..lower[start..].find(opening).map_or(text.len(), |at| start + at)];
        (text, has_reasoned) = (kept, true);
    }
    let text = TEMPLATE_TOKEN.replace_all(&text, "").trim().to_owned();
    (!has_reasoned || !text.is_empty()).then_some(text)
}

/// `reply` less its marks of sources. One stays if `passage` has it after the same word, as in `sizes[2]`.
pub fn without_sources(reply: &str, passage: &str) -> String {
    let kept = |found: &Captures<'_>| {
        let is_quoted = !found[1].is_empty() && passage.contains(&found[0]);
        found[usize::from(!is_quoted)].to_owned()
    };
    let bare = SOURCE_MARK.replace_all(&SOURCES.replace(reply, ""), kept).trim().to_owned();
    // A reply that is only "[2]" may mean it.
    if bare.is_empty() { reply.trim().into() } else { bare }
}

/// The words of a reply, without the numbers of a list, what is struck out, or the markup of Markdown, HTML and LaTeX.
pub(crate) fn plain_words(reply: &str, passage: &str) -> String {
    let reply = without_sources(&without_reasoning(reply).unwrap_or_default(), passage);
    // "3. Oktober" is no list if the passage has it too.
    let is_quoted = passage.contains(reply.trim_end_matches('.'));
    let reply = if is_quoted { reply } else { LIST_NUMBER.replace_all(&reply, "$1").into_owned() };
    let reply = FRACTION.replace_all(&FORMULA.replace_all(&reply, "$1"), "$1/$2").into_owned();
    MARKUP.replace_all(&reply, "").trim().into()
}

/// The tag of a block that opens `reply` and is followed by more. It can be reasoning under a name that is not known.
pub fn unknown_block(reply: &str) -> Option<&str> {
    let name = OPENING_TAG.captures(reply)?.get(1)?.as_str();
    let (_, rest) = reply.split_once(&format!("</{name}>"))?;
    let is_html = name.len() <= 2 || ["strong", "div", "span", "code"].contains(&name);
    (!is_html && !rest.trim().is_empty()).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_taken_out_wherever_it_stands() {
        for (output, said) in [
            ("<think>8?</think>\n9", Some("9")),
            ("8?</think>9", Some("9")),
            ("It is <Reasoning>8?</Reasoning>9. [THINK]Or 7.[/THINK]", Some("It is 9.")),
            ("<thought>a</thought>9<thought>b</thought> days", Some("9 days")),
            (
                "<|channel|>analysis<|message|>8?<|end|><|start|>assistant<|channel|>final<|message|>9<|return|>",
                Some("9"),
            ),
            ("<think>8, or", None),
            ("", Some("")),
        ] {
            assert_eq!(without_reasoning(output).as_deref(), said, "{output}");
        }
        assert_eq!(
            ["<plan>8?</plan> 9", "<answer>9</answer>", "<b>9</b> days"].map(unknown_block),
            [Some("plan"), None, None]
        );
    }

    #[test]
    fn marks_of_sources_and_lists_are_no_words() {
        for (reply, words) in [
            ("It has 6 lifts [2].", "It has 6 lifts."),
            ("Six[1][2, 3], or so[^4^] [doc2]【3†source】", "Six, or so"),
            ("Six (Source: a.pdf, p. 4) [1](https://example.org/1)", "Six"),
            ("Six.\n\n**Sources:**\n1. Lifts, page 2", "Six."),
            ("1. There are **seven**.\n2. All work.", "There are seven.\nAll work."),
            (r"$\boxed{\frac{3}{4}}$", "3/4"),
            ("It is $5, not $7.", "It is $5, not $7."),
            ("Use sizes[2] [1].", "Use sizes[2]."),
        ] {
            assert_eq!(plain_words(reply, "Take sizes[2] first."), words);
        }
    }
}
