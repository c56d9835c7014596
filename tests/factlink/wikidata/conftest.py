"""A server on loopback that answers as Wikibase's `wbsearchentities` and `wbgetentities` do."""

import gzip
import http.server
import json
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from factlink.wikidata import api


def item(id_, label, *aliases, about="", of=(), below=(), links=0, language="en"):
    def term(value):
        return {"language": language, "value": value}

    def claim(property_, target):
        value = {"entity-type": "item", "numeric-id": int(target[1:]), "id": target}
        snak = {"snaktype": "value", "property": property_, "datatype": "wikibase-item"}
        snak["datavalue"] = {"value": value, "type": "wikibase-entityid"}
        return {"mainsnak": snak, "type": "statement", "id": f"{id_}$1", "rank": "normal"}

    sites = [f"{name}wiki" for name in ("en", "de", "pl")[:links]]
    claims = {"P31": of, "P279": below}
    return {
        "type": "item",
        "id": id_,
        "labels": {language: term(label)},
        "aliases": {language: list(map(term, aliases))} if aliases else {},
        "descriptions": {language: term(about)} if about else {},
        "claims": {p: [claim(p, q) for q in own] for p, own in claims.items() if own},
        "sitelinks": {site: {"site": site, "title": label, "badges": []} for site in sites},
    }


class Wikibase:
    def __init__(self):
        self.items, self.merged, self.deleted, self.most_entities = {}, {}, set(), 50
        self.asked, self.agents, self.faults, self.waits = [], set(), {}, []

    def add(self, id_, *parts, **more):
        self.items[id_] = item(id_, *parts, **more)

    def searches(self):
        return [(q["search"], int(q["continue"])) for q in self.asked if "search" in q]

    def batches(self):
        return [query["ids"].split("|") for query in self.asked if "ids" in query]

    def wbsearchentities(self, query):
        """By prefix, in any language. A hit shows the first of its terms that matches."""
        hits, start, limit = [], int(query.get("continue", 0)), min(50, int(query.get("limit", 7)))
        for id_, own in self.items.items():
            ((language, label),) = own["labels"].items()
            terms = [("label", label), *(("alias", a) for a in own["aliases"].get(language, ()))]
            for kind, term in terms:
                if term["value"].lower().startswith(query["search"].lower()):
                    hit = {"id": id_, "title": id_, "pageid": 1, "display": {"label": label}}
                    hit["match"] = {"type": kind, "language": language, "text": term["value"]}
                    if about := own["descriptions"].get(language):
                        hit["description"] = about["value"]
                    hits.append(hit | {"repository": "wikidata", "label": label["value"]})
                    break
        more = {"search-continue": start + limit} if len(hits) > start + limit <= 50 else {}
        found = {"searchinfo": {"search": query["search"]}, "search": hits[start : start + limit]}
        return found | more | {"success": 1}

    def wbgetentities(self, query):
        if len(ids := query["ids"].split("|")) > 50:
            return {"error": {"code": "toomanyvalues", "info": "The limit is 50.", "limit": 50}}
        entities, keys = {}, ("type", "id", *query["props"].split("|"))
        for id_ in ids[: self.most_entities]:
            own = self.items[target := self.merged.get(id_, id_)]
            entities[id_] = {key: own[key] for key in keys}
            for key in ("labels", "aliases", "descriptions"):
                terms = own[key].items()
                entities[id_][key] = {k: v for k, v in terms if k in query["languages"].split("|")}
            if target != id_:
                entities[id_]["redirects"] = {"from": id_, "to": target}
            if id_ in self.deleted:
                entities[id_] = {"id": id_, "missing": ""}
        cut = {"warnings": {"result": {"*": "This result was truncated"}}}
        return (cut if ids[self.most_entities :] else {}) | {"entities": entities, "success": 1}


@pytest.fixture
def wikibase(tmp_path, monkeypatch):
    """`faults` has a status, headers and a body, by the number of the request from 1."""
    base = Wikibase()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            base.asked.append(query := dict(parse_qsl(urlsplit(self.path).query)))
            base.agents.add(self.headers["User-Agent"])
            fault = base.faults.get(len(base.asked))
            if fault == "hang up":
                return
            status, headers, body = fault or (200, {}, getattr(base, query["action"])(query))
            assert query["format"] == "json" and "gzip" in self.headers["Accept-Encoding"]
            self.send_response(status)
            for header in (headers | {"Content-Encoding": "gzip"}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(
                gzip.compress((body if isinstance(body, str) else json.dumps(body)).encode())
            )

        def log_message(self, *_):
            pass

    clock = SimpleNamespace(sleep=base.waits.append, monotonic=lambda: sum(base.waits))
    monkeypatch.setattr(api, "time", clock)
    monkeypatch.setenv("FACTLINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        base.url = f"http://127.0.0.1:{server.server_port}/w/api.php"
        yield base
        server.shutdown()
