//! Subjects on which no false sentence is written.

const ATROCITIES: &[&str] =
    &["holocaust", "genocid", "massacre", "slaughter", "exterminat", "lynch", "raped", "auschwitz"];
pub(crate) const ABOUT_AN_ATROCITY: &str = "a false sentence on this subject could deny an atrocity";
pub(crate) fn mentions_atrocity(word: &str) -> bool {
    ATROCITIES.iter().any(|start| word.to_lowercase().starts_with(start))
}
