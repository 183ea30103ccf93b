"""Loading a Python provider: running its code, and finding its classes."""

import pkgutil
import re
import sys
import traceback
from collections.abc import Collection
from types import ModuleType

from ...domain.errors import ProviderError
from ...domain.values.schema import Block, Family, FunctionSchema, TypeSchema
from ..install import Installed
from .base_classes import Provider, Resource
from .describe import block_of, type_schema, unfit


class PythonSchema:
    """A `ProviderSchema`, and the classes behind it."""

    def __init__(self, installed: Installed) -> None:
        self.source, self.version = installed.source, installed.version
        try:
            self.provider = _provider_class(installed)
            self.resources = _by_type_name(self.provider, self.source)
            self._configuration = block_of(self.provider)
            self._types = {name: type_schema(each) for name, each in self.resources.items()}
        except ProviderError:
            raise
        except (Exception, SystemExit) as error:
            raise ProviderError(
                f"provider {self.source} does not load: {failure_of(error)}", hint="Mend its Python."
            ) from None

    def configuration(self) -> Block:
        return self._configuration

    def names(self, family: Family) -> Collection[str]:
        return self._types.keys() if family is Family.RESOURCE else ()

    def of_type(self, family: Family, name: str) -> TypeSchema:
        if family is not Family.RESOURCE:
            raise KeyError(name)
        return self._types[name]

    def function(self, name: str) -> FunctionSchema:
        raise KeyError(name)


def failure_of(error: BaseException) -> str:
    """What went wrong in an author's code, and on which line."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{'' if isinstance(error, SyntaxError) else place}"


def _provider_class(installed: Installed) -> type[Provider]:
    if installed.reference:
        candidates = [pkgutil.resolve_name(installed.reference)]
    else:
        # Compiled here and not imported, which would leave a cache in the project.
        path = installed.executable
        module = ModuleType(f"_deed_provider_{_snake_case(installed.source)}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        candidates = list(vars(module).values())
    found = {each for each in candidates if isinstance(each, type) and issubclass(each, Provider)}
    found -= {Provider, *(base for each in found for base in each.__mro__[1:])}
    if len(found) != 1:
        raise ProviderError(
            f"provider {installed.source} has {len(found)} subclasses of Provider, not one",
            hint="See docs/python-providers.md.",
        )
    return found.pop()


def _by_type_name(provider: type[Provider], source: str) -> dict[str, type[Resource]]:
    listed: object = provider.resources
    if not isinstance(listed, Collection) or not all(
        isinstance(each, type) and issubclass(each, Resource) for each in listed
    ):
        raise unfit(provider.__name__, "its `resources` must be a list of subclasses of Resource")
    prefix = source.rpartition("/")[2].replace("-", "_")
    named: dict[str, type[Resource]] = {}
    for resource in provider.resources:
        name = resource.type_name or f"{prefix}_{_snake_case(resource.__name__)}"
        if named.setdefault(name, resource) is not resource:
            raise unfit(resource.__name__, f"{named[name].__name__} has its name, {name}")
    return named


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).lower()
