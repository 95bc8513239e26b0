"""How long a student waits after a save, and a teacher for a ranking."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.browser import chromium, watching
from trundle.grounds import load_grounds
from trundle.policy import load_policy, policy_text, save_policy
from trundle.rover import load_rover
from trundle.runs.task import draw_setups
from trundle.sim.scene import scene_of
from trundle.sim.simulation import Simulation
from trundle.training.starters import genome_of

_DRIVING = "([serial]) => document.body.dataset.serial != serial && playing && frame > 0"


def saving() -> Iterator[str]:
    """From the write to the rover moving on the page, in Chromium."""
    text = policy_text(load_policy("default"))
    for ground in ("lounge", "home:7"):
        with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
            path, page, waits_s = Path(scratch, "mine.toml"), browser.new_page(), []
            path.write_text(text)
            with watching(path, ground, stderr=subprocess.DEVNULL) as url:
                page.goto(url)
                for number in range(1, 6):
                    began_s = time.perf_counter()
                    path.write_text(
                        text.replace("left = [0.", f"left = [0.0{number}, 0.5, 0.7] #", 1)
                    )
                    page.wait_for_function(_DRIVING, arg=[number])
                    waits_s.append(f"{time.perf_counter() - began_s:.2f}")
        yield f"On {ground}, five saves were driving after {', '.join(waits_s)} s"


def ranking() -> Iterator[str]:
    """The whole command, beside the same runs made with everything already loaded."""
    default, names = load_policy("default"), ["track:1-100", "room:1-100"]
    mutants = genome_of(default, load_rover(), 20).offspring(30, 2, np.random.default_rng(0))
    policies = [mutants.policy(number, default) for number in range(len(mutants))]
    simulations, alone_s = [Simulation(policy) for policy in policies], 0.0
    for number, ground in enumerate(load_grounds(names)):
        (setup,), _ = draw_setups(ground, load_rover().body.radius_m), scene_of(ground)
        if not number:
            simulations[0].twin().drive(setup)
        began_s = time.process_time()
        for simulation in simulations:
            simulation.twin().drive(setup)
        alone_s += time.process_time() - began_s
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.toml") for number in range(len(policies))]
        for policy, path in zip(policies, paths, strict=True):
            save_policy(policy, path)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "trundle", "compare", *map(str, paths), "--ground", *names]
        subprocess.run(command, capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    whole_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    yield (
        f"30 policies on 200 runs: {whole_s:.1f} s of CPU, and {alone_s:.1f} s for the runs alone "
        f"({whole_s / alone_s:.2f} times)"
    )
