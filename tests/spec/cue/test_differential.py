from collections import Counter
from importlib import import_module

import pytest
from support.tools import REPOSITORY


# In 160, cue's order hangs on whether it has evaluated a let yet: see docs/cue-library.md.
@pytest.mark.parametrize(("writer", "differing"), [("cue_programs", []), ("cue_field_orders", [160])])
def test_generated_programs_have_the_values_that_cue_gives(cue, monkeypatch, writer, differing):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    from cue_differential import CRASH, DIFFERENT, SAME, compare

    verdicts = dict(compare(cue, range(200), values_only=True, write=import_module(writer).program))

    assert [seed for seed, verdict in verdicts.items() if verdict in (DIFFERENT, CRASH)] == differing
    assert Counter(verdicts.values())[SAME] > 100
