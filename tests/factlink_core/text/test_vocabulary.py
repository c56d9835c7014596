from factlink_core.text.vocabulary import UNK, Vocabulary

TEXTS = [["Warsaw", "saw", "war"], ["wars", "was", "raw"]] * 3


def test_only_subwords_spell_an_unseen_name():
    words, pieces = (Vocabulary.learn(TEXTS, 50, subwords=flag) for flag in (False, True))
    assert [id_ for id_, _ in words.encode(["Rawsaw"])] == [UNK]
    assert UNK not in [id_ for id_, _ in pieces.encode(["Rawsaw"])]


def test_case_travels_beside_the_id():
    ids, cases = zip(
        *Vocabulary.learn(TEXTS, 50, subwords=True).encode(["war", "War", "WAR"]), strict=True
    )
    assert (len(set(ids)), len(set(cases))) == (1, 3)


def test_learning_twice_gives_the_same_ids():
    texts = [[f"{a}{b}{c}" for a in "abcdef" for b in "ghijk" for c in "lmn"]] * 2
    for subwords in (False, True):
        first, second = (Vocabulary.learn(texts, 60, subwords=subwords).to_json() for _ in range(2))
        assert first == second
