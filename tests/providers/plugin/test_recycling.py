import asyncio

import pytest
from deed.domain.values.schema import Family
from deed.providers.plugin import session
from support.driving import driving, hashicorp
from support.scripted import SOURCE, Scripted

THING = "scripted_thing"


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "CALLS_PER_PROCESS", 24)
    return Scripted(tmp_path)


@pytest.fixture
def provider(cloud):
    with driving(cloud.pool(), SOURCE, cloud.config | {"token": "mine"}) as provider:
        yield provider


def processes_reading(cloud, provider, made, times):
    cloud.forget_calls()
    for _ in range(times):
        assert provider.read(THING, made).object.attributes == made.attributes
    return len({call["pid"] for call in cloud.calls("read")})


def test_a_worn_process_is_replaced_by_one_configured_alike(cloud, provider):
    assert processes_reading(cloud, provider, provider.created(THING, name="web"), 12) == 2

    assert {call["token"] for call in cloud.calls("read")} == {"mine"}
    assert [call["pid"] for call in cloud.calls("shutdown")] == [cloud.calls("read")[0]["pid"]]


def test_a_process_stays_while_it_holds_a_lease(cloud, provider):
    made = provider.created(THING, name="web")
    lease = provider.open_ephemeral(
        "scripted_lease", provider.config("scripted_lease", Family.EPHEMERAL, name="l")
    )

    assert processes_reading(cloud, provider, made, 20) == 1
    provider.close_ephemeral("scripted_lease", lease.object)
    assert processes_reading(cloud, provider, made, 1) == 1
    assert len(cloud.calls("configure")) == 1


def test_a_long_call_keeps_its_process_and_holds_up_no_other(cloud, provider):
    made, planned = provider.created(THING, name="web"), provider.planned(THING, name="slow").object
    cloud.on("create", "slow", "hang")

    async def overlap():
        slow = asyncio.create_task(
            provider.provider.apply(THING, None, planned, provider.config(THING, name="slow"))
        )
        await asyncio.to_thread(cloud.wait_for, "create", "slow")
        for _ in range(10):
            await provider.provider.read(THING, made)
        cloud.release()
        return await slow

    assert provider.run(overlap()).errors == ()
    assert len({call["pid"] for call in cloud.calls("create", "read")}) == 1


def test_the_old_process_serves_on_if_a_new_one_cannot_be_configured(cloud, provider):
    cloud.on("configure", None, "fail", times=None, message="the token has expired")

    assert processes_reading(cloud, provider, provider.created(THING, name="web"), 10) == 1
    assert len(cloud.calls("configure")) == 1


def test_overlapping_calls_to_a_real_provider_all_answer_across_many_processes(pool, monkeypatch):
    monkeypatch.setattr(session, "CALLS_PER_PROCESS", 100)
    started = []
    real = session.Process
    monkeypatch.setattr(session, "Process", lambda program: started.append(real(program)) or started[-1])
    with driving(pool, hashicorp("random")) as driver:
        pet = driver.created("random_pet")

        async def read_often():
            return [(await driver.provider.read("random_pet", pet)).object for _ in range(40)]

        async def together():
            return await asyncio.gather(*(read_often() for _ in range(10)))

        assert driver.run(together()) == [[pet] * 40] * 10

    assert len(started) >= 4
    assert all(process.fate(patience=10) for process in started)
