"""Writes a tiny random checkpoint of each family, and what transformers computes with it.

    python scripts/make_model_fixtures.py [NAME ...]

Between them the checkpoints use every kind of tokenizer file and weight file that the engine reads.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import torch
import transformers
from tokenizers import implementations, processors

# transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
vars(torch.jit)["script"] = lambda function: function

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures/models"
VOCABULARY = 400
WINDOW, OVERLAP = 64, 16
WORD_PIECE_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
SIZES = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
ROBERTA_SIZES = SIZES | {"max_position_embeddings": 130, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
# So few buckets that a window of 64 tokens reaches the shared ones, and passes the last.
DEBERTA = SIZES | {
    "max_position_embeddings": 128,
    "max_relative_positions": 48,
    "position_buckets": 16,
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": "p2c|c2p",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}
MODERNBERT = SIZES | {
    "num_hidden_layers": 4,
    "max_position_embeddings": 128,
    "local_attention": 16,
    "pad_token_id": 0,
    "cls_token_id": 2,
    "bos_token_id": 2,
    "sep_token_id": 3,
    "eos_token_id": 3,
    "reference_compile": False,
}
# Code points, and what each becomes. SentencePiece's usual table takes 240 kB.
CHARACTER_MAP = "2026\t2E 2E 2E\nA\t20\nEB\t65\n"


@dataclass
class Fixture:
    family: str
    config: dict[str, Any]
    dtype: torch.dtype = torch.float32
    shard_size: str = "1MB"
    drop: list[str] = field(default_factory=list)
    variant: str = ""
    is_pickled: bool = False

    @property
    def name(self) -> str:
        return self.variant or self.family


PLAN = [
    Fixture("bert", SIZES | {"max_position_embeddings": 128}, drop=["tokenizer.json"]),
    Fixture("roberta", ROBERTA_SIZES, drop=["tokenizer.json"]),
    Fixture("xlm-roberta", ROBERTA_SIZES, shard_size="30KB"),
    Fixture(
        "distilbert",
        {"dim": 16, "hidden_dim": 24, "n_layers": 2, "n_heads": 4, "max_position_embeddings": 128},
        dtype=torch.float16,
        drop=["vocab.txt"],
    ),
    Fixture(
        "electra",
        SIZES | {"embedding_size": 8, "max_position_embeddings": 128, "hidden_act": "gelu_new"},
        dtype=torch.bfloat16,
        drop=["vocab.txt"],
    ),
    Fixture("xlm-roberta", ROBERTA_SIZES, drop=["tokenizer.json"], variant="xlm-pieces", is_pickled=True),
    Fixture("deberta-v2", DEBERTA, drop=["tokenizer.json"], variant="deberta-v3"),
    Fixture("deberta-v2", DEBERTA | {"conv_kernel_size": 3, "conv_act": "gelu"}, drop=["spm.model"]),
    Fixture("modernbert", MODERNBERT),
]


def sample_passages() -> list[str]:
    sample = json.loads((ROOT / "crates/truespan-data/assets/sample.json").read_text())
    return [paragraph["context"] for article in sample["data"] for paragraph in article["paragraphs"]]


def train_pieces(path: Path, **special_tokens: Any) -> str:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), path.open("wb") as file:
        Path("rules.tsv").write_text(CHARACTER_MAP)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sample_passages()),
            model_writer=file,
            vocab_size=VOCABULARY,
            normalization_rule_tsv="rules.tsv",
            minloglevel=2,
            **special_tokens,
        )
    return str(path)


def train_tokenizer(family: str, folder: Path) -> Any:
    texts = sample_passages()
    if family == "xlm-pieces":
        return transformers.XLMRobertaTokenizerFast(train_pieces(folder / "sentencepiece.bpe.model"))
    if family.startswith("deberta"):
        names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
        return transformers.DebertaV2TokenizerFast(
            train_pieces(folder / "spm.model", pad_id=0, unk_id=3, **names)
        )
    if family == "modernbert":
        merges = implementations.ByteLevelBPETokenizer(unicode_normalizer="nfc", trim_offsets=True)
        merges.train_from_iterator(texts, VOCABULARY, special_tokens=WORD_PIECE_SPECIALS, show_progress=False)
        whole = tokenizers.Tokenizer.from_str(merges.to_str())
        whole.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 2), ("[SEP]", 3)]
        )
        inputs = ["input_ids", "attention_mask"]
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=whole, pad_token="[PAD]", model_input_names=inputs
        )
    if family == "roberta":
        pairs = implementations.ByteLevelBPETokenizer()
        pairs.train_from_iterator(texts, VOCABULARY, special_tokens=ROBERTA_SPECIALS, show_progress=False)
        return transformers.RobertaTokenizerFast(*pairs.save_model(str(folder)))
    if family == "xlm-roberta":
        pieces = implementations.SentencePieceUnigramTokenizer()
        pieces.train_from_iterator(texts, VOCABULARY, False, ROBERTA_SPECIALS, unk_token="<unk>")
        whole = tokenizers.Tokenizer.from_str(pieces.to_str())
        whole.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)]
        )
        return transformers.XLMRobertaTokenizerFast(tokenizer_object=whole)
    lower = family != "distilbert"
    words = implementations.BertWordPieceTokenizer(lowercase=lower)
    words.train_from_iterator(texts, VOCABULARY, special_tokens=WORD_PIECE_SPECIALS, show_progress=False)
    kind = {
        "bert": transformers.BertTokenizerFast,
        "distilbert": transformers.DistilBertTokenizerFast,
        "electra": transformers.ElectraTokenizerFast,
    }[family]
    return kind(words.save_model(str(folder))[0], do_lower_case=lower)


def save_checkpoint(fixture: Fixture, folder: Path) -> None:
    tokenizer = train_tokenizer(fixture.name, folder)
    config = transformers.AutoConfig.for_model(fixture.family, vocab_size=len(tokenizer), **fixture.config)
    torch.manual_seed(0)
    model = transformers.AutoModelForQuestionAnswering.from_config(config)
    # A fresh model's zero biases and unit scales would hide a tensor that is never read.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.3 * torch.randn_like(parameter))
    model.to(fixture.dtype).save_pretrained(
        folder, max_shard_size=fixture.shard_size, safe_serialization=not fixture.is_pickled
    )
    tokenizer.save_pretrained(folder)
    for name in [*fixture.drop, "special_tokens_map.json"]:
        (folder / name).unlink()


def golden_case(folder: Path, question: str, passage: str) -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder, dtype=torch.float32).eval()
    encoded = tokenizer(
        question,
        passage,
        truncation="only_second",
        max_length=WINDOW,
        stride=OVERLAP,
        return_overflowing_tokens=True,
    )
    windows = []
    for index, ids in enumerate(encoded["input_ids"]):
        names = [name for name in tokenizer.model_input_names if name in encoded]
        with torch.no_grad():
            output = model(**{name: torch.tensor([encoded[name][index]]) for name in names})
        logits = torch.stack([output.start_logits[0], output.end_logits[0]], dim=1).tolist()
        wanted = [0] + [at for at, part in enumerate(encoded.sequence_ids(index)) if part == 1]
        windows.append({"ids": ids, "logits": [[round(x, 6) for x in logits[at]] for at in wanted]})
    return {"question": question, "passage": passage, "windows": windows}


def main() -> None:
    cases = [
        ("When is the launch?", "🚀🚀 The launch is on Friday."),
        ("Who runs the café?", "Wait… Zoë runs the Café Bleu, 图书馆 and all."),
        ("What is it about?", sample_passages()[0][:330].strip()),
    ]
    for fixture in PLAN:
        if sys.argv[1:] and fixture.name not in sys.argv[1:]:
            continue
        folder = FIXTURES / fixture.name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        save_checkpoint(fixture, folder)
        golden = [golden_case(folder, question, passage) for question, passage in cases]
        (folder / "golden.json").write_text(json.dumps(golden, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
