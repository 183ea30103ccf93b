import asyncio
import random

import pytest
from deed.engine.walk import Walk


def walked(waits_for, parallelism, *, failing=()):
    """What happened in order, and the most steps that held a place at once."""
    walk = Walk(waits_for, parallelism=parallelism, stopped=lambda: False)
    draw, happened, holding, most = random.Random(1), [], set(), 0

    async def pause():
        for _ in range(draw.randrange(20, 40)):
            await asyncio.sleep(0)

    async def take(step):
        nonlocal most
        happened.append(("began", step))
        holding.add(step)
        most = max(most, len(holding))
        await pause()
        holding.remove(step)
        with walk.aside():
            await pause()
        if step in failing:
            raise ValueError(step, happened)
        happened.append(("ended", step))

    asyncio.run(walk.run(take))
    return happened, most


def test_steps_keep_their_order_and_the_limit_while_others_stand_aside():
    waits_for = {step: [step // 5 - 1] * (step >= 5) for step in range(60)}

    happened, most = walked(waits_for, 3)

    assert (most, len(happened)) == (3, 120)
    for step, others in waits_for.items():
        assert all(happened.index(("ended", other)) < happened.index(("began", step)) for other in others)
    assert happened[:4] == [("began", step) for step in range(4)]


def test_one_at_a_time_means_one_after_another():
    happened, _ = walked({"a": [], "b": ["a"], "c": []}, 1)

    assert happened == [(what, step) for step in "abc" for what in ("began", "ended")]


def test_after_a_failure_what_is_running_ends_and_its_dependents_never_begin():
    with pytest.raises(ValueError) as raised:
        walked({"a": [], "b": [], "c": ["a"]}, 2, failing="a")

    assert raised.value.args == ("a", [("began", "a"), ("began", "b"), ("ended", "b")])
