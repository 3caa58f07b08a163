"""BiDAF, QANet and both heads in plain PyTorch, on one example at a time, with none of the short cuts."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Settings = dict[str, Any]


class Twin:
    """Holds weights under truespan's names, and draws each when it is first used."""

    def __init__(self) -> None:
        self.weights: dict[str, Tensor] = {}
        self.generator = torch.Generator().manual_seed(0)

    def weight(self, name: str, rows: int, columns: int) -> Tensor:
        if name not in self.weights:
            drawn = torch.randn(rows, columns, generator=self.generator) * columns**-0.5
            self.weights[name] = drawn.requires_grad_()
        return self.weights[name]

    def project(self, name: str, x: Tensor, outputs: int) -> Tensor:
        return x @ self.weight(f"{name}.weight", outputs, x.shape[-1]).T

    def linear(self, name: str, x: Tensor, outputs: int) -> Tensor:
        return self.project(name, x, outputs) + self.weight(f"{name}.bias", 1, outputs)[0]

    def bi_lstm(self, name: str, x: Tensor, width: int) -> Tensor:
        values = {}
        for direction, suffix in [("forward", "l0"), ("backward", "l0_reverse")]:
            values[f"weight_ih_{suffix}"] = self.weight(f"{name}.{direction}.input", 4 * width, x.shape[1])
            values[f"weight_hh_{suffix}"] = self.weight(f"{name}.{direction}.recurrent", 4 * width, width)
            values[f"bias_ih_{suffix}"] = self.weight(f"{name}.{direction}.bias", 1, 4 * width)[0]
            values[f"bias_hh_{suffix}"] = torch.zeros(4 * width)
        layer = torch.nn.LSTM(x.shape[1], width, bidirectional=True)
        states: Tensor = torch.func.functional_call(layer, values, (x,))[0]
        return states

    def spell(self, word: str, size: int) -> Tensor:
        rows = [ord(letter) % 256 + 256 * (ord(letter) > 255) for letter in word[:16]]
        letters = self.weight("characters.vectors", 512, size)[rows] if rows else torch.zeros(1, size)
        taps = self.weight("characters.filter.weight", size, 5 * size).view(size, 5, size).transpose(1, 2)
        bias = self.weight("characters.filter.bias", 1, size)[0]
        return functional.conv1d(letters.T, taps, bias, padding=2).relu().max(1).values

    def embed(
        self, words: list[str], other: list[str], vectors: dict[str, Tensor], settings: Settings, width: int
    ) -> Tensor:
        rows = []
        for word in ["", *words]:
            forms = [word, word.lower(), word.capitalize(), word.upper(), ""]
            parts = [next(vectors[form] for form in forms if form in vectors)]
            if settings["characters"]:
                parts.append(self.spell(word, settings["characters"]))
            if settings["flags"]:
                parts.append(torch.tensor([word.lower() in map(str.lower, other), word[:1].isupper()]))
            rows.append(torch.cat(parts))
        x = self.project("words.projection", torch.stack(rows), width)
        for layer in range(2):
            gate = self.linear(f"highway.{layer}.gate", x, width).sigmoid()
            x = gate * self.linear(f"highway.{layer}.transform", x, width).relu() + (1 - gate) * x
        return x

    def flow(self, c: Tensor, q: Tensor) -> Tensor:
        w_c, w_cq = (self.weight(f"flow.{name}", 1, c.shape[1]) for name in ["passage", "product"])
        s = c @ w_c.T + self.linear("flow.question", q, 1).T + (c * w_cq) @ q.T
        a, b = s.softmax(1) @ q, s.softmax(1) @ s.softmax(0).T @ c
        return torch.cat([c, a, c * a, c * b], 1)

    def bidaf(self, c: Tensor, q: Tensor, width: int, for_decoder: bool) -> list[list[Tensor]]:
        g = self.flow(self.bi_lstm("encoder", c, width), self.bi_lstm("encoder", q, width))
        m = self.bi_lstm("modelling.1", self.bi_lstm("modelling.0", g, width), width)
        return [[m], [m]] if for_decoder else [[g, m], [g, self.bi_lstm("end", m, width)]]

    def block(self, name: str, x: Tensor, convolutions: int, taps: int, settings: Settings) -> Tensor:
        count, width = x.shape
        if settings["positions"]:
            angles = torch.arange(count)[:, None] / 10000 ** (torch.arange(0, width, 2) / width)
            x = x + torch.stack([angles.sin(), angles.cos()], 2).flatten(1)
        for place in range(convolutions + 2):
            own = f"{name}.{place}"
            scale, shift = (self.weight(f"{own}.norm.{part}", 1, width)[0] for part in ["weight", "bias"])
            y = functional.layer_norm(x, [width], scale, shift)
            if place < convolutions:
                kernel = self.weight(f"{own}.depthwise", taps, width).T[:, None]
                y = functional.conv1d(y.T, kernel, padding="same", groups=width).T
                x = x + self.linear(f"{own}.pointwise", y, width).relu()
            elif place == convolutions:
                query, key, value = (
                    self.project(f"{own}.{part}", y, width).view(count, settings["heads"], -1).transpose(0, 1)
                    for part in ["query", "key", "value"]
                )
                y = functional.scaled_dot_product_attention(query, key, value).transpose(0, 1).flatten(1)
                x = x + self.linear(f"{own}.output", y, width)
            else:
                x = x + self.linear(f"{own}.output", self.linear(f"{own}.inner", y, width).relu(), width)
        return x

    def qanet(self, c: Tensor, q: Tensor, settings: Settings) -> list[list[Tensor]]:
        c, q = (self.block("encoder.0", x, settings["embedding_convolutions"], 7, settings) for x in [c, q])
        x, m = self.linear("narrow", self.flow(c, q), settings["width"]), []
        for _ in range(3):
            for block in range(settings["model_blocks"]):
                x = self.block(f"modelling.{block}", x, settings["model_convolutions"], 5, settings)
            m.append(x)
        return [[m[0], m[1]], [m[0], m[2]]]

    def point(self, parts: list[list[Tensor]]) -> list[Tensor]:
        ends = [
            torch.stack([self.linear(f"pointer.{end}.{at}", part, 1) for at, part in enumerate(own)]).sum(0)
            for end, own in zip(["start", "end"], parts, strict=True)
        ]
        return [torch.cat(ends, 1)]

    def highway_maxout(self, name: str, u: Tensor, h: Tensor, guess: Tensor, settings: Settings) -> Tensor:
        width, pool = settings["width"], settings["pool"]
        r = self.project(f"{name}.state", torch.cat([h, guess]), width).tanh()
        first = self.project(f"{name}.first.token", u, pool * width)
        m1 = (first + self.linear(f"{name}.first.state", r, pool * width)).view(-1, pool, width).max(1).values
        m2 = self.linear(f"{name}.second", m1, pool * width).view(-1, pool, width).max(1).values
        return self.linear(f"{name}.third", torch.cat([m1, m2], 1), pool).max(1).values

    def decode(self, parts: list[list[Tensor]], settings: Settings, cap: int) -> list[Tensor]:
        """The logits [tokens, 2] of each iteration."""
        u_start, u_end = (torch.cat(own, 1) for own in parts)
        width, span = settings["width"], (0, len(u_start) - 1)
        h = cell = torch.zeros(width)
        logits: list[Tensor] = []
        while len(logits) < cap:
            guess = torch.cat([u_start[span[0]], u_end[span[1]]])
            gates = self.linear("decoder.cell.input", guess, 4 * width)
            i, f, g, o = (gates + self.project("decoder.cell.recurrent", h, 4 * width)).chunk(4)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            h = o.sigmoid() * cell.tanh()
            alpha = self.highway_maxout("decoder.start", u_start, h, guess, settings)
            if settings["end_sees_new_start"]:
                guess = torch.cat([u_start[alpha.argmax()], u_end[span[1]]])
            beta = self.highway_maxout("decoder.end", u_end, h, guess, settings)
            logits.append(torch.stack([alpha, beta], 1))
            earlier, span = span, (int(alpha.argmax()), int(beta.argmax()))
            if len(logits) > 1 and span == earlier:
                break
        return logits
