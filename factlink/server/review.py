"""The routes that the page needs beside `/extract`. None runs the model, or keeps anything."""

import functools
import weakref
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import BaseModel, Field

from factlink.exports import drawing, graph_drawing
from factlink.extractor import Extractor
from factlink.server import answers, schemas
from factlink.server.batcher import Batcher
from factlink.server.schemas import Text
from factlink_core.corpus.documents import Document, Span, Triple, read_span
from factlink_core.kb.names import new_id
from factlink_core.text.passages import name_key
from factlink_core.text.sentences import split_sentences
from reader_jax.text.values import read_date, read_quantity


class Names(NamedTuple):
    """Of the checkpoint and of the knowledge base, which has none if it is the example."""

    model: str
    kb: str | None

    @classmethod
    def of(cls, checkpoint: str | None, kb: str | None) -> Self:
        """The folders that they lie in are not told."""
        return cls(Path(checkpoint or "base").resolve().name, kb and Path(kb).resolve().name)


class NamedFact(schemas.KnownFact):
    head_name: Text = ""
    relation_name: Text = ""
    tail_name: Text = ""


class PlacedFact(NamedFact):
    head_span: Span
    tail_span: Span
    score: float = Field(ge=0, le=1)
    page: int | None = None


class PlacedMention(BaseModel):
    entity: Text
    span: Span


class Extracted(schemas.NamedText):
    triples: list[PlacedFact]
    mentions: list[PlacedMention] = Field([])

    def to_document(self) -> Document:
        for item in (item.model_dump(mode="json") for item in (*self.triples, *self.mentions)):
            for key in ("head_span", "tail_span", "span"):
                read_span(item, key, len(self.text), f"document {self.id}")
        triples = tuple(Triple(**fact.model_dump()) for fact in self.triples)
        mentions = tuple((mention.entity, mention.span) for mention in self.mentions)
        return Document(self.id, self.text, triples, mentions)


class Export(schemas.Output):
    documents: list[Extracted] = Field(max_length=schemas.MOST_TEXTS)


class Drawing(BaseModel):
    facts: list[NamedFact] = Field(max_length=2000)


class Ids(BaseModel):
    ids: list[Text] = Field(max_length=2000)


def make_router(extractor: Extractor, batcher: Batcher, names: Names, max_body: int) -> APIRouter:
    router = APIRouter(prefix="/review", tags=["for the page, and open to change"])
    kb = extractor.kb
    # By a job's answer, so that its count of sentences goes when the job does.
    sentences = weakref.WeakKeyDictionary[object, int]()

    @functools.lru_cache(maxsize=1)
    def count(_revision: int) -> int:
        return len(kb)

    @router.get("/about")
    def about() -> Any:
        """The model, the knowledge base, and the relations that a fact may have."""
        listed = {**extractor.model.relations, **kb.relations}.values()
        relations = [{"id": r.id, "name": r.name, "description": r.description} for r in listed]
        with kb.snapshot() as revision:
            size = count(revision)
        return names._asdict() | {
            "entities": size,
            "relations": relations,
            "max_body": max_body,
            "takes_new_entities": extractor.takes_new_entities,
        }

    @router.get("/progress")
    def progress(job: str) -> Any:
        """Of the request to `/extract` that has this `Factlink-Job` header, while it runs."""
        if not (own := batcher.named.get(job)) or not own.sentences_read:
            return {"share": None}
        if own.answer not in sentences:
            texts = (document.readable for document in own.documents)
            sentences[own.answer] = sum(1 for text in texts for _ in split_sentences(text))
        return {"share": min(1, own.sentences_read / max(1, sentences[own.answer]))}

    @router.post("/entities", response_model=schemas.Entities, response_model_exclude_none=True)
    def entities(asked: Ids) -> Any:
        """Those of them that the knowledge base has."""
        with kb.snapshot():
            return schemas.Entities.of(kb[id_] for id_ in dict.fromkeys(asked.ids) if id_ in kb)

    @router.get("/mention")
    def mention(
        text: Annotated[str, Query(max_length=2000)], kind: Literal["entity", "date", "quantity"]
    ) -> Any:
        """The id that the model would give these words, as a value or as an entity with no link."""
        if kind == "entity":
            return {"id": new_id(name_key(text))}
        value = (read_date if kind == "date" else read_quantity)(text)
        return {"id": value.text, "type": value.type} | ({"unit": value.unit} if value.unit else {})

    @router.post("/graph")
    def graph(asked: Drawing) -> Any:
        """The facts as they are drawn in the format `html`."""
        facts = (Triple(**fact.model_dump()) for fact in asked.facts)
        drawn = [drawing.as_arrow(fact, kb.description_of) for fact in facts]
        nodes = {id_: node for _, ends in drawn for id_, node in ends.items()}
        return {"html": "".join(graph_drawing.draw_graph(nodes, (arrow for arrow, _ in drawn)))}

    @router.post("/export", responses=answers.DESCRIBED)
    def export(asked: Export) -> Response:
        """Documents that `/extract` gave, in another format."""
        with answers.refusing_faults():
            return answers.answer([own.to_document() for own in asked.documents], asked, kb)

    return router
