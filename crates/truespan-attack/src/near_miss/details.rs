//! Chooses what each detail of a question changes to.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_english::contrasts::{self, Class, Contrast};
use truespan_english::details::{can_change, modifier_frame, suits_word};
use truespan_english::exchange::exchanged;
use truespan_english::family::Family;
use truespan_english::lexicon::{SwapKind, lexicon};
use truespan_english::names;
use truespan_english::nouns::{is_lone_noun, plural};
use truespan_english::other_number::other_quantity;
use truespan_english::quantities::{self, is_century};
use truespan_english::swap::{Swap, can_be_verb};
use truespan_english::verbs::Verb;
use truespan_english::words::{FRAMING, PRONOUNS, Word, is_function_word};

use super::other_name;
use super::other_quantity::other_year;
use super::sources::Sources;

/// After these, one verb seldom fits in another's place.
const COMPLEMENTS: &[&str] =
    &["to", "as", "of", "up", "out", "off", "down", "for", "with", "that", "into", "from", "about"];
const BOUNDS: &[&str] =
    &["under", "over", "after", "before", "above", "below", "than", "least", "within", "first", "per"];

/// The swaps of one family that make `question` another question.
pub(super) fn swaps(
    question: &[Word],
    family: Family,
    sources: Sources<'_>,
    random: &mut Random,
) -> Vec<Swap> {
    let open: Vec<usize> = (0..question.len()).filter(|&at| can_change(question, at)).collect();
    let mut swaps = Vec::new();
    if family == Family::Entity {
        let runs = names::runs(question, false).into_iter().filter(|run| open.contains(&run.start));
        swaps.extend(runs.filter_map(|run| other_name::renamed(question, run, sources, random)));
    } else if family == Family::Role {
        swaps.extend(exchanged(question));
    }
    // A name is surer to matter than a common noun.
    if family == Family::Entity && !swaps.is_empty() {
        return swaps;
    }
    for at in open {
        let word = &question[at];
        if quantities::is_quantity(word)
            && (quantities::is_date(word) || word.text.ends_with("th") && is_century(question, at))
                == (family == Family::Time)
            && matches!(family, Family::Time | Family::Number)
        {
            let old = quantities::year(word).map(|old| (old, other_year(old, None, sources, random)));
            let new = old.map_or_else(|| other_quantity(question, at, random), |(_, new)| new.to_string());
            // A bound stays: a sentence about "under 18" would also answer a question about "under 13".
            let is_bound = at > 0 && question[at - 1].among(BOUNDS);
            let later = old.map(|(old, new)| new > old);
            swaps.extend(
                (word.text != "1" && !is_bound && sources.is_new(&new))
                    .then(|| Swap { later, ..Swap::of(&word.text, new) }),
            );
        } else if let Some(swap) = contrasted(question, at, family, sources, random) {
            swaps.push(swap);
        } else if family == Family::Scope {
            swaps.extend(other_modifier(question, at, sources, random));
        } else if family == Family::Entity && is_lone_noun(question, at) && !word.among(FRAMING) {
            let mut sisters = lexicon().swaps(&word.text, SwapKind::Sister);
            sisters.retain(|sister| sources.is_new(sister));
            swaps.extend(sisters.choose(random).map(|&new| Swap::of(&word.text, new).doubtful_if(true)));
        }
    }
    swaps
}

/// A swap of the word at `at` for one that contrasts with it in this family, such as "maximum" for "minimum".
pub(super) fn contrasted(
    text: &[Word],
    at: usize,
    family: Family,
    sources: Sources<'_>,
    random: &mut Random,
) -> Option<Swap> {
    let (word, next) = (&text[at], text.get(at + 1).filter(|_| text[at].after.is_empty()));
    let lower = if at == 0 { word.text.to_lowercase() } else { word.text.clone() };
    let after_subject =
        at > 0 && (text[at - 1].is("to") || PRONOUNS.iter().any(|pronoun| text[at - 1].is(pronoun)));
    let is_verb = at > 0
        && can_be_verb(text, at)
        && (after_subject || !word.is("leave"))
        && (word.entry().verb >= 50 || (after_subject && word.entry().verb > 0));
    let verb = Verb::of(&lower).filter(|_| is_verb);
    let fits = |contrast: &&Contrast| {
        contrast.family == family
            && match contrast.class {
                Class::Verb => verb.is_some() && !next.is_some_and(|next| next.among(COMPLEMENTS)),
                Class::Noun => !is_verb && lexicon().entry(&lower).noun >= 25,
                Class::Word => !is_verb && suits_word(text, at),
            }
    };
    let options: Vec<_> = contrasts::of(verb.map_or(&lower, |verb| verb.base)).iter().filter(fits).collect();
    options.sample(random, options.len()).find_map(|contrast| {
        let (later, [_, new]) = (contrast.later, &contrast.forms[0]);
        if let Some(old) = verb {
            let new = Verb::named(new)?;
            let is_new = new.forms().iter().all(|form| sources.is_new(form));
            let may_be_ungrammatical =
                text[at - 1].is("to") || text.len() > 13 || word.entry().verb < 80 || word.text == old.gerund;
            return is_new.then(|| Swap {
                verbs: Some([old, new]),
                later,
                may_be_ungrammatical,
                ..Swap::default()
            });
        } else if is_function_word(new) {
            // Most passages have such a word somewhere, so it changes with the one after it.
            let [old, new] = [&lower, new].map(|word| next.map(|next| format!("{word} {}", next.text)));
            return new.zip(old).filter(|(new, _)| sources.is_new(new)).map(|(new, old)| Swap::of(old, new));
        }
        // A noun that cannot be counted has no plural to take.
        let is_plural = contrast.forms.get(1).is_some_and(|[old, _]| *old == lower);
        let is_sound = !is_plural || lexicon().knows(&contrast.forms[1][1]);
        let is_new = contrast.forms.iter().all(|[_, new]| sources.is_new(new));
        let may_be_ungrammatical = contrast.class == Class::Noun && !is_lone_noun(text, at);
        (is_new && is_sound).then(|| Swap {
            pairs: contrast.forms.clone(),
            later,
            may_be_ungrammatical,
            ..Swap::default()
        })
    })
}

/// "The meal allowance" becomes another allowance that the data has.
fn other_modifier(question: &[Word], at: usize, sources: Sources<'_>, random: &mut Random) -> Option<Swap> {
    let frame = modifier_frame(question, at)?;
    let new = sources.siblings.draw(&frame, &sources.example.title, &|new| sources.is_new(new), random)?;
    let (old, head) = (&question[at].text, &question[at + 1].text);
    let pair = |head: &str| [old, new].map(|word| format!("{word} {head}"));
    let heads = [head, &plural(head), head.trim_end_matches('s')];
    // In a large set, what only another article has is often far-fetched.
    let may_be_ungrammatical =
        !sources.siblings.has(&frame, &sources.example.title, new) && sources.siblings.is_large();
    Some(Swap { pairs: heads.map(pair).into(), may_be_ungrammatical, ..Swap::default() })
}
