//! Whether a reply in free text says that it has no answer. The phrases are English.

use unicode_segmentation::UnicodeSegmentation;

use crate::sentences::sentences;

/// Replies that decline only if they say nothing else.
const WHOLE_REPLIES: [&str; 6] = ["unknown", "none", "n a", "null", "not applicable", "not known"];
/// A phrase is one of a row's openings, and then one of its endings.
const PHRASES: [(&str, &str); 9] = [
    ("no", "answer|information|mention|relevant information|specific information|indication"),
    ("i do not|we do not|i am not|i was not", "know|have|see|sure|able|certain"),
    ("i can not|we can not|i could not|we could not", "help|assist|provide|say|tell|find|share|comply"),
    (
        "can not|could not|unable to|not possible to|impossible to",
        "answer|determine|be answered|be determined|be found",
    ),
    ("unable to", "find|help|assist|provide|say|tell"),
    (
        "not|not explicitly|not directly|not specifically",
        "mentioned|stated|specified|answerable|enough information",
    ),
    ("does not|do not|does not explicitly|does not directly", "say|mention|specify|state|answer"),
    ("passage|text|context|document|documents|provided", "does not|do not|lacks|says nothing|is silent"),
    (
        "not|not provided|not given|not found|not available|not included|not present",
        "in the passage|in the text|in the context|in the document|in the provided|in the given",
    ),
];
const WORDS: [&str; 3] = ["unanswerable", "insufficient information", "no_answer"];
/// After one of these, a reply that began by declining can still answer.
const TURNS: [&str; 5] = ["but", "however", "though", "although", "only"];

/// Whether the reply's first sentence declines, in words that it did not take from the passage.
pub(super) fn declines(reply: &str, passage: &str) -> bool {
    let first = plain(sentences(reply).first().map_or(reply, |sentence| sentence.of(reply)));
    let mut phrases: Vec<String> = WORDS.map(String::from).into();
    for (openings, endings) in PHRASES {
        for opening in openings.split('|') {
            phrases.extend(endings.split('|').map(|ending| format!("{opening} {ending}")));
        }
    }
    let has = |text: &str, phrase: &str| text.contains(&format!(" {phrase} "));
    phrases.retain(|phrase| has(&first, phrase));
    if phrases.is_empty() {
        return WHOLE_REPLIES.contains(&plain(reply).trim()) && !has(&plain(passage), plain(reply).trim());
    }
    let passage = plain(passage);
    first.trim() == "no answer" || phrases.iter().any(|phrase| !has(&passage, phrase))
}

/// Whether the reply declines, and does not go on to answer after all.
pub fn gives_no_answer(reply: &str, passage: &str) -> bool {
    let goes_on = plain(reply).replace("sorry but", "").split(' ').any(|word| TURNS.contains(&word));
    !goes_on && declines(reply, passage)
}

/// The words in lower case and without contractions, with a space around each.
fn plain(text: &str) -> String {
    let spellings = [("’", "'"), ("cannot", "can not"), ("can't", "can not"), ("n't", " not"), ("'m", " am")];
    let text = spellings.iter().fold(text.to_lowercase(), |text, (from, to)| text.replace(from, to));
    format!(" {} ", text.unicode_words().collect::<Vec<_>>().join(" "))
}
