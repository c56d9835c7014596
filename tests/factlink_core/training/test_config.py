import pytest

from bed_jax.config import BedConfig
from factlink_core.errors import FactlinkError
from factlink_core.training.config import with_settings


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
        ("mention_finder=x", "one of capitals, stanza"),
    ],
)
def test_a_bad_setting_says_what_is_allowed(setting, message):
    with pytest.raises(FactlinkError, match=message):
        with_settings(BedConfig(), [setting])
