"""The inertia of scikit-learn's default fit for ten seeds.

That takes half an hour and does not depend on the day, so it is kept between runs.
"""

import json
from importlib.metadata import version

from rounds import MAIN
from runs import CACHE, peer, workload

RESTARTS = 10


def restart_inertia(name: str, k: int, seed: int) -> float:
    path = CACHE / "restarts" / f"{version('scikit-learn')}-{name}-{k}-{seed}.json"
    if not path.exists():
        run = peer("scikit-learn-restart", str(seed), workload(name), k)
        assert run
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(run.inertia))
    return float(json.loads(path.read_text()))


def best_of_ten(name: str, k: int) -> float:
    return min(restart_inertia(name, k, seed) for seed in range(RESTARTS))


if __name__ == "__main__":
    for shape in MAIN:
        print(*shape, best_of_ten(*shape), flush=True)
