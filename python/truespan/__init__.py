"""Extractive question answering, and audits of how easily the model is fooled.

>>> from truespan import pipeline
>>> pipeline("question-answering")(question="Where do ships sail from?", context="From Rotterdam.")["answer"]
'Rotterdam'
"""

from ._errors import (
    DataError,
    GateError,
    ModelError,
    NetworkError,
    RunError,
    TruespanError,
    TruespanWarning,
    UsageError,
)
from ._jobs import ask, attack, audit, predict, score
from ._native import BASE_MODEL, DEFAULT_MODEL, VERSION
from ._pipeline import QuestionAnsweringPipeline, pipeline
from ._types import Answer, Found

__version__ = VERSION
__all__ = [
    "BASE_MODEL",
    "DEFAULT_MODEL",
    "Answer",
    "DataError",
    "Found",
    "GateError",
    "ModelError",
    "NetworkError",
    "QuestionAnsweringPipeline",
    "RunError",
    "TruespanError",
    "TruespanWarning",
    "UsageError",
    "ask",
    "attack",
    "audit",
    "pipeline",
    "predict",
    "score",
]
