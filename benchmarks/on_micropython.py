"""For MicroPython: exercises the deployed core with the heap locked, and prints the outcome."""

import json
import sys
import time

import micropython

sys.path.insert(0, "a")
from trundle_core import controller, exercise, image, plan, rehearsal

with open("job.json") as file:
    job = json.load(file)
with open("a/setup.json") as file:
    brain = controller.create(json.load(file)["core"])
with open("policy.bin", "rb") as file:
    image.load(brain, memoryview(file.read()))
with open("plan.bin", "rb") as file:
    if file.readinto(brain[job["chart"]]):
        plan.adopt(brain[job["frame"]], brain[job["chart"]])
scene, decisions = exercise.create(), bytearray(job["decisions"])
rehearsal.follow(brain, job["order"])
exercise.start(scene, job["order"][2])
began_us = elapsed_us = 0

micropython.heap_lock()
began_us = time.ticks_us()
rehearsal.rehearse(brain, scene, decisions)
elapsed_us = time.ticks_diff(time.ticks_us(), began_us)
micropython.heap_unlock()

print(
    json.dumps({"decisions": decisions.hex(), "digest": rehearsal.digest(brain), "us": elapsed_us})
)
