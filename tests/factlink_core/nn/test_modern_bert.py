import jax
import numpy as np
import pytest

from factlink_core.nn.modern_bert import ModernBert, load_modern_bert

pytestmark = pytest.mark.slow


def test_each_text_of_a_row_matches_pytorch(tiny_modern_bert):
    import torch
    import transformers

    theirs = transformers.ModernBertModel.from_pretrained(tiny_modern_bert).eval()
    ids = np.random.default_rng(0).integers(30, size=(1, 14))
    texts = np.split(torch.tensor(ids), [5], axis=1)
    expected = torch.cat([theirs(text).last_hidden_state for text in texts], dim=1).detach().numpy()
    ours = load_modern_bert(str(tiny_modern_bert))
    read = jax.jit(ModernBert(ours.shape).apply)
    actual = read({"params": ours.params}, ids, np.array([[1] * 5 + [2] * 9]))
    np.testing.assert_allclose(actual, expected, atol=2e-5)


def test_no_token_is_white_space_or_spans_two_words(tiny_modern_bert):
    text = " Ada  was\n\nbo\u00adrn in Arden). "
    encoded = load_modern_bert(str(tiny_modern_bert)).tokenizer.encode(text)
    pieces = [text[start:end] for start, end in encoded.offsets]
    assert pieces[-6:] == ["was", "bo\u00adrn", "in", "Arden", ")", "."]
    assert "".join(pieces[:-6]) == "Ada"
