import numpy as np
import pytest

from factlink_core.errors import FactlinkError
from factlink_core.nn.bert import Bert, load_bert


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
