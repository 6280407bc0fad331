"""A report as one HTML page, which loads nothing and runs no script."""

from html import escape

from penchant.experiments.plots import colour, plot
from penchant.experiments.report import Cell, Chart, Report, Table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; margin: 0 auto;
  max-width: 68rem; padding: 1.5rem 1.25rem 4rem }
h1 { margin-bottom: .25rem } h2 { font-size: 1.15rem; margin: 2.25rem 0 .5rem }
p, li { max-width: 52rem } .note { color: #566070; font-size: .9rem; margin: .5rem 0 }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .75rem; border-bottom: 1px solid #e1e5ea; text-align: right; vertical-align: top }
thead th { border-bottom: 2px solid #1c2430; vertical-align: bottom }
th:first-child, .text { text-align: left } tbody th { font-weight: 500 }
.text { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 6rem }
td small { display: block; color: #6b7584; font-size: .72rem; white-space: nowrap }
.charts { display: grid; gap: 0 2rem;
  grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
figure { margin: 0 } svg { width: 100%; font-size: 12px; overflow: visible } svg text { fill: #3c4656 }
.legend { font-size: .85rem } .legend span { margin-right: 1rem; display: inline-block }
.legend i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; border-radius: 2px }
"""


def page(report: Report) -> str:
    title = escape(f"Penchant: {report.name}")
    tables = [_table(table) for table in report.tables]
    notes = "".join(f"<li>{escape(note)}</li>" for note in report.notes)
    settings = Table("Settings", {name: {"value": str(value)} for name, value in report.settings.items()})
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
            f"<p>{escape(report.summary)}</p>",
            '<p class="note">Small figures, whiskers and bands are 95% bootstrap intervals over users, '
            "or over cases where each stands alone.</p>",
            *tables[:1],
            f'<div class="charts">{"".join(map(_figure, report.charts))}</div>',
            *tables[1:],
            f"<h2>Notes</h2><ul>{notes}</ul>" if notes else "",
            _table(settings),
            "</body></html>\n",
        ]
    )


def _table(table: Table) -> str:
    columns = table.columns
    texts = {name for row in table.rows.values() for name, cell in row.items() if isinstance(cell, str)}
    align = {name: ' class="text"' if name in texts else "" for name in columns}
    head = "".join(f"<th{align[name]}>{escape(name)}</th>" for name in columns)
    body = "".join(
        f"<tr><th>{escape(label)}</th>"
        + "".join(f"<td{align[name]}>{_cell(table, row.get(name))}</td>" for name in columns)
        + "</tr>\n"
        for label, row in table.rows.items()
    )
    return (
        f'<h2>{escape(table.title)}</h2><div class="scroll"><table>'
        f"<thead><tr><th>{escape(table.header)}</th>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        + _note(table.note)
    )


def _cell(table: Table, cell: Cell) -> str:
    value, interval = table.text(cell)
    return escape(value) + (f"<small>{interval}</small>" if interval else "")


def _figure(chart: Chart) -> str:
    legend = "".join(
        f'<span><i style="background:{colour(place)}"></i>{escape(series.name)}</span>'
        for place, series in enumerate(chart.series)
    )
    return (
        f"<figure><h2>{escape(chart.title)}</h2>{plot(chart)}"
        f'<figcaption><div class="legend">{legend}</div>{_note(chart.note)}</figcaption></figure>'
    )


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>' if text else ""
