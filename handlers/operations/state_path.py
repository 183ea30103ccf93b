"""pravo keeps a state under each `$settings.state.path`. deed has one log, which two paths must not share."""

import posixpath
from collections.abc import Callable

from ... import spec
from ...domain.address import quote
from ...domain.config.nodes import Declaration
from ...domain.errors import NOTHING_APPLIED, DeedError, Refused
from ...domain.values.schema import ProviderSchema
from ...store.blobs import Blobs
from ...store.store import Store

_DEFAULT = "pravo.state"


def state_path_change(
    store: Store, declaration: Declaration, schema_of: Callable[[str], ProviderSchema]
) -> Refused | None:
    """The refusal, if the spec asks for another path than the last one that was applied."""
    digest = store.history.last_applied_snapshot() or store.history.last_snapshot()
    if digest is None:
        return None
    now = posixpath.normpath(declaration.state_path or _DEFAULT)
    try:
        then = posixpath.normpath(spec.state_path(Blobs(store).snapshot(digest), schema_of) or _DEFAULT)
        was = f"was last applied under {quote(then)}"
    except DeedError as error:
        then, was = _DEFAULT, f"its last path cannot be read ({error.what})"
    if now == then:
        return None
    return Refused(
        f"$settings.state.path is {quote(now)}, and this estate {was}: deed keeps both in one log,"
        " so applying one would destroy the other",
        effect=NOTHING_APPLIED,
        hint="Give each environment an [env.NAME] in deed.toml. If this is the same estate under a new path,"
        " pass --accept-state-path.",
    )
