"""The presets' steps are lowered for CUDA, with the shapes and branches that a GPU would take."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import pytest
from jax._src.cudnn import fused_attention_stablehlo

import factlink
from factlink.inputs import models, resources
from factlink_core.nn import profiling
from factlink_core.training.config import load_preset

FUSED_ATTENTION = "__cudnn$fmhaScaleBiasSoftmax"
STEPS = {
    "reader_small": {"encode", "read_mentions", "relate", "link", "describe_relations"},
    "bed_wiki": {"entity_encoder", "decode"},
    "bed_small": {"entity_encoder", "decode"},
    "bed_pairs": {"entity_encoder", "link", "relate", "relation_encoder"},
    "capsnet_paper": {"scores"},
    "capsnet_semeval": {"scores"},
}


@pytest.fixture
def lowered(monkeypatch):
    """The code of each step, by its name. The steps give zeros, and nothing is compiled."""
    code = {}

    def jit(name, function, **_):
        @functools.cache
        def result_of(tree, *shapes):
            allowed = [jax.export.DisabledSafetyCheck.custom_call(FUSED_ATTENTION)]
            export = jax.export.export(
                jax.jit(function), platforms=["cuda"], disabled_checks=allowed
            )
            exported = export(*jax.tree.unflatten(tree, shapes))
            code[name] = exported.mlir_module()
            zeros = [jnp.zeros(own.shape, own.dtype) for own in exported.out_avals]
            return jax.tree.unflatten(exported.out_tree, zeros)

        def call(*arguments):
            leaves, tree = jax.tree.flatten(arguments)
            types = map(jax.typeof, leaves)
            return result_of(tree, *(jax.ShapeDtypeStruct(own.shape, own.dtype) for own in types))

        return call

    monkeypatch.setattr(profiling, "jit", jit)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(fused_attention_stablehlo, "check_cudnn_version", lambda: 91200)
    return code


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("preset", STEPS)
def test_each_step_of_training_and_extraction_lowers(
    preset, precision, lowered, toy_data, tmp_path
):
    config = load_preset(path := resources.preset_path(preset))
    no_download = {"vectors": ""} if preset.startswith("capsnet") else {}
    config = dataclasses.replace(config, epochs=1, precision=precision, **no_download)
    model = models.model_of_config(config, path)
    model.train(config, toy_data, tmp_path, [])
    if model.load:
        factlink.load(tmp_path, toy_data, precision=precision).warm_up()
    assert lowered.keys() == {"train_step", *STEPS[preset]}
    assert ("bf16" in lowered["train_step"]) == (precision == "bfloat16")
    fused = [name for name, code in lowered.items() if FUSED_ATTENTION in code]
    assert fused == ["encode"] * ((preset, precision) == ("reader_small", "bfloat16"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "encoder", "is_fused"),
    [
        ("reader_base", "tiny_bert", False),  # Its heads are too narrow for cuDNN.
        ("reader_base", "tiny_modern_bert", True),
        ("bed_base", "tiny_bert", False),
        ("capsnet_semeval_bert", "tiny_bert", False),
    ],
)
def test_pretrained_encoders_lower(preset, encoder, is_fused, lowered, toy_data, tmp_path, request):
    config = load_preset(path := resources.preset_path(preset))
    own = {"pretrained": str(request.getfixturevalue(encoder)), "precision": "bfloat16"}
    config = dataclasses.replace(config, epochs=1, **own)
    models.model_of_config(config, path).train(config, toy_data, tmp_path, [])
    assert "train_step" in lowered and len(lowered) > 1
    assert any(FUSED_ATTENTION in code for code in lowered.values()) == is_fused


def test_an_operation_that_only_a_cpu_has_would_fail(lowered):
    with pytest.raises(NotImplementedError, match="cuda"):
        profiling.jit("schur", jax.scipy.linalg.schur)(jnp.eye(2))
