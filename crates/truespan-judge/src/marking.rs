//! A reply as the judge's small model reads it. What the rules can see is marked, so that the model need only
//! learn what a reply says of it. The model's adapter is trained on this very text.

use crate::prose::{Reply, yes_or_no};
use crate::terms::{Role, Term, is_framing, terms};
use crate::values::as_values;

/// The model is shown at most so many right answers.
const MOST_GOLDS: usize = 3;

impl Reply<'_> {
    /// Whether it has some word of a right answer, and no other amount in its place; or that answer is yes or no.
    pub fn could_be_right(&self) -> bool {
        if self.golds().iter().all(|gold| self.has_other_amount(gold)) {
            return false;
        }
        let [lead, _] = self.marked();
        self.golds().iter().any(|gold| yes_or_no(gold).is_some())
            || ["present", "partial"].iter().any(|word| lead.starts_with(word))
    }

    /// The question with its right answers, and then the reply. In that, the words of a right answer stand in
    /// square brackets, and any other number that the question lacks in curly ones: "It was { $350 } and is [ $500 ]".
    pub fn marked(&self) -> [String; 2] {
        let both_forms = |text: &str| [terms(text), as_values(&terms(text))].concat();
        let mut golds = self.golds().to_vec();
        golds.sort_by_cached_key(|gold| !self.mentions(gold));
        golds.dedup();
        golds.truncate(MOST_GOLDS);
        let (wanted, asked) = (both_forms(&golds.join(" ; ")), both_forms(self.question()));
        let is_in = |terms: &[Term], term: &Term| terms.iter().any(|other| other.text == term.text);
        let is_wanted = |term: &Term| is_in(&wanted, term) && !is_framing(&term.text);

        let words: Vec<&str> = self.words().split_whitespace().collect();
        let (mut reply, mut open, mut has_some) = (String::new(), ["", ""], false);
        for (at, word) in words.iter().enumerate() {
            let own = both_forms(word);
            // "two weeks" is the value "14 days" only as a whole.
            let with_next = as_values(&terms(&words[at..words.len().min(at + 2)].join(" ")));
            let has_value = own.iter().any(|term| term.role == Role::Value && !is_in(&asked, term));
            let marks = if own.iter().chain(with_next.first()).any(is_wanted) {
                has_some = true;
                ["[ ", "] "]
            } else if has_value {
                ["{ ", "} "]
            } else {
                ["", ""]
            };
            if marks != open {
                reply.extend([open[1], marks[0]]);
            }
            reply.extend([word, " "]);
            open = marks;
        }
        reply += open[1];
        let found = match golds.first() {
            None => "unanswerable",
            Some(gold) if self.mentions(gold) => "present",
            Some(_) if has_some => "partial",
            Some(_) => "absent",
        };
        [
            format!("{found} : {} ? {}", self.question().trim().trim_end_matches('?'), golds.join(" ; ")),
            reply.trim_end().into(),
        ]
    }
}
