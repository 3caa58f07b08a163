"""Time and peak memory of loading, attacking and answering, at one size and at ten times that."""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import BINARY, describe_cpu, read_squad, run


def write_copies(train: Path, copies: int, out: Path) -> None:
    """Each copy has its own ids and passages, so that none can be shared."""
    articles = read_squad(train)["data"]
    texts = []
    for copy in range(copies):
        for paragraph in (paragraph for article in articles for paragraph in article["paragraphs"]):
            paragraph["context"] = f"{paragraph['context'].removesuffix(f' {copy - 1}')} {copy}"
            for entry in paragraph["qas"]:
                entry["id"] = f"{entry['id'].partition('_')[0]}_{copy}"
        texts.append(json.dumps(articles)[1:-1])
    out.write_text(f'{{"data": [{", ".join(texts)}]}}')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="SQuAD 1.1's training set")
    train = parser.parse_args().train
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as folder:
        one, ten, out = (Path(folder) / name for name in ["one.json", "ten.json", "out.json"])
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_copies, [train] * 2, [1, 10], [one, ten]))
        commands: dict[str, list[object]] = {
            f"check, {one.stat().st_size >> 20} MiB": ["check", one],
            f"check, {ten.stat().st_size >> 20} MiB": ["check", ten],
            "attack --kind addonesent": ["attack", one, "--kind", "addonesent", "--out", out],
        }
        # Shards take rows from all over the set, and the second holds the first.
        for shard in ["0/1000", "0/100"]:
            commands[f"predict --shard {shard}"] = ["predict", one, "--shard", shard, "--out", out]
        for name, arguments in commands.items():
            done = run(BINARY, *arguments)
            print(f"{name}: {done.seconds:.1f} s, peak {done.peak_mib:.0f} MiB; {done.output.strip()}")


if __name__ == "__main__":
    main()
