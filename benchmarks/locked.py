"""The deployed core on a bare interpreter, where any allocation or overflow is a MemoryError."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.brain import to_image
from trundle.virtual.provision import provision
from trundle_core.parts import CHART, FRAME

MICROPYTHON32 = Path(__file__).parents[1] / ".tools" / "micropython32" / "micropython"


def run_locked(viper: bool, policy: Policy, order: Order, decisions: int) -> dict[str, Any]:
    """On 32-bit MicroPython: the decisions in hex, the brain's digest, and the microseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        provision(folder, "home", interpreter=MICROPYTHON32, viper=viper)
        (folder / "policy.bin").write_bytes(to_image(policy))
        (folder / "plan.bin").write_bytes(order.errand.chart.image() if order.errand else b"")
        job = {"order": order.fields(), "decisions": decisions, "chart": CHART, "frame": FRAME}
        (folder / "job.json").write_text(json.dumps(job))
        (folder / "run.py").write_text(Path(__file__).with_name("on_micropython.py").read_text())
        command = [str(MICROPYTHON32), "run.py"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return dict(json.loads(done.stdout))
