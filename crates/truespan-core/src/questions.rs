//! What an English question asks for.

/// Every type, the most common first.
pub const TYPES: [&str; 9] = ["what", "who", "how many", "when", "which", "where", "how", "why", "other"];

/// One of [`TYPES`], by the first question word.
pub fn question_type(question: &str) -> &'static str {
    let lower = question.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let at = |index: usize| match &words[index..] {
        ["how", "many" | "much", ..] => Some("how many"),
        ["what" | "which", "year" | "date" | "day" | "month" | "decade" | "century", ..] => Some("when"),
        ["whom" | "whose", ..] => Some("who"),
        rest => TYPES.into_iter().find(|&name| name == rest[0] && name != "other"),
    };
    (0..words.len()).find_map(at).unwrap_or("other")
}
