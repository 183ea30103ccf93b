"""For writing a spec."""

from typing import TYPE_CHECKING, Literal, Unpack

from .base import EstateBase, Inputs

if TYPE_CHECKING:
    from ..commands.init import InitResult
    from ..commands.schema import TypeDescription
    from ..commands.validate import Validation
    from ..queries.evaluated import Evaluated


class SpecMethods(EstateBase):
    def init(
        self, *, upgrade: bool = False, new_estate: bool = False, **options: Unpack[Inputs]
    ) -> "InitResult":
        """Installs and pins providers, writes their packages for editors, and makes the log."""
        from ..commands.init import Init, init

        with self._session() as session:
            return init(session, Init.of(options, upgrade=upgrade, new_estate=new_estate))

    def validate(self, *, cross_check: bool = False, **options: Unpack[Inputs]) -> "Validation":
        """Raises `InvalidSpec` unless the spec loads and suits its providers."""
        from ..commands.validate import Validate, validate

        with self._session() as session:
            return validate(session, Validate.of(options, cross_check=cross_check))

    def eval(
        self,
        expression: str | None = None,
        *,
        concrete: bool = False,
        optional: bool = False,
        **options: Unpack[Inputs],
    ) -> "Evaluated":
        """The spec, or one expression in it, with what the records know filled in."""
        from ..commands.eval import Evaluate, evaluate

        with self._session() as session:
            return evaluate(
                session, Evaluate.of(options, expression=expression, concrete=concrete, optional=optional)
            )

    def schema(
        self,
        *names: str,
        required: bool = False,
        kind: Literal["resource", "data", "ephemeral", "call"] | None = None,
        **options: Unpack[Inputs],
    ) -> "list[TypeDescription]":
        """Each name is `TYPE`, `PROVIDER/TYPE` or `NAMESPACE/PROVIDER/TYPE`."""
        from ..commands.schema import DescribeTypes, describe_types

        with self._session() as session:
            return describe_types(
                session, DescribeTypes.of(options, names=names, required=required, kind=kind)
            )
