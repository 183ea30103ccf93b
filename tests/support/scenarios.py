"""Sequences of edits on the small providers. `@` stands for the scenario's name, which keeps them apart."""

from pathlib import Path

from support.twins import R, Step

FIRST = {"create_before_destroy": True}
CREATING_FIRST = "replace, creating first"

pet = R("random_pet", "@", length=2)
file = R("local_file", "@", filename="out/@.txt", content="one")
reader = file.but(content="hello ${random_pet.@.id}")
null = R("null_resource", "@", triggers={"a": "1"})
follower = R("null_resource", "@_next", triggers={"id": "${null_resource.@.id}"})
password = R("random_password", "@", length=12)
secret_file = R("local_sensitive_file", "@", filename="out/@.key", content="hunter2-@")
key = R("tls_private_key", "@", algorithm="ECDSA")
certificate = R(
    "tls_self_signed_cert",
    "@",
    private_key_pem="${tls_private_key.@.private_key_pem}",
    validity_period_hours=48,
    allowed_uses=["server_auth"],
    subject=[{"common_name": "a.test"}],
)
offset = R("time_offset", "@", base_rfc3339="2020-01-01T00:00:00Z", offset_days=1)
sleep = R("time_sleep", "@", create_duration="1ms")
lookup = R("data.local_file", "@", filename="${local_file.@.filename}")
copy = R("local_file", "@_copy", filename="out/@.copy", content="${data.local_file.@.content}")
integer = R("random_integer", "@", min=1, max=1000, seed="s")
deaf = null.but(
    triggers={"a": "1", "d": "1"}, lifecycle={"ignore_changes": ['triggers["a"]', 'triggers["b.c"]']}
)
deaf_certificate = certificate.but(lifecycle={"ignore_changes": ["subject[0].common_name"]})
on_file = null.but(lifecycle={"replace_triggered_by": [file.address]})
on_key = R("null_resource", "@_next", lifecycle={"replace_triggered_by": ['null_resource.@.triggers["a"]']})


def step(*resources, expect, **more):
    """`expect`: the action for each resource in turn, or a dictionary by address. None is no change."""
    if not isinstance(expect, dict):
        expect = dict(zip((each.address for each in resources), expect, strict=True))
    return Step(list(resources), expect={at: action for at, action in expect.items() if action}, **more)


def made(*resources):
    return step(*resources, expect=["read" if each.mode else "create" for each in resources])


def edit(before, action, **changes):
    return [made(before), step(before.but(**changes), expect=[action])]


def overwrite(name):
    return lambda directory: Path(directory, "out", f"{name}.txt").write_text("changed by hand")


def remove(name):
    return lambda directory: Path(directory, "out", f"{name}.txt").unlink()


SCENARIOS = {
    "unchanged": edit(pet, None),
    "replaced": edit(pet, "replace", length=3),
    "optional_set": edit(pet, "replace", prefix="x"),
    "optional_unset": edit(pet.but(prefix="x"), "replace", prefix=None),
    "default_spelled_out": edit(pet, None, separator="-"),
    "default_left_out": edit(pet.but(separator="-"), None, separator=None),
    "two_causes": edit(pet, "replace", length=3, separator="_"),
    "keeper_added": edit(pet, "replace", keepers={"a": "1"}),
    "map_entry_changed": edit(null, "replace", triggers={"a": "2"}),
    "map_entry_added": edit(null, "replace", triggers={"a": "1", "b": "2"}),
    "map_emptied": edit(null, "replace", triggers={}),
    "deleted": [made(pet), step(expect={pet.address: "delete"})],
    "declared_again": [made(file), step(expect={file.address: "delete"}), made(file)],
    "content_changed": edit(file, "replace", content="two"),
    "permission_changed": edit(file, "replace", file_permission="0600"),
    "unicode": edit(file.but(content='é "q" \\ \n\t☃'), None),
    "unicode_normalised": edit(file.but(content="\u00e9"), None, content="e\u0301"),
    "empty_string": edit(file.but(content=""), None),
    "drift_content": [made(file), step(file, drift=overwrite("drift_content"), expect=["create"])],
    "drift_gone": [made(file), step(file, drift=remove("drift_gone"), expect=["create"])],
    "gone_and_undeclared": [made(file), step(drift=remove("gone_and_undeclared"), expect={})],
    "unknown_spreads": [made(pet, reader), step(pet.but(length=3), reader, expect=["replace", "replace"])],
    "known_reference": [made(pet), step(pet, reader, expect=[None, "create"])],
    "reference_dropped": [
        made(pet, reader),
        step(file, expect={pet.address: "delete", file.address: "replace"}),
    ],
    "unknown_in_map": [made(null, follower), step(null.but(triggers={}), follower, expect=["replace"] * 2)],
    "chain_deleted": [
        made(null, follower),
        step(expect={null.address: "delete", follower.address: "delete"}),
    ],
    "ordering_only": [
        made(pet, null.but(depends_on=[pet.address])),
        step(pet.but(length=3), null.but(depends_on=[pet.address]), expect=["replace", None]),
    ],
    "updated_in_place": edit(offset, "update", offset_days=2),
    "update_then_replace": [
        *edit(sleep, "update", create_duration="2ms"),
        step(sleep.but(triggers={"a": "b"}), expect=["replace"]),
    ],
    "update_feeds_reader": [
        made(offset, file.but(content="${time_offset.@.rfc3339}")),
        step(
            offset.but(offset_days=3),
            file.but(content="${time_offset.@.rfc3339}"),
            expect=["update", "replace"],
        ),
    ],
    "requested": [made(pet, reader), step(pet, reader, replace=[pet.address], expect=["replace", "replace"])],
    "creating_first": edit(pet.but(lifecycle=FIRST), CREATING_FIRST, length=3),
    "creating_first_spreads": [
        made(null, follower.but(lifecycle=FIRST)),
        step(null.but(triggers={}), follower.but(lifecycle=FIRST), expect=[CREATING_FIRST] * 2),
    ],
    "creating_first_stops": [
        made(null.but(lifecycle=FIRST), follower),
        step(null.but(lifecycle=FIRST, triggers={}), follower, expect=[CREATING_FIRST, "replace"]),
    ],
    "creating_first_added": edit(pet, None, lifecycle=FIRST),
    "ignored": edit(pet.but(lifecycle={"ignore_changes": ["length"]}), None, length=3),
    "all_ignored": edit(pet.but(lifecycle={"ignore_changes": "all"}), None, length=3, prefix="x"),
    "ignored_but_replaced": edit(
        pet.but(lifecycle={"ignore_changes": ["length"]}), "replace", length=3, prefix="x"
    ),
    "key_ignored": edit(deaf, None, triggers={"a": "2", "b.c": "new", "d": "1"}),
    "key_ignored_and_dropped": edit(deaf, None, triggers={"d": "1"}),
    "other_key_heeded": edit(deaf, "replace", triggers={"a": "2", "d": "2"}),
    "block_attribute_ignored": [
        made(key, deaf_certificate),
        step(key, deaf_certificate.but(subject=[{"common_name": "b.test"}]), expect=[None, None]),
        step(
            key,
            deaf_certificate.but(subject=[{"common_name": "b.test", "country": "NL"}]),
            expect=[None, "replace"],
        ),
    ],
    "ignored_key_is_read": [
        made(deaf, file.but(content="${null_resource.@.triggers.a}")),
        step(
            deaf.but(triggers={"a": "2", "d": "1"}),
            file.but(content="${null_resource.@.triggers.a}"),
            expect=[None, None],
        ),
        step(
            deaf.but(triggers={"a": "2", "d": "2"}),
            file.but(content="${null_resource.@.triggers.a}"),
            expect=["replace", "replace"],
        ),
    ],
    "null_in_map": [
        made(pet.but(keepers={"a": None, "b": "1"})),
        step(pet.but(keepers={"a": None, "b": "1"}), expect=[None]),
        step(pet.but(keepers={"a": "1", "b": "1"}), expect=["replace"]),
    ],
    "triggered_by_key": [
        made(null, on_key),
        step(null.but(triggers={"a": "1", "b": "2"}), on_key, expect=["replace", None]),
        step(null.but(triggers={"a": "2", "b": "2"}), on_key, expect=["replace", "replace"]),
    ],
    "triggered_by_one_made_again": [
        made(file, on_file),
        step(file, on_file, drift=remove("triggered_by_one_made_again"), expect=["create", "replace"]),
    ],
    "trigger_applied_alone": [
        made(null, on_key),
        step(null.but(triggers={"a": "2"}), on_key, exclude=[on_key.address], expect=["replace", None]),
        step(null.but(triggers={"a": "2"}), on_key, expect=[None, "replace"]),
    ],
    "excluded": [
        made(pet, reader, null),
        step(
            pet.but(length=3),
            reader,
            null.but(triggers={}),
            exclude=[pet.address],
            expect=[None, None, "replace"],
        ),
        step(pet.but(length=3), reader, null.but(triggers={}), expect=["replace", "replace", None]),
    ],
    "excluded_dependent": [
        made(pet, reader),
        step(pet.but(length=3), reader, exclude=[reader.address], expect=["replace", None]),
        step(pet.but(length=3), reader, expect=[None, "replace"]),
    ],
    "excluded_creation": [step(pet, reader, null, exclude=[pet.address], expect=[None, None, "create"])],
    "excluded_deletion": [
        made(null, follower, pet),
        step(exclude=[follower.address], expect={pet.address: "delete"}),
    ],
    "excluded_under_a_deletion": [
        made(null, follower),
        step(null.but(triggers={}), exclude=[null.address], expect={follower.address: "delete"}),
    ],
    "triggered": [
        made(sleep, null.but(lifecycle={"replace_triggered_by": [sleep.address]})),
        step(
            sleep.but(create_duration="2ms"),
            null.but(lifecycle={"replace_triggered_by": [sleep.address]}),
            expect=["update", "replace"],
        ),
    ],
    "moved": [made(pet), step(R(pet.type, "@_new", length=2, moved_from=pet.address), expect=["move"])],
    "moved_and_replaced": [
        made(pet),
        step(R(pet.type, "@_new", length=3, moved_from=pet.address), expect=["replace"]),
    ],
    "imported": [step(R("random_integer", "@", min=1, max=9, import_id="5,1,9"), expect=["import"])],
    "imported_and_replaced": [
        step(R("random_integer", "@", min=1, max=8, import_id="5,1,9"), expect=["replace"])
    ],
    "large_number": edit(integer.but(max=2**62), "replace", max=2**62 + 1),
    "list_order": edit(
        R("random_shuffle", "@", input=["a", "b", "c"], seed="s"), "replace", input=["c", "b", "a"]
    ),
    "secret_result": edit(password, "replace", special=False),
    "secret_setting": edit(secret_file, "replace", content="another-@"),
    "secret_spreads": [
        made(password, file.but(content="${random_password.@.result}")),
        step(
            password.but(length=14), file.but(content="${random_password.@.result}"), expect=["replace"] * 2
        ),
    ],
    "nested_block": [
        made(key, certificate),
        step(key, certificate.but(subject=[{"common_name": "b.test"}]), expect=[None, "replace"]),
    ],
    "nested_block_removed": [
        made(key, certificate),
        step(key, certificate.but(subject=None), expect=[None, "replace"]),
    ],
    "certificate_updated": [
        made(key, certificate),
        step(key, certificate.but(early_renewal_hours=1), expect=[None, "update"]),
    ],
    "certificate_due": [
        made(key, certificate.but(early_renewal_hours=100)),
        step(key, certificate.but(early_renewal_hours=100), expect=[None, "replace"]),
    ],
    "key_replaced": [
        made(key, certificate),
        step(key.but(ecdsa_curve="P256"), certificate, expect=["replace"] * 2),
    ],
    "data_waits": [
        made(file, lookup, copy),
        step(file, lookup, copy, expect=[None] * 3),
        step(file.but(content="two"), lookup, copy, expect=["replace", "read", "replace"]),
    ],
}

# Where deed means to differ: a line that the comparison must then give. docs/terraform.md says why.
DIFFERENCES = {
    "triggered_by_one_made_again": "step 1: plan: null_resource.@ action: tofu None, deed 'replace'",
    "trigger_applied_alone": "step 2: plan: null_resource.@_next action: tofu None, deed 'replace'",
    "excluded_deletion": "step 1: plan: null_resource.@ action: tofu 'delete', deed None",
}
