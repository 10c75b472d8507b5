"""The classifier's times on simulated spectra of 1,000 points.

python benchmarks/classifier_speed.py [--large]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

from difframan import DiffRamanClassifier
from difframan.datasets.simulated import simulate


def timed(name: str, work: Callable[[], object], runs: int) -> None:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{name}: {min(seconds):.2f} to {max(seconds):.2f} s in {runs} runs", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also 200 classes and 60,000 spectra")
    large = parser.parse_args().large
    classifier, many = DiffRamanClassifier(random_state=0), simulate(334, raw=True, seed=1)[:10_000]
    for classes in (6, 30):
        few = simulate(10, classes=classes, raw=True)
        spare = simulate(100, classes=classes, raw=True, seed=2)
        timed(f"fit {len(few)}, with unlabelled", partial(classifier.fit, few, unlabelled=spare), 3)
        timed(f"fit {len(few)}", partial(classifier.fit, few), 3)
    timed("identify 10,000 among 30 classes", partial(classifier.identify, many), 3)
    for per_class, classes in ((10, 200), (2000, 30)) if large else ():
        data = simulate(per_class, classes=classes, raw=True)
        tracemalloc.start()
        timed(f"fit {len(data):,} of {classes} classes", partial(classifier.fit, data), 1)
        print(f"  arrays at the peak: {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB")
        tracemalloc.stop()


if __name__ == "__main__":
    main()
