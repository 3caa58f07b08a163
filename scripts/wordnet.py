"""The parts of WordNet 3.0's database files that the word tables need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


@dataclass
class Synset:
    category: int
    words: list[str]
    # Symbol, target synset, and the numbers of the source and target word (0 for all).
    pointers: list[tuple[str, str, int, int]]

    def targets(self, *symbols: str) -> list[str]:
        return [target for symbol, target, _, _ in self.pointers if symbol in symbols]


def _records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="latin-1").splitlines():
        if not line.startswith(" "):
            yield line.split("|")[0].split()


def _synset(fields: list[str]) -> Synset:
    end = 4 + 2 * int(fields[3], 16)
    pointers = []
    for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
        symbol, offset, word_class, words = fields[at : at + 4]
        pointers.append(
            (symbol, word_class.replace("s", "a") + offset, int(words[:2], 16), int(words[2:], 16))
        )
    return Synset(
        int(fields[1]), [word.split("(")[0].replace("_", " ") for word in fields[4:end:2]], pointers
    )


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[str, Synset] = {}
        # The senses of each lower-case, one-word lemma, commonest first, and its tagged uses.
        self.senses: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.uses: dict[tuple[str, str], int] = {}
        self.exceptions: dict[str, dict[str, list[str]]] = {}
        self.name_categories: dict[str, int] = {}
        self.name_adjectives: set[str] = set()
        self.name_aliases: dict[str, set[str]] = defaultdict(set)
        for word_class, name in FILES.items():
            for fields in _records(folder / f"data.{name}"):
                self.synsets[word_class + fields[0]] = _synset(fields)
            for fields in _records(folder / f"index.{name}"):
                for offset in fields[-int(fields[2]) :] if fields[0].isalpha() else []:
                    self._add_sense(fields[0], word_class, word_class + offset)
            self.exceptions[word_class] = defaultdict(list)
            for form, *lemmas in _records(folder / f"{name}.exc"):
                for lemma in lemmas:
                    self.exceptions[word_class][lemma].append(form)
        for key, _, count in _records(folder / "cntlist.rev"):
            lemma, rest = key.split("%")
            entry = (lemma, "nvara"[int(rest[0]) - 1])
            if entry in self.uses:
                self.uses[entry] += int(count)

    def _add_sense(self, lemma: str, word_class: str, key: str) -> None:
        synset = self.synsets[key]
        if lemma in synset.words:
            self.senses[lemma, word_class].append(key)
            self.uses[lemma, word_class] = 0
            return
        self.name_aliases[lemma].update(part for word in synset.words for part in word.lower().split())
        if word_class == "a":
            self.name_adjectives.add(lemma)
        elif word_class == "n":
            self.name_categories.setdefault(lemma, synset.category)

    def first_sense(self, lemma: str, word_class: str) -> Synset:
        return self.synsets[self.senses[lemma, word_class][0]]

    def main_class(self, lemma: str) -> str:
        return max(FILES, key=lambda word_class: self.uses.get((lemma, word_class), -1))

    def antonyms(self, lemma: str, word_class: str) -> list[str]:
        """Those of the first sense or, for an adjective with none, of the adjective that it is like."""
        sense = self.first_sense(lemma, word_class)
        number = sense.words.index(lemma) + 1
        pointers = [p for p in sense.pointers if p[0] == "!" and p[2] == number]
        if not pointers and word_class == "a":
            pointers = [
                p for like in sense.targets("&")[:1] for p in self.synsets[like].pointers if p[0] == "!"
            ]
        words = [self.synsets[target].words[word - 1] for _, target, _, word in pointers]
        return [word for word in words if word.isalpha() and word.islower()]

    def related_nouns(self, lemma: str) -> set[str]:
        """Synonyms in any sense, and the words up to two steps more general or more specific."""
        keys = set(self.senses[lemma, "n"])
        for symbol in "@~":
            step = self.senses[lemma, "n"]
            for _ in range(2):
                step = [target for key in step for target in self.synsets[key].targets(symbol)]
                keys.update(step)
        return {word for key in keys for word in self.synsets[key].words}

    def instances(self, category: int) -> list[str]:
        """The names of the people, places or other single things in a category of nouns."""
        named = [s for s in self.synsets.values() if s.category == category and s.targets("@i")]
        return [word for synset in named for word in synset.words if word.replace(" ", "").isalpha()]
