"""Real checkpoints from the Hub, against transformers and its recorded answers."""

import gzip
import hashlib
import json
import shutil

import pytest

ADDSENT = "data/adversarial/sample1k-HCVerifyAll.json.gz"
BASE = ["--model", "deepset/tinyroberta-squad2"]
PASSAGE = (
    "The ferry between Port Alder and Skerry Island began running in 1962. Its vessel, the Morning Tern, "
    "carries 240 passengers and crosses in about fifty minutes. "
)


def modernbert(folder):
    """The Hub's encoder, under a random head."""
    import transformers

    for kind in [transformers.AutoTokenizer, transformers.AutoModelForQuestionAnswering]:
        kind.from_pretrained("answerdotai/ModernBERT-base").save_pretrained(folder)


def xlm_roberta_from_pieces(folder):
    """The Hub's SentencePiece file and no other, over a tiny random encoder."""
    import transformers
    from huggingface_hub import hf_hub_download

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.AutoConfig.from_pretrained(
        "FacebookAI/xlm-roberta-base", initializer_range=0.5, **sizes
    )
    transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained(folder)
    shutil.copy(hf_hub_download("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"), folder)


@pytest.mark.parametrize(
    "model",
    [
        "deepset/tinyroberta-squad2",
        "deepset/roberta-base-squad2",
        "distilbert/distilbert-base-cased-distilled-squad",
        modernbert,
        xlm_roberta_from_pieces,
    ],
)
def test_logits_equal_transformers(truespan, tmp_path, model):
    import torch
    import transformers

    if callable(model):
        torch.manual_seed(0)
        model(tmp_path / "model")
        model = tmp_path / "model"
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForQuestionAnswering.from_pretrained(model).eval()
    rows = [
        {"id": "short", "question": "When did the ferry start?", "context": PASSAGE.strip()},
        {"id": "long", "question": "How many people can it hold?", "context": (PASSAGE * 9).strip()},
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    # Every span of one token is listed, and with it that token's two logits.
    flags = ["--max-answer-len", 1, "--top-k", 999, "--abstain", "never", "--null-odds", "odds.json"]
    truespan("predict", "rows.json", "--model", model, "--out", "p.json", "--nbest", "n.json", *flags)
    nbest, odds = (json.loads((tmp_path / name).read_text()) for name in ["n.json", "odds.json"])

    for row in rows:
        encoded = tokenizer(row["question"], row["context"], return_tensors="pt")
        with torch.no_grad():
            output = network(**encoded)
        logits = torch.stack([output.start_logits[0], output.end_logits[0]], dim=1)
        expected = logits[[part == 1 for part in encoded.sequence_ids()]]
        spans = sorted(nbest[row["id"]], key=lambda span: span["start"])
        found = torch.tensor([[span["start_logit"], span["end_logit"]] for span in spans])
        assert found.shape == expected.shape
        assert (found - expected).abs().max() < 1e-3
        assert odds[row["id"]] == pytest.approx(float(logits[0].sum() - expected.sum(dim=1).max()), abs=1e-3)


def test_addsent_answers_equal_the_reference(shared, truespan, tmp_path, request):
    shard = "0/1" if request.config.getoption("--all-rows") else "0/5"
    truespan("predict", shared / ADDSENT, *BASE, "--abstain", "never", "--shard", shard, "--out", "p.json")
    found = json.loads((tmp_path / "p.json").read_text())
    expected = json.loads((shared / "reference/tinyroberta-squad2.addsent.json").read_text())
    assert len(found) > 600
    assert sum(answer == expected[key] for key, answer in found.items()) >= 0.995 * len(found)


@pytest.mark.parametrize(
    ("question", "passage", "answer", "start"),
    [
        ("When is the launch?", "🚀🚀 The launch is on Friday.", "Friday", 20),
        ("When does the bus leave?", "Wait… the bus leaves at noon.", "noon", 24),
        ("When does it open?", "Cafe\u0301 Bleu opens at nine.", "nine", 20),
        ("Where do ships sail from?", "Ships sail from Rotterdam.", "Rotterdam", 16),
        (" " * 1000 + "Where do ships sail from?", "Ships sail from Rotterdam.", "Rotterdam", 16),
        ("Where do ships sail from?", "[SEP] </s> <mask> Ships sail from Rotterdam.", "Rotterdam", 34),
    ],
    ids=["emoji", "ellipsis", "combining mark", "byte-level", "spaces", "special tokens"],
)
def test_the_default_model_gives_exact_offsets(truespan, question, passage, answer, start):
    [found] = truespan("ask", question, text=passage)
    assert (found["answer"], found["start"], found["end"]) == (answer, start, start + len(answer))


def test_one_fact_at_the_end_of_100000_words_is_found(truespan):
    filler = "The river runs past the old mill and the fields. " * 10_000
    [found] = truespan("ask", "What is the vault's code?", text=filler + "The vault's code is 4471.")
    assert (found["answer"], found["start"]) == ("4471", len(filler) + 20)


def test_the_sample_shows_the_weakness_and_the_guard_lessens_it(truespan):
    (near, plain), (_, guarded) = (
        [result["forced"] for result in truespan("audit", *BASE, *flags)["results"]]
        for flags in [[], ["--guard"]]
    )
    assert all(scores["adv_f1"] < scores["orig_f1"] - 10 for scores in [near, plain])
    assert guarded["adv_f1"] > plain["adv_f1"]


def test_int8_keeps_the_answers_of_f32_and_the_guard_gains_what_the_docs_say(truespan, shared, tmp_path):
    """A part of the set is too small to hold either claim, so this reads all of it, once."""
    audit = ["audit", shared / ADDSENT, *BASE, "--dtype", "int8"]
    plain, guarded = (truespan(*audit, *flags)["results"][0]["forced"] for flags in [[], ["--guard"]])
    assert guarded["adv_f1"] - plain["adv_f1"] > 8 and plain["orig_f1"] - guarded["orig_f1"] < 1

    exact = json.loads((shared / "reference/tinyroberta-squad2.addsent.json").read_text())
    same = [
        exact[name] == answer
        for name, answer in best_spans(shared / ADDSENT, tmp_path / "report/answers.jsonl")
    ]
    assert len(same) == 3560 and round(100 * sum(same) / len(same)) >= 98


def best_spans(data, journal):
    """Each row's id and forced answer, from the readings that an audit keeps."""
    lines = map(json.loads, journal.read_text().splitlines()[1:])
    spans = {line["query"]: line["reading"]["candidates"][0]["span"] for line in lines}
    for article in json.loads(gzip.decompress(data.read_bytes()))["data"]:
        for paragraph in article["paragraphs"]:
            for entry in paragraph["qas"]:
                texts = [entry["question"].encode(), paragraph["context"].encode()]
                key = hashlib.sha256(b"".join(len(text).to_bytes(8, "little") + text for text in texts))
                span = spans[key.hexdigest()]
                yield entry["id"], texts[1][span["start"] : span["end"]].decode()
