use proptest::prelude::*;
use truespan_engine::{Tokenise, WordTokenizer};

use crate::seeded;

#[test]
fn words_are_cut_as_gloves_were() {
    let (words, _) =
        WordTokenizer.encode("Zoë’s well-known “mill” didn't cost $1,874.50,\r\nO'Neil said.").unwrap();
    assert_eq!(words.join(" "), "Zoë 's well - known \" mill \" did n't cost $ 1,874.50 , O'Neil said .");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn spans_hold_all_but_the_white_space_in_order(text in "(\\PC|[ \t\n'’]|n't|'s){0,30}") {
        let (words, spans) = WordTokenizer.encode(&text).unwrap();
        let solid = |text: &str| text.split_whitespace().collect::<String>();
        prop_assert!(words.len() == spans.len() && words.iter().all(|word| !word.is_empty()));
        prop_assert_eq!(spans.iter().map(|span| solid(span.of(&text))).collect::<String>(), solid(&text));
    }
}
