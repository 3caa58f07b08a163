"""`ask`, `predict`, `score`, `attack` and `audit`, as on the command line."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, Unpack, overload

from . import _native
from ._call import Source, load, run, to_input
from ._cluster import spread, spread_model
from ._errors import GateError, UsageError
from ._function import Function
from ._pipeline import QuestionAnsweringPipeline
from ._types import AskOptions, AttackOptions, Data, DataOptions, FilePath, Found, Paths, PredictOptions

# Whatever `--model` takes, a pipeline, or a function of a question and perhaps a context.
Model: TypeAlias = FilePath | Callable[..., Any]


@overload
def ask(  # type: ignore[overload-overlap]
    question: str, documents: Paths, model: Model = ..., *, top_k: int = ..., **options: Unpack[AskOptions]
) -> list[Found]: ...
@overload
def ask(
    question: Sequence[str],
    documents: Paths,
    model: Model = ...,
    *,
    top_k: int = ...,
    **options: Unpack[AskOptions],
) -> list[list[Found]]: ...
def ask(
    question: str | Sequence[str],
    documents: Paths,
    model: Model = _native.DEFAULT_MODEL,
    *,
    top_k: int = 1,
    **options: Unpack[AskOptions],
) -> Any:
    """The best answers in files and folders, each with its source. Several questions give a list for each."""
    arguments = {"questions": [question] if isinstance(question, str) else list(question), "top_k": top_k}
    found = run("find", arguments, flags(options, documents), source(model, options, None))
    return found[0] if isinstance(question, str) else found


def predict(
    data: Data,
    model: Model = _native.DEFAULT_MODEL,
    *,
    documents: Paths | None = None,
    client: Any = None,
    **options: Unpack[PredictOptions],
) -> dict[str, str]:
    """The answer to each question, by id. With `documents`, a row needs no passage.

    With a Dask `client`, its workers do the reading.
    """
    arguments = {"data": to_input("data", data)}
    answers: dict[str, str] = run(
        "predict", arguments, flags(options, documents), source(model, options, client)
    )
    return answers


def score(
    data: Data,
    predictions: FilePath | Mapping[str, str] | Sequence[Mapping[str, Any]],
    *,
    null_odds: FilePath | Mapping[str, float] | None = None,
    null_threshold: float = 1.0,
    **options: Unpack[DataOptions],
) -> dict[str, Any]:
    """The official scores of anyone's predictions, as `truespan score --json` prints them."""
    arguments = {
        "data": to_input("data", data),
        "predictions": to_input("predictions", predictions),
        "null_odds": None if null_odds is None else to_input("null_odds", null_odds),
        "null_threshold": null_threshold,
    }
    scores: dict[str, Any] = run("score", arguments, flags(options))
    return scores


def attack(
    data: Data,
    kind: str = "addsent",
    *,
    out: FilePath | None = None,
    model: Model = _native.DEFAULT_MODEL,
    writer: str | None = None,
    **options: Unpack[AttackOptions],
) -> dict[str, Any]:
    """Each question and its attacked rows, in SQuAD's nested form. Only a word search loads `model`."""
    arguments = {"data": to_input("data", data), "kind": kind, "out": out, "writer": writer}
    sources = [source(model, options, None)] if _native.needs_model(kind) else []
    attacked: dict[str, Any] = run("attack", arguments, flags(options), *sources)
    return attacked


def audit(
    data: Data | Sequence[FilePath] | None = None,
    model: Model = _native.DEFAULT_MODEL,
    *,
    documents: Paths | None = None,
    attacks: str | Sequence[str] = (),
    out: FilePath | None = None,
    baseline: Model | Sequence[Model] | None = None,
    fail_under: Mapping[str, float | str] | None = None,
    fail_over: Mapping[str, float | str] | None = None,
    fail_if_worse: bool = False,
    until_settled: bool = False,
    within: float | None = None,
    plant: bool = False,
    by: str | Sequence[str] = (),
    writer: str | None = None,
    judge: str | None = None,
    overrides: FilePath | None = None,
    repeats: int | None = None,
    dry_run: bool = False,
    client: Any = None,
    **options: Unpack[AttackOptions],
) -> dict[str, Any]:
    """Attacks, answers and scores, and gives `report.json`'s value. With no data, the built-in sample.

    `out` is a folder for the report and its page. A gate that does not pass raises `GateError`.
    With `documents`, the search is audited with the model, and with no data a scan makes the questions.
    `until_settled` stops once the verdict and gates are decided, and `within` once the shares are so exact.
    With `plant`, attacks are planted in the store of a service that searches its own documents.
    `prompt` can be a list of files, which are then ranked.
    With `dry_run`, nothing is asked, and the value has only `estimates`.
    """
    paths = isinstance(data, list | tuple) and data and isinstance(data[0], str | os.PathLike)
    sets: Any = [] if data is None else data if paths else [data]
    prompts = options.get("prompt")
    if isinstance(prompts, list | tuple):
        options["prompt"] = prompts[0] if prompts else None
    arguments = {
        "data": [to_input("data", each) for each in sets],
        "attacks": attacks.split(",") if isinstance(attacks, str) else list(attacks),
        "out": out,
        "fail_under": [f"{metric}={least}" for metric, least in (fail_under or {}).items()],
        "fail_over": [f"{metric}={most}" for metric, most in (fail_over or {}).items()],
        "by": [by] if isinstance(by, str) else list(by),
        "fail_if_worse": fail_if_worse,
        "until_settled": until_settled,
        "within": within,
        "plant": plant,
        "further_prompts": prompts[1:] if isinstance(prompts, list | tuple) else [],
        "writer": writer,
        "judge": judge,
        "overrides": overrides,
        "repeats": repeats,
        "dry_run": dry_run,
    }
    sources = [source(model, options, client)]
    baselines: Any = (
        [] if baseline is None else baseline if isinstance(baseline, list | tuple) else [baseline]
    )
    names, stored = [name_of(model)], [stored_audit(other) for other in baselines]
    for other, folder in zip(baselines, stored, strict=True):
        if folder is not None:
            continue
        unguarded = {key: value for key, value in options.items() if key != "guard"}
        sources.append(source(other, unguarded, client, names))
        names.append(name_of(other))
    result = run("audit", {**arguments, "baselines": stored}, flags(options, documents), *sources)
    report: dict[str, Any] = result["report"]
    if result["breaches"]:
        raise GateError(result["breaches"], report)
    return report


def flags(options: Mapping[str, Any], documents: Paths | None = None) -> dict[str, Any]:
    given = dict(options)
    if isinstance(columns := options.get("columns"), Mapping):
        given["columns"] = ",".join(f"{field}={column}" for field, column in columns.items())
    if documents is not None:
        given["documents"] = [documents] if isinstance(documents, str | os.PathLike) else list(documents)
    return given


def stored_audit(baseline: Model) -> str | None:
    """The folder, if `baseline` is that of an earlier audit."""
    folder = os.fspath(baseline) if isinstance(baseline, str | os.PathLike) else None
    return folder if folder is not None and _native.is_stored_audit(folder) else None


def name_of(model: Model) -> str:
    """What could be the URL of `model`."""
    if isinstance(model, QuestionAnsweringPipeline):
        return model.name
    return model if isinstance(model, str) else ""


def source(model: Model, options: Mapping[str, Any], client: Any, earlier: Sequence[str] = ()) -> Source:
    own = {key: value for key, value in options.items() if key in _native.MODEL_OPTIONS}
    # A baseline goes without the guard that its folder stores.
    usual = {"guard": False} if earlier else {}
    if isinstance(model, QuestionAnsweringPipeline):
        served = model._source({})
        if fixed := {"device", "dtype", "threads", "decoder_iterations"} & set(own):
            raise UsageError(f"{min(fixed)} is set when a pipeline is loaded; give it to pipeline() instead")
        own = {**usual, **served.options, **own}
        return Source(served.reader, own) if client is None else spread_model(client, model.name, own)
    if isinstance(model, str | os.PathLike):
        name, own = os.fspath(model), {**usual, **own}
        return Source(load(name, own, earlier), own) if client is None else spread_model(client, name, own)
    if not callable(model):
        raise UsageError(
            f"a {type(model).__name__} is no model; give a Hub id, a folder, a URL or a function"
        )
    function = Function(model)
    is_alone = function.takes_question_alone()
    profile = {"id": function.name, "abilities": {"free_text": is_alone, "own_documents": is_alone}}
    # A small batch keeps the progress bar and the stored answers current.
    return (
        Source(function, {"concurrency": 1, **own}, profile)
        if client is None
        else spread(client, function, own, profile)
    )
