"""What every test shares: a home of its own, and seeded property tests."""

from hypothesis import settings

settings.register_profile(
    "trundle", derandomize=True, database=None, deadline=None, max_examples=100
)
settings.load_profile("trundle")


def pytest_addoption(parser):
    bench = parser.getgroup("hil_tests")
    bench.addoption("--port", default="virtual", help="The board for hil_tests.")
    bench.addoption("--on-stand", action="store_true", help="It is a whole rover, wheels lifted.")
    bench.addoption("--bare", action="store_true", help="Treat the virtual board as a bare one.")
    bench.addoption("--rover", help="The rover on the virtual board.")
    bench.addoption("--results", default="hil-results", help="Where the transcripts go.")
    bench.addoption("--soak-minutes", type=float, default=5, help="Simulated time for the soak.")
