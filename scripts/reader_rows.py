"""What the built-in reader learns from. `train_reader.py` draws on each of these endless streams."""

import csv
import gzip
import json
import math
import re
import subprocess
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT / "benchmarks/siblings-train"
WRITTEN = ROOT / "benchmarks/reader-train"
FURTHER_KINDS = WRITTEN / "further-kinds.jsonl"
HARDENS_KINDS = ROOT / "crates/truespan-train/assets/near-misses.jsonl"
# Training never sees these, so that settings can be chosen on them.
HELD_OUT_FOLDERS = ["freight-forwarder", "gym-chain", "message-queue-api", "private-network-guide"]
HELD_OUT_KINDS = ["cause", "channel"]
# The characters that a passage is cut to. Short ones teach for less, and whole ones are what is served.
CROPS = [100, 180, 180, 300, 300, 500, 800, 1500]
SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[A-Z])|\n+")

Range = tuple[int, int]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Row:
    question: str
    passage: str
    answer: Range | None = None
    # Text that an attack put in. The original model, which teaches, reads the passage without it.
    added: Range | None = None
    # Who teaches this row: "Label", "Teacher" or "Both".
    guide: str = "Label"


# The rows of one question are passages that are read together. At most the first has an answer.
Group = list[Row]


def is_held_out(title: str, one_in: int) -> bool:
    return zlib.crc32(title.encode()) % one_in == 0


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+(?:\.\d+)*", text.lower()))


def lines_of(command: list[Any], given: str = "") -> list[Any]:
    output = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.rstrip("\n").split("\n")]


def passes(items: list[Item], random: Random) -> Iterator[Item]:
    while True:
        yield from random.sample(items, len(items))


def sentences(text: str, start: int = 0) -> list[Range]:
    edges = [start, *(edge for gap in SENTENCE_END.finditer(text, start) for edge in gap.span()), len(text)]
    return [(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True) if first < end]


def around(bounds: list[Range], middle: Range, characters: int, random: Random) -> Range:
    """The sentences that `middle` touches, with neighbours until they have so many characters."""
    touched = [at for at, (start, end) in enumerate(bounds) if start < middle[1] and middle[0] < end]
    first, last = touched[0], touched[-1]
    while bounds[last][1] - bounds[first][0] < characters and last - first + 1 < len(bounds):
        if last + 1 == len(bounds) or (first > 0 and random.random() < 0.5):
            first -= 1
        else:
            last += 1
    return bounds[first][0], bounds[last][1]


@dataclass(frozen=True)
class Passage:
    source: str
    text: str
    # Where the text under its opening headings starts.
    body: int

    @property
    def title(self) -> str:
        return self.text.split("\n")[0]

    def cut(self, question: str, middle: Range, is_answer: bool, characters: int, random: Random) -> Row:
        """Its headings, and the sentences around `middle`."""
        if middle[0] < self.body:
            return Row(question, self.text, middle if is_answer else None)
        start, end = around(sentences(self.text, self.body), middle, characters, random)
        moved = (middle[0] - start + self.body, middle[1] - start + self.body)
        return Row(question, self.text[: self.body] + self.text[start:end], moved if is_answer else None)

    def without(self, answer: Range) -> "Passage":
        start, end = around(sentences(self.text), answer, 0, Random(0))
        return replace(self, text=(self.text[:start] + self.text[end:].lstrip()).rstrip())


class Folder:
    """One organisation's documents as truespan reads them, and what its search finds for each question."""

    def __init__(self, folder: Path, programs: Path) -> None:
        self.questions = list(csv.DictReader((folder / "questions.csv").open()))
        command: list[Any] = [programs / "truespan", "index", "--show", "--json", folder / "documents"]
        self.passages: dict[str, Passage] = {}
        for shown in json.loads(subprocess.check_output(command))["passages"]:
            text, headings, body = shown["text"], (shown.get("heading") or "").split(" > "), 0
            for line in re.finditer(r"[^\n]+", text):
                if line[0] not in headings and line.start() > 0:
                    break
                body = line.end() if line[0] in headings else 0
            body = len(text) - len(text[body:].lstrip())
            self.passages[text] = Passage(Path(shown["source"]).name, text, body if body < len(text) else 0)
        asked = "".join(row["question"] + "\n" for row in self.questions)
        self.found = lines_of([programs / "examples/retrieved", folder / "documents", "words"], asked)
        counts = Counter(word for text in self.passages for word in words(text))
        self.rarity = {word: math.log(len(self.passages) / count) for word, count in counts.items()}

    def shared(self, first: str, second: str) -> float:
        return sum(self.rarity.get(word, 0) for word in sorted(words(first) & words(second)))

    def place(self, row: dict[str, str]) -> tuple[Passage, Range] | None:
        """Where the answer stands amid most of its evidence, which a table's row has in other words."""
        best, most = None, -1.0
        for passage in self.passages.values():
            if passage.source == row["source"]:
                for found in re.finditer(rf"(?<!\w){re.escape(row['answer'])}(?!\w)", passage.text):
                    start, end = around(sentences(passage.text), found.span(), 0, Random(0))
                    near = passage.text[max(start, found.start() - 30) : found.end()]
                    score = self.shared(row["evidence"], passage.text[start:end])
                    score += 100 * (row["evidence"] in passage.text[start:end])
                    score += 0.01 * self.shared(row["question"], near)
                    if score > most:
                        best, most = (passage, found.span()), score
        return best

    def lure(self, question: str, passage: Passage, characters: int, random: Random) -> Row:
        """A passage without the answer, around the sentence that is most like the question."""
        bounds = sentences(passage.text, passage.body)
        middle = max(bounds, key=lambda own: self.shared(question, passage.text[own[0] : own[1]]))
        return passage.cut(question, middle, False, characters, random)

    def retitled(self, right: Row, passage: Passage, random: Random) -> Row | None:
        """The same text under a sibling's title, if the question names what only its own title says."""
        own, rest = words(passage.title), right.passage[len(passage.title) :]
        titles = sorted({other.title for other in self.passages.values() if other.source != passage.source})
        for title in random.sample(titles, len(titles)):
            differing, others = own - words(title), words(title) - own
            named = differing & words(right.question)
            is_sibling = len(differing) <= min(2, len(own) / 2) and 0 < len(others) <= 2
            is_told_elsewhere = (named | others) & words(rest) or others & words(right.question)
            if passage.body and is_sibling and named and not is_told_elsewhere:
                return Row(right.question, title + rest)
        return None

    def group(self, number: int, random: Random) -> Group:
        row, characters = self.questions[number], random.choice(CROPS)
        question, answer = row["question"], row["answer"]
        found = [self.passages[own["text"]] for own in self.found[number] if own["text"] in self.passages]
        if not answer:
            chosen = found[:1] + random.sample(found[1:3], min(1, len(found[1:3])))
            return [self.lure(question, passage, characters, random) for passage in chosen]
        if not (placed := self.place(row)):
            return []
        home, span = placed
        right = home.cut(question, span, True, characters, random)
        rivals = [own for own in found if own != home and answer.lower() not in own.text.lower()]
        wrong = [self.lure(question, own, characters, random) for own in rivals[:2]]
        if wrong and random.random() < 0.3:
            wrong.reverse()
        made = [self.retitled(right, home, random)] if row["kind"] != "plain" else []
        lacking = home.without(span)
        # Without the sentence that says yes, another often says as much.
        if (
            len(lacking.text) > home.body <= span[0]
            and answer not in lacking.text
            and row["kind"] != "yes-no"
        ):
            made.append(self.lure(question, lacking, characters, random))
        extra = [own for own in made if own]
        negatives = wrong[:1] + random.sample(extra, min(1, len(extra)))
        return [right, *random.sample(negatives, min(len(negatives), random.choice([1, 2])))]


def training_folders(corpus: Path, programs: Path) -> list[Folder]:
    paths = sorted(file.parent for file in corpus.glob("*/questions.csv"))
    return [Folder(path, programs) for path in paths if path.name not in HELD_OUT_FOLDERS]


def sibling_groups(folders: list[Folder], random: Random) -> Iterator[Group]:
    questions = [(folder, number) for folder in folders for number in range(len(folder.questions))]
    for folder, number in passes(questions, random):
        # The corpus has few years, and the model must learn to compare any two.
        shift = random.randint(-8, 12)
        if group := folder.group(number, random):
            yield [
                replace(row, question=later(row.question, shift), passage=later(row.passage, shift))
                for row in group
            ]


def later(text: str, years: int) -> str:
    return re.sub(r"\b20[12]\d\b", lambda year: str(int(year[0]) + years), text)


def editions(random: Random) -> tuple[list[str], str, str]:
    """Two names that differ little, and how a title and a question hold one."""
    number, step = random.randint(2, 30), random.choice([-1, 1, 1, 2])
    both = [number, number + step]
    letters = "".join(random.choices("ABCDEFGHKLMNPRSTVXZ", k=random.randint(1, 2)))
    starts, ends = (
        ["Bran", "Cal", "Dor", "Elm", "Fen", "Gar", "Hol", "Lyn", "Mar", "Nor", "Pen", "Ros", "Tam", "Wex"],
        ["by", "ford", "ham", "ley", "mouth", "ton", "wick"],
    )
    places = [start + random.choice(ends) for start in random.sample(starts, 2)]
    choices = [
        (
            [str(2005 + own) for own in both],
            ["{}", "({} edition)", "for {}"],
            ["in {}", "for {}", "under the {} rules"],
        ),
        (
            [f"{number % 9 + 1}.{own % 10}" for own in both],
            ["{}", "v{}", "version {}"],
            ["in {}", "in version {}"],
        ),
        ([f"{letters}{10 * own}" for own in both], ["{}", "for the {}"], ["on the {}", "for the {}"]),
        (places, ["{}", "at {}", "({} branch)"], ["at {}", "in {}"]),
    ]
    names, in_title, in_question = random.choices(choices, [3, 1, 1, 2])[0]
    return names, random.choice(in_title), random.choice(in_question)


def edition_groups(folders: list[Folder], random: Random) -> Iterator[Group]:
    """A passage under two titles that differ in a year, version, model or place. The question names one."""
    questions = [(own, row) for own in folders for row in own.questions if row["kind"] == "plain"]
    for folder, row in passes(questions, random):
        placed = folder.place(row)
        if not placed or not 0 < placed[0].body <= placed[1][0] or re.search(r"\d", placed[0].title):
            continue
        home, (names, in_title, in_question) = placed[0], editions(random)
        right = home.cut(row["question"], placed[1], True, random.choice([0, 0, 120]), random)
        if row["question"].endswith("?"):
            question = f"{row['question'][:-1]} {in_question.format(names[0])}?"
        else:
            question = " ".join(random.sample([row["question"], names[0].lower()], 2))
        is_upper = random.random() < 0.15
        group: Group = []
        for name in names:
            title = f"{home.title} {in_title.format(name)}"
            title = title.upper() if is_upper else title
            shift = len(title) - len(home.title)
            answer = right.answer and (right.answer[0] + shift, right.answer[1] + shift)
            group.append(Row(question, title + right.passage[len(home.title) :], None if group else answer))
        yield group


def harden_groups(programs: Path, squad: list[Path], random: Random) -> Iterator[Group]:
    """The rows of `truespan harden` on SQuAD. A quarter stand under their article's title, as passages do."""
    rows = lines_of([programs / "examples/harden_rows", "14000", *squad])
    while True:
        for row in rows:
            if row["title"] and is_held_out(row["title"], 20):
                continue
            is_titled = row["title"] and random.random() < 0.25
            title = row["title"].replace("_", " ") + "\n\n" if is_titled else ""
            text = row["passage"].encode()
            answer, added = (
                own and (len(title + text[: own[0]].decode()), len(title + text[: own[1]].decode()))
                for own in (row["answer"], row["added"])
            )
            yield [Row(row["question"], title + row["passage"], answer, added, row["guide"])]


def near_miss_groups(files: list[Path], random: Random) -> Iterator[Group]:
    """Model-written near misses: a question and its twin, each with the near miss and without."""
    items = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    for item in passes([item for item in items if item["family"] not in HELD_OUT_KINDS], random):
        own, at = item["sentences"], random.randint(0, len(item["sentences"]))
        attacked = [*own[:at], item["extra"], *own[at:]]
        lacking = [sentence for sentence in attacked if item["answer"] not in sentence]
        asked, twin = (item["question"], item["answer"]), (item["twin_question"], item["twin_answer"])
        rows = [(asked, attacked), (asked, own), (twin, own) if random.random() < 0.85 else (asked, lacking)]
        for (question, answer), parts in rows + [(twin, attacked)] * (random.random() < 0.5):
            start = " ".join(parts).find(answer)
            yield [Row(question, " ".join(parts), (start, start + len(answer)) if start >= 0 else None)]


def informal_groups(random: Random) -> Iterator[Group]:
    """Loose questions about rambling text. All else teaches strictness, and a model would withhold these."""
    items = map(json.loads, (WRITTEN / "informal.jsonl").read_text().splitlines())
    rows = [(item["passage"], *pair) for item in items for pair in item["questions"]]
    for passage, question, answer in passes(rows, random):
        start = passage.index(answer)
        yield [Row(question, passage, (start, start + len(answer)), guide="Both")]


def untokenised(text: str) -> str:
    return re.sub(r"(?<=\() | (?=[,.;:)])", "", text).strip()


def time_questions(file: Path, held_out: bool) -> Iterator[tuple[str, list[str], str, list[str]]]:
    """TimeQA's questions that have an answer: each with its answers, its page's title, and those of the
    page's paragraphs that answer a question about any period."""
    for page in json.loads(gzip.decompress(file.read_bytes())):
        if is_held_out(page["link"], 4) == held_out:
            answered = [(question, golds) for question, golds in page["questions"] if golds[0]["answer"]]
            numbers = sorted({gold["para"] for _, golds in answered for gold in golds})
            for question, golds in answered:
                own = sorted(numbers, key=lambda number: number != golds[0]["para"])
                paragraphs = [untokenised(page["paras"][number]) for number in (numbers if held_out else own)]
                answers = [untokenised(gold["answer"]) for gold in golds]
                if answers[0] and answers[0] in untokenised(page["paras"][golds[0]["para"]]):
                    yield question, answers, untokenised(page["paras"][0]), paragraphs


def time_groups(file: Path, random: Random) -> Iterator[Group]:
    for question, answers, title, (own, *others) in passes(list(time_questions(file, False)), random):
        asked = words(question)
        bounds = sentences(own)
        places = [found.span() for found in re.finditer(re.escape(answers[0]), own)]
        span = max(places, key=lambda at: len(asked & words(own[slice(*around(bounds, at, 0, random))])))
        start, end = around(bounds, span, random.choice([250, 400, 600]), random)
        rivals = [other[: around(sentences(other), (0, 1), 200, random)[1]] for other in others]
        rivals = [other for other in rivals if not any(answer in other for answer in answers)]
        parts = [own[start:end], *random.sample(rivals, min(1, len(rivals)))]
        random.shuffle(parts)
        passage = "\n\n".join([title, *parts])
        shift = passage.rindex(own[start:end]) - start
        yield [Row(question, passage, (span[0] + shift, span[1] + shift))]
