import json
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest

from penchant import InvalidInput, experiments
from penchant.experiments import Chart, Estimate, Report, Series, Table

MARKUP = '<script>alert("x")</script><img src=x>'


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, text):
        self.texts.append(text)


def report(text="plain"):
    rows = {text: {"figure": Estimate(0.5, 0.25, 0.75), text: text}, "other": {"figure": float("nan")}}
    charts = [
        Chart(text, [Series(text, [(text, Estimate(1.0, 0.5, 2.0))])], text, text, "bars", note=text),
        Chart(text, [Series(text, [(0.1, 0.2), (0.9, Estimate(None))])], diagonal=True),
        Chart("empty", [Series("nothing", [])]),
    ]
    table = Table(text, rows, text, text)
    return Report("trial", {text: text, "n": np.int64(3)}, [table], charts, [text], text)


def test_saves_strict_versioned_json_and_one_page(tmp_path):
    report().save(tmp_path / "new")
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["trial.html", "trial.json"]
    saved = json.loads((tmp_path / "new" / "trial.json").read_text(), parse_constant=pytest.fail)
    assert (saved["format"], saved["settings"]["n"]) == (1, 3)
    assert saved["tables"][0]["rows"]["plain"]["figure"] == {"value": 0.5, "low": 0.25, "high": 0.75}
    assert saved["tables"][0]["rows"]["other"]["figure"] is None


def test_the_page_loads_nothing_and_text_stays_text():
    page = Tags(report(MARKUP).to_html())
    assert page.tags == Tags(report().to_html()).tags
    assert {"svg", "path", "text", "table"} <= page.tags
    assert all(link.startswith("#") for link in page.links)
    assert MARKUP in page.texts
    assert "0.250 to 0.750" in page.texts


@pytest.mark.parametrize(("bars", "slanted"), [(3, 0), (12, 12)])
def test_crowded_bars_slant_their_labels_and_keep_them_as_text(bars, slanted):
    labels = [f"<img>{number}" for number in range(bars)]
    chart = Chart("many", [Series("share", [(label, 0.5) for label in labels])], kind="bars")
    html = Report("trial", {}, [Table("none", {})], [chart]).to_html()
    assert html.count("rotate(-22") == slanted
    assert set(labels) <= set(Tags(html).texts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["$5 to $10", "$\\nothing$", "東京", "a\ud800"])
def test_a_chart_shows_any_text_as_written(text):
    chart = Chart("prices", [Series("share", [(text, 0.5)])], y=text, kind="bars")
    page = Tags(Report("trial", {}, [], [chart]).to_html())
    assert page.texts.count(text.encode(errors="backslashreplace").decode()) == 2


def test_the_page_is_the_same_under_any_style_and_leaves_it_alone():
    page = report().to_html()
    with matplotlib.rc_context({"font.size": 30}):
        assert report().to_html() == page
        assert matplotlib.rcParams["font.size"] == 30


def test_unknown_names_get_suggestions():
    with pytest.raises(InvalidInput, match="'plain'"):
        report()["plan"]
    with pytest.raises(InvalidInput, match="'other'"):
        report()["plain"]["othe"]
    with pytest.raises(InvalidInput, match="'calibration'"):
        experiments.load("callibration")


def test_a_folder_that_cannot_be_made_is_a_typed_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="Cannot write"):
        report().save(tmp_path / "file")


def test_bars_that_are_all_zero_get_no_negative_axis():
    chart = Chart("Overruled", [Series("share", [("gate", Estimate(0.0, 0.0, 0.0))])], kind="bars")
    assert "\N{MINUS SIGN}" not in Report("requests", {}, [], [chart]).to_html()
