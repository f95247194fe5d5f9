"""Sphinx's settings, equations as MathML, and the direction of Arabic text."""

import re

from bs4 import BeautifulSoup
from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

project = html_title = "arasent"
extensions = ["myst_nb"]
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["attrs_inline", "deflist", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
smartquotes = False  # they would turn the two hyphens of an option into a dash

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_copy_source = html_use_index = html_show_copyright = False
pygments_style, pygments_dark_style = "a11y-light", "a11y-dark"


def mathml(latex: str, display: str) -> str:
    r"An equation for the browser to set. latex2mathml lacks `\arg`, stretches a norm's bars, and crowds `\log`."
    equation = convert(re.sub(r"\\arg\b", r"\\operatorname{arg}", latex), display=display)
    equation = equation.replace("<mo>&#x02016;", '<mo stretchy="false">&#x02016;')
    return re.sub(r"<mi>(log|ln|exp|tanh)</mi>", r'<mo lspace="0.1em" rspace="0.17em">\1</mo>', equation)


def inline_math(writer: HTML5Translator, node: nodes.math) -> None:
    writer.body.append(mathml(node.astext(), "inline"))
    raise nodes.SkipNode


def block_math(writer: HTML5Translator, node: nodes.math_block) -> None:
    r"Equations that `\qquad` sets side by side can go on separate lines where the page is narrow."
    equations = [mathml(equation, "block") for equation in node.astext().split(r"\qquad")]
    writer.body.append(f'<div class="equations">{"".join(equations)}</div>')
    raise nodes.SkipNode


ARABIC = r"[\u0600-\u06ff\u0750-\u077f\ufb50-\ufdff\ufe70-\ufefc]"
NOT_IN_A_SENTENCE = r"\"'\n\[\]\\|{}"
SENTENCE = rf"(?<=[\"'])[^{NOT_IN_A_SENTENCE}A-Za-z]*{ARABIC}[^{NOT_IN_A_SENTENCE}]*(?=[\"'])"
WORDS = rf"{ARABIC}+(?:[ _]{ARABIC}+)*"
RIGHT_TO_LEFT = re.compile(f"({SENTENCE}|{WORDS})")


def isolate_arabic(body: str) -> str:
    """Wrap each quoted Arabic sentence, and each other run of Arabic words, in `<bdi>`.

    A browser would otherwise read `["first", "second"]` as one right-to-left run, and show the second string first.
    """
    page = BeautifulSoup(body, "html.parser")
    for text in page.find_all(string=re.compile(ARABIC)):
        is_whole_cell = text.parent is not None and text.parent.name in ("td", "th")  # site.css directs those
        if is_whole_cell or text.find_parent(["bdi", "math", "script", "style"]):
            continue
        pieces = RIGHT_TO_LEFT.split(text)  # the matches are at the odd places
        marked = [page.new_tag("bdi", string=piece) if place % 2 else piece for place, piece in enumerate(pieces)]
        text.replace_with(*marked)
    return str(page)


def finish_page(app: Sphinx, name: str, template: str, context: dict[str, str], tree: nodes.document | None) -> None:
    if "body" in context:
        context["body"] = isolate_arabic(context["body"])


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (inline_math, None), (block_math, None))
    app.connect("html-page-context", finish_page)
