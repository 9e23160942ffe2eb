"""Prints random probes as JSON: `python -m evaluate.drawing COUNT SEED`.

Hypothesis also draws on constants in whichever modules are loaded, so only a process of its own
gives the same probes for the same seed.
"""

import json
import sys
from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings

from .grammar import probes


class Enough(BaseException):
    """Ends the drawing. Hypothesis would take an Exception for a failure, and replay it."""


def draw(count, seed_):
    drawn = {}

    @seed(seed_)
    @settings(
        max_examples=4 * count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(probes())
    def gather(probe):
        argument, expression, other = probe
        drawn[argument, expression] = "value", other
        if len(drawn) == count:
            raise Enough

    with suppress(Enough):
        gather()
    return [question for pair in drawn.items() for question in pair]


if __name__ == "__main__":
    json.dump(draw(*map(int, sys.argv[1:])), sys.stdout)
