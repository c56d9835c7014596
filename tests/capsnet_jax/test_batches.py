from hypothesis import given
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer

from capsnet_jax.batches import PieceReader, pair_words
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.data.pairs import Pair, parse_marked


def test_the_papers_example_of_tokens_and_distances():
    pair = parse_marked("<e1>Arthur Lee</e1> was born in <e2>Memphis</e2>.", "")
    words, distances = pair_words(pair, CapsNetConfig())
    assert words == ["arthur_lee", "was", "born", "in", "memphis", "."]
    assert distances[2].tolist() == [2, -2]


@given(st.integers(0, 299), st.integers(0, 299), st.integers(1, 3), st.booleans())
def test_a_window_holds_both_entities(head, tail, size, markers):
    pair = Pair("w " * 310, (2 * head, 2 * (head + size) - 1), (2 * tail, 2 * tail + 1))
    words, distances = pair_words(pair, CapsNetConfig(window=16, markers=markers))
    assert len(words) == 16
    assert (distances == 0).any(axis=0).all()


def test_a_pretrained_encoder_reads_what_its_tokenizer_gives():
    pieces = [
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "zoe",
        "’",
        "s",
        "20",
        "##°",
        "##c",
        "東",
        "京",
        "in",
        "οδος",
    ]
    tokenizer = BertWordPieceTokenizer({piece: id_ for id_, piece in enumerate(pieces)})
    pair = parse_marked("<e1>Zoë</e1>’s 20°C in <e2>東京</e2> Οδός", "")
    ids = PieceReader(CapsNetConfig(encoder="bert"), tokenizer)(pair).ids
    assert (
        ids.tolist() == [1, 3, 4, 5, 6, 7, 8, 11, 9, 10, 12, 2] == tokenizer.encode(pair.text).ids
    )
