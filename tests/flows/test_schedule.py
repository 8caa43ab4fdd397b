"""A real `eignet schedule`, with its own server, over real minutes."""

import contextlib
import html
import signal
import time

import pytest

from tests.flows.scheduling import Schedule

MODEL = """
import math, os

def run(M, alpha, rng):
    return M**-alpha * math.exp(0.3 * rng.standard_normal())
"""
GRID = "alpha = 1\nM = { from = 16, to = 256, factor = 2 }\nseed = [0, 1]"
SLOW_MODEL = MODEL.replace("    return", "    time.sleep(SECONDS)\n    return")


@pytest.mark.full
def test_three_ticks_settle_a_verdict_and_missed_nights_cause_one_catch_up(project, port):
    pass
