"""Training sentences that state a fact, and twins that deny it, ask it or only name its entities.

Head and tail are drawn apart from each other, so only the wording can give the relation.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.store import KnowledgeBase

_HEAD, _TAIL = "\x01", "\x02"
_VERB = re.compile(r" (?:(is|was|are|were|has|have)|([\w-]+)/([\w-]+))(?= )")
_OPENING = re.compile(f"((?:The )?[{_HEAD}{_TAIL}])(?: \\([^()]*\\))? (is|was|are|were) ([^,;(]+)")
_NEGATED = re.compile(r"\b(not|never|no|who|which|that|and|but)\b")
_SMALLEST_POOL = 15


def _options(text: str) -> list[str]:
    return [option.strip() for option in text.split("|")]


_STATING = _options(
    """{}. | {}. | {}. | {}. | {} | {}. | {} in YEAR. | In YEAR, {}. | {}, as is well known. |
    It is well known that {}. | Records show that {}. | According to the report, {}. |
    Not everyone knows that {}. | There is no doubt that {}. | It is true that {}. | Indeed, {}. |
    She confirmed that {}. | {}, but little else is known. | {}, and that is no secret. |
    As the article explains, {}. | Although it is not often mentioned, {}. | Today, {}. |
    {}, which surprised many people. | We know that {}. | In fact, {}. | Yes, {}. | {} as well. |
    {} for many years. | Historians agree that {}. | After a long delay, {}. | {} at the time."""
)
_AROUND_A_DENIAL = _options(
    """{}. | {}. | {}. | {}. | {} | {} in YEAR. | In fact, {}. | Contrary to popular belief, {}. |
    Despite the rumours, {}. | Records show that {}. | {}, whatever some books say. | No, {}. |
    {}, as is often claimed. | It is well known that {}. | {} at all. | However, {}. |
    {}, and the story is a myth. | According to the report, {}. | {} at any time."""
)
_DENYING = _options(
    """It is not true that {}. | It is false that {}. | It is a myth that {}. |
    It is not the case that {}. | There is no evidence that {}. | She denied that {}. |
    The claim that {} is false. | The idea that {} is mistaken. | No source says that {}. |
    It is wrong to say that {}. | The article wrongly claimed that {}. | Nobody believes that {}. |
    Reports that {} are untrue. | Historians reject the story that {}. | I doubt that {}. |
    Many people mistakenly think that {}. | The rumour that {} has no basis."""
)
_ASKING = _options("{}? | {}? | {}? | {}? | {} in YEAR? | {} or not? | So, {}? | {}, as they say?")
_WONDERING = _options(
    """Is it true that {}? | Do you know whether {}? | Can anyone confirm that {}? | {}? |
    I wonder whether {}. | She asked if {}. | It is unclear whether {}. | Nobody knows if {}. |
    The students wanted to know whether {}. | Please check whether {}. | Tell me if {}. |
    Whether {} is an open question. | The quiz asks whether {}. | Could it be that {}? |
    A reader wrote in to ask whether {}. | He was not sure if {}. | We need to find out if {}."""
)
_NAMING = _options(
    """A and B. | A, B | A; B. | A and B are both mentioned in the report. |
    The index lists A and B. | The lecture covered A and then B. | She read about A and about B. |
    The quiz had one question on A and another on B. | A appears on page 12, and B on page 40. |
    We talked about A, and later about B. | He searched the web for A and B. |
    The library has books on A and B. | Today's topics are A and B. | Keywords: A, B. |
    The first chapter is about A, while the last deals with B. | Neither A nor B came up. |
    I have heard of A, but not of B. | The teacher wrote A and B on the board. |
    A and B were in the news this week. | One poster shows A; the other shows B. |
    The crossword included both A and B. | See also A and B. | My notes mention A as well as B. |
    The podcast moved from A to B. | Students could choose between A and B for their essays. |
    There is an article on A next to one on B. | After a film about A, we watched one about B. |
    A was discussed on Monday and B on Friday. | The words A and B were misspelt in the draft. |
    The editor compared the entries for A and B. | Someone confused A with B. |
    Her talk touched on A, the weather and B. | Both A and B have long encyclopedia entries. |
    The shelf held a guide to A and a history of B. | A is on my list, and so is B. |
    They argued about A over lunch and about B over dinner. | A or B could be the answer. |
    The exhibition has a room on A and a separate display on B. | A has nothing to do with B. |
    A thought about B. | A saw a picture of B. | A is not B. | A once mentioned B in passing. |
    A read an article about B. | A visited B. | A criticised B. | A is older than B."""
)


class Clause(NamedTuple):
    """Such as "H", "did", "marry T" and "married T". With a form of "be", `rest` has no verb."""

    subject: str
    auxiliary: str
    rest: str
    predicate: str

    @classmethod
    def parse(cls, phrase: str) -> "Clause":
        phrase = re.sub(r"\bH\b", _HEAD, re.sub(r"\bT\b", _TAIL, phrase))
        if not (verb := _VERB.search(phrase)):
            raise ValueError(f"{phrase!r} has no verb to deny.")
        subject, rest = phrase[: verb.start()].replace("The ", "the "), phrase[verb.end() :]
        finite, base = verb[1] or verb[2], "have" if verb[1] in ("has", "have") else verb[3]
        if not base:
            return cls(subject, finite, rest.strip(), finite + rest)
        auxiliary = "does" if finite.endswith("s") else "do" if verb[1] else "did"
        return cls(subject, auxiliary, base + rest, finite + rest)

    def stated(self, rng: random.Random) -> str:
        adverb = rng.choice([""] * 12 + ["also ", "really ", "certainly ", "later ", "indeed "])
        if self.predicate.startswith(f"{self.auxiliary} "):
            return f"{self.subject} {self.auxiliary} {adverb}{self.rest}"
        return f"{self.subject} {adverb}{self.predicate}"

    def denied(self, rng: random.Random) -> str:
        subject, auxiliary, rest, predicate = self
        negation = rng.choice(
            [" not"] * 4 + ["n't", "n't", "n\u2019t", " not actually", " not ever"]
        )
        options = [f"{subject} {auxiliary}{negation} {rest}"] * 12
        options.append(f"{rng.choice(['at no point', 'never'])} {auxiliary} {subject} {rest}")
        if predicate.startswith(f"{auxiliary} "):
            adverb = rng.choice(["never", "never", "by no means", "in no way", "definitely not"])
            options += [f"{subject} {auxiliary} {adverb} {rest}"] * 4
            options.append(f"{subject} {rng.choice(['has never', 'cannot have'])} been {rest}")
        else:
            options += [f"{subject} never {predicate}"] * 4
            options.append(f"{subject} {rng.choice(['refused', 'failed'])} to {rest}")
        return rng.choice(options)

    def asked(self, rng: random.Random) -> str:
        adverb = rng.choice(["", "", "", "really ", "ever ", "actually "])
        return f"{self.auxiliary} {self.subject} {adverb}{self.rest}"


def written_twins(
    documents: Sequence[Document], kb: KnowledgeBase, each: int, rng: random.Random
) -> Iterator[Document]:
    """For each line of `phrases.txt`, about `each` stated sentences and twice as many others."""
    pools: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for triple in (triple for document in documents for triple in document.triples):
        for side, (entity, _) in enumerate(triple.ends):
            pools[triple.relation, side][entity] = None
    for line in Path(__file__).with_name("phrases.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        labels, phrases = line.split(":")
        relations, clauses = labels.split(), list(map(Clause.parse, _options(phrases)))
        heads, tails = (list(pools[relations[0], side]) for side in range(2))
        if len(heads) < _SMALLEST_POOL:
            continue
        for _ in range(each * len(clauses) // 5):
            stating = rng.choice(_STATING).format(rng.choice(clauses).stated(rng))
            others = [_unstated(rng.choice(clauses), rng) for _ in range(2)]
            for text, stated in ((stating, relations), *((other, []) for other in others)):
                ids = rng.choice(heads), rng.choice(tails)
                if ids[0] != ids[1]:
                    yield _filled(text, ids, [kb[id_].name for id_ in ids], stated, rng)


def real_twins(documents: Sequence[Document], rng: random.Random) -> Iterator[Document]:
    """A denial or a question from each real sentence that opens as "H is ... T"."""
    for document in documents:
        for triple in document.triples[:1]:
            if not triple.head_span or not triple.tail_span:
                continue
            text, spans = document.text, (triple.head_span, triple.tail_span)
            for (start, end), mark in sorted(zip(spans, (_HEAD, _TAIL), strict=True), reverse=True):
                text = text[:start] + mark + text[end:]
            if not (match := _OPENING.match(text)) or _NEGATED.search(match[3]):
                continue
            subject, rest = match[1].replace("The ", "the "), match[3].rstrip(". ")
            if all((subject + rest).count(mark) == 1 for mark in (_HEAD, _TAIL)):
                clause = Clause(subject, match[2], rest, f"{match[2]} {rest}")
                names = [document.text[slice(*span)] for span in spans]
                twin = _unstated(clause, rng, naming=0)
                yield _filled(twin, (triple.head, triple.tail), names, [], rng)


def _unstated(clause: Clause, rng: random.Random, naming: int = 7) -> str:
    frames, inside = rng.choices(
        [
            (_AROUND_A_DENIAL, clause.denied),
            (_DENYING, clause.stated),
            (_ASKING, clause.asked),
            (_WONDERING, clause.stated),
            (_NAMING, None),
        ],
        [8, 2, 2, 2, naming],
    )[0]
    if inside:
        return rng.choice(frames).format(inside(rng))
    first, second = rng.sample([_HEAD, _TAIL], 2)
    return re.sub(r"\bA\b", first, re.sub(r"\bB\b", second, rng.choice(frames)))


def _filled(
    text: str, ids: Sequence[str], names: Sequence[str], relations: list[str], rng: random.Random
) -> Document:
    """A sentence with no relation is complete. A stated one may imply more than its labels."""
    text = text.replace("YEAR", str(rng.randrange(1700, 2025)))
    spans = {}
    for side, mark in sorted(enumerate((_HEAD, _TAIL)), key=lambda item: text.index(item[1])):
        spans[side] = text.index(mark), text.index(mark) + len(names[side])
        text = text.replace(mark, names[side])
    ends = [(ids[side], spans[side]) for side in range(2)]
    triples = []
    for relation in relations:
        (head, head_span), (tail, tail_span) = ends[:: -1 if relation[0] == "~" else 1]
        triples.append(Triple(head, relation.lstrip("~"), tail, head_span, tail_span))
    text = text[0].upper()[0] + text[1:]
    return Document("twin", text, tuple(triples), tuple(ends), complete=not relations)
