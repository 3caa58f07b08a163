use proptest::prelude::*;
use truespan_core::sentences::sentences;
use truespan_core::span::{CodePoints, Span};

const TEXT: &str = "(It is\\. |Dr\\. |U\\.S\\.|[.!?)\" \n]{1,40}|图书馆。|e\u{301}|🚀|\r\n|\\PC){0,30}";

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn sentences_hold_all_the_text_once_and_in_order(text in TEXT) {
        let mut end = 0;
        for sentence in sentences(&text) {
            prop_assert!(text[end..sentence.start].trim().is_empty() && !sentence.is_empty());
            prop_assert_eq!(sentence, sentence.trimmed(&text));
            end = sentence.end;
        }
        prop_assert!(text[end..].trim().is_empty());
    }

    #[test]
    fn code_points_map_to_bytes_and_back(text in prop_oneof![TEXT, "[ -~]{0,200}"]) {
        let offsets = CodePoints::new(&text);
        for (count, byte) in text.char_indices().map(|(byte, _)| byte).chain([text.len()]).enumerate() {
            prop_assert_eq!((offsets.byte(&text, count), offsets.code_point(&text, byte)), (Some(byte), count));
        }
        prop_assert_eq!(offsets.byte(&text, text.chars().count() + 1), None);
    }
}

/// In quadratic time, this would take hours.
#[test]
fn a_long_run_after_a_full_stop_ends_the_sentence() {
    for run in [")", " ", "A."] {
        let text = format!("It was built in 1874.{} It stands. So.", run.repeat(2_000_000));
        assert_eq!(sentences(&text).pop(), Some(Span::new(text.len() - 3, text.len())));
    }
}
