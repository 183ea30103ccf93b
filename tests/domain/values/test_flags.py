from deed.domain.values.schema_flags import (
    is_write_only,
    sensitive_paths,
    stable_paths,
    without_write_only,
    write_only_paths,
)
from deed.domain.values.value import UNKNOWN
from support.schemas import SERVER, server


def everywhere(**values):
    block = {"port": 1} | values
    lists = {name: [{"port": 0}, block] for name in ("disk", "rule", "probes")}
    return {"mount": {"a": block}, "boot": block, "probe": block} | lists


def test_sensitive_parts_are_found_at_any_depth_and_stop_at_a_set():
    assert sensitive_paths(SERVER, server(**everywhere())) == frozenset()
    assert sensitive_paths(SERVER, server(token=UNKNOWN, **everywhere(key="k"))) == {
        *(("token",), ("rule",), ("probes",)),
        *(("disk", 1, "key"), ("mount", "a", "key"), ("boot", "key"), ("probe", "key")),
    }


def test_any_path_is_cut_at_its_first_set():
    kept = {(), ("order", 1), ("extra", "a", 0), ("mount", "a", "key")}
    cut = {("rule", 0, "peers", 1), ("groups", 2), ("disk", 0, "peers", 1)}

    assert stable_paths(SERVER, frozenset(kept | cut)) == kept | {
        ("rule",),
        ("groups",),
        ("disk", 0, "peers"),
    }


def test_write_only_values_are_found_and_removed_at_any_depth():
    config = server(password="p", **everywhere(once="o"))

    assert write_only_paths(SERVER, config) >= {("password",), ("disk", 1, "once"), ("mount", "a", "once")}
    assert without_write_only(SERVER, config) == server(**everywhere())
    assert config["password"] == "p"


def test_a_path_is_write_only_at_or_below_such_an_attribute():
    assert all(
        is_write_only(SERVER, path) for path in [("password",), ("password", 0), ("mount", "a", "once")]
    )
    assert not any(
        is_write_only(SERVER, path) for path in [(), ("disk", 0), ("mount", "once"), ("tags", "password")]
    )
