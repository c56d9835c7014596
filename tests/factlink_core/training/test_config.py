import pytest

from bed_jax.config import BedConfig
from factlink.inputs.resources import PRESETS
from factlink_core.errors import FactlinkError
from factlink_core.training.config import load_preset, with_settings


def test_settings_take_their_fields_types():
    config = with_settings(BedConfig(), ["epochs=3", "dropout=0.25", "subwords=True"])
    assert (config.epochs, config.dropout, config.subwords) == (3, 0.25, True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("epoch=3", 'no key "epoch". Try: epochs'),
        ("epochs", "KEY=VALUE"),
        ("epochs=1.5", "whole number"),
        ("epochs=0", "at least 1"),
        ("dropout=nan", "at least 0 and under 1"),
        ("subwords=maybe", "true or false"),
        ("mention_finder=x", "one of capitals, words, stanza"),
    ],
)
def test_a_bad_setting_says_what_is_allowed(setting, message):
    with pytest.raises(FactlinkError, match=message):
        with_settings(BedConfig(), [setting])


def test_auto_leaves_a_value_to_training():
    config = with_settings(BedConfig(join_sentences=True), ["join_sentences=auto"])
    assert config.join_sentences is None
    assert with_settings(config, ["join_sentences=false"]).join_sentences is False
    with pytest.raises(FactlinkError, match="true or false, or auto"):
        with_settings(config, ["join_sentences=maybe"])


@pytest.mark.parametrize(
    ("preset", "setting", "when"),
    [
        ("bed_pairs", "beam=4", "without decision=decoder"),
        ("bed_pairs", "ngram=2", "without decision=decoder"),
        ("bed_small", "unlabelled_weight=0.2", "without decision=pairs"),
        ("bed_small", "swap_entities=0.1", "without decision=pairs"),
        ("bed_small", "pretrained_rate=0.1", "without `pretrained`"),
        ("bed_wiki", "candidate_odds=0.1", "without ranking=learnt"),
        ("bed_wiki", "min_precision=0.8", "without tune_threshold"),
        ("bed_base", "subwords=true", "without the GRU"),
        ("bed_base", "sentence_layers=2", "without the GRU"),
    ],
)
def test_a_setting_with_no_effect_is_refused(preset, setting, when):
    with pytest.raises(FactlinkError, match=f"{setting.split('=')[0]}: it has no effect {when}"):
        with_settings(load_preset(PRESETS / f"{preset}.py"), [setting])


def test_a_presets_value_that_loses_its_effect_is_named(caplog):
    with_settings(load_preset(PRESETS / "bed_pairs.py"), ["decision=decoder"])
    assert caplog.messages == ["The config's pair_width has no effect without decision=pairs."]
