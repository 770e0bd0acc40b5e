import csv
import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from hepatica.core import Curves, Slices
from hepatica.report import page
from hepatica.report._wording import amount
from hepatica.report.page import Figure, Line, Number, Page, Section, Table

MARKUP = '<script>alert(1)</script> $x^2$ & "q"'


def page_of(*blocks, **options):
    return Page("Title", [Section("only", "Only", blocks)], **options)


def chart(label="curve"):
    return page.line_chart([Line(label, [0, 1], [0, 1])], x_label="x")


def svg_texts(picture):
    root = ElementTree.fromstring(picture.content)
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture.content)).convert("RGB")).astype(int)


@pytest.mark.parametrize(
    ("number", "written"),
    [
        (Number(0.784, 0.68, 0.862), "0.78 (0.68 to 0.86)"),
        (Number(-0.031, -0.1, 0.02, "+.2f"), "−0.03 (−0.10 to +0.02)"),
        (Number(0.975, spec=".1%"), "97.5%"),
        (Number(-0.001, spec="+.2f"), "0.00"),
        (Number(None), "–"),
        (Number(float("nan"), 0, 1), "–"),
    ],
)
def test_numbers_are_written_with_their_intervals(number, written):
    assert str(number) == written


def test_text_stays_text_in_every_block(parse):
    blocks = [
        page.Lead(MARKUP, [page.Fact(MARKUP, MARKUP, MARKUP)], [MARKUP]),
        page.Paragraph(MARKUP, MARKUP),
        page.Row([page.Note(MARKUP), page.Items([MARKUP]), page.Formula([MARKUP])]),
        page.Details(MARKUP, [Figure(MARKUP, MARKUP, chart(MARKUP), caption=MARKUP)]),
        Table("t", MARKUP, [MARKUP] * 2, [MARKUP, [MARKUP, page.Tag(MARKUP)]], caption=MARKUP),
    ]
    html = parse(page.render(Page(MARKUP, [Section("s", MARKUP, blocks)], subtitle=MARKUP)))
    assert html.count("script") == 0
    assert html.text.count(MARKUP) == 25


@given(st.text(max_size=12))
@example("$\\frac$")
@example("_hidden")
@example("a\x00b")
@example("肝硬変")
@example("1.23456")
def test_any_label_is_drawn_as_itself(label):
    shown = page.plain(label)
    pictures = [chart(label), page.interval_chart([(label, Number(1))], width=740)]
    assert all(shown in svg_texts(picture) for picture in pictures) or not shown


def test_a_page_is_one_file_that_fetches_nothing(parse):
    html = parse(page.render(page_of(Figure("f", "F", [chart(), page.raster(np.eye(4))]))))
    references = html.values("src") + html.values("href") + html.values("xlink:href")
    assert references and all(reference.startswith(("#", "data:")) for reference in references)
    assert "url(" not in page.stylesheet() and "@import" not in page.stylesheet()
    assert "not a medical device" in html.text


def test_a_users_matplotlib_settings_neither_change_a_chart_nor_are_changed():
    usual = chart()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        assert chart() == usual
        assert matplotlib.rcParams["font.size"] == 30


def test_simulated_pages_say_so():
    assert "Simulated data" in page.render(page_of(simulated=True))
    assert "Simulated data" not in page.render(page_of())


def test_tables_are_exported_unrounded_and_whole(tmp_path):
    rows = [["a", Number(0.12345, 0.1, 0.2), 1200], "Group", ["=1+1", Number(None), None]]
    shown = page_of(Table("scores", "Scores", ["Model", "AUROC", "Cases"], rows, shown=1))
    page.write_exhibits(shown, tmp_path)
    with (tmp_path / "tables/scores.csv").open(encoding="utf-8-sig") as file:
        header, first, group, last = csv.reader(file)
    assert header == ["Model", "AUROC", "AUROC low", "AUROC high", "Cases"]
    assert first == ["a", "0.12345", "0.1", "0.2", "1200"]
    assert group[0] == "Group"
    assert last[0].endswith("=1+1") and not last[0].startswith("=") and not any(last[1:])
    assert "The first 1 of 3 rows" in page.render(shown)


def test_each_panel_is_exported_as_a_file(tmp_path):
    page.write_exhibits(
        page_of(Figure("a", "A", chart()), Figure("b", "B", [chart()] * 2)), tmp_path
    )
    assert sorted(path.name for path in tmp_path.glob("figures/*")) == [
        "a.svg",
        "b-1.svg",
        "b-2.svg",
    ]


def test_an_outline_follows_the_mask_and_leaves_its_inside_bare():
    mask = np.zeros((10, 10), int)
    mask[2:5, 3:8] = 1
    drawn = pixels(page.raster(np.zeros((10, 10)), outlines=[(mask, "red")], width=100))
    rows, columns = np.nonzero(drawn[..., 0])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (20, 49, 30, 79)
    assert not drawn[25:45, 35:75].any()


def test_slices_are_drawn_to_scale_where_the_reference_lies_even_if_it_was_missed():
    empty, truth = np.zeros((5, 8, 8)), np.zeros((5, 8, 8), int)
    truth[3, 2:6, 2:6] = 1
    bare, outlined, _ = page.draw(Slices("", empty, 0 * truth, empty, (5.0, 0.5, 1.0), truth))
    assert bare.label == "Slice 4 of 5"
    assert pixels(bare).shape[:2] == (116, 232)
    assert pixels(outlined).any() and not pixels(bare).any()


def test_curves_are_drawn_with_their_names():
    times = np.arange(5.0)
    (picture,) = page.draw(Curves("Clip", times, {"Lesion": times, "Liver": -times}))
    assert {"Lesion", "Liver", "Time (s)"} <= set(svg_texts(picture))


def test_charts_on_one_page_share_no_id_and_find_their_own(parse):
    html = parse(page.render(page_of(Figure("f", "F", [chart("one"), chart("other")]))))
    ids = html.values("id")
    assert len(set(ids)) == len(ids)
    used = [link[1:] for link in html.values("xlink:href")]
    used += [link[5:-1] for link in html.values("clip-path")]
    assert used and set(used) <= set(ids)


@pytest.mark.parametrize("corner", [0, 40, 86])
def test_a_small_lesion_is_shown_closer_up_and_whole(corner):
    empty, mask = np.zeros((1, 90, 90)), np.zeros((1, 90, 90), int)
    mask[0, corner : corner + 4, corner : corner + 4] = 1
    _, outlined, _ = page.draw(Slices("", empty, mask, empty, (1.0, 1.0, 1.0)))
    extent = np.ptp(np.argwhere(pixels(outlined).any(axis=2)), axis=0) + 1
    assert extent == pytest.approx([3 * 4 * 232 / 90] * 2, abs=1)


def test_a_log_axis_spans_the_data_in_powers_of_ten():
    picture = page.line_chart([Line("", [2, 40_000], [0.3, 0.4])], x_log=True, x_spec=",g")
    assert {"10", "100", "1,000", "10,000"} <= set(svg_texts(picture))
    assert "1" not in svg_texts(picture)


def test_a_year_has_no_thousands_mark():
    assert list(map(amount, np.array([1995, 25000, 0.01234]))) == ["1995", "25,000", "0.0123"]
