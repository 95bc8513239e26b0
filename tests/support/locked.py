"""The deployed core on a bare interpreter, where any allocation or overflow is a MemoryError."""

import json
import subprocess
import tempfile
from pathlib import Path

from trundle.deploy.bundle import provision
from trundle.policy.brain import to_image


def run_locked(interpreter, viper, policy, order, decisions):
    script = Path(__file__).with_name("on_micropython.py").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        provision(folder, interpreter=interpreter, viper=viper)
        (folder / "policy.bin").write_bytes(to_image(policy))
        (folder / "job.json").write_text(
            json.dumps({"order": order.fields(), "decisions": decisions})
        )
        (folder / "run.py").write_text(script)
        done = subprocess.run(
            [interpreter, "run.py"], cwd=folder, capture_output=True, text=True, timeout=120
        )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
