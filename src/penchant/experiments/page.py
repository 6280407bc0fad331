"""A report as one HTML page, which loads nothing and runs no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from penchant.experiments.plots import colour, plot
from penchant.experiments.report import Report, Table

_TEMPLATES = Environment(
    loader=PackageLoader("penchant.experiments"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def page(report: Report) -> str:
    """Render ``templates/report.html``, which escapes all of the report's text."""
    settings = Table("Settings", {name: {"value": str(value)} for name, value in report.settings.items()})
    return _TEMPLATES.get_template("report.html").render(
        report=report, settings=settings, plot=plot, colour=colour, text_columns=_text_columns
    )


def _text_columns(table: Table) -> set[str]:
    """Find the columns that hold text, and are therefore set flush left."""
    return {name for row in table.rows.values() for name, cell in row.items() if isinstance(cell, str)}
