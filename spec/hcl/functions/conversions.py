"""Functions that change a value's type or its marks."""

from ..values.conversion import convert, mismatch
from ..values.types import BOOL, DYNAMIC, KEYED, NUMBER, STRING, Type, list_type, map_type, set_type
from ..values.unification import converts
from ..values.value import SENSITIVE, SENSITIVE_MARKS, Value, boolean, is_ephemeral, null, unknown
from .signature import Parameter, function

_AS_IT_IS = Parameter(null=True, unknown=True, untyped=True, marked=True)


def _declare_conversion(wanted: Type) -> None:
    def result_type(value: Value) -> Type:
        if not converts(value.type, wanted):
            raise mismatch(value.type, wanted)
        return wanted

    parameter = Parameter(null=True, untyped=True, marked=True)
    declare = function(parameter, returns=result_type, name=f"to{wanted.kind}", is_never_null=False)
    declare(lambda value: convert(value, wanted))


for _wanted in (STRING, NUMBER, BOOL, list_type(DYNAMIC), set_type(DYNAMIC), map_type(DYNAMIC)):
    _declare_conversion(_wanted)


@function(_AS_IT_IS, returns=DYNAMIC, is_never_null=False, reads_all=False)
def sensitive(value: Value) -> Value:
    return value.marked(SENSITIVE_MARKS)


@function(_AS_IT_IS, returns=DYNAMIC, is_never_null=False, reads_all=False)
def nonsensitive(value: Value) -> Value:
    return value.with_only(value.marks - SENSITIVE_MARKS)


@function(_AS_IT_IS, returns=BOOL, reads_all=False)
def issensitive(value: Value) -> Value:
    return boolean(SENSITIVE in value.marks) if value.known else unknown(BOOL)


@function(_AS_IT_IS, returns=DYNAMIC, is_never_null=False)
def ephemeralasnull(value: Value) -> Value:
    if not value.known or is_ephemeral(value.marks):
        return (null if value.known else unknown)(value.type).marked(value.marks & SENSITIVE_MARKS)
    if not value.depth:
        return value
    if value.kind in KEYED:
        return value.with_parts({key: ephemeralasnull(each) for key, each in value.data.items()})
    return value.with_parts([ephemeralasnull(each) for each in value.data])
