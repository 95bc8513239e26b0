"""`python -m benchmarks` measures speed and memory. Give names to run only those sections."""

import sys

from benchmarks import board, driving, errands, evolving, floors, host, lab, release

SPEED = (
    host.simulator,
    host.classifiers,
    host.environments,
    host.cores,
    host.large_map,
    host.scaling,
    host.start_up,
    release.beside_release,
    lab.saving,
    lab.ranking,
    board.instructions,
    board.thinking,
    board.interpreter_time,
    board.heap,
    board.reflex_delay,
    driving.pace,
)
QUALITY = (
    driving.default,
    driving.rovers,
    driving.each_rule,
    driving.seeds,
    driving.agreement,
    floors.rough,
    floors.stuck,
    floors.cliffs,
    floors.first_tries,
    errands.homes,
    errands.mishaps,
    errands.shut_doors,
    evolving.from_random,
    evolving.credit_rules,
)


def main(names: list[str]) -> None:
    sections = {section.__name__: section for section in SPEED + QUALITY}
    if not sections.keys() >= set(names):
        sys.exit(f"The sections are: {' '.join(sections)}")
    for section in [sections[name] for name in names] or SPEED:
        print(f"\n[{section.__name__}]")
        for line in section():
            print(line, flush=True)


main(sys.argv[1:])
