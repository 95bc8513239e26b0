import pytest

from tests.support.rovers import rover_with
from trundle.errors import InputError
from trundle.rover import load_rover
from trundle.rover.integers import core_setup, hardware_setup


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sensors.left.pin": 39}, "GPIO 39 is already sensors.left.pin"),
        ({"sensors.cross_left.pin": 18}, "already sensors.ahead_left.pin"),
        ({"motors.enable_pin": 7}, "flash"),
        ({"motors.enable_pin": 24}, "does not exist"),
        ({"motors.enable_pin": 1}, "serial link"),
        ({"motors.enable_pin": 37}, "input-only"),
        ({"motors.enable_pin": 14}, "high at boot"),
        ({"sensors.cross_left.trigger_pin": 12}, "strapping"),
        ({"encoders.left_pins": [32, 12]}, "strapping"),
        ({"board.button_pin": 37}, "pull-up"),
        ({"sensors.left.pin": 23}, "cannot measure"),
        ({"board.chip": "ESP32C3"}, "no hardware counter"),
        ({"sensors.left.trigger_pin": 12}, "takes no trigger_pin"),
        ({"sensors.left.reflex_m": None}, "needs a reflex_m"),
        ({"sensors.left.kind": "on-off"}, "needs a trip_m"),
        ({"sensors": {}}, "nothing would stop"),
        ({"encoders": None}, "could not tell how far it turns"),
        ({"encoders.left_pins": [32]}, "both have one"),
        ({"wheels.counts_per_turn": None}, "need wheels.counts_per_turn"),
        ({"body.length_m": 0.2}, "give radius_m for a round body"),
        ({"motors.left_pins": [25]}, "two pins each"),
        ({"motors.forward": ["low", "low"]}, "swap a motor"),
        ({"pace.ahead_m_s": 0.6}, "above wheels.top_speed"),
        ({"body.radius": 0.1}, "did you mean 'radius_m'"),
        ({"body.radius_m": 100}, "less than or equal"),
        ({"motors.driver": "l298"}, "use one of: tb6612, drv8833, l298n"),
    ],
)
def test_a_fault_is_named(changes, cause):
    with pytest.raises(InputError, match=f"rover.toml: .*{cause}"):
        rover_with(changes)


def test_a_strapping_pin_is_allowed_where_it_does_no_harm():
    assert rover_with({"motors.enable_pin": 12}).motors.enable_pin == 12


@pytest.mark.parametrize(
    ("driver", "pwm_hz"), [("TB6612", 20_000), ("drv8833", 20_000), ("l298n", 2000)]
)
def test_each_driver_has_its_frequency(driver, pwm_hz):
    assert hardware_setup(rover_with({"motors.driver": driver}))["motors"]["pwm_hz"] == pwm_hz


@pytest.mark.parametrize("name", ["reference", "eight-sonars", "kit"])
def test_a_sweep_reads_every_sensor_and_one_sonar_a_slot(name):
    rover = load_rover(name)
    schedule = core_setup(rover)["sensing"]["schedule"]
    sonars = sum((sensor.kind == "sonar") << number for number, sensor in rover.numbered.items())
    assert all((due & sonars).bit_count() == 1 for due in schedule)
    assert all(any(due >> sensor & 1 for due in schedule) for sensor in rover.numbered)
