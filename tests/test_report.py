"""The report, the plot of the headlines, and the formats of a table."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from arasent.core.folders import recorded_dir
from arasent.experiments.recorder import Recorder
from arasent.experiments.settings import Settings
from arasent.report import page
from arasent.report.changes import changed_settings
from arasent.report.findings import Finding, Run, findings_of
from arasent.report.headlines import read_headlines
from arasent.report.papers import paper_of, papers, read_toml
from arasent.report.parameters import profiles, resolve
from arasent.report.records import read_records
from arasent.report.runs import rebuild_run
from arasent.report.scorecard import build_scorecard
from arasent.report.tables import flatten, read_cells, to_csv, to_latex, to_markdown

CLASSIFIERS = "1_siarasent/06_classifiers"
AWKWARD = ["<script>alert(1)</script>", "=1+1", "-2+cmd|' /C calc'!A0", "{{ 7 * 7 }}", "[a](b) *c* $d$", "جيد 5 😍"]
JUDGED = ["agrees", "higher", "lower", "reproduced", "explained", "contradicted", "supported", "unsupported"]


def parse(html):
    return BeautifulSoup(html, "html.parser")


def partial_run(folder, **changes):
    "A run of one recorded section, with some fields of its record changed."
    record = read_records(recorded_dir())[CLASSIFIERS] | changes
    for name in record["files"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(recorded_dir() / name, folder / name)
    (folder / "sections").mkdir(exist_ok=True)
    (folder / "sections/one.json").write_text(json.dumps(record))
    rebuild_run(folder)
    return parse((folder / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def recorded_page(tmp_path_factory):
    "The recorded run's report, written where nothing beyond the base install can be imported."
    path = tmp_path_factory.mktemp("report") / "report.html"
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "IPython", "nbformat", "papermill"]))
from arasent.cli import main
assert main(["report", "-o", {str(path)!r}]) == 0 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    return path


@pytest.fixture(scope="module")
def report(recorded_page):
    return parse(recorded_page.read_text("utf-8"))


def test_each_paper_opens_with_its_citation_and_verdicts(report):
    committed = pd.read_csv(recorded_dir() / "headlines.csv")
    assert committed.paper.nunique() == 5
    for paper in filter(read_headlines, papers()):
        opening = report.find(id=f"{paper.name}-verdicts")
        assert opening.h3.text == paper.title and opening.cite.text == paper.citation
        assert opening.find_next(id="scorecard")
        rows = [claim.tr for claim in opening.select("tbody")]
        expected = committed[committed.paper == paper.name]
        assert [row.select_one(".verdict").text for row in rows] == expected.verdict.tolist()
        assert [row.code.text for row in rows] == expected.notebook.tolist()


def test_the_page_is_whole_and_self_contained(report):
    anchors = [tag["id"] for tag in report.select("[id]")]
    assert len(anchors) == len(set(anchors))
    assert {link["href"] for link in report.select("[href]")} <= {f"#{anchor}" for anchor in anchors}
    assert all(tag["src"].startswith("data:image/png") and tag["alt"] for tag in report.select("[src]"))
    assert len(report.select("img")) >= len(list(recorded_dir().glob("*/figures/*.png"))) > 30
    assert not [cell.text for cell in report.select("td") if re.match(r"'[-+=@]", cell.text)]


def test_exhibits_come_in_the_papers_order_and_long_ones_fold(report):
    titles = [heading.text.partition(".")[0] for heading in report.select('.exhibit[id^="siarasent-"] h3')]
    assert titles.pop(3) == "Table 3 every emoji"  # another reading stands beside its table
    assert titles[:17] == [f"Table {n}" for n in range(1, 10)] + [f"Figure {n}" for n in range(1, 9)]
    folded = {
        (len(table.select("tr")) > 21, bool(table.find_parent("details"))) for table in report.select("figure table")
    }
    assert folded == {(True, True), (False, False)}
    links = report.select_one('tbody[data-words="SiAraSent Table 2"] .group').select("a")
    assert {"#siarasent-table-2.csv", "#siarasent-figure-6.png"} <= {link["href"] for link in links}


def test_no_tally_mixes_in_stand_ins(report):
    claims = pd.read_csv(recorded_dir() / "scorecard.csv").query("paper == 'siarasent' and verdict != 'not-run'")
    claims = claims.dropna(subset="claimed")
    own, _, others = report.select_one(".card .tally").text.partition("On stand-ins: ")
    counts = {verdict: int(count) for count, verdict in re.findall(r"(\d+) ([a-z-]+)", own)}
    assert counts == claims[claims.stand_ins.isna()].verdict.value_counts().to_dict()
    assert others.startswith(f"{claims.stand_ins.notna().sum()}.")


@pytest.mark.parametrize(
    ("changes", "notice", "mark"),
    [
        ({"profile": "demo"}, "This is the demo", "Demo: not a result."),
        ({"edited": "abc"}, "edited code", "Edited code."),
    ],
)
def test_the_demo_and_edited_code_give_no_verdicts(tmp_path, changes, notice, mark):
    report = partial_run(tmp_path, **changes)
    assert notice in report.select_one(".notice").text and "arasent report" in report.select_one(".notice").text
    assert not report.select(".verdict") and not (tmp_path / "headlines.png").exists()
    assert {figure.mark.text for figure in report.select("figure")} == {mark}
    for name, instead in (("scorecard.csv", "stand-in"), ("headlines.csv", "untestable")):
        verdicts = pd.read_csv(tmp_path / name).verdict
        assert instead in set(verdicts) and not verdicts.isin(JUDGED).any()


def test_a_partial_run_names_other_settings_and_redraws_its_plot(tmp_path):
    report = partial_run(tmp_path, settings={"seed": 0})
    before = (tmp_path / "headlines.png").read_bytes()
    assert "partial run" in report.title.text and "other settings" not in report.text
    assert report.select("#graph-verdicts .verdict.not-run") and report.select(
        "#siarasent-verdicts .reproduced, .explained"
    )
    report = partial_run(tmp_path, settings={"seed": 7})
    assert "seed was 7 and is now 0" in report.find(id="siarasent-cpu-settings").text
    assert all("Recorded with other settings" in figure.figcaption.text for figure in report.select("figure"))
    assert json.loads((tmp_path / "run.json").read_text())["other_settings"] == {
        CLASSIFIERS: [{"parameter": "seed", "recorded": "7", "present": "0"}]
    }
    assert any(finding.other_settings for finding in findings_of(Run(tmp_path), paper_of(CLASSIFIERS)))
    assert (tmp_path / "headlines.png").read_bytes() != before


@pytest.mark.parametrize("profile", profiles())
def test_a_fresh_record_has_no_other_settings(profile):
    for paper in papers():
        record = {"profile": profile, "overrides": {}, "settings": resolve(paper, profile, {})}
        assert changed_settings(record, paper) == []


def test_what_the_user_gave_is_not_another_setting():
    paper = paper_of("2_ensembles")
    settings = Settings(paper, "cpu", {"corpus": "mine.csv", "seed": 3})
    record = {"profile": "cpu", "overrides": settings.overrides, "settings": settings.values}
    assert changed_settings(record, paper) == []


def test_another_spelling_is_not_another_setting_but_a_refused_value_is():
    record = {"profile": "cpu", "overrides": {}, "settings": {"segment": "auto", "seed": "0", "rows": 5}}
    assert [str(change) for change in changed_settings(record, paper_of(CLASSIFIERS))] == ["rows was 5, now all"]


def test_a_toml_file_reads_as_it_now_is_whatever_a_caller_did(tmp_path):
    path = tmp_path / "paper.toml"
    path.write_text("[table]\nkey = 1")
    read_toml(path)["table"].pop("key")
    assert read_toml(path) == {"table": {"key": 1}}
    path.write_text("[table]\nkey = 2")
    assert read_toml(path) == {"table": {"key": 2}}


@pytest.mark.parametrize("profile", ["gpu", "paper"])
def test_a_committed_run_stands_beside_cpu(tmp_path, monkeypatch, profile):
    partial_run(tmp_path / profile, profile=profile)
    monkeypatch.setattr(page, "recorded_dir", lambda name: tmp_path / name)
    report = partial_run(tmp_path / "cpu")
    assert [name.text for name in report.find(id="siarasent-table-2.csv").select("b")] == ["cpu.", f"{profile}."]
    assert {"cpu: Verdict", f"{profile}: Verdict"} <= {name.text for name in report.select(".card thead th")}
    verdicts = [row.td.text.partition(":")[0] for row in report.select_one(".headlines tbody").select("tr")]
    assert verdicts == ["cpu", profile]


def test_a_users_text_stays_text_in_the_page(tmp_path):
    recorder = Recorder(CLASSIFIERS, Settings(paper_of(CLASSIFIERS), "quick"), tmp_path)
    recorder.table("labels", pd.DataFrame({AWKWARD[0]: AWKWARD}), AWKWARD[0], of=[])
    recorder.measure("table-2", AWKWARD[0], "rows", "published", 1, stand_ins=AWKWARD[:1], note=AWKWARD[0])
    recorder.finish()
    report = parse((tmp_path / "report.html").read_text("utf-8"))
    assert [cell.text for cell in report.select("figure td > bdi")] == AWKWARD
    assert len(report.select("script")) == 1
    assert [text.parent.name for text in report.find_all(string=re.compile("alert"))] == ["bdi"] * 6


def test_a_users_text_stays_text_in_each_format(tmp_path):
    cells = flatten(pd.DataFrame({"label": [*AWKWARD, "-8.8 (-9.4 to -8.1)", r"\input{x} 5% & #"]}))
    rendered = parse(MarkdownIt().enable("table").render(to_markdown(cells, "<i>")))
    assert [cell.text for cell in rendered.select("td")] == cells.label.tolist() and rendered.p.text == "<i>"
    assert "\\textbackslash{}input\\{x\\} 5\\% \\& \\# \\\\\n" in to_latex(cells, "")
    assert "\\caption{100\\%}\n\\begin{tabular}{l}\n\\toprule\nlabel \\\\\n" in to_latex(cells, "100%")
    (tmp_path / "table.csv").write_text(to_csv(cells), "utf-8")
    assert [cell for cell in pd.read_csv(tmp_path / "table.csv").label if cell[0] in "=-"] == ["-8.8 (-9.4 to -8.1)"]
    assert [row[0] for row in read_cells(tmp_path / "table.csv")[1:]] == cells.label.tolist()


def test_no_p_value_prints_as_zero(report):
    table = pd.DataFrame({"p": [0.0, 0.004], "p (Holm)": [0.0, 1e-20], "gap": [0.0, 0.5]})
    assert flatten(table).to_numpy().tolist() == [["< 1e-300", "< 1e-300", "0.00"], ["0.004", "1e-20", "0.50"]]
    key = ["siarasent", "section-6.4", "made up", "p"]
    measure = {"key": key, "protocol": "published", "value": [0.0, None, None], "stand_ins": [], "note": ""}
    assert build_scorecard([measure]).published.iloc[-1] > 0
    mcnemar = report.find(id="siarasent-mcnemar.csv")
    column = [name.text for name in mcnemar.select("th")].index("p")
    assert "0.00" not in {row.select("td")[column].text for row in mcnemar.select("tbody tr")}


PROBE = """<script>
for (const fold of document.querySelectorAll("details")) fold.open = true;
const width = document.documentElement.scrollWidth;
form.elements.verdict.value = "agrees";
form.elements.words.value = "siarasent table 2";
form.dispatchEvent(new Event("input"));
const shown = [...document.querySelectorAll(".row")].filter((row) => row.checkVisibility()).length;
parent.postMessage(JSON.stringify({ width, shown }), "*");
</script>"""
PHONE = """<script>onmessage = (event) => { document.title = event.data; };</script>
<iframe src="report.html" width="390" height="800"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_a_phone_and_filters_its_scorecard(recorded_page, tmp_path):
    (tmp_path / "report.html").write_text(recorded_page.read_text("utf-8") + PROBE, "utf-8")
    (tmp_path / "phone.html").write_text(PHONE)
    command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    command += ["--disable-component-update", f"--user-data-dir={tmp_path / 'browser'}", "--virtual-time-budget=5000"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root without it
    command += ["--dump-dom", (tmp_path / "phone.html").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180)
    seen = json.loads(parse(done.stdout).title.text)
    card = pd.read_csv(recorded_dir() / "scorecard.csv").query("paper == 'siarasent' and verdict == 'agrees'")
    mentions = card.note.str.contains("Table 2", na=False)
    assert seen["width"] <= 390 and seen["shown"] == ((card["item"] == "table-2") | mentions).sum() > 0


def test_no_recorded_table_has_an_escape_that_the_writer_would_not_add():
    for path in recorded_dir().glob("*/tables/*.csv"):
        escaped = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row if cell[:1] == "'"]
        if escaped:
            assert to_csv(pd.DataFrame({"cell": [cell[1:] for cell in escaped]})).count("\n'") == len(escaped), path


@pytest.mark.parametrize(("claimed", "shown"), [(0.98, "0.342 (-0.293 to 0.978)"), (0.9, "0.3 (-0.3 to 1.0)")])
def test_rounding_never_moves_a_claim_into_an_interval_that_excludes_it(claimed, shown):
    finding = Finding("", "", "gain", "published", claimed, 0.3423, -0.2934, 0.978, "", "", "", "", [])
    assert finding.ours_text == shown
