import pytest
from tokenizers import BertWordPieceTokenizer, Tokenizer

from factlink_core.text.passages import split_words
from factlink_core.text.vocabulary import UNK, Vocabulary

TEXTS = [["Warsaw", "saw", "war"], ["wars", "was", "raw"]] * 3


def test_only_subwords_spell_an_unseen_name():
    words, pieces = (Vocabulary.learn(TEXTS, 50, subwords=flag) for flag in (False, True))
    assert [id_ for id_, _ in words.encode(["Rawsaw"])] == [UNK]
    assert UNK not in [id_ for id_, _ in pieces.encode(["Rawsaw"])]


def test_case_travels_beside_the_id():
    ids, cases = zip(
        *Vocabulary.learn(TEXTS, 50, subwords=True).encode(["war", "War", "WAR"]), strict=True
    )
    assert (len(set(ids)), len(set(cases))) == (1, 3)


def test_learning_twice_gives_the_same_ids():
    texts = [[f"{a}{b}{c}" for a in "abcdef" for b in "ghijk" for c in "lmn"]] * 2
    for subwords in (False, True):
        first, second = (Vocabulary.learn(texts, 60, subwords=subwords).to_json() for _ in range(2))
        assert first == second


PIECES = split_words("’ ' s 20 ° c f 東 京 οδος straße zoe a")
PIECES += ["[SEP]", "[CLS]", "[UNK]", "##°", "##c", "°f", "##a"]


@pytest.fixture(scope="module")
def bert():
    tokenizer = BertWordPieceTokenizer({piece: id_ for id_, piece in enumerate(PIECES)})
    return Vocabulary(Tokenizer.from_str(tokenizer.to_str()))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Zoë’s", ["zoe", "’", "s"]),
        ("Οδός Straße", ["οδος", "straße"]),
        ("東京", ["東 京"]),
        ("20°C 20 ° C", ["20", "##°", "##c", "20", "°", "c"]),
        ("a" * 20, ["a" + " ##a" * 19]),
        ("°F \ufffd", ["°", "f", "[UNK]"]),  # Here alone it departs: each word needs a token.
    ],
)
def test_a_pretrained_vocabulary_gives_its_tokenizers_pieces(bert, text, pieces):
    words, spans = split_words(text), [(0, 0)]
    for word in words:
        start = text.index(word, spans[-1][1])
        spans.append((start, start + len(word)))
    encoded = bert.encode_words(words, spans[1:])
    assert [" ".join(PIECES[id_] for id_, _ in word) for word in encoded] == pieces
    assert bert.encode_text(text) == [token for word in encoded for token in word]
