"""The shapes of arguments and results. Each option is the command line's flag of that name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

FilePath: TypeAlias = str | os.PathLike[str]
# A file or a folder, or several.
Paths: TypeAlias = FilePath | Sequence[FilePath]
# A file or a published set's name; SQuAD's nested value; or rows, as in a list, a data frame or a Dataset.
Data: TypeAlias = FilePath | Mapping[str, Any] | Iterable[Mapping[str, Any]]


class Answer(TypedDict):
    """`context[start:end] == answer`. No answer is the empty text, from 0 to 0."""

    score: float
    start: int
    end: int
    answer: str
    evidence: NotRequired[bool]


class Found(Answer, total=False):
    """An answer from documents. `start` and `end` count in its file. No answer has no source."""

    source: str
    line: int
    page: int
    paragraph: int
    heading: str
    around: list[str]
    passage: list[str]
    nothing_read: bool
    question_cut: bool


class CallOptions(TypedDict, total=False):
    top_k: int | None
    topk: int | None
    max_seq_len: int | None
    doc_stride: int | None
    max_question_len: int | None
    max_answer_len: int | None
    handle_impossible_answer: bool | None
    align_to_words: bool | None
    guard: bool | None
    # These three are accepted, and change nothing: truespan batches by tokens and never pads.
    batch_size: int | None
    num_workers: int | None
    padding: str | bool | None


class ModelOptions(TypedDict, total=False):
    abstain: Literal["auto", "never", "allow"]
    # False also turns off what the model's folder stores, and None leaves that as it is.
    guard: bool | None
    no_guard: bool
    max_seq_len: int | None
    doc_stride: int | None
    max_question_len: int | None
    max_answer_len: int | None
    align_to_words: bool | None
    no_align_to_words: bool
    decoder_iterations: int | None
    device: str
    dtype: Literal["auto", "f32", "bf16", "int8"]
    threads: int | None
    concurrency: int
    timeout: float
    retries: int
    max_requests: int | None
    rate: float | None
    base_url: str | None
    # Only an audit takes several.
    prompt: Paths | None
    system_prompt: FilePath | None
    question_only: bool
    max_reply_tokens: int | None
    no_answer: str | None
    progress: bool


class DataOptions(TypedDict, total=False):
    columns: str | Mapping[str, str]
    encoding: str
    language: Literal["en", "ar", "de", "es", "hi", "vi", "zh", "other"]
    max_data_mib: int
    max_rows: int
    max_nesting: int
    max_passage_chars: int
    max_question_chars: int
    limit: int | None
    shard: str | None
    seed: int


class SearchOptions(TypedDict, total=False):
    passages: int
    search: Literal["auto", "words", "meaning"]
    embedder: FilePath | None
    reranker: FilePath | None
    document_encoding: str | None
    max_document_mib: int


class AskOptions(ModelOptions, SearchOptions, total=False):
    pass


class PredictOptions(AskOptions, DataOptions, total=False):
    pass


class AttackOptions(PredictOptions, total=False):
    position: Literal["auto", "end", "start", "random"]
    variants: int
    share: float
    query_budget: int
