"""A simulated rover with a policy in it: setting up a run, driving it and scoring it."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from trundle.policy import Policy
from trundle.policy.brain import copy_brain, install_chart, make_brain
from trundle.rover import Rover, load_rover
from trundle.rover.hazards import require_odometry
from trundle.runs.beliefs import BELIEF
from trundle.runs.run import Run
from trundle.runs.task import Setup, course
from trundle.runs.trace import ROW, Trace, blank_trace, slots_in
from trundle.sim.body import MISHAPS, make_body
from trundle.sim.noise import TYPICAL, Noise, set_down
from trundle.sim.run import (
    Driver,
    Rig,
    advance,
    drive,
    drive_errand,
    drive_learning,
    drive_route,
    set_out,
)
from trundle.sim.scene import scene_of
from trundle.sim.score import score
from trundle_core import parts, pilot, protocol, rehearsal


class Simulation:
    """What it learns lasts from run to run. `believed` is what its brain is told of the rover."""

    def __init__(
        self,
        policy: Policy,
        rover: Rover | None = None,
        noise: Noise = TYPICAL,
        believed: Rover | None = None,
    ) -> None:
        self.rover = rover or load_rover()
        self.brain = make_brain(policy, believed or self.rover)
        self.body, self._noise = make_body(self.rover, noise, believed), noise

    def twin(self) -> Self:
        other = copy(self)
        other.brain, other.body = copy_brain(self.brain), self.body.copy()
        return other

    def begin(self, setup: Setup, learning: int = 0) -> None:
        if setup.task or setup.errand:
            require_odometry(self.rover)
        trace, slots = blank_trace(setup.seconds), slots_in(setup.seconds)
        self.setup, self.rig = (
            setup,
            Rig(scene_of(setup.ground), self.body, self.brain, trace, slots),
        )
        x_m, y_m, heading_deg = map(float, set_down(setup, self._noise, self.rover.body.radius_m))
        set_out(self.body, self.brain, (x_m, y_m, heading_deg), setup.seed, learning)
        if setup.errand:
            install_chart(self.brain, setup.errand.chart.image())
            self._beliefs = np.zeros(len(trace), BELIEF)
        if setup.task or setup.errand:
            rehearsal.direct(self.brain, course(setup.task, setup.errand), bool(setup.errand))

    def advance(self) -> bool:
        """Carry out the action in hand. Return whether the run goes on, with a decision due."""
        return advance(self.rig)

    def race(self, setup: Setup, learning: int = 0, driver: Driver | None = None) -> int:
        """A whole run, unscored; return its decisions. `driver` stands in for the brain's rules."""
        self.begin(setup, learning)
        if setup.errand and not driver:
            drive_errand(self._beliefs, self.rig)
        else:
            (driver or (drive_route if setup.task else drive_learning if learning else drive))(
                self.rig
            )
        return int(self.brain[parts.STATUS][parts.DECISIONS])

    def drive(self, setup: Setup, learning: int = 0, driver: Driver | None = None) -> Run:
        self.race(setup, learning, driver)
        return self.run()

    def trace(self) -> Trace:
        """A copy, so far."""
        rows = self.rig.trace[: self.brain[parts.STATUS][parts.DECISIONS] + 1]
        return rows.view(np.uint8).copy().view(ROW)  # ten times as quick as field by field

    def run(self) -> Run:
        """The run so far."""
        status = self.brain[parts.STATUS]
        ended = protocol.STATES[status[parts.ENDED] or protocol.TIMEOUT]
        trace = self.trace()
        stop = MISHAPS[self.body["contact"]] or ended
        run = score(self.setup, trace, stop, self.rover.body.radius_m)
        if self.setup.errand:
            run = replace(run, beliefs=self._beliefs[: len(trace)].copy())
        steps = int(self.brain[parts.EPISODE][pilot.STEPS])
        return replace(run, steps=steps) if self.setup.task else run
