from factlink.inputs.resources import is_repository


def test_a_path_is_not_taken_for_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    assert is_repository("lab/facts") and is_repository("lab/facts@v1.0")
    for path in (
        "runs/bed",
        "models/typo",
        "./lab/facts",
        "../facts",
        "/lab/facts",
        "a/b/c",
        "lab",
    ):
        assert not is_repository(path)
