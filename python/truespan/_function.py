"""Any Python function as a model."""

import inspect
import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ._call import to_json
from ._errors import ModelError


@dataclass(frozen=True)
class Function:
    """Takes a batch as JSON, and gives each question's answers as an endpoint would."""

    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def __call__(self, request: str) -> str:
        pairs = json.loads(request)["pairs"]
        if self.takes_question_alone():
            return to_json([[self.reply(self.function(question))] for question, _ in pairs])
        if self.takes_keywords():
            results = [self.function(question=question, context=context) for question, context in pairs]
        else:
            results = [self.function(question, context) for question, context in pairs]
        return to_json([self.answers(result) for result in results])

    def takes_question_alone(self) -> bool:
        """Such a function searches documents of its own."""
        return self.can_take("") and not self.can_take("", "") and not self.takes_keywords()

    def takes_keywords(self) -> bool:
        """Names win over positions, so that `(context, question)` is not swapped."""
        return self.can_take(question="", context="")

    def can_take(self, *arguments: str, **keywords: str) -> bool:
        try:
            inspect.signature(self.function).bind(*arguments, **keywords)
        except (TypeError, ValueError):
            return False
        return True

    def reply(self, result: Any) -> dict[str, Any]:
        """The reply to a question alone is free text, and can name the files that it cites."""
        sources = result.get("sources") if isinstance(result, Mapping) else getattr(result, "sources", None)
        names = [sources] if isinstance(sources, str | os.PathLike) else sources
        if names is not None and not all(isinstance(name, str | os.PathLike) for name in names):
            raise ModelError(f"{self.name} gave sources that are no texts; give a list of files' names")
        return self.answer(result, 0) | {"score": None, "sources": None if names is None else list(names)}

    def answers(self, result: Any) -> list[dict[str, Any]]:
        listed = result if isinstance(result, list) else [result]
        answers = [self.answer(entry, rank) for rank, entry in enumerate(listed or [None])]
        # With no score, a lone answer is judged as free text.
        return [answers[0] | {"score": None}] if isinstance(result, str | None) else answers

    def answer(self, entry: Any, rank: int) -> dict[str, Any]:
        fields: Any = {"answer": entry} if isinstance(entry, str | None) else entry
        if not isinstance(fields, Mapping):
            fields = getattr(entry, "__dict__", {})
        if not isinstance(fields.get("answer", 0), str | None):
            raise ModelError(
                f"{self.name} gave a {type(entry).__name__} with no answer's text; "
                "return a text, None, a dict with the key answer, or a list of those"
            )
        score = 0.5**rank if fields.get("score") is None else float(fields["score"])
        if not math.isfinite(score):
            raise ModelError(f"{self.name} gave the score {score}; return a finite number, or none")
        start, end = (int(fields.get(key) or 0) for key in ["start", "end"])
        return {"answer": fields["answer"] or "", "score": score, "start": start, "end": end}
