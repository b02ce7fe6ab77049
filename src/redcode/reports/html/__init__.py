"""The report as one HTML file that needs nothing else."""

from redcode.reports.html.page import Page, write_report

__all__ = ["Page", "write_report"]
