//! What tells two facts of a group apart. Only where nothing does are they a contradiction.

use std::collections::{HashMap, HashSet};

use truespan_english::contrasts;
use truespan_english::lexicon::lexicon;
use truespan_english::words::is_function_word;
use truespan_judge::unit_named;
use unicode_segmentation::UnicodeSegmentation;

use crate::corpus::{Corpus, Place, Placed};
use crate::findings::Kind;
use crate::grouping::{Chances, pairs_of};
use crate::restating::restated;
use crate::terms::{SAME_WORDS, Terms, overlap, term, terms};
use crate::value::Sort;

/// Two documents that differ in so many facts are siblings, whatever their titles. A slip is in one or two.
const MANY_DIFFERENCES: usize = 3;
/// Titles or headings with this much overlap are parallel, as "Pro plan" and "Team plan" are.
const PARALLEL: f32 = 0.25;
/// A wording that a folder has so often, such as "Maximum length of 64", is a field that each thing fills in for itself.
const FIELD_USES: usize = 4;
/// The least chance of a pair that is called a contradiction: in two documents, and in one, whose writer seldom says a thing twice.
const SURE: [f32; 2] = [0.3, 0.5];

pub(crate) struct Telling<'a> {
    pub corpus: &'a Corpus,
    chances: &'a Chances,
    /// See [`crate::copies::originals`].
    pub originals: &'a [usize],
    /// In how many groups two places have different values.
    differences: HashMap<[Place; 2], usize>,
    /// For each document, its siblings.
    pub siblings: Vec<Vec<usize>>,
    /// For each document, the terms of its title that say which one it is.
    pub subjects: Vec<Terms>,
    restated: HashMap<usize, usize>,
    /// How many facts are in each wording.
    wordings: HashMap<&'a Terms, usize>,
}

/// The terms around one fact.
struct Context<'a> {
    own: Placed<'a>,
    /// Those of its headings and its label.
    headings: Terms,
    /// Those, with its statement's and those of the one before it.
    nearby: Terms,
}

impl<'a> Context<'a> {
    fn of(own: Placed<'a>) -> Self {
        let headings = own.heading_terms() | &terms(own.label().unwrap_or(""));
        Self { nearby: own.nearby_terms(), headings, own }
    }

    /// Those of `terms` that stand nowhere around it.
    fn lacks(&self, terms: &Terms) -> Terms {
        &(terms - &self.nearby) - &self.own.document.title_terms
    }
}

impl<'a> Telling<'a> {
    pub fn new(
        corpus: &'a Corpus,
        chances: &'a Chances,
        groups: &[Vec<usize>],
        originals: &'a [usize],
    ) -> Self {
        let mut differences: HashMap<[Place; 2], usize> = HashMap::new();
        for group in groups {
            // An FAQ that restates the Team plan's facts differs from the Pro plan's page in each, and is no sibling of it.
            let titles: Terms = group
                .iter()
                .flat_map(|&fact| &corpus.placed(fact).document.title_terms)
                .filter(|term| corpus.names.can_refer(term))
                .cloned()
                .collect();
            let restates =
                |own: Placed<'_>| !(&titles - &own.document.title_terms).is_disjoint(&own.nearby_terms());
            let own_facts: Vec<usize> =
                group.iter().copied().filter(|&fact| !restates(corpus.placed(fact))).collect();
            let differing = pairs_of(&own_facts).filter(|&pair| corpus.differ(pair));
            for places in differing.map(|pair| corpus.places(pair)).collect::<HashSet<_>>() {
                *differences.entry(places).or_default() += 1;
            }
        }
        let (mut siblings, title) =
            (vec![Vec::new(); corpus.documents.len()], |at: usize| &corpus.documents[at].title_terms);
        for (&[(one, _), (other, _)], &count) in &differences {
            let is_parallel = overlap(title(one), title(other)) * count as f32 > PARALLEL;
            if originals[one] != originals[other] && (count >= MANY_DIFFERENCES || is_parallel) {
                siblings[one].push(other);
                siblings[other].push(one);
            }
        }
        siblings.iter_mut().for_each(|own| own.sort_unstable());
        let subject = |(at, siblings): (usize, &Vec<usize>)| {
            let differing: Terms = siblings.iter().flat_map(|&other| title(at) - title(other)).collect();
            let among = if siblings.is_empty() { title(at) } else { &differing };
            let names: Terms = among.iter().filter(|term| corpus.names.has(term)).cloned().collect();
            let unshared = siblings.iter().fold(differing.clone(), |left, &other| &left - title(other));
            [names, unshared].into_iter().find(|terms| !terms.is_empty()).unwrap_or(differing)
        };
        let subjects = siblings.iter().enumerate().map(subject).collect();
        let restated = restated(corpus, groups, &siblings);
        let mut wordings = HashMap::new();
        corpus.facts.iter().for_each(|fact| *wordings.entry(&fact.terms).or_default() += 1);
        Self { corpus, chances, originals, differences, siblings, subjects, restated, wordings }
    }

    /// `pair` is in the order of the documents.
    pub fn kind(&self, pair: [usize; 2]) -> Kind {
        let [x, y] = pair.map(|fact| Context::of(self.corpus.placed(fact)));
        let said = [y.lacks(&x.own.fact.terms), x.lacks(&y.own.fact.terms)];
        let headed = match x.own.fact.document == y.own.fact.document {
            // The title "Basic and Standard tiers" does not make the sections "Basic" and "Standard" one.
            true => [&x.headings - &y.nearby, &y.headings - &x.nearby],
            false => [y.lacks(&x.headings), x.lacks(&y.headings)],
        };
        let subjects = [&x, &y].map(|own| &self.subjects[own.own.fact.document]);
        let has_name = |terms: &Terms| terms.iter().any(|term| self.corpus.names.has(term));
        let is_named_by = |parts: &[Terms; 2]| {
            parts.iter().all(has_name)
                || parts.iter().zip(subjects).any(|(part, subject)| !part.is_disjoint(subject))
        };
        let are_copies = x.own.fact.document != y.own.fact.document && self.are_copies(&x, &y);
        let is_other_cell = x.own.shares_table(&y.own);
        let is_same_line = x.own.fact.terms == y.own.fact.terms && x.headings == y.headings;
        if are_copies && is_same_line {
            Kind::Contradiction
        } else if pair.iter().any(|fact| self.restated.contains_key(fact)) {
            let is_restated =
                [0, 1].iter().any(|&side| self.restated.get(&pair[side]) == Some(&pair[1 - side]));
            let is_disputed =
                is_restated && !has_contrast(x.own, y.own) && self.could_contradict(pair, &x, &y);
            if is_disputed { Kind::Contradiction } else { Kind::Sentence }
        } else if is_named_by(&said) || has_contrast(x.own, y.own) || is_other_cell {
            Kind::Sentence
        } else if is_named_by(&headed) {
            Kind::Heading
        } else if !are_copies && self.titles_tell(&x, &y) {
            Kind::Title
        } else if headed.iter().any(has_name)
            || (headed.iter().any(|own| !own.is_empty()) && self.are_parallel(pair, &x, &y))
        {
            Kind::Heading
        } else if said.iter().any(has_name)
            || self.is_meant_to_differ(x.own, y.own)
            || has_own_modifier(x.own, &said[0], &y)
            || has_own_modifier(y.own, &said[1], &x)
            || !self.could_contradict(pair, &x, &y)
        {
            Kind::Sentence
        } else {
            Kind::Contradiction
        }
    }

    /// Whether the layout shows that the two are about different things, though no word near them may say which.
    fn is_meant_to_differ(&self, x: Placed<'_>, y: Placed<'_>) -> bool {
        let (is_one_document, has_same_terms) =
            (x.fact.document == y.fact.document, x.fact.terms == y.fact.terms);
        let is_field = has_same_terms && self.wordings[&x.fact.terms] >= FIELD_USES;
        let are_cells = x.cell().is_some() && y.cell().is_some();
        // A writer who has both in view chose each word that differs.
        let is_in_view = x.headings() == y.headings() && !has_same_terms;
        is_field || (is_one_document && (are_cells || is_in_view))
    }

    fn are_copies(&self, x: &Context<'_>, y: &Context<'_>) -> bool {
        self.originals[x.own.fact.document] == self.originals[y.own.fact.document]
    }

    /// They do not if one fact names the other's document, as an FAQ does in "The Team plan has 10 seats".
    fn titles_tell(&self, x: &Context<'_>, y: &Context<'_>) -> bool {
        let subject = |own: &Context<'_>, other: &Context<'_>| {
            &self.subjects[own.own.fact.document] - &other.own.document.title_terms
        };
        let (ours, theirs) = (subject(x, y), subject(y, x));
        let are_siblings = self.siblings[x.own.fact.document].binary_search(&y.own.fact.document).is_ok();
        let is_named = ours
            .intersection(&y.nearby)
            .chain(theirs.intersection(&x.nearby))
            .any(|term| self.corpus.names.can_refer(term));
        let has_other_folder = x.own.document.outline.path.parent() != y.own.document.outline.path.parent();
        let has_other_title = x.own.document.title_terms != y.own.document.title_terms;
        let differences =
            self.differences.get(&[x, y].map(|own| (own.own.fact.document, None))).copied().unwrap_or(0);
        let are_alike = differences >= MANY_DIFFERENCES
            || overlap(&x.own.document.title_terms, &y.own.document.title_terms) > PARALLEL;
        match is_named {
            true => are_siblings && are_alike,
            false => {
                !ours.is_empty()
                    || !theirs.is_empty()
                    || (are_siblings && (has_other_title || has_other_folder))
            }
        }
    }

    /// Whether two sections or labels head the same things for different subjects.
    fn are_parallel(&self, pair: [usize; 2], x: &Context<'_>, y: &Context<'_>) -> bool {
        let places = self.corpus.places(pair);
        let are_neighbours =
            places[0].1.zip(places[1].1).is_some_and(|(one, other)| one.abs_diff(other) <= 1);
        let is_template =
            places[0].1.is_some() && overlap(&x.own.fact.terms, &y.own.fact.terms) >= SAME_WORDS;
        are_neighbours
            || (x.own.headings().len() > 1 && x.own.headings().last() == y.own.headings().last())
            || (places[0].1.is_some() && self.differences.get(&places).is_some_and(|&count| count > 1))
            || (is_template && x.own.leans_back())
            || (overlap(&x.headings, &y.headings) >= PARALLEL
                && !x.headings.is_subset(&y.headings)
                && !y.headings.is_subset(&x.headings))
    }

    fn could_contradict(&self, pair: [usize; 2], ours: &Context<'_>, theirs: &Context<'_>) -> bool {
        let (x, y) = (ours.own, theirs.own);
        let counts_the_same = |own: Placed<'_>, other: &Context<'_>| {
            own.unit().is_empty() || !terms(own.unit()).is_disjoint(&other.nearby)
        };
        let has_other_unit =
            x.fact.value.sort == Sort::Amount && !counts_the_same(x, theirs) && !counts_the_same(y, ours);
        let is_same_wording = overlap(&x.fact.terms, &y.fact.terms) >= SAME_WORDS;
        // "$3 on orders over $50" and "$1 on orders over $100" are both true.
        let has_other_terms = !x.fact.other_values.is_empty()
            && !y.fact.other_values.is_empty()
            && x.fact.other_values != y.fact.other_values;
        // So are "$9 per month" and "$90 per year".
        let has_own_unit = |own: Placed<'_>, other: Placed<'_>| {
            let (rest, own_terms) =
                (&own.text()[own.fact.value.span.end..], &own.fact.terms - &other.fact.terms);
            rest.unicode_words()
                .take(2)
                .any(|word| unit_named(word).is_some() && !terms(word).is_disjoint(&own_terms))
        };
        let has_other_subject = x.leans_back() && y.leans_back() && x.previous() != y.previous();
        let is_sure = self.chances.of(pair) >= SURE[usize::from(x.fact.document == y.fact.document)];
        (is_sure || is_same_wording)
            && x.fact.value.sort == y.fact.value.sort
            && (!x.is_name() || is_same_wording)
            && !has_other_terms
            && !(has_own_unit(x, y) && has_own_unit(y, x))
            && !has_other_unit
            && !(ours.nearby.is_disjoint(&theirs.nearby) && x.fact.document == y.fact.document)
            && !has_other_subject
    }
}

/// The lower-case words of a fact's statement, row and column.
fn lower_words(own: Placed<'_>) -> Vec<String> {
    let names = own.cell().into_iter().flat_map(|cell| [&*cell.row, &*cell.column]);
    names.chain([own.text()]).flat_map(|text| text.unicode_words()).map(str::to_lowercase).collect()
}

/// Whether each has a word that is the opposite of one in the other, as "minimum" and "maximum" are.
fn has_contrast(x: Placed<'_>, y: Placed<'_>) -> bool {
    // Any two sentences have some opposites, such as "buy" and "sell". They count where little else differs.
    if overlap(&x.fact.terms, &y.fact.terms) < SAME_WORDS / 3.0 {
        return false;
    }
    let (ours, theirs) = (lower_words(x), lower_words(y));
    let is_only_theirs =
        |word: &str| theirs.iter().any(|own| own == word) && !ours.iter().any(|own| own == word);
    let is_opposed = |word: &String| {
        contrasts::of(word).iter().flat_map(|contrast| &contrast.forms).any(|[_, new]| is_only_theirs(new))
    };
    ours.iter().filter(|word| !theirs.contains(word) && !is_function_word(word)).any(is_opposed)
}

/// Whether one of the terms that only `own` has describes a noun that both have, as in "the late fee" beside "the fee".
fn has_own_modifier(own: Placed<'_>, only: &Terms, other: &Context<'_>) -> bool {
    let is_same_wording = overlap(&own.fact.terms, &other.own.fact.terms) >= SAME_WORDS / 2.0;
    is_same_wording
        && lower_words(own).windows(2).any(|pair| {
            let [first, second] = [&pair[0], &pair[1]].map(|word| lexicon().entry(word));
            term(0, &pair[0]).is_some_and(|term| only.contains(&term))
                && first.noun + first.adjective >= 50
                && second.noun >= 30
                && term(0, &pair[1]).is_some_and(|term| other.own.fact.terms.contains(&term))
        })
}
