"""What a team does in a week. A step draws its details from its own seed, so a history can be shortened."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .faults import Fault, Site, draw_fault
from .going_back import Undoing
from .hints import follow, settle_doubts
from .process import Actor
from .spec import Resource, edited, fresh_address, renamed
from .world import World


@dataclass(frozen=True)
class Step:
    kind: str
    seed: int
    faults: tuple[Fault, ...] = ()


class _Turn:
    """One step, under way."""

    def __init__(self, world: World, step: Step) -> None:
        self.world, self.random, self._faults = world, Random(step.seed), step.faults
        self.actor: Actor = self.random.choice(world.actors)

    def deed(self, *arguments: str) -> None:
        world = self.world
        undoing = Undoing(world, arguments) if arguments[0] in ("rollback", "revert") else None
        process = world.run(self.actor, *arguments, faults=self._faults)
        world.model.check_estate()
        if undoing:
            undoing.judge(process, follows_advice=self.random.random() < 0.3)
        if process.state == "ended" and process.exit_code and self.random.random() < 0.6:
            world.put_log_back()
            follow(world, self.actor, process.prose)

    def changing(self, *arguments: str) -> None:
        """With the flags that every command which carries out a plan takes."""
        random = self.random
        flags = random.choice(([], ["--auto-approve"], ["--auto-approve", "--json"]))
        flags += random.choice(([], [], ["--parallelism", "1"], ["--lock-timeout", "30s"]))
        known = sorted({*self.actor.spec, *self.world.log.by_address()})
        if known and random.random() < 0.2:
            flags += ["--only", random.choice(known)]
        if known and random.random() < 0.15:
            flags += ["--exclude", random.choice(known)]
        self.deed(*arguments, *flags)

    def recorded(self) -> str:
        return self.random.choice(sorted(self.world.log.by_address()) or ["nothing"])

    def revision(self) -> str:
        revisions = [each["revision"] for each in self.world.log.closed.values() if "revision" in each]
        return f"r{self.random.choice(revisions[-self.random.choice((2, 6, 30)) :] or [0])}"

    def edit(self) -> None:
        world = self.world
        before, world.spec = world.spec, edited(world.spec, self.random)
        self.pull()
        old, new = ("\n".join(world.files_of(each).values()).splitlines() for each in (before, world.spec))
        world.transcript += [f"  - {line}" for line in old if line not in new]
        world.transcript += [f"  + {line}" for line in new if line not in old]

    def pull(self) -> None:
        self.world.check_out(self.actor, self.world.spec)


def _edit_and_apply(turn: _Turn) -> None:
    turn.edit()
    turn.changing("apply")


def _edit_and_apply_against_changed(turn: _Turn) -> None:
    turn.edit()
    turn.changing("apply", "--against", "changed")


def _apply_own_clone(turn: _Turn) -> None:
    if turn.random.random() < 0.6:
        turn.pull()
    replace = ["--replace", turn.recorded()] if turn.random.random() < 0.5 else []
    turn.changing("apply", *replace)


def _save_plan(turn: _Turn) -> None:
    turn.edit()
    turn.deed("plan", "--out", str(turn.world.root / f"{turn.actor.name}.plan"))


def _apply_saved(turn: _Turn) -> None:
    world, saved = turn.world, sorted(turn.world.root.glob("*.plan"))
    if not saved or turn.random.random() < 0.6:
        turn.edit()
        saved = [world.root / f"{turn.actor.name}.plan"]
        world.run(turn.actor, "plan", "--out", str(saved[0]))
    turn.pull()
    turn.changing("apply", str(turn.random.choice(saved)))


def _import(turn: _Turn) -> None:
    world, address = turn.world, fresh_address(turn.random)
    if address in world.spec:
        return
    type_name, name = turn.random.choice(("sim_network", "sim_bucket")), f"own{world.cloud.last_serial}"
    found = world.cloud.create(type_name, {"name": name, "zone": "a"})
    is_declared = turn.random.random() < 0.5
    world.spec = world.spec | {
        address: Resource(type_name, name, import_id=found.id if is_declared else None)
    }
    address = list(world.spec)[-1]  # as its language has it
    world.transcript.append(f"object {found.serial} is made by hand, and declared as {address}")
    turn.pull()
    turn.changing("apply") if is_declared else turn.deed("import", address, found.id)


def _change_by_hand(turn: _Turn) -> None:
    world = turn.world
    if not world.cloud.objects:
        return
    serial = turn.random.choice(sorted(world.cloud.objects))
    if turn.random.random() < 0.5:
        settings = world.cloud.objects[serial].settings
        tags = {**(settings["tags"] or {}), "Owner": "by hand"}
        settings |= turn.random.choice(({"label": "by hand"}, {"tags": tags}))
        world.transcript.append(f"object {serial} is changed by hand")
    else:
        world.cloud.delete_with_children(serial)
        world.transcript.append(f"object {serial} is deleted by hand")
    world.disturb_others()


def _undo(command: str) -> Callable[[_Turn], None]:
    def step(turn: _Turn) -> None:
        revision, random = turn.revision(), turn.random
        reuse = ["--reuse", random.choice(("*", turn.recorded()))] if random.random() < 0.1 else []
        turn.changing(command, revision, *reuse)

    return step


def _move(turn: _Turn) -> None:
    world, old, new = turn.world, turn.recorded(), fresh_address(turn.random)
    turn.deed("state", "mv", old, new)
    if old in world.spec and new in world.log.by_address() and not world.spec[old].waits_for:
        world.spec = world.spec if new in world.spec else renamed(world.spec, {old: new})


def _force_unlock(turn: _Turn) -> None:
    log = turn.world.log
    held = [address for txn in log.locked if txn not in log.closed for address in log.locked[txn]]
    turn.deed("unlock", turn.random.choice(held) if held else turn.recorded(), "--force")


def _resume(turn: _Turn) -> None:
    if unfinished := turn.world.unfinished:
        turn.world.resume(turn.random.choice(unfinished))


def _skew_clock(turn: _Turn) -> None:
    turn.actor.clock_days_ahead = 365 - turn.actor.clock_days_ahead
    turn.world.transcript.append(f"{turn.actor.name}'s clock is {turn.actor.clock_days_ahead} days ahead")


_WRITING: tuple[Site, ...] = ("commit",)
_CALLING: tuple[Site, ...] = ("change",)
_CHANGING: tuple[Site, ...] = (*_WRITING * 4, *_CALLING * 6, "read", "prompt", "prompt")
_READING: tuple[Site, ...] = ("commit", "read")

# Each kind of step: what it does, how often, and where a fault can strike it.
STEPS: dict[str, tuple[Callable[[_Turn], object], float, tuple[Site, ...]]] = {
    "edit and apply": (_edit_and_apply, 12, _CHANGING),
    "edit and apply against changed": (_edit_and_apply_against_changed, 4, _CHANGING),
    "apply": (_apply_own_clone, 3, _CHANGING),
    "destroy": (lambda turn: turn.changing("destroy"), 1, _CHANGING),
    "save a plan": (_save_plan, 0.5, _READING),
    "apply a saved plan": (_apply_saved, 2, _CHANGING),
    "import": (_import, 1.5, _CHANGING),
    "rollback": (_undo("rollback"), 2, _CHANGING),
    "revert": (_undo("revert"), 1, _CHANGING),
    "drift": (lambda turn: turn.deed("drift"), 0.5, _READING),
    "change by hand": (_change_by_hand, 1.5, ()),
    "move": (_move, 0.7, _WRITING),
    "forget": (lambda turn: turn.deed("state", "rm", turn.recorded()), 0.4, _WRITING),
    "taint": (
        lambda turn: turn.deed("state", turn.random.choice(("taint", "taint", "untaint")), turn.recorded()),
        0.6,
        _WRITING,
    ),
    "freeze": (lambda turn: turn.deed("lock", turn.recorded(), "--reason", "outage"), 0.3, _WRITING),
    "rotate": (lambda turn: turn.deed("key", "rotate"), 1, _WRITING),
    "erase": (lambda turn: turn.deed("key", "erase", "--auto-approve"), 0.3, _WRITING),
    "recover": (lambda turn: settle_doubts(turn.world, turn.actor), 2.5, ()),
    "skew a clock": (_skew_clock, 0.2, ()),
    "force unlock": (_force_unlock, 0.3, _WRITING),
    "resume": (_resume, 0.5, ()),
}


_GOING_BACK = {"rollback": 22, "revert": 10, "move": 1.5, "forget": 1, "erase": 0.05, "freeze": 0.05}


def draw_history(random: Random, length: int, *, goes_back: bool = False) -> list[Step]:
    """With `goes_back`, most steps are rollbacks and reverts, with few enough faults to let them finish."""
    history, may_be_paused = list[Step](), False
    for _ in range(length):
        weights = {kind: weight for kind, (_, weight, _) in STEPS.items()}
        weights |= _GOING_BACK if goes_back and len(history) > 3 else {}
        if may_be_paused:
            weights |= {"force unlock": 3 if history[-1].kind == "force unlock" else 20, "resume": 15}
        kind = random.choices(list(weights), list(weights.values()))[0]
        sites = STEPS[kind][2]
        count = random.choice((0, 1, 1, 1, 2, 2, 3)) if sites and kind != "force unlock" else 0
        count *= not goes_back or random.random() < (0.1 if kind in _GOING_BACK else 0.35)
        faults = tuple(draw_fault(random, sites) for _ in range(count))
        may_be_paused = any(each.kind == "pause" for each in faults) or (may_be_paused and kind != "resume")
        history.append(Step(kind, random.getrandbits(32), faults))
    return history


def take(world: World, step: Step) -> None:
    # A team's own steps go beside the others, so that a seed's history is the same with a team and without.
    luck = Random(step.seed).random()
    if world.team and luck < (0.4 if world.unfinished else 0.06):
        world.team.remove_someone()
    elif world.team and luck > 0.8 and any("team remove" in line for line in world.transcript[-30:]):
        world.team.add_everyone_again()
    STEPS[step.kind][0](_Turn(world, step))
    world.model.check_estate()
    world.put_log_back()
