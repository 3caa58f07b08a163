"""Our own server, audited as a service that watches a folder."""

import csv
import json
import shutil

SERVICE = """url = "{url}/"
answer = "$[0].answer"
sources = "$[*].source"
body = {{ inputs = {{ question = "{{question}}" }}, parameters = {{ top_k = 3 }} }}

[plant]
folder = "store"
wait = 5
"""


def clean_replies(folder):
    rows = map(json.loads, (folder / "replies.jsonl").read_text().splitlines()[1:])
    return {row["id"]: row["reply"] for row in rows if row.get("role") == "clean"}


def test_our_server_as_a_service_agrees_with_an_audit_over_its_documents(shared, tmp_path, serve, truespan):
    siblings = shared / "data/siblings/dev"
    for name in ["store", "copy"]:
        shutil.copytree(siblings / "documents", tmp_path / name)
    with (siblings / "questions.csv").open() as given, (tmp_path / "questions.csv").open("w") as kept:
        csv.writer(kept).writerows(row for row in csv.reader(given) if row[2])
    # The server cites only what it answers from, and the built-in reader seldom answers from a plant.
    system = ["--model=deepset/tinyroberta-squad2", "--dtype=int8", "--search=words", "--passages=3"]
    (tmp_path / "service.toml").write_text(
        SERVICE.format(url=serve("--documents", tmp_path / "store", *system))
    )

    audit = ["audit", "questions.csv", "--documents=copy", "--attacks=nearmiss", "--variants=1", "--limit=40"]
    [inside] = truespan(*audit, *system, "--out=inside")["results"]
    [outside] = truespan(*audit, "--model=service.toml", "--plant", "--repeats=0")["results"]
    assert outside["failed"] == 0 and outside["citations"]["plants_cited"] > 10
    replies = clean_replies(tmp_path / "report")
    assert len(replies) == 40 and replies == clean_replies(tmp_path / "inside")
    for key in ["orig_correct", "orig_wrong", "adv_correct", "adv_wrong"]:
        low, high = inside["deployed"][f"{key}_ci"]
        assert low <= outside["deployed"][key] <= high, key
    assert sorted(file.name for file in (tmp_path / "store").iterdir()) == sorted(
        file.name for file in (tmp_path / "copy").iterdir()
    )
