"""Times the two front ends on the same estates: loading one, and then configuring each of its nodes.

    python scripts/bench_hcl.py [--size 5000] [--runs 3]

It prints the least CPU seconds of the runs, as a Markdown table.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from bench_estates import SHAPES, Estate
from deed import spec
from deed.domain.config.nodes import Declaration, Snapshot
from deed.domain.values.value import Marked
from deed.providers.pool import ProviderPool
from deed.spec import hcl
from fetch_tools import TOOLS, newest_provider


def _from_cue(estate: Estate, pool: ProviderPool) -> Declaration:
    snapshot = Snapshot({"main.cue": estate.cue})
    spec.requirements(snapshot)
    return spec.load(snapshot, pool.schema).declaration


def _from_hcl(estate: Estate, pool: ProviderPool) -> Declaration:
    configuration = hcl.read(hcl.ProjectFiles.of(estate.hcl))
    hcl.requirements(configuration)
    return hcl.load(configuration, pool.schema).declaration


def _seconds(load: Callable[[], Declaration]) -> tuple[float, float]:
    began = time.process_time()
    nodes = load().nodes
    loaded = time.process_time()
    results = {address: Marked({"id": address}) for address in nodes}
    for node in nodes.values():
        node.configure(results)
    return loaded - began, time.process_time() - loaded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    pool = ProviderPool({each.source: each for each in map(newest_provider, ("random", "local"))}, root=TOOLS)
    print("| Shape | CUE loads | HCL loads | CUE configures | HCL configures |\n|---|--:|--:|--:|--:|")
    for name, shape in SHAPES.items():
        estate = shape(options.size, False)
        runs = [
            [_seconds(partial(load, estate, pool)) for _ in range(options.runs)]
            for load in (_from_cue, _from_hcl)
        ]
        least = [min(run[phase] for run in each) for phase in (0, 1) for each in runs]
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in least)} |")


if __name__ == "__main__":
    main()
