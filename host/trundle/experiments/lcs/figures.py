"""The paper's Figures 5 to 8 redrawn, with progress beneath each, and where the runs end up."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trundle.experiments.lcs.claims import LCS, VARIANTS, Outcome, estimate
from trundle.grounds import load_ground
from trundle.grounds.ground import Floats
from trundle.report.plots import PATH, draw_ground

_PANELS = {
    "Fig. 5: population size": (LCS, "N = 50", "N = 150"),
    "Fig. 6: learning rate": (LCS, "eta = 0.1", "eta = 0.2"),
    "Fig. 7: against REINFORCE": (LCS, "REINFORCE"),
    "Fig. 8: a difficult ground": ("LCS, difficult", "REINFORCE, difficult"),
}
_POINTS = 30
_PATHS_SHOWN = 12


def experiments_figure(outcomes: dict[str, Outcome], title: str) -> Figure:
    figure = Figure(figsize=(13, 9), layout="constrained")
    figure.suptitle(title)
    steps, progress, paths = figure.subplots(3, len(_PANELS))
    for upper, lower, (heading, names) in zip(steps, progress, _PANELS.items(), strict=True):
        for name in names:
            _draw_running_mean(upper, outcomes[name].steps, name)
            _draw_running_mean(lower, outcomes[name].progress_m, name)
        upper.set_title(heading)
        upper.legend(fontsize="small")
    steps[0].set_ylabel("steps a cycle, so far")
    progress[0].set_ylabel("progress a cycle, so far (m)")
    pairs = [name for names in list(_PANELS.values())[2:] for name in names]
    for axes, name in zip(paths, pairs, strict=True):
        draw_ground(axes, load_ground(VARIANTS[name].ground))
        for path in outcomes[name].last_paths[:_PATHS_SHOWN]:
            axes.plot(path["x_m"], path["y_m"], color=PATH, lw=0.7, alpha=0.6)
        axes.set_title(f"{name}: the first runs' last cycles", fontsize="small")
    return figure


def _draw_running_mean(axes: Axes, values: Floats, label: str) -> None:
    cycles = np.unique(np.linspace(1, values.shape[1], _POINTS).astype(int))
    mean, low, high = np.transpose([estimate(values[:, :end].mean(axis=1)) for end in cycles])
    axes.plot(cycles, mean, label=label)
    axes.fill_between(cycles, low, high, alpha=0.18)
    axes.set_xlabel("cycle")
    axes.grid(visible=True, alpha=0.3)
