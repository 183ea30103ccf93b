from collections import Counter

from support.tools import REPOSITORY


def test_generated_programs_have_the_values_that_cue_gives(cue, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    from cue_differential import CRASH, DIFFERENT, SAME, compare

    verdicts = dict(compare(cue, range(200), values_only=True))

    assert [seed for seed, verdict in verdicts.items() if verdict in (DIFFERENT, CRASH)] == []
    assert Counter(verdicts.values())[SAME] > 100
