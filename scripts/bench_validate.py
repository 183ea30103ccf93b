"""Times a warm `deed validate` of examples/aws against `tofu validate` of its twin.

    python scripts/bench_validate.py [RUNS]

Both use the same build of the AWS provider, and take turns. Neither configures it, so AWS is not contacted.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fetch_tools

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "aws"


def timed(command: list[str], directory: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main(runs: int) -> None:
    mirror, tofu = fetch_tools.mirror(["aws"]), str(fetch_tools.tofu())
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(EXAMPLE, Path(scratch) / "aws")
        settings = Path(scratch) / "tofurc"
        settings.write_text(f'provider_installation {{\n filesystem_mirror {{\n path = "{mirror}"\n }}\n}}\n')
        os.environ.update(
            TF_CLI_CONFIG_FILE=str(settings),
            DEED_PROVIDER_SOURCES="conda-forge",
            DEED_CACHE=str(fetch_tools.PROVIDER_CACHE),
            AWS_EC2_METADATA_DISABLED="true",
        )
        timed([tofu, "init"], project / "twin")
        contenders = {
            "deed validate": ([str(Path(sys.executable).with_name("deed")), "validate"], project),
            "tofu validate": ([tofu, "validate"], project / "twin"),
        }
        rounds = [{name: timed(*each) for name, each in contenders.items()} for _ in range(runs + 1)][1:]
    print(f"AWS provider {fetch_tools.provider('aws').version}, {os.cpu_count()} cores, {runs} warm runs")
    for name in contenders:
        walls = [each[name] for each in rounds]
        print(f"{name}: median {statistics.median(walls):.2f} s ({min(walls):.2f} to {max(walls):.2f})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7)
