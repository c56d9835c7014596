import jax
import numpy as np
import pytest

from factlink_core.errors import FactlinkError
from factlink_core.nn.bert import Bert, BertShape, load_bert


@pytest.mark.slow
def test_outputs_match_pytorch(tiny_bert):
    import torch
    import transformers

    theirs = transformers.BertModel.from_pretrained(tiny_bert).eval()
    ids = np.random.default_rng(0).integers(30, size=(2, 7))
    mask = np.arange(7) < np.array([[7], [4]])
    expected = theirs(torch.tensor(ids), torch.tensor(mask)).last_hidden_state.detach().numpy()
    ours = load_bert(str(tiny_bert))
    actual = Bert(ours.shape).apply({"params": ours.params}, ids, mask)
    np.testing.assert_allclose(actual[mask], expected[mask], atol=2e-5)


def test_another_architecture_or_a_missing_file_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "roberta"}')
    with pytest.raises(FactlinkError, match=r"has no model\.safetensors"):
        load_bert(str(tmp_path))
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "tokenizer.json").touch()
    with pytest.raises(FactlinkError, match='model_type is "roberta"'):
        load_bert(str(tmp_path))


@pytest.fixture
def short_bert():
    bert = Bert(BertShape(30, 16, 2, 2, 32, max_position_embeddings=4))
    ids = np.random.default_rng(0).integers(30, size=(1, 10))
    params = bert.init(jax.random.key(0), ids, ids >= 0)
    return ids, lambda ids, texts: bert.apply(params, ids, texts)


def test_a_text_past_the_last_position_is_read_in_windows(short_bert):
    ids, read = short_bert
    windows = [read(part, part >= 0) for part in np.split(ids, [4, 8], axis=1)]
    np.testing.assert_allclose(read(ids, ids >= 0), np.concatenate(windows, axis=1), atol=1e-5)


def test_texts_that_share_a_row_do_not_see_each_other(short_bert):
    ids, read = short_bert
    packed = read(ids, np.array([[1, 1, 1, 2, 2, 2, 2, 0, 0, 0]]))
    np.testing.assert_allclose(packed[:, 3:7], read(ids[:, 3:7], np.ones((1, 4))), atol=1e-5)
