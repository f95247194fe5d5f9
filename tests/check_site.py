"""The built site and the reports, in Chromium at the widths of a phone and a laptop. `make test-site` runs this."""

import inspect
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright
from test_report import parse, partial_run

import arasent
from arasent.cli import app
from arasent.core.notebooks import project_notebooks
from arasent.models.kinds import KINDS

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_docs/html"
PHONE, LAPTOP = 390, 1366
CHECKS = ["links", "overflow", "unlabelled", "undescribed", "misordered", "rawLatex"]
TFIDF, DEMO_REPORT = "nbs/1_siarasent/04_tfidf.html", "the demo's report"


def read(name):
    return parse((SITE / name).read_text("utf-8"))


def path_of(address):
    return Path(url2pathname(urlsplit(address).path))


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        tab.add_init_script(path=Path(__file__).with_suffix(".js"))
        yield tab


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    demo = tmp_path_factory.mktemp("demo")
    partial_run(demo, profile="demo")
    built = {path.relative_to(SITE).as_posix(): path for path in SITE.rglob("*.html")}
    return built | {DEMO_REPORT: demo / "report.html"}


def look(tab, path, damage=""):
    "The faults, links and anchors of a page, with every fold open. `damage` is a script to run first."
    tab.set_viewport_size({"width": PHONE, "height": 800})
    tab.goto(path.as_uri())
    tab.evaluate(f"() => {{ document.querySelectorAll('details').forEach((fold) => fold.open = true); {damage} }}")
    seen = tab.evaluate("checks.look()")
    tab.set_viewport_size({"width": LAPTOP, "height": 800})
    seen["overflow"] += tab.evaluate("checks.overflow()")
    return seen


def broken_links(links, anchors):
    "The links that lead to no file, or to no anchor of a page. `anchors` holds those of each page."
    broken = []
    for link in set(links):
        target, anchor = path_of(link), unquote(urlsplit(link).fragment)
        if not target.is_file() or (anchor and anchor not in anchors.get(target, ())):
            broken.append(link)
    return broken


@pytest.fixture(scope="module")
def seen(tab, pages):
    return {name: look(tab, path) for name, path in pages.items()}


@pytest.fixture(scope="module")
def anchors(seen, pages):
    return {pages[name]: set(page["anchors"]) for name, page in seen.items()}


def faults(page, check, anchors):
    return broken_links(page["links"], anchors) if check == "links" else page[check]


@pytest.mark.parametrize("check", CHECKS)
def test_no_page_has_the_fault(seen, anchors, check):
    found = [f"{name}: {fault}" for name, page in seen.items() for fault in faults(page, check, anchors)[:3]]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("check", "name", "damage"),
    [
        ("links", TFIDF, "$('.next-page').href = 'gone.html'"),
        ("links", TFIDF, "$('.next-page').href += '#gone'"),
        ("links", TFIDF, "$('article img').src = 'gone.png'"),
        ("links", DEMO_REPORT, "$('nav a').href = '#gone'"),
        ("overflow", TFIDF, "$('article p').style.width = '400px'"),
        ("overflow", TFIDF, "$('article p').style.width = '400px'; $('article').style.overflow = 'hidden'"),
        ("overflow", TFIDF, "$('article p').style.width = 'calc(300vw - 900px)'"),  # on a laptop only
        ("overflow", DEMO_REPORT, "$('figure:has(img)').style.minWidth = '400px'"),
        ("unlabelled", TFIDF, "$('.cell:has(table) .toy').remove()"),
        ("unlabelled", TFIDF, "$('.cell:has(img) .toy').style.display = 'none'"),
        ("unlabelled", TFIDF, "$('.cell:has(img) .toy').textContent = $('.recorded').textContent"),
        ("unlabelled", DEMO_REPORT, "$('figure mark').remove()"),
        ("undescribed", TFIDF, "$('article img').alt = ''"),
        ("misordered", TFIDF, "document.querySelectorAll('bdi').forEach((one) => one.replaceWith(one.textContent))"),
        ("rawLatex", TFIDF, r"$('mi').textContent = '\\unknown'"),
    ],
)
def test_each_check_can_fail(tab, pages, seen, anchors, check, name, damage):
    damaged = look(tab, pages[name], f"const $ = (selector) => document.querySelector(selector); {damage}")
    assert len(faults(damaged, check, anchors)) > len(faults(seen[name], check, anchors))


def test_next_leads_through_every_page_and_previous_leads_back(seen, pages):
    walked = [SITE / "index.html"]
    by_path = {pages[name]: page for name, page in seen.items()}
    while following := by_path[walked[-1]]["next"]:
        assert path_of(by_path[path_of(following)]["previous"]) == walked[-1]
        walked.append(path_of(following))
    sources = [*(notebook.path for notebook in project_notebooks()), *ROOT.glob("docs/**/*.md")]
    assert {SITE / path.relative_to(ROOT).with_suffix(".html") for path in sources} < set(walked)


def test_every_exported_cell_is_shown(seen):
    for notebook in project_notebooks():
        shown = seen[notebook.path.relative_to(ROOT).with_suffix(".html").as_posix()]["code"]
        assert set(notebook.exports.values()) <= set(shown), notebook.path


def test_the_home_page_has_the_install_command_and_the_report():
    home = read("index.html")
    assert "pip install ." in home.article.text and home.select('a[href="report.html"]')
    assert read("report.html").select(".headlines .verdict")


@pytest.mark.parametrize("name", [name for name in dir(arasent) if inspect.isfunction(getattr(arasent, name))])
def test_the_reference_has_each_functions_true_signature(name):
    section = read("reference/python.html").find(id=f"arasent-{name.replace('_', '-')}")
    namespace = dict(getattr(arasent, name).__globals__)
    exec(f"{section.pre.text.strip()}: ...", namespace)
    shown, true = (str(inspect.signature(function)) for function in (namespace[name], getattr(arasent, name)))
    assert re.sub(r"0x\w+", "", shown) == re.sub(r"0x\w+", "", true)  # a default function prints its address


def test_the_reference_has_every_option_and_kind():
    commands = read("reference/commands.html")
    for name in (name for name in app if not name.startswith("-")):
        shown = re.findall(r"--[\w-]+", commands.find(id=f"arasent-{name}").text)
        arguments = app[name].assemble_argument_collection() if app[name].default_command else []
        options = {argument.name for argument in arguments if argument.show and argument.name.startswith("--")}
        assert options <= set(shown), name
    assert {code.text for code in read("reference/kinds.html").select("td:first-child code")} == set(KINDS)
