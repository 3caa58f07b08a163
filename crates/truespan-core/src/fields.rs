//! Reading `Label: text` lines out of what a chat model wrote.

/// The text after the first `label:` that opens a line, without the Markdown and quotes around it.
pub fn field<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    let is_markup = |c: char| c.is_whitespace() || "*_`\"“”".contains(c);
    let value = |line: &'a str| {
        let (name, value) = line.split_once([':', '：'])?;
        name.trim_matches(|c: char| !c.is_alphabetic())
            .eq_ignore_ascii_case(label)
            .then(|| value.trim_matches(is_markup))
    };
    reply.lines().find_map(value).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_field_is_found_under_markdown() {
        let reply = "Sure!\n1. **Question:** \"When: today?\"\r\n- ANSWER： 九点\nSentence:";
        assert_eq!(
            ["question", "answer", "sentence"].map(|label| super::field(reply, label)),
            [Some("When: today?"), Some("九点"), None]
        );
    }
}
