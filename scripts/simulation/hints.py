"""An operator who does what deed's messages say, and looks in the cloud when they say to."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from .invariants import Violation
from .process import Actor
from .world import World

_MOST_TRIES = 16
_FLAGS = re.compile(r"pass (--supersede r\d+|--accept-vanished)")
_GONE_HEAD = re.compile(r"(/\S+/heads/\S+\.json)")


def converge(world: World) -> None:
    """Everyone's spills are taken in, and then one of them applies until the plan is clean."""
    world.put_log_back()
    for process in world.unfinished:
        while process.is_alive:
            world.resume(process)
    world.put_log_back()
    world.is_converging = True
    if world.team:
        world.team.add_everyone_again()
    for _ in range(2):  # one spill may wait for a doubt that another settles
        for actor in world.actors:
            if any(actor.name in spill.relative_to(world.root).parts[0] for spill in world.spills()):
                settle_doubts(world, actor)
    actor, flags, text = world.actors[0], list[str](), ""
    world.check_out(actor, world.spec)
    for _ in range(_MOST_TRIES):
        ran = world.run(actor, "apply", "--auto-approve", *flags)
        world.model.check_estate()
        if ran.exit_code == 0 and (ran := world.run(actor, "plan")).exit_code == 0:
            world.model.check_converged(world.spec)
            return
        if ran.arguments == ["plan"] and re.search(r"\d to move", ran.text):
            raise Violation("moved again", ran.text)
        flags += follow(world, actor, text := ran.text)
    raise Violation("hints lead nowhere", text)


def follow(world: World, actor: Actor, text: str) -> list[str]:
    """Acts on what one command printed, and gives the flags that it asked for."""
    if head := _GONE_HEAD.search(text):
        Path(head[1]).unlink(missing_ok=True)
        world.model.note_head_forgotten(actor)
        world.transcript.append(f"{actor.name} accepts the older log")
    if "`deed recover`" in text:
        settle_doubts(world, actor)
    for command in dict.fromkeys(re.findall(r"`deed (unlock [^`]+)`", text)):
        world.run(actor, *shlex.split(command), "--force")
    for command in dict.fromkeys(re.findall(r"Forget this record with `deed ([^`]+)`", text)):
        world.run(actor, *shlex.split(command))
    for serial in re.findall(r"(?:in use|taken) by object (\d+)", text):
        world.cloud.delete_with_children(int(serial))
        world.disturb_others()
        world.transcript.append(f"object {serial} is in the way, and is deleted by hand")
    if re.search(r"`\$from`|`moved` block|\$import|cannot become|finds no sim_", text):
        world.spec = {at: replace(each, moved_from=None, import_id=None) for at, each in world.spec.items()}
        world.check_out(actor, world.spec)
        world.transcript.append("the spec loses its $from and $import")
    return [word for flag in _FLAGS.findall(text) for word in flag.split()]


def settle_doubts(world: World, actor: Actor) -> None:
    listed = world.run(actor, "recover")
    if _GONE_HEAD.search(listed.text):
        follow(world, actor, listed.text.replace("`deed recover`", ""))
        listed = world.run(actor, "recover")
    for doubt in listed.stdout.getvalue().split("\n\n"):
        adopt, absent = (
            re.search(f"deed (recover .* {flag})$", doubt, re.MULTILINE)
            for flag in ("--adopt ID", "--absent")
        )
        if absent is None:
            continue
        address, model = shlex.split(absent[1])[1], world.model
        made = [serial for serial in sorted(model.unrecorded()) if model.made[serial][1] == address]
        # A late result may have moved the record, and its doubt with it.
        made = made or [
            serial
            for serial in sorted(model.unrecorded())
            if any(txn in doubt for txn in model.made[serial][0].transactions)
            if f"{model.made[serial][1]} (sim_" not in listed.text
        ]
        made = [serial for serial in made if f"(sim_{world.cloud.objects[serial].api}" in doubt]
        if adopt and made:
            settled = world.run(actor, *shlex.split(adopt[1])[:-1], world.cloud.objects[made[-1]].id)
            model.may_have_rivals.update(made)
        else:
            settled = world.run(actor, *shlex.split(absent[1]))
        if settled.exit_code:
            follow(world, actor, settled.text.replace("`deed recover`", ""))
