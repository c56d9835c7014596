"""The reader in PyTorch, from the same weights, with the same four losses."""

from typing import NamedTuple

import torch
from torch.nn import functional as f

from timing.torch_model import DEVICE, Arrays, Model, Tensor

_LAYERS, _ENCODER_HEADS, _HEADS, _SIZE, _SENSE = 6, 12, 4, 32, 128
_STEPS = torch.tensor([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128], device=DEVICE)
_MASKED = -1e9


class Read(NamedTuple):
    tags: Tensor
    relations: Tensor
    same: Tensor
    far: Tensor
    about: tuple[Tensor, Tensor]
    unlinked: Tensor


class Reader(Model):
    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self.word = self.w["pretrained/word"].requires_grad_(False)

    def encode(self, batch: Arrays) -> Tensor:
        ids, texts = batch["ids"], batch["texts"]
        index = torch.arange(ids.shape[1], device=DEVICE)
        positions = index - (index * (texts != texts.roll(1, 1))).cummax(1).values
        x = self.word[ids] + self.rows("pretrained/position", positions)
        x = x + self.w["pretrained/token_type"][0] + self.rows("cues/embedding", batch["cues"])
        x = self.norm("pretrained/norm", x, 1e-12)
        mask = texts[:, None, :, None] == texts[:, None, None]
        for at in (f"pretrained/layer_{number}" for number in range(_LAYERS)):
            q, k, v = (_split(self.dense(f"{at}/{own}", x)) for own in ("query", "key", "value"))
            attended = f.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)
            x = self.norm(f"{at}/attention_norm", x + self.dense(f"{at}/attended", attended), 1e-12)
            hidden = f.gelu(self.dense(f"{at}/expand", x))
            x = self.norm(f"{at}/output_norm", x + self.dense(f"{at}/contract", hidden), 1e-12)
        return x

    def two_layers(self, name: str, x: Tensor) -> Tensor:
        return self.dense(f"{name}/layers_2", f.gelu(self.dense(f"{name}/layers_0", x)))

    def bag(self, ids: Tensor) -> Tensor:
        words = self.word[ids]
        weights = f.softplus(10 * self.dense("word_weight", words)) * (ids != 0)[..., None]
        return _unit((weights * words).sum(-2))

    def describe(self, batch: Arrays) -> tuple[Tensor, Tensor]:
        name, description = self.bag(batch["names"]), self.bag(batch["relation_descriptions"])
        both = torch.cat([name, description], -1) * name.shape[-1] ** 0.5
        offsets = self.rows("offsets", batch["offsets"])
        return name, 0.3 * self.two_layers("relation_sense", both) + 3 * offsets

    def read(self, batch: Arrays, names: Tensor, senses: Tensor) -> Read:
        def dense(name: str, x: Tensor) -> Tensor:
            return self.dense(f"pairs/{name}", x)

        states, texts, words = self.encode(batch), batch["texts"], _unit(self.word[batch["ids"]])
        time, rows = states.shape[1], torch.arange(len(states), device=DEVICE)[:, None]
        start, last = batch["spans"][..., :1], batch["spans"][..., 1:] - 1
        index, every = torch.arange(time, device=DEVICE), torch.arange(-time, time, device=DEVICE)
        inside = (start <= index) & (index <= last)
        mean = (inside / (last - start + 1)) @ states
        ends = torch.cat([states[rows, start[..., 0]], states[rows, last[..., 0]], mean], -1)
        x = self.norm("pairs/LayerNorm_0", dense("mention", ends))

        distance = torch.where(index < start, index - start, (index - last).clamp(min=0))
        near = 3 * dense("near", _bucket(every)) - 0.7 * every.abs().log1p()[:, None]
        scores = _split(dense("query", x)) @ _split(dense("key", states)).mT / _SIZE**0.5
        scores = scores + f.embedding(distance + time, near).movedim(-1, 1)
        hidden = texts[:, None] != texts[rows, start[..., 0]][..., None]
        attention = scores.masked_fill(hidden[:, None], _MASKED).softmax(-1)
        said = [(attention[:, head] * ~inside) @ words for head in (0, _HEADS, -1)]
        seeks, offers = (dense(name, x) / _SENSE**0.25 for name in ("seeks", "offers"))

        head, tail = (rows, batch["heads"]), (rows, batch["tails"])
        by_mention = attention.transpose(1, 2)
        both = (by_mention[:, :, :_HEADS][head] * by_mention[:, :, _HEADS:-1][tail]).transpose(1, 2)
        context = both @ _split(dense("values", states)) / (both.sum(-1, keepdim=True) + 1e-8)
        cues = [
            context.transpose(1, 2).flatten(2),
            _bucket((start[tail] - start[head])[..., 0]),
            _bucket(tail[1] - head[1]),
            4 * f.one_hot(batch["likeness"], 4),
        ]
        y = dense("head", x)[head] + dense("tail", x)[tail] + dense("context", torch.cat(cues, -1))
        y = y + dense("head_gate", x)[head] * dense("tail_gate", x)[tail]
        y = f.gelu(self.norm("pairs/LayerNorm_1", y))
        y = y + f.gelu(dense("deeper", y))
        logits = y @ senses[:, :-1].T * (2 / y.shape[-1] ** 0.5) + senses[:, -1] - 7
        for scale, own, end in zip(self.w["pairs/word_scale"], said, (head, tail), strict=False):
            logits = logits + (8 * scale * own @ names.T)[end]
        return Read(
            self.two_layers("tagger", states),
            logits,
            dense("same", y)[..., 0] + (seeks[head] * offers[tail]).sum(-1),
            seeks @ offers.mT,
            (said[2], dense("about", x) + dense("gathered", attention[:, -1] @ states)),
            0.3 * dense("unlinked", x),
        )

    def link(self, batch: Arrays, read: Read) -> Tensor:
        at = torch.arange(len(read.tags), device=DEVICE)[:, None], batch["linked"]
        (words, sense), evidence = (own[at][:, :, None] for own in read.about), batch["evidence"]
        theirs = self.bag(batch["descriptions"])
        meant = self.two_layers("entity_sense", theirs * theirs.shape[-1] ** 0.5)
        fits = 4 * torch.stack([(words * theirs).sum(-1), (sense * meant).mean(-1)], -1)
        hidden = f.gelu(self.dense("link_hidden", torch.cat([fits, evidence[..., 1:]], -1)))
        logits = self.dense("link_logit", hidden)[..., 0] + fits.sum(-1) + evidence[..., 0]
        return logits - read.unlinked[at]

    def loss(self, batch: Arrays) -> Tensor:
        read = self.read(batch, *self.describe(batch))
        right, positives = batch["tags"], batch["positives"]
        tags = -(((read.tags.softmax(-1) * right).sum(-1) + 1e-12).log() * right.any(-1)).sum()

        logits, bags = read.relations.float(), batch["bags"]
        facts = ((batch["negatives"] + positives) * f.softplus(logits) - positives * logits).sum()
        own = logits.flatten(1).gather(1, batch["cells"])
        zeros = own.new_zeros(len(own), own.shape[1] + 1)
        top = zeros.scatter_reduce(1, bags, own.detach(), "amax", include_self=False)
        shares = (own.detach() - top.gather(1, bags)).exp()
        shares = shares / zeros.scatter_add(1, bags, shares).gather(1, bags)
        facts = facts + (shares * f.softplus(-own) * (bags > 0)).sum()

        at = torch.arange(len(own), device=DEVICE)[:, None], batch["heads"], batch["tails"]
        same, near = (
            own.new_zeros(read.far.shape).index_put(at, values, accumulate=True)
            for values in (batch["same"], read.same * (batch["same"] != 0))
        )
        sampled = (-same).clamp(min=1).log()
        near, far = (_choice(x + sampled, same != 0, same > 0) for x in (near, read.far))
        present = batch["present"]
        is_chosen = torch.arange(present.shape[-1], device=DEVICE) == batch["chosen"][..., None]
        links = _choice(self.link(batch, read), present, is_chosen & present)
        return 100 * (0.5 * tags + facts + 0.7 * (near + 0.3 * far + links)) / batch["ids"].numel()


def _choice(logits: Tensor, present: Tensor, right: Tensor) -> Tensor:
    every, rights = (logits.masked_fill(~own, _MASKED).logsumexp(-1) for own in (present, right))
    return (f.softplus(every) - rights.logaddexp(_MASKED * right.any(-1))).sum()


def _split(x: Tensor) -> Tensor:
    return x.unflatten(-1, (-1, _SIZE)).transpose(1, 2)


def _bucket(distance: Tensor) -> Tensor:
    size = torch.bucketize(distance.abs(), _STEPS, right=True)
    return f.one_hot(len(_STEPS) + distance.sign() * size, 2 * len(_STEPS) + 1).float()


def _unit(x: Tensor) -> Tensor:
    return x * ((x * x).sum(-1, keepdim=True) + 1e-6).rsqrt()
