from collections import Counter
from importlib import import_module

import pytest
from support.tools import REPOSITORY


@pytest.mark.parametrize("writer", ["cue_programs", "cue_field_orders"])
def test_generated_programs_have_the_values_that_cue_gives(cue, monkeypatch, writer):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    from cue_differential import CRASH, DIFFERENT, SAME, compare

    verdicts = dict(compare(cue, range(200), values_only=True, write=import_module(writer).program))

    assert [seed for seed, verdict in verdicts.items() if verdict in (DIFFERENT, CRASH)] == []
    assert Counter(verdicts.values())[SAME] > 100
