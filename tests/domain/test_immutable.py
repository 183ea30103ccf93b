"""It behaves as the standard frozen dataclass does."""

from dataclasses import dataclass, field, replace

import pytest
from deed.domain.immutable import immutable


@pytest.mark.parametrize("decorator", [immutable, dataclass(frozen=True, slots=True)])
def test_equality_hashing_and_printing(decorator):
    @decorator
    class Base:
        name: str
        note: str = field(default="", compare=False, repr=False)

    @decorator
    class Derived(Base):
        pass

    one = Base("a", "x")
    assert one == Base("a", "y") and hash(one) == hash(Base("a", "y"))
    assert one not in (replace(one, name="b"), Derived("a", "x"), "a", None)
    assert repr(one).endswith("Base(name='a')")
