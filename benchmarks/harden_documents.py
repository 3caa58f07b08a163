"""Hardens the default reader on half of a folder's questions, and audits it on the rest, with three seeds.

python benchmarks/harden_documents.py FOLDER --out OUT

FOLDER has questions.csv and documents/. A run that is repeated goes on from what OUT has.
"""

import argparse
import json
from pathlib import Path

from measure import BINARY, run
from reader import figures

SEEDS = [0, 1, 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    data = [arguments.folder / "questions.csv", "--documents", arguments.folder / "documents"]

    def audited(name: str, *model: object) -> str:
        flags = ["--shard=1/2", "--attacks=none", "--dtype=int8", "--json", "--out", arguments.out / name]
        [result] = json.loads(run(BINARY, "audit", *data, *flags, *model).output)["results"]
        return ", ".join(figures(result))

    print(f"before: {audited('before')}", flush=True)
    for seed in SEEDS:
        model = arguments.out / f"seed-{seed}"
        if not (model / "model.safetensors").exists():
            hardened = run(BINARY, "harden", *data, "--shard=0/2", f"--seed={seed}", "--out", model)
            print(f"seed {seed} took {hardened.seconds:.0f} s", flush=True)
        print(f"seed {seed}: {audited(f'after-{seed}', '--model', model)}", flush=True)


if __name__ == "__main__":
    main()
