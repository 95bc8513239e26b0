"""Results as one HTML file that works offline."""

from trundle.report.page import write_report
from trundle.report.results import Results, training_results
from trundle.report.saved import read_results, sources

__all__ = [
    "Results",
    "read_results",
    "sources",
    "training_results",
    "write_report",
]
