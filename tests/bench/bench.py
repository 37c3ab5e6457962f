"""Time Rondo beside its peers. Run it through `./dev bench`, on an otherwise idle machine."""

import argparse
from collections.abc import Callable
from functools import partial

import default_fit
import large_k
import limits
import rounds

SUITES: dict[str, tuple[str, Callable[[], None]]] = {
    "rounds": ("20 exact rounds on the five main workloads", partial(rounds.compare, rounds.MAIN)),
    "avx2": ("the same with every tool held to AVX2", partial(rounds.compare, rounds.MAIN, True)),
    "hostile": ("20 rounds on data that defeats filters", partial(rounds.compare, rounds.HOSTILE)),
    "shapes": ("20 rounds on other widths, types and k", partial(rounds.compare, rounds.OTHER)),
    "threads": ("20 rounds on one thread and on two", rounds.threads),
    "cosine": ("20 rounds with each metric", rounds.metrics),
    "default": ("the default fit, beside scikit-learn's", default_fit.compare),
    "bkmeans": ("the default fit, beside bkmeans", default_fit.beside_bkmeans),
    "truth": ("true clusters found, on the sets of Fränti", default_fit.true_clusters),
    "large-k": ("time to reach each peer mode's inertia", large_k.compare),
    "recall": ("an IVF index on our centers, and on faiss's", large_k.recall),
    "limits": ("size limits, beside k-means-constrained", limits.compare),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="\n".join(f"  {name:10}{about}" for name, (about, _) in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", nargs="?", default="rounds", choices=[*SUITES, "all"])
    chosen = parser.parse_args().suite
    for name, (about, run) in SUITES.items():
        if chosen in (name, "all"):
            print(f"== {about}", flush=True)
            run()


if __name__ == "__main__":
    main()
