"""Writes tiny BiDAF, QANet and dynamic-decoder models, with what PyTorch computes for them.

    python scripts/make_word_fixtures.py

Each folder's golden.safetensors holds logits and gradients, and BiDAF's also the weights after Adadelta.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from make_training_fixtures import FIXTURES, load, make_rows
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from word_twins import Settings, Twin

VOCABULARY = ["the", "mill", "Ada", "built", "who", "when", "in", "1874", "USA", ".", "?", "was", "a"]
ROWS = [
    ("Who built the mill ?", "ADA built the Mill in 1874 .", [1, 1]),
    ("When ?", "the café was a counterrevolutionary 磨 in the usa . Ada was in a mill", [0, 0]),
    ("when was the mill built ?", "1874", [1, 1]),
    ("who was in the USA ?", "a mill was built . Ada Harlow was in the USA .", [6, 7]),
    ("the mill ?", "who built a mill in 1874", [3, 6]),
]
VECTOR_SIZE = 5
DECODER = {
    "width": 4,
    "pool": 3,
    "training_iterations": 4,
    "answering_iterations": 6,
    "end_sees_new_start": False,
}
QANET = {
    "width": 6,
    "heads": 2,
    "embedding_convolutions": 2,
    "model_blocks": 2,
    "model_convolutions": 1,
    "positions": True,
    "stochastic_depth": 0.0,
}
PLAIN, RICH = {"characters": 0, "flags": False}, {"characters": 2, "flags": True}
DESIGNS: dict[str, Settings] = {
    "bidaf": {"words": PLAIN, "encoder": {"bidaf": {"width": 4}}, "decoder": None},
    "bidaf-dd": {"words": RICH, "encoder": {"bidaf": {"width": 4}}, "decoder": DECODER},
    "qanet": {"words": RICH, "encoder": {"qanet": QANET | {"positions": False}}, "decoder": None},
    "qanet-dd": {
        "words": PLAIN,
        "encoder": {"qanet": QANET},
        "decoder": DECODER | {"end_sees_new_start": True},
    },
}
Estimate = Callable[[str], list[list[Tensor]]]


def loss_of(estimate: Estimate, answers: list[list[int]]) -> Tensor:
    terms = [
        functional.cross_entropy(logits.T, torch.tensor(answer), reduction="sum")
        for iterations, answer in zip(estimate("training"), answers, strict=True)
        for logits in iterations
    ]
    return torch.stack(terms).sum() / len(answers)


def measure(estimate: Estimate, answers: list[list[int]], weights: dict[str, Tensor]) -> dict[str, Tensor]:
    loss = loss_of(estimate, answers)
    gradients = torch.autograd.grad(loss, list(weights.values()))
    print("iterations:", [len(row) for row in estimate("training")])
    found = {f"gradient/{name}": gradient for name, gradient in zip(weights, gradients, strict=True)}
    return found | {"loss": loss[None], "logits": torch.cat([row[-1] for row in estimate("answering")])}


def averaged_after_adadelta(estimate: Estimate, answers: list[list[int]], twin: Twin) -> dict[str, Tensor]:
    optimiser = torch.optim.Adadelta(twin.weights.values(), lr=0.5, eps=1e-3)
    average = {name: weight.detach().clone() for name, weight in twin.weights.items()}
    for step in range(1, 5):
        optimiser.zero_grad()
        torch.autograd.backward(loss_of(estimate, answers))
        torch.nn.utils.clip_grad_norm_(twin.weights.values(), 0.1)
        optimiser.step()
        for name, weight in twin.weights.items():
            average[name].lerp_(weight.detach(), 1 - min(0.3, (1 + step) / (10 + step)))
    return {f"adadelta/{name}": weight for name, weight in average.items()}


def save(tensors: dict[str, Tensor], path: Path, about: object = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    copies = {name: tensor.detach().contiguous().clone() for name, tensor in tensors.items()}
    save_file(copies, path, {"golden": json.dumps(about)})


def word_model(folder: Path, design: Settings) -> None:
    twin, [(family, sizes)], decoder = Twin(), design["encoder"].items(), design["decoder"]
    table = torch.randn(1 + len(VOCABULARY), VECTOR_SIZE, generator=twin.generator)
    table[0] = 0
    vectors = dict(zip(["", *VOCABULARY], table, strict=True))

    def one(question: list[str], passage: list[str], mode: str) -> list[Tensor]:
        c = twin.embed(passage, question, vectors, design["words"], sizes["width"])
        q = twin.embed(question, passage, vectors, design["words"], sizes["width"])
        parts = twin.qanet(c, q, sizes) if family == "qanet" else twin.bidaf(c, q, sizes["width"], decoder)
        return twin.decode(parts, decoder, decoder[f"{mode}_iterations"]) if decoder else twin.point(parts)

    def estimate(mode: str) -> list[list[Tensor]]:
        return [one(question.split(), passage.split(), mode) for question, passage, _ in ROWS]

    answers = [answer for _, _, answer in ROWS]
    golden = measure(estimate, answers, twin.weights)
    save(twin.weights | {"words.vectors": table}, folder / "model.safetensors")
    if folder.name == "bidaf":
        golden |= averaged_after_adadelta(estimate, answers, twin)
    save(golden, folder / "golden.safetensors", ROWS)
    own = {"truespan_version": 1, "truespan_words": {"design": design, "vector_size": VECTOR_SIZE}}
    (folder / "config.json").write_text(json.dumps({"model_type": f"truespan-{family}"} | own) + "\n")
    (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in VOCABULARY))


def bert_with_decoder(folder: Path) -> None:
    """The decoder alone is stored. The test puts it on the tiny BERT."""
    twin, encoder, rows = Twin(), load().bert, make_rows()

    def estimate(mode: str) -> list[list[Tensor]]:
        found = []
        for row in rows:
            segments = (torch.arange(len(row.ids)) >= row.passage[0]).long()
            hidden = encoder(torch.tensor([row.ids]), token_type_ids=segments[None]).last_hidden_state[0]
            u = hidden[[0, *range(*row.passage)]]
            found.append(twin.decode([[u], [u]], DECODER, DECODER[f"{mode}_iterations"]))
        return found

    estimate("training")
    answers = [[max(at + 1 - row.passage[0], 0) for at in row.answer] for row in rows]
    golden = measure(estimate, answers, twin.weights | dict(encoder.named_parameters()))
    save(twin.weights, folder / "decoder.safetensors")
    save(golden, folder / "golden.safetensors", DECODER)


def main() -> None:
    for name, design in DESIGNS.items():
        word_model(FIXTURES / "words" / name, design)
    bert_with_decoder(FIXTURES / "words/bert-dd")


if __name__ == "__main__":
    main()
