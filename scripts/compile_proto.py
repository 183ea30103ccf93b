"""Compiles providers/plugin/protocol.proto into the descriptor set that deed loads at run time."""

import subprocess
import sys
from pathlib import Path

PLUGIN = Path(__file__).resolve().parent.parent / "providers" / "plugin"


def compile_proto(output: Path) -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc"]
    subprocess.run(
        [*protoc, "-I.", f"--descriptor_set_out={output}", "protocol.proto"], cwd=PLUGIN, check=True
    )


if __name__ == "__main__":
    compile_proto(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else PLUGIN / "protocol.binpb")
