"""Writes a tiny random reranker, and what transformers computes with it and the tiny BERT as an embedder.

python scripts/make_search_fixtures.py
"""

import json
import shutil
from pathlib import Path

import torch
import transformers

FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures"
EMBEDDER, RERANKER = FIXTURES / "models/bert", FIXTURES / "reranker"
QUESTION = "Who runs the café?"
PASSAGES = ["Zoë runs the Café Bleu.", "The launch is on Friday.", "The mill is old. " * 60]


def save_reranker() -> None:
    config = transformers.AutoConfig.from_pretrained(EMBEDDER, num_labels=1)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.3 * torch.randn_like(parameter))
    model.save_pretrained(RERANKER)
    for name in ["vocab.txt", "tokenizer_config.json"]:
        shutil.copy(EMBEDDER / name, RERANKER)


def main() -> None:
    torch.set_grad_enabled(False)
    save_reranker()
    tokenizer = transformers.AutoTokenizer.from_pretrained(EMBEDDER, model_max_length=128)
    embedder = transformers.AutoModel.from_pretrained(EMBEDDER).eval()
    reranker = transformers.AutoModelForSequenceClassification.from_pretrained(RERANKER).eval()
    vectors, logits = [], []
    for passage in PASSAGES:
        states = embedder(**tokenizer(passage, truncation=True, return_tensors="pt")).last_hidden_state
        vectors.append(torch.nn.functional.normalize(states.mean(dim=1))[0].tolist())
        pair = tokenizer(QUESTION, passage, truncation="only_second", return_tensors="pt")
        logits.append(reranker(**pair).logits.item())
    golden = {"question": QUESTION, "passages": PASSAGES, "vectors": vectors, "logits": logits}
    (RERANKER / "golden.json").write_text(json.dumps(golden, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
