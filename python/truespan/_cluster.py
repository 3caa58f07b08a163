"""Reading on the workers of a Dask cluster. Dask schedules, and repeats what a lost worker held."""

import functools
import json
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._call import Source, load, run, to_json
from ._errors import ModelError, UsageError

ROWS_A_TASK = 8
# The caller hands over 16 rows for each unit of concurrency, which is then 8 tasks for each thread.
CONCURRENCY_A_THREAD = 4

_loading = threading.Lock()


@functools.lru_cache(maxsize=2)
def _loaded(name: str, options: str, _files: tuple[object, ...]) -> tuple[_native.Model, str | None]:
    model = load(name, json.loads(options))
    return model, run("describe", {}, {}, Source(model, {}))["revision"]


@dataclass(frozen=True)
class OnWorker:
    """A model that each worker loads once, and again only if its folder changes."""

    name: str
    options: Mapping[str, Any]
    revision: str | None = None

    def source(self) -> Source:
        from distributed import get_worker

        loading = {key: self.options.get(key) for key in ["device", "dtype", "threads", "decoder_iterations"]}
        loading["threads"] = loading["threads"] or get_worker().state.nthreads
        files = list(os.scandir(self.name)) if os.path.isdir(self.name) else []
        stamps = tuple(sorted((file.name, file.stat().st_mtime_ns) for file in files if file.is_file()))
        with _loading:
            model, revision = _loaded(self.name, to_json(loading), stamps)
        if self.revision not in (None, revision):
            raise ModelError(f"the workers hold different versions of {self.name}; give each the same files")
        return Source(model, {**self.options, "progress": False})

    def describe(self) -> Any:
        return run("describe", {}, {}, self.source())

    def __call__(self, request: str) -> str:
        return to_json(run("read", json.loads(request), {}, self.source()))


def spread(client: Any, read: Callable[[str], str], options: Mapping[str, Any], profile: Any) -> Source:
    """`read` as a source that runs on `client`'s workers."""

    def gather(request: str) -> str:
        whole = json.loads(request)
        pairs = whole["pairs"]
        starts = range(0, len(pairs), ROWS_A_TASK)
        parts = [to_json({**whole, "pairs": pairs[at : at + ROWS_A_TASK]}) for at in starts]
        futures = client.map(read, parts, pure=False)
        try:
            return to_json([entry for part in client.gather(futures) for entry in json.loads(part)])
        finally:
            client.cancel(futures)

    concurrency = min(CONCURRENCY_A_THREAD * max(sum(client.nthreads().values()), 1), 4096)
    return Source(gather, {"concurrency": concurrency, **options}, profile)


def spread_model(client: Any, name: str, options: Mapping[str, Any]) -> Source:
    if name.lower().startswith(("http://", "https://")):
        raise UsageError("an endpoint needs no cluster; leave out client, and raise concurrency")
    profile = client.submit(OnWorker(name, options).describe, pure=False).result()
    return spread(client, OnWorker(name, options, profile["revision"]), options, profile)
