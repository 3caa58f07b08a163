//! From groups of facts to what a user is shown: their kinds, their order, their marks and their questions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use rayon::prelude::*;
use truespan_core::span::Span;
use truespan_documents::Outline;

use crate::corpus::Placed;
use crate::findings::{Copies, Fact, Group, Kind, Mark, Marked, Question, id_of};
use crate::grouping::{Chances, pairs_of};
use crate::lacking::lacking;
use crate::question;
use crate::telling::Telling;
use crate::terms::{Terms, overlap, placed_terms, terms};

/// Statements with less overlap than this have too many differing words to mark them all. Only their names are.
const MARKED_FROM: f32 = 0.5;
/// There is at most one question with no answer for so many that have one.
const ANSWERABLE_FOR_EACH: usize = 3;

/// A group, with how easily its facts are confused.
struct Ranked {
    kind: Kind,
    facts: Vec<usize>,
    confusion: f32,
}

pub(super) fn list(
    telling: &Telling<'_>,
    chances: &Chances,
    groups: &[Vec<usize>],
) -> (Vec<Group>, Vec<Copies>, Vec<Question>) {
    let mut ranked: Vec<Ranked> =
        groups.par_iter().flat_map_iter(|group| ranked(telling, chances, group)).collect();
    ranked.sort_by(|a, b| {
        (b.kind == Kind::Contradiction)
            .cmp(&(a.kind == Kind::Contradiction))
            .then(b.confusion.total_cmp(&a.confusion))
    });
    let contradictions = || ranked.iter().filter(|group| group.kind == Kind::Contradiction);
    let disputed: HashSet<usize> = contradictions().flat_map(|group| &group.facts).copied().collect();
    let asked = clear_questions(telling, groups, &disputed);
    let group = |own: &Ranked| {
        let facts: Vec<Fact> = own
            .facts
            .iter()
            .map(|fact| Fact { question: asked.get(fact).cloned(), ..shown(telling, *fact, &own.facts) })
            .collect();
        let parts = facts
            .iter()
            .flat_map(|fact| [fact.citation.source.as_deref().unwrap_or(""), &fact.text, &fact.value]);
        Group { id: id_of(&parts.collect::<Vec<_>>()), kind: own.kind, accepted: false, facts }
    };
    let listed: Vec<Group> = ranked.par_iter().map(group).collect();
    let questions = questions(telling, chances, &listed);
    (listed, copies(telling, contradictions()), questions)
}

/// The facts of `group` that contradict each other, and then the whole of it if that has more.
fn ranked(telling: &Telling<'_>, chances: &Chances, group: &[usize]) -> Vec<Ranked> {
    let corpus = telling.corpus;
    let pairs: Vec<_> =
        pairs_of(group).filter(|&pair| corpus.differ(pair)).map(|pair| (pair, telling.kind(pair))).collect();
    let mut disputes: Vec<Vec<usize>> = Vec::new();
    for (pair, _) in pairs.iter().filter(|(_, kind)| *kind == Kind::Contradiction) {
        let mut joined: Vec<usize> = disputes
            .extract_if(.., |own| pair.iter().any(|fact| own.contains(fact)))
            .flatten()
            .chain(*pair)
            .collect();
        joined.sort_unstable();
        joined.dedup();
        disputes.push(joined);
    }
    let rank = |kind: Kind, facts: Vec<usize>| {
        let likeness = |pair: [usize; 2]| {
            chances.of(pair) * (1.0 + overlap(&corpus.facts[pair[0]].terms, &corpus.facts[pair[1]].terms))
        };
        let each: Vec<f32> = pairs_of(&facts).filter(|&pair| corpus.differ(pair)).map(likeness).collect();
        // The further from a fact the words that tell it apart, the likelier that a search or a model loses them.
        let distance = match kind {
            Kind::Contradiction | Kind::Title => 1.0,
            Kind::Heading => 0.9,
            Kind::Sentence => 0.8,
        };
        // Two names look less alike than two amounts, and are less often what their sentences are about.
        let sameness = if corpus.placed(facts[0]).is_name() { 0.5 } else { 1.0 };
        Ranked { kind, confusion: sameness * distance * each.iter().sum::<f32>() / each.len() as f32, facts }
    };
    let least = pairs.iter().map(|(_, kind)| *kind).filter(|kind| *kind != Kind::Contradiction).min();
    let whole = least
        .filter(|_| disputes.iter().all(|own| own.len() < group.len()))
        .map(|kind| rank(kind, group.into()));
    disputes.into_iter().map(|facts| rank(Kind::Contradiction, facts)).chain(whole).collect()
}

/// By fact. A question that two values would answer is not clear, and nor is one about a contradiction.
fn clear_questions(
    telling: &Telling<'_>,
    groups: &[Vec<usize>],
    disputed: &HashSet<usize>,
) -> HashMap<usize, String> {
    let (corpus, mut newest) = (telling.corpus, HashMap::new());
    let mut documents = Vec::from_iter(0..corpus.documents.len());
    documents.sort_by_cached_key(|&document| newest_first(&corpus.documents[document].outline));
    documents
        .into_iter()
        .for_each(|document| _ = newest.entry(telling.originals[document]).or_insert(document));
    // Of copies, only the one that was changed last is asked about.
    let asked = |fact: usize| {
        let document = corpus.facts[fact].document;
        (newest[&telling.originals[document]] == document).then(|| question::about(telling, fact))?
    };
    let all: Vec<Option<String>> = (0..corpus.facts.len()).into_par_iter().map(asked).collect();
    let mut answers: HashMap<String, HashSet<&str>> = HashMap::new();
    for (fact, question) in telling.corpus.facts.iter().zip(&all) {
        question.iter().for_each(|question| {
            _ = answers.entry(question.to_lowercase()).or_default().insert(&fact.value.key)
        });
    }
    let clear = |&fact: &usize| {
        Some((fact, all[fact].clone().filter(|question| answers[&question.to_lowercase()].len() == 1)?))
    };
    groups.iter().flatten().filter(|fact| !disputed.contains(fact)).filter_map(clear).collect()
}

fn questions(telling: &Telling<'_>, chances: &Chances, groups: &[Group]) -> Vec<Question> {
    let (mut questions, mut seen) = (Vec::new(), HashSet::new());
    let new = |question: String, source: &str| Question {
        id: format!("scan-{}", id_of(&[&question])),
        question,
        answer: None,
        source: source.into(),
        writer: None,
        sibling: None,
        rival: None,
    };
    for fact in groups.iter().flat_map(|group| &group.facts) {
        let Some(question) = fact.question.clone().filter(|question| seen.insert(question.to_lowercase()))
        else {
            continue;
        };
        let source = fact.citation.source.as_deref().unwrap_or("");
        questions.push(Question {
            answer: Some(fact.value.clone()),
            sibling: fact.sibling.clone(),
            ..new(question, source)
        });
    }
    let mut unanswerable = Vec::new();
    for (fact, sibling) in lacking(telling, chances) {
        let Some(asked) = question::without_subject(telling.corpus.placed(fact)) else { continue };
        let question = format!("{}: {asked}", question::title_part(telling, sibling));
        if seen.insert(question.to_lowercase()) {
            let rival = Some(Box::new(shown(telling, fact, &[fact])));
            unanswerable
                .push(Question { rival, ..new(question, &telling.corpus.documents[sibling].outline.source) });
        }
    }
    // Ids are hashes, so this takes them from all over the folder.
    unanswerable.sort_by(|a, b| a.id.cmp(&b.id));
    unanswerable.truncate(questions.len() / ANSWERABLE_FOR_EACH);
    [questions, unanswerable].concat()
}

fn shown(telling: &Telling<'_>, fact: usize, group: &[usize]) -> Fact {
    let (corpus, own) = (telling.corpus, telling.corpus.placed(fact));
    let others: Vec<Placed<'_>> = group
        .iter()
        .filter(|&&other| corpus.differ([fact, other]))
        .map(|&other| corpus.placed(other))
        .collect();
    let mut citation = own.document.outline.citation(own.statement);
    let headings: Vec<&str> = citation.heading.as_deref().into_iter().chain(own.label()).collect();
    citation.heading = Some(headings.join(" > ")).filter(|heading| !heading.is_empty());
    let names = own.cell().map(|cell| {
        format!("{}: ", [&*cell.row, &*cell.column].join(" · ").trim_end_matches([' ', '·', ':']))
    });
    let (names, value) = (names.unwrap_or_default(), &own.fact.value);
    let text = [&names, own.text()].concat();

    let nearest = others.iter().max_by(|a, b| {
        overlap(&own.fact.terms, &a.fact.terms).total_cmp(&overlap(&own.fact.terms, &b.fact.terms))
    });
    let is_near = nearest.is_some_and(|other| overlap(&own.fact.terms, &other.fact.terms) >= MARKED_FROM);
    let above: Vec<Terms> = others
        .iter()
        .map(|other| {
            &(&other.document.title_terms | other.heading_terms()) | &terms(other.label().unwrap_or(""))
        })
        .collect();
    let is_in_one_document = others.iter().all(|other| other.fact.document == own.fact.document);
    let differs_above = |term: &String| {
        let tells = is_in_one_document
            || corpus.names.has(term)
            || telling.subjects[own.fact.document].contains(term);
        tells && above.iter().any(|other| !other.contains(term))
    };
    let differs = |term: &String| {
        let is_name = corpus.names.has(term) && others.iter().any(|other| !other.fact.terms.contains(term));
        own.fact.terms.contains(term)
            && (is_name || (is_near && nearest.is_some_and(|other| !other.fact.terms.contains(term))))
    };
    let sibling = question::sibling_name(telling, fact, group);
    let wording = &own.fact.terms - &terms(sibling.as_deref().unwrap_or(""));
    Fact {
        marked: [
            marked(citation.heading.as_deref().unwrap_or(""), None, differs_above),
            marked(&text, Some(value.span.shifted(names.len())), differs),
        ],
        value: value.span.of(own.text()).into(),
        key: value.key.clone(),
        wording: Vec::from_iter(wording).join(" "),
        question: None,
        sibling,
        citation,
        text,
    }
}

fn marked(text: &str, value: Option<Span>, differs: impl Fn(&String) -> bool) -> Vec<Marked> {
    let words = placed_terms(text)
        .filter(|(span, term)| value.is_none_or(|value| value.overlap(*span) == 0) && differs(term));
    let mut marks: Vec<(Span, Mark)> =
        words.map(|(span, _)| (span, Mark::Differs)).chain(value.map(|span| (span, Mark::Value))).collect();
    marks.sort_by_key(|(span, _)| span.start);
    let (mut parts, mut done) = (Vec::new(), 0);
    for (span, mark) in marks {
        parts.extend([(&text[done..span.start], None), (span.of(text), Some(mark))]);
        done = span.end;
    }
    parts.push((&text[done..], None));
    parts
        .into_iter()
        .filter(|(text, _)| !text.is_empty())
        .map(|(text, mark)| Marked { text: text.into(), mark })
        .collect()
}

fn newest_first(outline: &Outline) -> Reverse<Option<SystemTime>> {
    Reverse(outline.path.metadata().and_then(|file| file.modified()).ok())
}

fn copies<'a>(telling: &Telling<'_>, contradictions: impl Iterator<Item = &'a Ranked>) -> Vec<Copies> {
    let (corpus, mut families, mut counts) =
        (telling.corpus, BTreeMap::<usize, Vec<usize>>::new(), HashMap::<usize, usize>::new());
    for (document, &original) in telling.originals.iter().enumerate() {
        families.entry(original).or_default().push(document);
    }
    for group in contradictions {
        let differing = pairs_of(&group.facts).filter(|&pair| corpus.differ(pair));
        let documents = differing.map(|pair| pair.map(|fact| corpus.facts[fact].document));
        let mut between_copies = documents
            .filter(|&[one, other]| one != other && telling.originals[one] == telling.originals[other]);
        between_copies
            .next()
            .into_iter()
            .for_each(|[one, _]| *counts.entry(telling.originals[one]).or_default() += 1);
    }
    let mut all = Vec::new();
    for (original, family) in families.into_iter().filter(|(_, family)| family.len() > 1) {
        let mut outlines: Vec<_> =
            family.iter().map(|&document| &corpus.documents[document].outline).collect();
        let id = id_of(&outlines.iter().map(|outline| &*outline.source).collect::<Vec<_>>());
        outlines.sort_by_cached_key(|outline| newest_first(outline));
        let sources = outlines.into_iter().map(|outline| outline.source.clone()).collect();
        all.push(Copies {
            id,
            accepted: false,
            sources,
            contradictions: counts.get(&original).copied().unwrap_or(0),
        });
    }
    all.sort_by_key(|copies| Reverse(copies.contradictions));
    all
}
