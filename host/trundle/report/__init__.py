"""Every picture and page. `write_report` makes one HTML file that works offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trundle.report.page import write_report
    from trundle.report.results import Results

__all__ = ["Results", "write_report"]


def __getattr__(name: str) -> Any:
    """These two bring in the simulator, which drawing a ground does not need."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("trundle.report.page"), name)
