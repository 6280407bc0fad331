"""A report as one HTML page, which loads nothing and runs no script."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from penchant.experiments.plots import colour, plot
from penchant.experiments.tables import Chart, Table

_TEMPLATES = Environment(
    loader=PackageLoader("penchant.experiments"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def page(
    name: str,
    summary: str,
    tables: Sequence[Table],
    charts: Sequence[Chart],
    notes: Sequence[str],
    settings: Table,
) -> str:
    """Render ``templates/report.html``, which escapes all of the report's text."""
    return _TEMPLATES.get_template("report.html").render(
        title=name,
        summary=summary,
        tables=tables,
        charts=charts,
        notes=notes,
        settings=settings,
        plot=plot,
        colour=colour,
        text_columns=_text_columns,
    )


def _text_columns(table: Table) -> set[str]:
    """Find the columns that hold text, and are therefore set flush left."""
    return {name for row in table.rows.values() for name, cell in row.items() if isinstance(cell, str)}
