"""What a root of .tf files takes from the command, the settings and the machine."""

import os
from datetime import UTC, datetime
from pathlib import Path

from ...domain.address import quote
from ...domain.config.nodes import Snapshot
from ...domain.config.terraform_inputs import ModulePin
from ...domain.errors import InvalidCommand, NotFound, Refused
from ...domain.limits import SETTINGS_FILE, SPEC_FILE
from ...providers.install.modules.installer import ModuleInstaller
from ...spec import hcl
from ...store.history_queries import Filter
from ..options import SpecInputs
from .lockfile import read_module_pins
from .session import Session
from .settings import FILE_NAME
from .text_files import read_bytes, read_text

NEW_ESTATE = "init"  # the kind of transaction by which `init --new-estate` says that a state does not count

_STATES = ("terraform.tfstate", "terraform.tfstate.d", ".terraform/terraform.tfstate")


def root_snapshot(session: Session, given: SpecInputs, *, upgrade: bool, repair: bool) -> Snapshot:
    if given.tags or given.system_tags or session.location.settings.tags:
        raise InvalidCommand(
            "tags are for CUE, and this spec is in Terraform's language",
            hint=f"Use --var NAME=VALUE, or an environment's var_files in {FILE_NAME}.",
        )
    inputs = hcl.Inputs(
        _arguments(session, given),
        os.environ,
        _workspace(session),
        machine_facts(session),
        may_lack_values=not given.NEEDS_VARIABLES,
    )
    return hcl.read_root(session.root, inputs, module_installer(session, upgrade=upgrade, repair=repair))


def with_modules(session: Session, snapshot: Snapshot, *, upgrade: bool, repair: bool) -> Snapshot:
    inputs = hcl.Inputs(
        workspace=session.location.settings.workspace or "default", system=machine_facts(session)
    )
    return hcl.with_modules(
        snapshot, session.root, inputs, module_installer(session, upgrade=upgrade, repair=repair)
    )


def module_installer(session: Session, *, upgrade: bool, repair: bool) -> "hcl.ModuleInstaller":
    pins = read_module_pins(session.root)
    installer = ModuleInstaller(session.root, pins, session.progress, upgrade=upgrade, repair=repair)

    def install(request: hcl.ModuleRequest) -> ModulePin:
        return installer.ensure(*request)

    return install


def install_modules_of(session: Session, snapshot: Snapshot) -> None:
    """A saved plan's, whose providers may open files in them."""
    assert snapshot.terraform is not None
    installer = ModuleInstaller(session.root, snapshot.terraform.modules, session.progress)
    for key, pin in snapshot.terraform.modules.items():
        installer.ensure(key, pin.source, pin.version, None)


def machine_facts(session: Session) -> dict[str, str]:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"cwd": os.fspath(session.root), "home": os.path.expanduser("~"), "now": now}


def refuse_to_start_beside_a_state(session: Session, snapshot: Snapshot) -> None:
    """Its objects exist, and a plan from no records would make them all again."""
    if not (sign := sign_of_a_state(session, snapshot)):
        return
    store = session.open_for_reading(untouched=True)
    if store and (store.state.last_revision() or store.history.transactions(Filter(kinds=(NEW_ESTATE,)))):
        return
    is_local = sign == "terraform.tfstate"
    take_over = (
        "`deed state import-tfstate terraform.tfstate`"
        if is_local
        else "`tofu state pull > old.tfstate`, then `deed state import-tfstate old.tfstate`"
    )
    raise Refused(
        f"this root has {sign}, and deed has no records yet, so a plan would create everything again",
        hint=f"To take it over, run {take_over}. If nothing exists yet, run `deed init --new-estate`.",
    )


def sign_of_a_state(session: Session, snapshot: Snapshot) -> str | None:
    if backend := hcl.backend_of(snapshot):
        return f"a backend ({backend})"
    return next((name for name in _STATES if os.path.lexists(session.root / name)), None)


def _arguments(session: Session, given: SpecInputs) -> "tuple[hcl.Var | hcl.VarFile, ...]":
    bound = [_var_file(session, session.root / name) for name in session.location.settings.var_files]
    files = [_var_file(session, Path(os.path.expanduser(path)).absolute()) for path in given.var_files]
    arguments: list[hcl.Var | hcl.VarFile] = [*bound]
    for following in range(len(files), -1, -1):
        arguments += [
            hcl.Var(name, text)
            for name, text in given.variables.items()
            if min(given.var_files_after.get(name, 0), len(files)) == following
        ]
        arguments += [files[-following]] if following else []
    return tuple(arguments)


def _var_file(session: Session, path: Path) -> "hcl.VarFile":
    name = os.path.relpath(path, session.root)
    name = str(path) if name.startswith("..") else name
    if (content := read_bytes(path, SPEC_FILE)) is None:
        raise NotFound(f"there is no variables file {quote(name)}", hint="Check its path.")
    return hcl.VarFile(name, hcl.text_of_file(content, name))


def _workspace(session: Session) -> str:
    if bound := session.location.settings.workspace:
        return bound
    selected = os.environ.get("TF_WORKSPACE") or read_text(
        session.root / ".terraform/environment", SETTINGS_FILE
    )
    if (selected := (selected or "").strip()) not in ("", "default"):
        where = f"under [env.{session.env}] in" if session.env else "in"
        raise Refused(
            f"tofu's workspace here is {quote(selected)}, and {FILE_NAME} does not say which this estate is",
            hint=f'Set workspace = {quote(selected)} {where} {FILE_NAME}, or workspace = "default".',
        )
    return "default"
