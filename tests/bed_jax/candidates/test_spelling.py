import pytest

from bed_jax.candidates.spelling import conflict


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("john moss", "john lennon", True),
        ("john moss", "john mass", True),
        ("john fisher", "john wisher", True),
        ("j lennon", "john lennon", False),
        ("lennon", "john lennon", False),
        ("aleksandr lyapunov", "aleksander liapunov", False),
        ("the beatles", "beatles band", False),
    ],
)
def test_another_name_conflicts_and_another_spelling_does_not(ours, theirs, expected):
    assert conflict(set(ours.split()), set(theirs.split())) is expected
