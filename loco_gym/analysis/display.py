"""Lay out a report for a terminal or a notebook."""

import base64
import io
from collections.abc import Iterator
from html import escape
from itertools import groupby

from rich import box
from rich.console import Console, Group
from rich.table import Column, Table
from rich.text import Text

from loco_gym.analysis.findings import Measure
from loco_gym.analysis.report import Report

_WIDTH = 100


def as_table(report: Report) -> Group:
    """Return the report for Rich to print."""
    table = Table(
        "Measure",
        Column("Value", justify="right", no_wrap=True),
        Column("Kind", no_wrap=True),
        "Meaning",
        box=box.HORIZONTALS,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for title, measures in _sections(report):
        table.add_row(Text(title, "bold"))
        for each in measures:
            meaning = Text.assemble(each.meaning, (f"\n{_note(each)}" * bool(each.note), "italic"))
            table.add_row(each.label, Text(str(each), "cyan"), each.kind, meaning)
        table.add_section()
    return Group(Text(_heading(report), "bold"), *map(Text, report.notes), "", table)


def as_text(report: Report) -> str:
    """Return the report as plain text."""
    text = io.StringIO()
    console = Console(file=text, width=_WIDTH, color_system=None, force_jupyter=False)
    console.print(as_table(report))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(report: Report) -> str:
    """Return the report as HTML, with its heat maps."""
    left = 'style="text-align: left"'
    parts = [f"<h3>{escape(_heading(report))}</h3>"]
    parts += [f"<p>{escape(note)}</p>" for note in report.notes]
    parts.append("<table>")
    for title, measures in _sections(report):
        parts.append(f'<tr><th colspan="4" {left}>{title}</th></tr>')
        parts += [
            f"<tr><td {left}>{each.label}</td><td><b>{each}</b></td><td {left}>{each.kind}</td>"
            f"<td {left}>{each.meaning} <i>{escape(_note(each))}</i></td></tr>"
            for each in measures
        ]
    parts.append("</table>")
    if report.board is not None and report.maps:
        picture = io.BytesIO()
        report.plot().savefig(picture, format="png")
        data = base64.b64encode(picture.getvalue()).decode()
        parts.append(f'<img alt="Heat maps" src="data:image/png;base64,{data}">')
    return "\n".join(parts)


def _heading(report: Report) -> str:
    return f"{report.title}, at γ = {report.gamma}"


def _note(measure: Measure) -> str:
    return f"Here, {measure.note}." if measure.note else ""


def _sections(report: Report) -> Iterator[tuple[str, Iterator[Measure]]]:
    return groupby(report.values(), lambda measure: measure.section)
