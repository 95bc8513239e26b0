"""One suite for three benches: the virtual board, a bare ESP32, and a rover on a stand."""

import re
from pathlib import Path

import platformdirs
import pytest

from hil_tests.benches import BareBench, StandBench, VirtualBench
from trundle import files
from trundle.connect import VIRTUAL, connect
from trundle.errors import TrundleError
from trundle.policy import load_policy


def pytest_runtest_setup(item):
    options = item.config.option
    if item.get_closest_marker("virtual_only") and (
        options.port != VIRTUAL or options.bare or options.on_stand
    ):
        pytest.skip("it injects a fault or needs the true pose")


@pytest.fixture(scope="session")
def connected(request, tmp_path_factory):
    """The board, whose policy is put back at the end. A real one must have been deployed to."""
    port = request.config.option.port
    with pytest.MonkeyPatch.context() as patch:
        if port == VIRTUAL:
            home = tmp_path_factory.mktemp("home")
            patch.setattr(platformdirs, "user_data_path", lambda _: home)
        try:
            with connect(port, rover=request.config.option.rover, fresh=True, unsafe=True) as board:
                if port == VIRTUAL:
                    board.push(load_policy("default", board.rover()))
                found = board.pull()
                yield board
                board.push(found)
                assert board.pull() == found
        except TrundleError as error:
            pytest.exit(str(error), 1)


@pytest.fixture
def board(connected, request):
    """Greeted anew, with the test's serial transcript written to the results folder."""
    lines = []
    connected.channel.transcript = lambda time_s, way, line: lines.append(
        f"{time_s:.4f} {way} {repr(line.rstrip())[2:-1]}\n"
    )
    connected.greet()
    yield connected
    connected.greet()
    name = re.sub(r"[^\w.-]+", "_", request.node.name)
    files.write(Path(request.config.option.results, "transcripts", f"{name}.txt"), "".join(lines))


@pytest.fixture(scope="session")
def default(connected):
    return load_policy("default", connected.rover())


@pytest.fixture
def bench(board, request):
    options = request.config.option
    if options.on_stand:
        return StandBench(board)
    return VirtualBench(board) if options.port == VIRTUAL and not options.bare else BareBench(board)
