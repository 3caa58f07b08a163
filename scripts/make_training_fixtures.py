"""Writes what PyTorch computes for each training objective on the tiny BERT: losses, gradients, updates.

    python scripts/make_training_fixtures.py

The tiny DeBERTa has the plain objective alone.
ESC runs with sigma = 1 and every layer, so that no random draw has to be matched.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

# transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
vars(torch.jit)["script"] = lambda function: function

FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures"
MODEL = FIXTURES / "models/bert"
SPECIALS, CLS, SEP = 5, 2, 3
NEIGHBOURS, LAMBDA, TEMPERATURE, TAUGHT = 4, 2.0, 2.0, 0.75
NULL_LEAD, STATES = 0.5, 3.0


@dataclass
class Row:
    ids: list[int]
    passage: list[int]
    answer: list[int]
    added: list[int]


def make_rows() -> list[Row]:
    generator = torch.Generator().manual_seed(0)
    rows = []
    for asked, length, answer, added in [
        (4, 9, [7, 9], [11, 14]),
        (6, 21, [0, 0], [0, 0]),
        (3, 14, [12, 12], [5, 9]),
    ]:
        words = torch.randint(SPECIALS, 300, [asked + length], generator=generator).tolist()
        ids = [CLS, *words[:asked], SEP, *words[asked:], SEP]
        rows.append(Row(ids, [asked + 2, len(ids) - 1], answer, added))
    return rows


def load() -> Any:
    return transformers.BertForQuestionAnswering.from_pretrained(MODEL, attn_implementation="eager").eval()


def run(model: Any, words: Tensor, passage_start: int) -> tuple[Tensor, Tensor]:
    """Logits [2, tokens], and the output of self-attention [layers, tokens, width]."""
    contexts: list[Tensor] = []
    hooks = [
        layer.attention.self.register_forward_hook(lambda _, __, output: contexts.append(output[0][0]))
        for layer in model.bert.encoder.layer
    ]
    segments = (torch.arange(len(words)) >= passage_start).long()
    output = model(inputs_embeds=words[None], token_type_ids=segments[None])
    for hook in hooks:
        hook.remove()
    return torch.cat([output.start_logits, output.end_logits]), torch.stack(contexts)


def perturbed(table: Tensor, row: Row, scope: str) -> Tensor:
    """Equations 1 and 2."""
    vectors = []
    for at, word in enumerate(row.ids):
        if word < SPECIALS or scope == ("question" if at >= row.passage[0] else "passage"):
            vectors.append(table[word])
            continue
        cosines = functional.cosine_similarity(table, table[word][None]).detach()
        cosines[:SPECIALS] = cosines[word] = -2
        vectors.append(table[cosines.topk(NEIGHBOURS).indices].mean(0))
    return torch.stack(vectors)


def state_errors(model: Any, row: Row) -> Tensor:
    kept = [at for at in range(len(row.ids)) if at not in range(*row.added)]
    ids, segments = torch.tensor([row.ids]), (torch.arange(len(row.ids)) >= row.passage[0]).long()[None]
    student = model.bert(ids, token_type_ids=segments).last_hidden_state[0]
    teacher = model.bert(ids[:, kept], token_type_ids=segments[:, kept]).last_hidden_state[0]
    errors: Tensor = student[kept] - teacher.detach()
    return errors


def distilled(table: Tensor, model: Any, row: Row, logits: Tensor, is_apart: bool) -> Tensor:
    kept = [at for at in range(len(row.ids)) if at not in range(*row.added)]
    teacher = torch.full_like(logits, -torch.inf)
    teacher[:, kept] = run(model, table[row.ids][kept], row.passage[0])[0].detach()
    passage = list(range(*row.passage))
    candidates = passage if is_apart else [0, *passage]
    target = (teacher[:, candidates] / TEMPERATURE).softmax(1)
    student = (logits[:, candidates] / TEMPERATURE).log_softmax(1)
    own, taught = (scores[:, 0] - scores[:, passage].logsumexp(1) for scores in [logits, teacher])
    lead = NULL_LEAD * is_apart * functional.mse_loss(own, taught)
    return functional.kl_div(student, target, reduction="batchmean") * TEMPERATURE**2 + lead


def loss_of(case: str, model: Any, rows: list[Row]) -> Tensor:
    table = model.bert.embeddings.word_embeddings.weight
    loss, differences = torch.zeros(()), []
    for row in rows:
        words = perturbed(table, row, "passage") if case == "semantic" else table[row.ids]
        logits, contexts = run(model, words, row.passage[0])
        span = functional.cross_entropy(logits, torch.tensor(row.answer))
        if case.startswith("distil"):
            span = (1 - TAUGHT) * span + TAUGHT * distilled(table, model, row, logits, case != "distil")
        loss = loss + span / len(rows)
        if case.startswith("esc"):
            scope, target = ("both", contexts) if case == "esc" else ("question", contexts.detach())
            differences.append(run(model, perturbed(table, row, scope), row.passage[0])[1] - target)
    if case == "distil-apart":
        loss = loss + TAUGHT * STATES * torch.cat([state_errors(model, row) for row in rows]).square().mean()
    return loss + LAMBDA * torch.cat(differences, 1).square().mean() if differences else loss


def main() -> None:
    rows, losses = make_rows(), {}
    tensors: dict[str, torch.Tensor] = {}
    for case in ["distil", "distil-apart", "esc", "esc-q-stopped", "semantic"]:
        model = load()
        loss = loss_of(case, model, rows)
        torch.autograd.backward(loss)
        losses[case] = loss.item()
        tensors |= {f"{case}/{name.removeprefix('bert.')}": p.grad for name, p in model.named_parameters()}

    model = load()
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() > 1) == decays], "weight_decay": 0.1 * decays}
        for decays in [True, False]
    ]
    optimiser = torch.optim.AdamW(groups, lr=0.01, eps=1e-4)
    for _ in range(3):
        optimiser.zero_grad()
        torch.autograd.backward(loss_of("span", model, rows))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
    tensors |= {f"adamw/{name.removeprefix('bert.')}": p.detach() for name, p in model.named_parameters()}

    deberta = transformers.AutoModelForQuestionAnswering.from_pretrained(
        FIXTURES / "models/deberta-v3"
    ).eval()
    loss = torch.zeros(())
    for row in rows:
        output = deberta(torch.tensor([row.ids]))
        logits = torch.cat([output.start_logits, output.end_logits])
        loss = loss + functional.cross_entropy(logits, torch.tensor(row.answer)) / len(rows)
    torch.autograd.backward(loss)
    losses["deberta"] = loss.item()
    tensors |= {f"deberta/{name.removeprefix('deberta.')}": p.grad for name, p in deberta.named_parameters()}

    golden = json.dumps({"rows": [vars(row) for row in rows], "losses": losses})
    save_file(tensors, FIXTURES / "training/golden.safetensors", {"golden": golden})


if __name__ == "__main__":
    main()
