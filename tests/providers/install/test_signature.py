"""Signatures made by GnuPG, with keys in the states in which publishers leave them."""

import pytest
from deed.providers.install.signature import is_signed_by
from support.registry import Gpg

SUMS = b"0123  provider.zip\n"


@pytest.fixture(scope="module")
def gpg():
    gpg = Gpg()
    yield gpg
    gpg.close()


@pytest.mark.parametrize("algorithm", ["ed25519", "rsa2048", "nistp256"])
def test_a_signature_holds_for_its_own_document_and_key_alone(gpg, algorithm):
    key, stranger = gpg.new_key(f"own-{algorithm}", algorithm), gpg.new_key(f"stranger-{algorithm}")
    signature = gpg.sign(key, SUMS)

    assert is_signed_by(SUMS, signature, ["not a key", gpg.public(stranger), gpg.public(key)])
    assert is_signed_by(SUMS, gpg.sign(key, SUMS, "--armor"), [gpg.public(key)])
    assert not is_signed_by(SUMS + b"x", signature, [gpg.public(key)])
    assert not is_signed_by(SUMS, signature, [gpg.public(stranger)])
    assert not is_signed_by(SUMS, signature[:-9], [gpg.public(key)])
    assert not is_signed_by(SUMS, b"", [gpg.public(key)])


def test_a_subkey_may_sign(gpg):
    key = gpg.new_key("parent", usage="cert")
    gpg.run("--quick-add-key", key, "rsa2048", "sign", "never")
    signature = gpg.sign(key, SUMS)

    assert is_signed_by(SUMS, signature, [gpg.public(key)])
    assert not is_signed_by(SUMS + b"x", signature, [gpg.public(key)])


def test_a_key_counts_whether_it_has_expired_or_been_renewed_since(gpg):
    key = gpg.new_key("lapsing", expiry="2y", year=2018)
    expired, early = gpg.public(key), gpg.sign(key, SUMS, year=2019)
    gpg.run("--quick-set-expire", key, "never", year=2021)
    renewed, late = gpg.public(key), gpg.sign(key, SUMS, year=2022)

    assert all(is_signed_by(SUMS, made, [listed]) for made in (early, late) for listed in (expired, renewed))


def test_a_revoked_key_does_not_count(gpg):
    key = gpg.new_key("revoked")
    signature = gpg.sign(key, SUMS)
    gpg.revoke(key)

    assert not is_signed_by(SUMS, signature, [gpg.public(key)])


def test_a_revoked_subkey_does_not_count_and_its_successor_does(gpg):
    key = gpg.new_key("rotating", usage="cert")
    gpg.run("--quick-add-key", key, "ed25519", "sign", "never")
    by_revoked = gpg.sign(key, SUMS)
    assert is_signed_by(SUMS, by_revoked, [gpg.public(key)])
    gpg.run("--command-fd", "0", "--edit-key", key, feed=b"key 1\nrevkey\ny\n1\n\ny\nsave\n")
    gpg.run("--quick-add-key", key, "ed25519", "sign", "never")

    assert not is_signed_by(SUMS, by_revoked, [gpg.public(key)])
    assert is_signed_by(SUMS, gpg.sign(key, SUMS), [gpg.public(key)])
