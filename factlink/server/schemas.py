"""The bodies of requests and answers, from which the OpenAPI description is made."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from factlink.exports.facts import Evidence
from factlink_core.corpus.documents import Key, Span, Triple
from factlink_core.kb import iris
from factlink_core.kb.entries import Entry

MOST_TEXTS = 20_000

# With a length to check, pydantic also refuses lone surrogates.
Text = Annotated[str, Field(max_length=2**31)]
Format = Literal["json", "jsonl", "csv", "nt", "ttl", "neo4j", "html", "table"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NamedText(_Strict):
    id: Text | int
    text: Text


class KnownFact(BaseModel):
    """Other keys are ignored, so that an earlier answer's triples serve."""

    head: Text
    relation: Text
    tail: Text
    tail_type: Literal["date", "quantity", "text"] | None = None
    tail_unit: Text | None = None

    @property
    def key(self) -> Key:
        return Triple(**self.model_dump()).key


class Output(_Strict):
    merge: bool = Field(False, description="Each distinct fact once, with all its evidence.")
    format: Format = Field("json", description="Any other gives that file; neo4j's two as a zip.")
    base_iri: Annotated[Text, AfterValidator(iris.as_base)] = iris.BASE


class Extraction(Output):
    # With no example of the whole, the API's page would make up a value for each key.
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"texts": ["Marie Curie was born in Warsaw."]}]}
    )

    texts: list[Text | NamedText] = Field(max_length=MOST_TEXTS)
    min_score: float | None = Field(None, ge=0, le=1, description="Default: the server's.")
    new_entities: bool | None = Field(None, description="Default: the server's.")
    new_relations: bool | None = Field(
        None, description="Default: the server's. True needs a server with --new_relations."
    )
    only: list[Text] = Field([], description="The ids of the relations to keep.")
    known: list[KnownFact] = Field([], description="Facts to leave out, by ids, IRIs or names.")


class Mention(BaseModel):
    entity: str
    span: Span


class Document(BaseModel):
    id: str | int
    text: str
    triples: list[Triple]
    mentions: list[Mention] = Field([], description="Absent if there is none.")


class Documents(BaseModel):
    documents: list[Document]


class MergedFact(KnownFact):
    head_name: str
    relation_name: str
    tail_name: str
    score: float
    evidence: list[Evidence]


class Facts(BaseModel):
    facts: list[MergedFact]


class Entity(BaseModel):
    id: str
    name: str
    description: str
    aliases: list[str]
    prior: int | None = None
    types: list[str] | None = None
    link: str | None = None


class Entities(BaseModel):
    entities: list[Entity]

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        return cls(entities=[Entity(**e.to_dict(), link=iris.to_link(e.id)) for e in entries])


class Health(BaseModel):
    status: Literal["starting", "ok", "failed"]
    min_score: float
    new_entities: bool
    needs_token: bool


class Refusal(BaseModel):
    detail: str
