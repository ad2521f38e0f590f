"""One self-contained HTML page."""

import base64
import html
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from critscale.report.figures import Drawing, drawings
from critscale.report.methods import methods
from critscale.report.tables import as_csv
from critscale.study.result import Result


def report_html(result: Result, figures: Sequence[Drawing]) -> str:
    environment = Environment(loader=PackageLoader("critscale.report", "."), autoescape=True, undefined=StrictUndefined)
    shown = [
        {
            "name": drawing.name,
            "caption": drawing.caption,
            "svg": base64.b64encode(drawing.as_bytes("svg")).decode(),
            "csv": base64.b64encode(as_csv(result.tables[drawing.name])).decode(),
        }
        for drawing in figures
    ]
    return environment.get_template("report.html.jinja").render(result=result, figures=shown, methods=methods(result))


def notebook_html(result: Result) -> str:
    """In a frame, which keeps the page's style out of the notebook."""
    page = html.escape(report_html(result, drawings(result)))
    return f'<iframe srcdoc="{page}" style="width:100%;height:900px;border:0"></iframe>'
