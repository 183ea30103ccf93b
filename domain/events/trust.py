"""Whose signatures an estate accepts."""

from collections.abc import Sequence

from ..model import Model


class TrustedSigner(Model):
    actor: str
    key: str
    # A link number, not a time: a signer chooses the times that they write, but not their place in the chain.
    retired_after: int | None = None


def distrust(trusted: Sequence[TrustedSigner], actor: str, key: str, link: int) -> str | None:
    """Why this actor may not sign this link with this key, if they may not. An empty list trusts anyone."""
    if not trusted:
        return None
    with_key = [signer for signer in trusted if signer.key == key]
    as_actor = [signer for signer in with_key if signer.actor == actor]
    if not with_key:
        return f"the key {key} of {actor} is not among the trusted signers"
    if not as_actor:
        return f"the key {key} is trusted for {with_key[0].actor}, not for {actor}"
    if all(signer.retired_after is not None and link > signer.retired_after for signer in as_actor):
        return f"the key {key} of {actor} was retired after link {as_actor[0].retired_after}"
    return None
