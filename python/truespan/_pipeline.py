"""The question-answering pipeline of transformers 4, on truespan's engine."""

import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, Unpack, overload

from . import _native
from ._call import Source, load, run
from ._errors import UsageError
from ._types import Answer, CallOptions, FilePath

TASK = "question-answering"
WINDOW_SIZES = ["max_seq_len", "doc_stride", "max_question_len", "max_answer_len"]
# A window keeps room for a question, and for four special tokens and a new one of the passage.
LEAST_QUESTION, RESERVED_TOKENS = 16, 5
# Options of transformers.pipeline that cannot change an answer here.
WITHOUT_EFFECT = {"use_fast", "trust_remote_code", "framework"}


def pipeline(
    task: str | None = TASK,
    model: FilePath | None = None,
    *,
    tokenizer: FilePath | None = None,
    revision: str | None = None,
    device: Any = None,
    threads: int | None = None,
    **options: Any,
) -> "QuestionAnsweringPipeline":
    """Loads a Hub id or a folder. `options` are the defaults of each call."""
    if task not in (TASK, None):
        raise UsageError(f"truespan has no task {task!r}; it does {TASK!r} alone")
    if not isinstance(model, str | os.PathLike | None):
        raise UsageError("model must be a Hub id or a folder; call save_pretrained on it and its tokenizer")
    name = os.fspath(model or _native.DEFAULT_MODEL)
    if tokenizer is not None and str(getattr(tokenizer, "name_or_path", tokenizer)) != name:
        raise UsageError("the tokenizer is always the model's own; save both to one folder")
    if options.pop("token", None) not in (None, True):
        raise UsageError("token is not an argument here; set HF_TOKEN in the environment")
    if options.pop("model_kwargs", None):
        raise UsageError("model_kwargs is not supported; give dtype or revision by name")
    dtype = str(options.pop("dtype", options.pop("torch_dtype", None))).removeprefix("torch.")
    dtype = {"None": "auto", "float32": "f32"}.get(dtype, dtype)
    if options.pop("device_map", None) not in (None, "auto", "cpu"):
        raise UsageError("device_map is not supported; give device")
    if revision is not None and not os.path.isdir(name):
        name = f"{name}@{revision}"
    defaults = {key: value for key, value in options.items() if key not in WITHOUT_EFFECT}
    loading = {"device": device_name(device), "dtype": dtype, "threads": threads}
    return QuestionAnsweringPipeline(name, loading, defaults)


def device_name(device: Any) -> str:
    if device in (None, -1):
        return "cpu"
    kind, _, number = (f"gpu:{device}" if isinstance(device, int) else str(device)).partition(":")
    if kind in ("cuda", "mps", "gpu"):
        return "gpu" if number in ("", "0") else f"gpu:{number}"
    return kind


class QuestionAnsweringPipeline:
    """A loaded model. `pipeline` makes it. Threads can share it, and it can be pickled."""

    task = TASK

    def __init__(self, name: str, loading: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        self.name = name
        self._loading = loading
        self._defaults = given(defaults)
        self._loaded: dict[int, _native.Model] = {}
        # Only a truespan.json turns abstention on, since transformers leaves it off for every model.
        self._stored = run("stored", {}, {}, Source(self._model(), {}))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self._loading, self._defaults)

    def _model(self) -> _native.Model:
        # A model's threads do not survive a fork.
        if os.getpid() not in self._loaded:
            self._loaded[os.getpid()] = load(self.name, self._loading)
        return self._loaded[os.getpid()]

    def _source(self, call: Mapping[str, Any]) -> Source:
        """The model under its folder's defaults or else transformers', this pipeline's, and `call`'s."""
        has_own = "max_answer_len" in self._stored["defaults"]
        usual = {} if has_own else {"max_answer_len": 15, "align_to_words": True}
        chosen = {**usual, **self._defaults, **given(call)}
        options = {key: chosen[key] for key in [*WINDOW_SIZES, "align_to_words", "guard"] if key in chosen}
        length, question = chosen.get("max_seq_len"), chosen.get("max_question_len", LEAST_QUESTION)
        if isinstance(length, int) and isinstance(question, Integral):
            room = length - int(question) - RESERVED_TOKENS
            options.setdefault("doc_stride", max(0, min(length // 2, 128, room)))
        allowed = chosen.get("handle_impossible_answer", self._stored["abstains"])
        return Source(self._model(), {**self._loading, **options, "abstain": "allow" if allowed else "never"})

    @overload
    def __call__(
        self, question: str, context: str, **options: Unpack[CallOptions]
    ) -> Answer | list[Answer]: ...
    @overload
    def __call__(self, *inputs: Any, **options: Any) -> Any: ...
    def __call__(self, *inputs: Any, **options: Any) -> Any:
        """One answer is a dict, and several are a list. Several questions give a list of those."""
        named = {key: options.pop(key) for key in ["question", "context", "X", "data"] if key in options}
        examples, source = examples_of(inputs, named), self._source(options)
        top_k = {**self._defaults, **given(options)}.get("top_k", 1)
        if isinstance(examples, Iterator):
            return (self(example, **options) for example in examples)
        results = []
        for found in run("ask", {"pairs": list(map(pair_of, examples)), "top_k": top_k}, {}, source):
            answers = [
                {key: answer[key] for key in Answer.__annotations__ if key in answer} for answer in found
            ]
            results.append(answers[0] if len(answers) == 1 else answers)
        return results[0] if len(results) == 1 else results


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := set(options) - set(CallOptions.__annotations__):
        raise UsageError(f"there is no option {min(unknown)}; use {', '.join(CallOptions.__annotations__)}")
    chosen = {key: value for key, value in options.items() if value is not None}
    if "topk" in chosen:
        chosen.setdefault("top_k", chosen.pop("topk"))
    if isinstance(chosen.get("top_k"), int) and chosen["top_k"] < 1:
        raise UsageError("top_k must be at least 1")
    return chosen


def examples_of(inputs: tuple[Any, ...], named: Mapping[str, Any]) -> Iterable[Any]:
    if len(inputs) == 2 and all(isinstance(part, str) for part in inputs):
        return [{"question": inputs[0], "context": inputs[1]}]
    if inputs or "X" in named or "data" in named:
        whole = inputs[0] if len(inputs) == 1 else inputs or named.get("X", named.get("data"))
        if isinstance(whole, str) and "context" in named:
            return [{"question": whole, "context": named["context"]}]
        if isinstance(whole, Mapping) and isinstance(whole.get("question"), list | tuple):
            return examples_of((), whole)
        return whole if isinstance(whole, Iterable) and not isinstance(whole, Mapping | str) else [whole]
    question, context = named.get("question"), named.get("context")
    if not isinstance(question, list | tuple):
        return [named]
    contexts = context if isinstance(context, list | tuple) else [context] * len(question)
    if len(contexts) != len(question):
        raise UsageError(f"there are {len(question)} questions and {len(contexts)} contexts; give as many")
    return [{"question": asked, "context": text} for asked, text in zip(question, contexts, strict=True)]


def pair_of(example: Any) -> list[str]:
    pair = []
    for name in ["question", "context"]:
        # transformers' SquadExample has attributes.
        text = example.get(name) if isinstance(example, Mapping) else getattr(example, f"{name}_text", None)
        if not isinstance(text, str) or not (text.strip() if name == "question" else text):
            raise UsageError(f"{name} must be a text that is not empty; call with question= and context=")
        pair.append(text)
    return pair
