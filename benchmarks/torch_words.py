"""A narrow BiDAF and QANet, without characters, in batched PyTorch, for timing. No row is padded."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, POOL, VECTOR, DROPOUT = 64, 4, 50, 0.1


def drop(x: Tensor) -> Tensor:
    return functional.dropout(x, DROPOUT)


class Embedding(nn.Module):
    """From a word's fixed vector and its two flags."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(VECTOR + 2, WIDTH, bias=False)
        self.highways = nn.ModuleList(nn.Linear(WIDTH, 2 * WIDTH) for _ in range(2))

    def forward(self, words: Tensor) -> Tensor:
        x = self.projection(drop(words))
        for layer in self.highways:
            gate, transform = layer(x).chunk(2, -1)
            x = torch.lerp(x, transform.relu(), gate.sigmoid())
        return x


class Flow(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.passage, self.question = nn.Linear(width, 1), nn.Linear(width, 1)
        self.product = nn.Parameter(torch.randn(width) * 0.1)

    def forward(self, c: Tensor, q: Tensor) -> Tensor:
        s = self.passage(c) + self.question(q).mT + (c * self.product) @ q.mT
        over_question = s.softmax(2)
        a, b = over_question @ q, over_question @ (s.softmax(1).mT @ c)
        return torch.cat([c, a, c * a, c * b], 2)


class Bidaf(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.flow = Embedding(), Flow(2 * WIDTH)
        self.encoder = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.modelling = nn.LSTM(8 * WIDTH, WIDTH, 2, batch_first=True, bidirectional=True, dropout=DROPOUT)

    def forward(self, passage: Tensor, question: Tensor) -> list[Tensor]:
        c, q = (drop(self.encoder(self.embedding(words))[0]) for words in [passage, question])
        return [drop(self.modelling(self.flow(c, q))[0])] * 2


class Block(nn.Module):
    def __init__(self, convolutions: int, taps: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(convolutions + 2))
        self.depthwise = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, taps, padding=taps // 2, groups=WIDTH, bias=False)
            for _ in range(convolutions)
        )
        self.pointwise = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(convolutions))
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.positions = torch.randn(512, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.positions[: x.shape[1]]
        for norm, depthwise, pointwise in zip(self.norms, self.depthwise, self.pointwise, strict=False):
            x = x + drop(pointwise(depthwise(norm(x).mT).mT).relu())
        query, key, value = self.qkv(self.norms[-2](x))[:, None].chunk(3, -1)
        x = x + drop(self.mix(functional.scaled_dot_product_attention(query, key, value)[:, 0]))
        return x + drop(self.feed_forward(self.norms[-1](x)))


class Qanet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.encoder, self.flow = Embedding(), Block(4, 7), Flow(WIDTH)
        self.narrow, self.modelling = nn.Linear(4 * WIDTH, WIDTH), Block(2, 5)

    def forward(self, passage: Tensor, question: Tensor) -> list[Tensor]:
        c, q = (self.encoder(self.embedding(words)) for words in [passage, question])
        first = self.modelling(self.narrow(self.flow(c, q)))
        second = self.modelling(first)
        return [torch.cat([first, second], 2), torch.cat([first, self.modelling(second)], 2)]


class HighwayMaxout(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.state = nn.Linear(5 * WIDTH, WIDTH, bias=False)
        self.token = nn.Linear(2 * WIDTH, POOL * WIDTH, bias=False)
        self.first, self.second = nn.Linear(WIDTH, POOL * WIDTH), nn.Linear(WIDTH, POOL * WIDTH)
        self.third = nn.Linear(2 * WIDTH, POOL)

    def forward(self, tokens: Tensor, state: Tensor) -> Tensor:
        m1 = (
            (tokens + self.first(self.state(state).tanh())[:, None]).unflatten(2, (POOL, WIDTH)).max(2).values
        )
        m2 = self.second(m1).unflatten(2, (POOL, WIDTH)).max(2).values
        return self.third(torch.cat([m1, m2], 2)).max(2).values


class WithDecoder(nn.Module):
    """An encoder under two iterations of the dynamic decoder. It gives the loss."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.cell = encoder, nn.LSTMCell(4 * WIDTH, WIDTH)
        self.ends = nn.ModuleList([HighwayMaxout(), HighwayMaxout()])

    def forward(self, passage: Tensor, question: Tensor, answer: Tensor) -> Tensor:
        encodings, rows = self.encoder(passage, question), torch.arange(len(passage))
        tokens = [end.token(encoding) for end, encoding in zip(self.ends, encodings, strict=True)]
        span, state, loss = [rows * 0, rows * 0 - 1], None, torch.zeros(())
        for _ in range(2):
            guess = torch.cat([encoding[rows, at] for encoding, at in zip(encodings, span, strict=True)], 1)
            state = self.cell(guess, state)
            logits = [
                end(own, torch.cat([state[0], guess], 1)) for end, own in zip(self.ends, tokens, strict=True)
            ]
            loss = loss + sum(functional.cross_entropy(scores, answer) for scores in logits)
            span = [scores.argmax(1) for scores in logits]
        return loss
