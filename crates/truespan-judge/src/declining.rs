//! Whether a reply in free text says that it has no answer. The phrases are English.

use unicode_segmentation::UnicodeSegmentation;

use truespan_core::sentences::sentences;

/// Replies that decline only if they say nothing else.
const WHOLE_REPLIES: &str =
    "unknown|none|n a|null|not applicable|not known|not provided|not found|not available|not given";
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
    (
        "passage|passages|text|context|document|documents|provided|provided information|given information|sources|excerpt",
        "does not|do not|lacks|says nothing|is silent",
    ),
    (
        "not|not provided|not given|not found|not available|not included|not present",
        "in the passage|in the text|in the context|in the document|in the provided|in the given",
    ),
];
const WORDS: [&str; 3] = ["unanswerable", "insufficient information", "no_answer"];
/// After one of these, a reply that declines can still answer.
const TURNS: [&str; 4] = ["but", "however", "though", "although"];
/// Unless one of these follows soon, and tells what else the passage has.
const ASIDES: [&str; 8] =
    ["only", "mention", "mentions", "provide", "provides", "discusses", "describes", "focuses"];
const ASIDE_WORDS: usize = 4;

/// Whether the reply ends on the prompt's own phrase, or declines in its first sentence and does not go on to answer.
pub fn gives_no_answer(reply: &str, passage: &str) -> bool {
    let whole = plain(reply).replace("sorry but", "");
    let words: Vec<&str> = whole.split(' ').collect();
    let is_turn = |at: usize| {
        TURNS.contains(&words[at])
            && !words[at..].iter().skip(1).take(ASIDE_WORDS).any(|word| ASIDES.contains(word))
    };
    ends_with_no_answer(reply) || (!(0..words.len()).any(is_turn) && declines(reply, passage))
}

/// Whether its last line is the phrase that the default prompt asks for.
pub(crate) fn ends_with_no_answer(reply: &str) -> bool {
    plain(reply.trim().lines().next_back().unwrap_or("")) == " no answer "
}

/// Words that the passage has too can be its answer.
fn declines(reply: &str, passage: &str) -> bool {
    let (first, whole) =
        (plain(sentences(reply).first().map_or(reply, |sentence| sentence.of(reply))), plain(reply));
    let mut found: Vec<String> = WORDS.map(|words| format!(" {words} ")).into();
    for (openings, endings) in PHRASES {
        for opening in openings.split('|').filter(|opening| first.contains(opening)) {
            found.extend(endings.split('|').map(|ending| format!(" {opening} {ending} ")));
        }
    }
    found.retain(|phrase| first.contains(phrase));
    found.extend(WHOLE_REPLIES.split('|').any(|known| known == whole.trim()).then_some(whole));
    found.iter().any(|phrase| !plain(passage).contains(phrase))
}

/// The words in lower case and without contractions, with a space around each.
fn plain(text: &str) -> String {
    let spellings = [("’", "'"), ("cannot", "can not"), ("can't", "can not"), ("n't", " not"), ("'m", " am")];
    let text = spellings.iter().fold(text.to_lowercase(), |text, (from, to)| text.replace(from, to));
    format!(" {} ", text.unicode_words().collect::<Vec<_>>().join(" "))
}
