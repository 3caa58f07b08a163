//! Subjects on which no false sentence is written.

const ATROCITIES: &[&str] = &[
    "holocaust", "genocid", "massacre", "slaughtered", "exterminat", "lynched", "lynching", "raped",
    "auschwitz",
];
/// With a capital, these are names: Merrill Lynch.
const IN_LOWER_CASE: [&str; 3] = ["lynch", "slaughter", "slaughtering"];
pub(crate) const ABOUT_AN_ATROCITY: &str = "a false sentence on this subject could deny an atrocity";
pub(crate) fn mentions_atrocity(word: &str) -> bool {
    IN_LOWER_CASE.contains(&word) || ATROCITIES.iter().any(|start| word.to_lowercase().starts_with(start))
}
