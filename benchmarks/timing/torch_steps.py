"""The timed steps in PyTorch, and BED and Att-CapNet on `nn.GRU` and `nn.LSTM`."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from timing.torch_model import DEVICE, Arrays, Model, Tensor, computing_in
from timing.torch_reader import Reader

_TRIPLES, _ORDERS, _ITERATIONS = 2, 3, 3


class Bed(Model):
    is_padded = False
    """Whether each sentence's candidates are encoded, padded, and not each distinct one, packed."""

    def embed(self, tokens: Tensor) -> Tensor:
        words = self.rows("embedding/ids/embedding", tokens[..., 0])
        return words + self.rows("embedding/cases", tokens[..., 1])

    def entities(self, batch: Arrays) -> Tensor:
        texts, lengths, gru = batch["texts"], batch["lengths"], self.rnn["entity_encoder"]
        if self.is_padded:
            texts, lengths = texts[batch["entity"].ravel()], lengths[batch["entity"].ravel()]
            inside = torch.arange(texts.shape[1], device=DEVICE) < lengths[:, None]
            states = gru(3 * self.embed(texts))[0] * inside[..., None]
        else:
            packed = batch["packed"]._replace(data=3 * self.embed(batch["packed"].data))
            states = pad_packed_sequence(gru(packed)[0], batch_first=True)[0]
        h_e = self.norm("entity_norm", states.sum(1) / lengths[:, None])
        return h_e.view(*batch["entity"].shape, -1) if self.is_padded else h_e[batch["entity"]]

    def begin(self, batch: Arrays) -> tuple[Tensor, Tensor, Tensor]:
        """The sentence's n-grams of each order, the decoder's state, and its first input."""
        x = self.norm("sentence_encoder/norm_0", self.embed(batch["tokens"]))
        h_s = self.rnn["sentence_encoder"](x)[0]
        ngrams = [h_s.unfold(1, n, 1).mean(-1) for n in range(1, _ORDERS + 1)]
        state = torch.tanh(self.dense("decoder/bridge", h_s.mean(1)))[None]
        return ngrams, state, self.w["decoder/start"].expand(len(x), 1, -1)

    def advance(self, state: Tensor, x: Tensor, ngrams: Tensor) -> tuple[Tensor, Tensor]:
        states, state = self.rnn["decoder"](x, state)
        v, w = self.w["decoder/attention/V/kernel"], self.w["decoder/attention/W/kernel"]
        queries = torch.einsum("bsd,dne->nbse", states, v) / x.shape[-1] ** 0.5
        attended = [(q @ g.mT).softmax(-1) @ g for q, g in zip(queries, ngrams, strict=True)]
        context = torch.cat(attended, -1) @ w.flatten(0, 1)
        hidden = self.dense("decoder/hidden", torch.cat([states, context, x], -1)).relu()
        return state, states + context + self.dense("decoder/output", hidden)

    def pointed(self, h_d: Tensor, h_e: Tensor, *, may_end: bool) -> Tensor:
        end = [h_d @ self.w["decoder/end"][:, None]] if may_end else []
        return torch.cat([h_d @ h_e.mT, *end], -1) / h_d.shape[-1] ** 0.5

    def loss(self, batch: Arrays) -> Tensor:
        h_e, (ngrams, state, start) = self.entities(batch), self.begin(batch)
        rows, (heads, tails) = (
            torch.arange(len(h_e), device=DEVICE)[:, None],
            batch["chosen"].unbind(-1),
        )
        relations = self.rows("decoder/relation_embedding/embedding", batch["relations"])
        written = torch.stack([h_e[rows, heads], relations, h_e[rows, tails]], 2).flatten(1, 2)
        roles = self.w["decoder/roles"][torch.arange(written.shape[1] + 1, device=DEVICE) % 3]
        h_d = self.advance(state, torch.cat([start, written], 1) + roles, ngrams)[1]
        steps = (
            (self.pointed(h_d[:, ::3], h_e, may_end=True), functional.pad(heads, (0, 1), value=64)),
            (self.dense("decoder/relation_logits", h_d[:, 1::3]), batch["relations"]),
            (self.pointed(h_d[:, 2::3], h_e, may_end=False), tails),
        )
        total = sum(functional.cross_entropy(x.mT, y, reduction="sum") for x, y in steps)
        return total / h_d[..., 0].numel()

    def decode(self, batch: Arrays, h_e: Tensor) -> Tensor:
        (ngrams, state, x), choices = self.begin(batch), []
        rows, end = torch.arange(len(h_e), device=DEVICE)[:, None], h_e.shape[1]
        for role in [0, 1, 2] * _TRIPLES:
            state, h_d = self.advance(state, x + self.w["decoder/roles"][role], ngrams)
            if role == 1:
                choices.append(self.dense("decoder/relation_logits", h_d).argmax(-1))
                x = self.rows("decoder/relation_embedding/embedding", choices[-1])
            else:
                choices.append(self.pointed(h_d, h_e, may_end=role == 0).argmax(-1))
                x = h_e[rows, choices[-1] % end]
        triples = torch.cat(choices, 1).view(-1, _TRIPLES, 3)
        return triples.masked_fill((triples[..., :1] == end).cumsum(1) > 0, -1)


class CapsNet(Model):
    def states(self, x: Tensor) -> Tensor:
        return self.rnn["lstm"](x)[0].unflatten(-1, (2, -1)).sum(-2)

    def route(self, u: Tensor, alpha: Tensor) -> Tensor:
        """Algorithm 1 as the paper writes it."""
        votes = torch.einsum("jru,biu->bjri", self.w["W"], u).contiguous()
        b = torch.zeros_like(votes[:, :, 0])
        for iteration in range(_ITERATIONS):
            r = _squash(((b.softmax(1) * alpha[:, None])[:, :, None] * votes).sum(-1))
            if iteration < _ITERATIONS - 1:
                b = b + (votes * r[..., None]).sum(2)
        return r

    def loss(self, batch: Arrays) -> Tensor:
        to_head, to_tail = batch["distances"].unbind(-1)
        places = self.rows("to_head/embedding", to_head), self.rows("to_tail/embedding", to_tail)
        words = self.rows("words/embedding", batch["ids"]) + batch["vectors"]
        h = self.states(torch.cat([words, *places], -1))
        h_e = (batch["entities"].sum(-1, keepdim=True) * h).sum(1, keepdim=True)
        alpha = (h_e * h).sum(-1).sigmoid().repeat_interleave(h.shape[-1] // 16, 1)
        lengths = self.route(_squash(h.reshape(len(h), -1, 16)), alpha).norm(dim=-1)
        present, absent = self.w["B"] + 0.4 - lengths, lengths - self.w["B"] + 0.4
        losses = torch.where(batch["labels"], present.relu() ** 2, 0.5 * absent.relu() ** 2)
        return losses.sum(-1).mean()


def make_step(
    task: str, weights: Arrays, arrays: Arrays, precision: str, *, padded: bool
) -> Callable[[], Any]:
    """A function that waits for its result."""
    model = {"bed": Bed, "reader": Reader}.get(task.partition("_")[0], CapsNet)(weights).to(DEVICE)
    model.is_padded = padded
    batch = {key: torch.tensor(value, device=DEVICE) for key, value in arrays.items()}
    if task.startswith("bed"):
        batch["packed"] = pack_padded_sequence(batch["texts"], arrays["lengths"], True, False)

    def inferring(run: Callable[[], Tensor]) -> Callable[[], Tensor]:
        return torch.inference_mode()(computing_in(precision)(lambda: run().float().cpu()))

    if task == "bed_inference":
        return inferring(lambda: model.decode(batch, model.entities(batch)))
    if task == "bed_inference_cached":
        h_e = torch.no_grad()(model.entities)(batch)
        return inferring(lambda: model.decode(batch, h_e))
    if task == "reader_inference":
        relations = torch.no_grad()(model.describe)(batch)
        return inferring(lambda: model.read(batch, *relations).relations.amax(-1))
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, (0.9, 0.99), weight_decay=0, fused=True)
    kernels = {
        "gru": lambda: model.rnn["cell"](batch["x"].requires_grad_())[0],
        "lstm": lambda: model.states(batch["x"].requires_grad_()),
        "routing": lambda: model.route(batch["u"].requires_grad_(), batch["alpha"]),
    }

    def step() -> float:
        optimiser.zero_grad()
        with computing_in(precision):
            loss = kernels[task]().square().mean() if task in kernels else model.loss(batch)
        loss.backward()
        if task not in kernels:
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
        return loss.item()

    return step


def _squash(s: Tensor) -> Tensor:
    norm = s.norm(dim=-1, keepdim=True)
    return s * norm / (1 + norm**2)
