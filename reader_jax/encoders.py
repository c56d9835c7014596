"""The two kinds of pretrained encoder that a reader may stand on."""

from typing import Any

from factlink_core.io import files
from factlink_core.nn.bert import BertShape, PretrainedBert, fetch_model_file, load_bert
from factlink_core.nn.modern_bert import MODEL_TYPE, ModernBertShape, load_modern_bert


def load_encoder(name: str, remedy: str = "") -> PretrainedBert:
    config = files.read_object(fetch_model_file(name, "config.json", remedy))
    return (load_modern_bert if config.get("model_type") == MODEL_TYPE else load_bert)(name, remedy)


def stored_shape(sizes: dict[str, Any]) -> BertShape:
    return (ModernBertShape if "local_attention" in sizes else BertShape)(**sizes)
