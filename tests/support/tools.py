"""scripts/fetch_tools.py, for tests: `tools.package("postgresql")`, `tools.provider("aws")`."""

import importlib.util
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

_spec = importlib.util.spec_from_file_location("fetch_tools", REPOSITORY / "scripts" / "fetch_tools.py")
tools = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(tools)
