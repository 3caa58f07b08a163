"""Build the attacks' word tables from WordNet, GloVe and the passages of SQuAD's training set.

    python scripts/make_lexicon.py /usr/share/wordnet GLOVE.txt.gz train-v1.1.json.gz

The tables change what the attacks write, so raise their versions with them.
"""

from __future__ import annotations

import argparse
import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from inflection import comparatives, plural, verb_forms
from wordnet import WordNet

TABLES = Path(__file__).resolve().parent.parent / "crates/truespan-english/tables"
SWAPS_A_WORD = 6
# WordNet's lexicographer files for nouns.
LOCATION, PERSON = 15, 18
# Animals, made things, body parts, foods, groups, places, natural objects, people, plants and substances.
CONCRETE = {5, 6, 8, 13, 14, 15, 17, 18, 20, 27}
# Names that stand for one another, so that a swap among them would change nothing.
ALIASES = [
    {"us", "usa", "america", "american", "americans", "states", "united"},
    {"uk", "britain", "british", "england", "english", "kingdom", "britons"},
    {"ussr", "soviet", "soviets", "russia", "russian", "russians"},
    {"eu", "europe", "european", "europeans", "eec", "ec"},
    {"jesus", "christ", "god", "lord", "messiah"},
    {"holland", "netherlands", "dutch"},
    {"islam", "islamic", "muslim", "muslims"},
    {"persia", "persian", "iran", "iranian"},
    {"ottoman", "ottomans", "turkey", "turkish", "turks"},
    {"china", "chinese", "prc"},
]


class Corpus:
    """How words are written, and which company they keep."""

    def __init__(self, path: Path) -> None:
        self.lower: Counter[str] = Counter()
        self.capitalised: dict[str, Counter[str]] = defaultdict(Counter)
        self.as_noun: Counter[str] = Counter()
        self.as_verb: Counter[str] = Counter()
        with gzip.open(path, "rt", encoding="utf-8") as file:
            articles = json.load(file)["data"]
        for article in articles:
            for paragraph in article["paragraphs"]:
                self._count(re.findall(r"\w+|[^\w\s]", paragraph["context"]))

    def _count(self, tokens: list[str]) -> None:
        for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if not (word.isalpha() and word.isascii()):
                continue
            if word.islower():
                self.lower[word] += 1
                if before in {"the", "a", "of", "its", "their", "his"}:
                    self.as_noun[word] += 1
                elif after in {"the", "a", "an", "its", "their"} or before in {"it", "they", "he", "can"}:
                    self.as_verb[word] += 1
            elif before not in '.?!":':
                self.capitalised[word.lower()][word] += 1

    def names(self) -> dict[str, tuple[str, int]]:
        """Each word that is nearly always capitalised: its usual spelling and its count."""
        return {
            word: (spellings.most_common(1)[0][0], spellings.total())
            for word, spellings in self.capitalised.items()
            if len(word) > 1 and spellings.total() > 4 * self.lower[word]
        }


def read_vectors(path: Path) -> dict[str, np.ndarray]:
    vectors = {}
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in file:
            word, *values = line.split(" ")
            vector = np.array(values, dtype=np.float32)
            vectors[word] = vector / np.linalg.norm(vector)
    return vectors


def word_rows(wordnet: WordNet, corpus: Corpus, vocabulary: set[str]) -> Iterator[list[str]]:
    """word, forms, percentages as noun, verb, adjective and adverb, noun category, -s form, past."""
    weights: dict[str, Counter[str]] = defaultdict(Counter)
    forms: dict[str, set[str]] = defaultdict(set)
    categories: dict[str, int] = {}
    tenses: dict[str, list[str]] = {}
    for (lemma, word_class), uses in wordnet.uses.items():
        inflected = [(lemma, "b" if word_class == "v" else "")]
        if word_class == "v":
            third, past, participle, gerund = verb_forms(lemma, wordnet.exceptions["v"])
            inflected += [(third, "s"), (past, "d"), (participle, "n"), (gerund, "g")]
            tenses[lemma] = [third, past]
        elif word_class == "n":
            inflected.append((plural(lemma, wordnet.exceptions["n"]), "p"))
            for word, _ in inflected:
                categories.setdefault(word, wordnet.first_sense(lemma, "n").category)
        elif word_class == "a":
            inflected += [(word, "") for word in comparatives(lemma) if word.endswith("est")]
        for word, form in inflected:
            forms[word].add(form)
            weights[word][word_class] = max(weights[word][word_class], 2 * uses + 1)
    for word in sorted(vocabulary & weights.keys()):
        share = {key: weight / weights[word].total() for key, weight in weights[word].items()}
        seen = corpus.as_noun[word] + corpus.as_verb[word]
        if "n" in share and "v" in share and seen >= 5:
            both = share["n"] + share["v"]
            share["v"] = (share["v"] + 2 * both * corpus.as_verb[word] / seen) / 3
            share["n"] = both - share["v"]
        percentages = [str(max(1, round(100 * share[key])) if key in share else 0) for key in "nvar"]
        category = str(categories.get(word, 0))
        yield [word, "".join(sorted(forms[word])), *percentages, category, *tenses.get(word, ["", ""])]


def inflect_swaps(wordnet: WordNet, lemma: str, word_class: str, swaps: list[str]) -> Iterator[list[str]]:
    """The lemma with its swaps, then each inflected form with theirs."""

    def forms(word: str) -> list[str]:
        if word_class == "v":
            return [word, *verb_forms(word, wordnet.exceptions["v"])]
        if word_class == "n":
            return [word, plural(word, wordnet.exceptions["n"])]
        return [word, *comparatives(word)] if word_class == "a" else [word]

    for row in zip(*map(forms, [lemma, *swaps]), strict=True):
        yield list(row)


def common_swaps(wordnet: WordNet, corpus: Corpus, vectors: dict[str, np.ndarray]) -> Iterator[list[str]]:
    """Antonyms by word class, and for nouns other things of the same kind."""
    usual_nouns = [
        lemma
        for (lemma, word_class) in wordnet.uses
        if word_class == "n"
        and lemma in vectors
        and len(lemma) > 2
        and corpus.lower[lemma] >= 8
        and wordnet.main_class(lemma) == "n"
    ]
    matrix = np.stack([vectors[noun] for noun in usual_nouns])
    rows: dict[tuple[str, str], list[str]] = {}
    for lemma, word_class in wordnet.uses:
        if lemma not in vectors:
            continue
        found = {word_class: wordnet.antonyms(lemma, word_class)}
        if word_class == "n":
            sense, related = wordnet.first_sense(lemma, "n"), wordnet.related_nouns(lemma)
            closeness = matrix @ vectors[lemma]
            # The very nearest are mostly synonyms, which would leave the question's meaning as it was.
            kin = [
                noun
                for noun in (usual_nouns[at] for at in np.argsort(-closeness)[:400] if closeness[at] < 0.56)
                if noun not in related
                and noun[:4] != lemma[:4]
                and wordnet.first_sense(noun, "n").category == sense.category
            ]
            found["kin"] = kin[2 : 2 + SWAPS_A_WORD]
        for kind, swaps in found.items():
            for word, *others in inflect_swaps(wordnet, lemma, word_class, swaps):
                others = [other for other in others if corpus.lower[other] >= 3]
                if others and word in vectors:
                    rows.setdefault((word, kind), others[:SWAPS_A_WORD])
    for (word, kind), others in sorted(rows.items()):
        yield [word, kind, *others]


def sister_rows(wordnet: WordNet, corpus: Corpus, vectors: dict[str, np.ndarray]) -> Iterator[list[str]]:
    """For each noun, others with the same parent in WordNet that keep the same company in GloVe."""
    nouns = [
        lemma
        for (lemma, word_class) in wordnet.uses
        if word_class == "n"
        and lemma in vectors
        and len(lemma) > 2
        and wordnet.main_class(lemma) == "n"
        and wordnet.first_sense(lemma, "n").category in CONCRETE
    ]
    children: dict[str, set[str]] = defaultdict(set)
    for noun in nouns:
        if corpus.lower[noun] >= 4:
            for parent in wordnet.first_sense(noun, "n").targets("@"):
                children[parent].add(noun)
    rows: dict[str, list[str]] = {}
    for noun in nouns:
        parents, related = wordnet.first_sense(noun, "n").targets("@"), wordnet.related_nouns(noun)
        sisters = {other for parent in parents for other in children[parent] if other not in related}
        closeness = {other: float(vectors[other] @ vectors[noun]) for other in sorted(sisters)}
        near = [other for other in closeness if closeness[other] >= 0.62 and other[:4] != noun[:4]]
        near.sort(key=lambda other: -closeness[other])
        for word, *others in inflect_swaps(wordnet, noun, "n", near[:4]):
            others = [other for other in others if corpus.lower[other] >= 2]
            if others and word in vectors:
                rows.setdefault(word, others)
    for word, others in sorted(rows.items()):
        yield [word, *others]


def synonym_rows(wordnet: WordNet, corpus: Corpus, vectors: dict[str, np.ndarray]) -> Iterator[list[str]]:
    """For each word in its main class, those that share one of the first senses of both."""
    rows: dict[str, list[str]] = {}
    for lemma, word_class in wordnet.uses:
        if lemma not in vectors or len(lemma) < 3 or wordnet.main_class(lemma) != word_class:
            continue
        same = [
            other
            for sense in wordnet.senses[lemma, word_class][:2]
            for other in wordnet.synsets[sense].words
            if other != lemma
            and other in vectors
            and sense in wordnet.senses.get((other, word_class), [])[:2]
            and wordnet.main_class(other) == word_class
            and vectors[other] @ vectors[lemma] >= 0.4
        ]
        for word, *others in inflect_swaps(wordnet, lemma, word_class, list(dict.fromkeys(same))[:4]):
            others = [other for other in others if corpus.lower[other] >= 3]
            if others and corpus.lower[word] >= 3:
                rows.setdefault(word, others)
    for word, others in sorted(rows.items()):
        yield [word, *others]


def verb_rows(wordnet: WordNet, corpus: Corpus) -> Iterator[list[str]]:
    """base, -s form, past, participle and gerund, with the commonest verbs first."""
    verbs = [lemma for (lemma, word_class) in wordnet.uses if word_class == "v"]
    for lemma in sorted(verbs, key=lambda lemma: (-wordnet.uses[lemma, "v"], lemma)):
        forms = [lemma, *verb_forms(lemma, wordnet.exceptions["v"])]
        if any(corpus.lower[form] for form in forms):
            yield forms


def name_swaps(wordnet: WordNet, corpus: Corpus, vectors: dict[str, np.ndarray]) -> Iterator[list[str]]:
    """Each name's nearest names that are used in the same way and do not mean the same."""
    names = {word: entry for word, entry in corpus.names().items() if word in vectors}

    def usage(word: str) -> tuple[bool, bool, bool, int]:
        category = wordnet.name_categories.get(word, PERSON)
        is_plural = word.endswith("s") and word[:-1] in names
        return names[word][0].isupper(), word in wordnet.name_adjectives, is_plural, category

    known = sorted(word for word, (_, count) in names.items() if count >= 4)
    by_usage: dict[tuple[bool, bool, bool, int], list[str]] = defaultdict(list)
    for word in known:
        by_usage[usage(word)].append(word)
    matrices = {key: np.stack([vectors[word] for word in words]) for key, words in by_usage.items()}
    for word in sorted(word for word, (_, count) in names.items() if count >= 2 and usage(word) in matrices):
        same = wordnet.name_aliases[word].union(*(group for group in ALIASES if word in group))
        order = np.argsort(-(matrices[usage(word)] @ vectors[word]))[:40]
        nearest = (by_usage[usage(word)][at] for at in order)
        others = [names[other][0] for other in nearest if other not in same and other[:3] != word[:3]]
        if others:
            yield [word, "name", *others[:SWAPS_A_WORD]]


def pool_rows(wordnet: WordNet, corpus: Corpus) -> Iterator[list[str]]:
    """Stocks of fake answers by kind, and the commonest words."""
    names = corpus.names()

    def seen(name: str, least: int) -> bool:
        return all(names.get(part.lower(), ("", 0))[1] >= least for part in name.split())

    people = [name.split() for name in wordnet.instances(PERSON) if name.count(" ") == 1 and seen(name, 2)]
    yield ["first name", *sorted({first for first, _ in people})]
    yield ["last name", *sorted({last for _, last in people})]
    places = {name for name in wordnet.instances(LOCATION) if " " not in name and seen(name, 3)}
    yield ["place", *sorted(name for name in places if not name.isupper())]
    pools: dict[str, set[str]] = defaultdict(set)
    for lemma, word_class in wordnet.uses:
        if len(lemma) < 4 or not 8 <= corpus.lower[lemma] <= 400 or wordnet.main_class(lemma) != word_class:
            continue
        if word_class == "n" and not lemma.endswith("s"):
            category = wordnet.first_sense(lemma, "n").category
            pools[f"noun {category}"].add(lemma)
            many = plural(lemma, wordnet.exceptions["n"])
            if corpus.lower[many] >= 4:
                pools[f"plural {category}"].add(many)
        elif word_class == "v":
            pools["verb"].add(lemma)
            pools["gerund"].add(verb_forms(lemma, wordnet.exceptions["v"])[3])
        elif word_class == "a":
            pools["adjective"].add(lemma)
        elif word_class == "r" and lemma.endswith("ly"):
            pools["adverb"].add(lemma)
    for kind, words in sorted(pools.items()):
        yield [kind, *sorted(words)]
    yield ["common", *[word for word, _ in corpus.lower.most_common(1100) if len(word) > 1][:1000]]


def write_table(name: str, rows: Iterable[list[str]]) -> None:
    text = "".join("\t".join(row) + "\n" for row in rows)
    (TABLES / f"{name}.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("wordnet", "vectors", "corpus"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    wordnet, corpus = WordNet(arguments.wordnet), Corpus(arguments.corpus)
    vectors = read_vectors(arguments.vectors)
    write_table("words", word_rows(wordnet, corpus, set(vectors) | set(corpus.lower)))
    write_table("swaps", [*common_swaps(wordnet, corpus, vectors), *name_swaps(wordnet, corpus, vectors)])
    write_table("pools", pool_rows(wordnet, corpus))
    write_table("sisters", sister_rows(wordnet, corpus, vectors))
    write_table("synonyms", synonym_rows(wordnet, corpus, vectors))
    write_table("verbs", verb_rows(wordnet, corpus))


if __name__ == "__main__":
    main()
