"""The names and the schema of the provider that needs no installing."""

from typing import Final

from ..values.schema import DYNAMIC, STRING, Attribute, Block

BUILT_IN: Final = "terraform.io/builtin/terraform"
APPLY_FACTS: Final = "apply_facts"  # a function, so that its answer is kept for a replay like any other
TERRAFORM_DATA: Final = Block(
    {
        "id": Attribute(STRING, computed=True),
        "input": Attribute(DYNAMIC, optional=True),
        "output": Attribute(DYNAMIC, computed=True),
        "triggers_replace": Attribute(DYNAMIC, optional=True),
    }
)
