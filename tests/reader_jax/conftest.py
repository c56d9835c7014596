import pytest

from reader_jax.text.tokens import Subwords


@pytest.fixture(scope="session")
def subwords():
    """They spell the few words below whole, and any other letter by letter."""
    words = "the painter ada moss was born in arden and she died brill international singer"
    return Subwords.learn([words] * 3, 200)
