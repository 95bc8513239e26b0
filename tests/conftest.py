import json
from dataclasses import dataclass

import platformdirs
import pytest

from trundle.cli import app
from trundle.grounds import load_ground
from trundle.link.board import Board
from trundle.policy import load_policy
from trundle.rover import load_rover
from trundle.virtual.board import VirtualBoard
from trundle.virtual.provision import provision


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps tests away from the user's saved policies, and from any board on USB."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda _: folder)
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    monkeypatch.delenv("TRUNDLE_PORTS", raising=False)
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Exit status 2, and one line that holds all these words."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        assert all(str(word) in self.err for word in words), self.err
        return True


@pytest.fixture
def trundle(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        return Outcome(app.run([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def built_in():
    """The rover that `make_board` deploys, unless it is told another."""
    return "reference"


@pytest.fixture
def default(built_in):
    return load_policy("default", load_rover(built_in))


@pytest.fixture
def make_board(tmp_path_factory, built_in):
    """Makes greeted virtual boards with the firmware and `default` on them."""
    worlds = []

    def make(ground="empty", *, deployed=None, rover=None, viper=True, policy="default", **options):
        flash, deployed = tmp_path_factory.mktemp("flash"), deployed or built_in
        provision(flash, deployed, options.get("interpreter"), viper)
        world = VirtualBoard(
            flash, load_ground(ground), rover=rover or load_rover(deployed), **options
        )
        worlds.append(world)
        board = Board(world)
        if policy:
            board.push(load_policy(policy, load_rover(deployed)))
        return board

    yield make
    for world in worlds:
        world.close()
