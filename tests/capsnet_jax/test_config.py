import pytest

from capsnet_jax.config import CapsNetConfig
from factlink_core.errors import FactlinkError
from factlink_core.training.config import with_settings


@pytest.mark.parametrize(
    ("setting", "without", "needed"),
    [
        ("pretrained=other", "encoder=cnn", "encoder=bert"),
        ("pretrained_rate=0.1", "encoder=lstm", "encoder=bert"),
        ("token_dropout=0.1", "encoder=bert", "encoder=lstm"),
        ("vector_noise=0.1", "vectors=", "vectors=skipgram"),
        ("routing=dynamic", "clustering=max", "clustering=capsules"),
        ("query=learnt", "routing=dynamic", "routing=attention"),
        ("hidden=8", "clustering=capsules", "clustering=max"),
        ("gamma=0.3", "clustering=attention", "clustering=capsules"),
    ],
)
def test_a_setting_with_no_effect_is_refused(setting, without, needed):
    key, value = setting.split("=")
    with pytest.raises(FactlinkError, match=f"{key}: .* without .?{needed.split('=')[0]}"):
        with_settings(CapsNetConfig(), [setting, without])
    assert str(getattr(with_settings(CapsNetConfig(), [setting, needed]), key)) == value


def test_a_presets_value_with_no_effect_is_named(caplog):
    with_settings(CapsNetConfig(vector_noise=0.3), ["clustering=max"])
    assert caplog.messages == ["The config's vector_noise has no effect without `vectors`."]


@pytest.mark.parametrize("setting", ["tune_threshold=true", "clustering=max", "patience=2"])
def test_dev_chooses_nothing_once_it_is_trained_on(setting):
    with pytest.raises(FactlinkError, match="dev can choose nothing"):
        with_settings(CapsNetConfig(train_on_dev=True), [setting])
