import pytest

from capsnet_jax.data.datasets import fetch_nyt10, read_splits
from capsnet_jax.data.pairs import parse_marked
from capsnet_jax.data.readers import read_pairs
from factlink_core.errors import FactlinkError
from factlink_core.text.vectors import read_vectors, train_skipgram

TEXT = "ada moss left new york"


def summary(pairs):
    return [(p.text[slice(*p.head)], p.text[slice(*p.tail)], sorted(p.relations)) for p in pairs]


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("<e1>a</e1> b", "<e2> is missing"),
        ("<e1>a <e2>b</e2>", "<e1> is not closed"),
        ("</e1>a<e1> <e2>b</e2>", "<e1> is not closed"),
        ("<e1>a</e1> <e1>c</e1> <e2>b</e2>", "<e1> stands twice"),
        ("<e1> </e1> <e2>b</e2>", "the head entity is empty"),
    ],
)
def test_a_faulty_mark_is_named(marked, message):
    with pytest.raises(FactlinkError, match=f"f:3: {message}"):
        parse_marked(marked, "f:3")


def test_semeval_files(tmp_path):
    (tmp_path / "f").write_bytes(
        b'1\t"A <e2>spark</e2> lit the "<e1>big fire</e1>"."\r\nCause-Effect(e2,e1)\r\n'
        b"Comment:\r\n\r\n"
        b'2\t"<e1>Tea</e1> and <e2>cake</e2>"\r\nOther\r\nComment: none\r\n'
    )
    assert summary(read_pairs(tmp_path / "f")) == [
        ("big fire", "spark", ["Cause-Effect(e2,e1)"]),
        ("Tea", "cake", []),
    ]


def test_the_three_nyt_formats_merge_a_pairs_lines(tmp_path, jsonl):
    relations = ["/lived", "/born", "NA"]
    chars = {"text": TEXT, "h": {"id": "a", "pos": [0, 8]}, "t": {"id": "n", "pos": [14, 22]}}
    words = {"token": TEXT.split(), "h": {"pos": [0, 2]}, "t": {"pos": [3, 5]}}
    lin = "".join(
        f"a\tn\tada_moss\tnew_york\t{r}\tada_moss left new_york ###END###\n" for r in relations
    )
    (tmp_path / "lin.txt").write_text(lin)
    for path in (
        jsonl("chars.txt", [chars | {"relation": r} for r in relations]),
        jsonl("words.txt", [words | {"relation": r} for r in relations]),
        tmp_path / "lin.txt",
    ):
        assert summary(read_pairs(path)) == [("ada moss", "new york", ["/born", "/lived"])]


def test_two_mentions_of_one_name_are_not_merged(jsonl):
    lines = [
        {"text": "<e1>Ada</e1> hired <e2>Bo</e2>, and Ada sued Bo", "relation": "hired"},
        {"text": "Ada hired Bo, and <e1>Ada</e1> sued <e2>Bo</e2>", "relation": "sued"},
    ]
    assert [pair.relations for pair in read_pairs(jsonl("f", lines))] == [{"hired"}, {"sued"}]


@pytest.mark.parametrize(("shift", "warned"), [("", []), (" ", ["f:2"])])
def test_offsets_that_cut_a_word_are_reported(jsonl, caplog, shift, warned):
    line = {"h": {"pos": [0, 8]}, "t": {"pos": [14, 22]}, "relation": "left"}
    path = jsonl("f", [line | {"text": f"{TEXT}."}, line | {"text": shift + TEXT}])
    assert len(read_pairs(path)) == 2
    places = [message.partition(": an entity starts or ends")[0] for message in caplog.messages]
    assert places == [str(path.parent / place) for place in warned]


def test_a_corpus_gives_its_triples_and_the_other_pairs_as_na(jsonl):
    jsonl("entities.jsonl", [{"id": "n", "name": "NYC", "aliases": ["New York"]}])
    triple = {"head": "a", "relation": "left", "tail": "n", "head_span": [0, 8]}
    pairs = read_pairs(jsonl("train.jsonl", [{"text": TEXT, "triples": [triple]}]))
    assert summary(pairs) == [("ada moss", "new york", ["left"]), ("new york", "ada moss", [])]


def test_nyt10_is_fetched_and_its_dev_split_shares_no_pair_with_train(mirror, jsonl):
    ends = [
        {"h": {"id": i % 50, "pos": [0, 3]}, "t": {"id": "n", "pos": [14, 22]}} for i in range(100)
    ]
    lines = [end | {"text": f"{TEXT} {i}", "relation": "/r"} for i, end in enumerate(ends)]
    for part in ("train", "test"):
        jsonl(f"served/nyt10_{part}.txt", lines)
    mirror.break_off = True
    with pytest.raises(FactlinkError, match="the download failed"):
        fetch_nyt10()
    mirror.break_off = False
    splits = read_splits(fetch_nyt10())
    assert len(splits.train) + len(splits.dev) == 100 > len(splits.train)
    assert not {pair.key for pair in splits.train} & {pair.key for pair in splits.dev}


@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_vectors_in_glove_and_word2vec_text(tmp_path, header):
    (tmp_path / "v").write_text(f"{header}New 1 2 \nyork 3 6\n")
    vectors = read_vectors(tmp_path / "v", 2)
    assert [vectors[w].tolist() for w in ("new", "new_york", "x")] == [[1, 2], [2, 4], [0, 0]]
    with pytest.raises(FactlinkError, match="word_width=2"):
        read_vectors(tmp_path / "v", 1)


@pytest.mark.slow
def test_skipgram_is_repeatable_and_groups_words_by_context():
    pytest.importorskip("gensim")
    sentences = [
        [f"{topic}{(i * j) % 60}" for j in range(1, 12)] for i in range(900) for topic in "ab"
    ]
    first, second = (train_skipgram(sentences, 8, seed=0) for _ in range(2))
    assert (first.table == second.table).all()
    assert first["a1"] @ first["a7"] > first["a1"] @ first["b7"]
