"""Functions on paths, on the project's files, and on templates."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import escape as glob_escape

from ....domain.address import quote
from ....domain.errors import InvalidSpec
from .. import limits
from ..errors import Pos, Refusal, Source, StringSource, near
from ..expressions.scope import Scope
from ..syntax.parser import parse_template
from ..syntax.references import Uses
from ..syntax.scanner import is_name
from ..syntax.tree import Expression
from ..values.sets import set_of
from ..values.types import BOOL, DYNAMIC, KEYED, STRING, set_type
from ..values.value import DYNAMIC_UNKNOWN, Misfit, Value, boolean, string
from .collections import need
from .digests import DIGESTS, digest
from .encodings import as_text, to_base64
from .signature import MARKED, Parameter, Site, function

_PATH = Parameter(STRING, marked=True)
_MOST_ALTERNATIVES = 1024
_DEEP = "/root" * 100  # stands for the root, so that a path may climb from it


def _cleaned(path: str) -> str:
    return re.sub("^//", "/", posixpath.normpath(path))


@function(STRING, returns=STRING, plain=True)
def basename(path: str) -> str:
    return posixpath.basename(path.rstrip("/")) or ("/" if path else ".")


@function(STRING, returns=STRING, plain=True)
def dirname(path: str) -> str:
    return _cleaned(posixpath.dirname(path))


@function(STRING, returns=STRING, plain=True, takes_site=True)
def abspath(site: Site, path: str) -> str:
    if not path.startswith("/"):
        path = posixpath.join(site.scope.host.fact("cwd", site.call.pos, "abspath()"), path)
    return _cleaned(path)


@function(STRING, returns=STRING, plain=True, takes_site=True)
def pathexpand(site: Site, path: str) -> str:
    if not path.startswith("~"):
        return path
    if path[1:2] not in ("", "/", "\\"):
        raise Misfit("another user's home cannot be expanded")
    return _cleaned(f"{site.scope.host.fact('home', site.call.pos, 'pathexpand()')}/{path[1:]}")


def _in_project(site: Site, path: Value) -> str:
    """The path from the project's root."""
    if path.marks:
        hint = "The snapshot would hold the path. Pass it through nonsensitive()."
        raise Refusal("a sensitive or ephemeral path", hint)
    text, root = _cleaned(path.data), site.scope.host.system.get("cwd")
    if text.startswith("/") and root:
        text = posixpath.relpath(text, root)
    if not site.scope.host.files.holds(text):
        hint = "Move the file into the project, or pass its content in a variable."
        raise Refusal("a file outside the project", hint)
    return text


def _content(site: Site, path: Value) -> bytes:
    name = _in_project(site, path)
    content = site.scope.host.files.read(name)
    if content is None:
        which = "at that path" if site.scope.secret_loops else quote(name)
        raise Misfit(
            f"there is no file {which}",
            "A path starts at the root. Within a module, start it with ${path.module}.",
        )
    site.scope.host.spend(len(content) >> 4)
    return content


@function(_PATH, returns=STRING, takes_site=True)
def file(site: Site, path: Value) -> Value:
    return string(as_text(_content(site, path), "For other bytes, use filebase64."))


@function(_PATH, returns=STRING, takes_site=True)
def filebase64(site: Site, path: Value) -> Value:
    return string(to_base64(_content(site, path)))


def _declare_file_digest(name: str) -> None:
    declare = function(_PATH, returns=STRING, name=f"file{name}", takes_site=True)
    declare(lambda site, path: string(digest(name, _content(site, path))))


for _name in DIGESTS:
    _declare_file_digest(_name)


@function(_PATH, returns=BOOL, takes_site=True)
def fileexists(site: Site, path: Value) -> Value:
    kind = site.scope.host.files.kind(_in_project(site, path))
    if kind not in ("file", "absent"):
        raise Misfit("that is not a plain file")
    return boolean(kind == "file")


@function(_PATH, _PATH, returns=set_type(STRING), takes_site=True)
def fileset(site: Site, path: Value, pattern: Value) -> Value:
    start, found = _in_project(site, path), []
    for alternative in _alternatives(pattern.data):
        joined = _in_project(site, string(f"{start}/{alternative}").marked(pattern.marks))
        found += _matching(site, ".", joined.split("/"))
    return set_of(
        [string(posixpath.relpath(f"{_DEEP}/{each}", f"{_DEEP}/{start}")) for each in found], STRING
    )


def _alternatives(pattern: str) -> list[str]:
    """With each {a,b} spelt out, the innermost first."""
    pending, done = [pattern], []
    while pending:
        if len(pending) + len(done) > _MOST_ALTERNATIVES:
            raise limits.LimitExceeded(_MOST_ALTERNATIVES, "alternatives in one pattern")
        text = pending.pop()
        if braces := re.search(r"(?<!\\)\{([^{}]*)\}", text):
            pending += [text[: braces.start()] + each + text[braces.end() :] for each in braces[1].split(",")]
        elif re.search(r"\{|\[[^]]*$", re.sub(r"\\.", "", text)):
            raise Misfit("the pattern has a bracket that is never closed")
        else:
            done.append(text)
    return done


def _matching(site: Site, at: str, steps: list[str]) -> Iterator[str]:
    files = site.scope.host.files
    site.scope.host.spend(100)
    if not steps:
        yield from [at] if files.kind(at) == "file" else []
        return
    if not re.search(r"[*?[\\]", steps[0]):
        yield from _matching(site, _cleaned(f"{at}/{steps[0]}"), steps[1:])
        return
    names = files.names(at)
    if steps[0] == "**":
        if at.count("/") > limits.VALUE_DEPTH:
            raise limits.LimitExceeded(limits.VALUE_DEPTH, "directories within one another")
        yield from _matching(site, at, steps[1:])
    glob = re.sub(r"\\(.)|\[\^", lambda found: glob_escape(found[1]) if found[1] else "[!", steps[0])
    for name in names:
        if fnmatchcase(name, glob):
            yield from _matching(site, _cleaned(f"{at}/{name}"), steps if steps[0] == "**" else steps[1:])


@function(_PATH, DYNAMIC, returns=DYNAMIC, takes_site=True, is_never_null=False)
def templatefile(site: Site, path: Value, variables: Value) -> Value:
    text = string(as_text(_content(site, path))).data
    return _rendered(site, _in_project(site, path), None, text, variables, site.has_marks)


@function(_PATH, MARKED, returns=DYNAMIC, takes_site=True, is_never_null=False)
def templatestring(site: Site, template: Value, variables: Value) -> Value:
    if variables.marks:
        raise Misfit("the variables cannot be sensitive as a whole", "Mark each of them instead.")
    rendered = _rendered(site, "", site.call.pos, template.data, variables, site.has_marks)
    return rendered.marked(template.marks)


@lru_cache(maxsize=64)
def _parsed(name: str, pos: Pos | None, text: str) -> tuple[Expression, Uses]:
    template = parse_template(StringSource(text, pos) if pos else Source(name, text))
    return template, Uses().add(template)


def _rendered(site: Site, name: str, pos: Pos | None, text: str, variables: Value, is_secret: bool) -> Value:
    from ..expressions.evaluator import evaluate

    need(KEYED, variables, "a map or an object of variables")
    if not all(map(is_name, variables.data)):
        raise Misfit("each variable must have a name that a template can refer to")
    host, outer = site.scope.host, site.scope
    host.spend(len(text))
    if host.templates >= limits.TEMPLATE_DEPTH:
        raise limits.LimitExceeded(limits.TEMPLATE_DEPTH, "templates within one another")
    scope = Scope(host, dict(variables.data))
    scope.secret_loops = outer.secret_loops + is_secret
    try:
        template, uses = _parsed(name, pos, text)
    except InvalidSpec as error:
        if pos and scope.secret_loops:
            raise Misfit("the template is not valid") from None
        line = "" if pos else f"line {error.where[0].line} of {quote(name)}: "
        raise Misfit(line + error.what, error.hint) from None
    for reference, _ in uses.references:
        if reference.name not in scope.names:
            hint = None if scope.secret_loops else near(reference.name, scope.names)
            scope.fail(reference.pos, f"the template is given no variable named {reference.name}", hint)
    host.templates += 1
    try:
        value = DYNAMIC_UNKNOWN if scope.problems else evaluate(template, scope)
    finally:
        host.templates -= 1
    if scope.problems and pos and scope.secret_loops:
        raise Misfit("the template has an error, which is not shown because it may hold a secret")
    outer.problems += scope.problems[:1]
    return DYNAMIC_UNKNOWN if scope.problems else value
