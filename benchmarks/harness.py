"""Timing us and our peers in one run, and printing the ratios."""

import time
from collections.abc import Callable
from typing import Any

THREADS = 2


def seconds(job: Callable[[], Any], budget: float = 1.0, most: int = 25) -> float:
    """The best warm time. A job that outlasts five budgets runs once, since warming adds little to it."""
    times: list[float] = []
    while len(times) < most and sum(times) < (5 * budget if len(times) < 2 else budget):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def _settled_seconds(job: Callable[[], Any]) -> float:
    time.sleep(0.3)  # the last contestant's threads may still be spinning
    return seconds(job)


def race(title: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any] | float]) -> None:
    """Print how many times as fast as each peer we are. A peer that times itself gives its seconds."""
    ours()  # compile
    own = _settled_seconds(ours)
    times = {
        name: peer if isinstance(peer, float) else _settled_seconds(peer) for name, peer in peers.items()
    }
    ratios = ", ".join(f"{taken / own:.1f}x {name} ({taken:.3g} s)" for name, taken in times.items())
    print(f"{title}: {own:.3g} s; {ratios}", flush=True)
