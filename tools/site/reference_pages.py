"""The reference, written from the code at each build: public names, commands and kinds."""

import ast
import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable

import nbformat

import arasent
from arasent.cli import app
from arasent.core.folders import notebooks_dir
from arasent.core.notebooks import project_notebooks
from arasent.models.classical import make_classifier
from arasent.models.kinds import _KINDS, make_model

NOTEBOOKS = {notebook.module: notebook.path for notebook in project_notebooks() if notebook.module}
type Public = Callable[..., object]


def python_block(code: str) -> str:
    return f"```python\n{code.strip()}\n```"


def signature(function: Public) -> str:
    "The lines that open a function's definition, as they are written."
    source = textwrap.dedent(inspect.getsource(function))
    definition = ast.parse(source).body[0]
    assert isinstance(definition, ast.FunctionDef)
    return "\n".join(source.splitlines()[definition.lineno - 1 : definition.body[0].lineno - 1]).removesuffix(":")


def parameter_list(text: str) -> str:
    "Lines of the form `names : meaning`, as a definition list."
    entries = [line.partition(" : ") for line in re.sub(r"\n +", " ", text).splitlines()]
    return "\n\n".join(f"`{names}`\n: {meaning}" for names, _, meaning in entries)


def documentation(one: Public) -> str:
    "A docstring with underlined sections, as Markdown."
    summary, *sections = re.split(r"(?m)^(\w+)\n-{3,}\n", inspect.getdoc(one) or "")
    parts = [summary]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes"):
            text = parameter_list(text.strip())
        elif title == "Examples":
            text = python_block(re.sub(r"(?m)^(>>>|\.\.\.) | *# doctest.*", "", text))
        parts += [f"**{title}**", text]
    return "\n\n".join(parts)


def entry(name: str, one: Public) -> str:
    "The section of a function or a class, with a link to the notebook that builds it."
    parts = [f"### `{name}`"]
    if inspect.isfunction(one):
        parts += [python_block(signature(one)), documentation(one)]
    else:
        parts.append(documentation(one))
        methods = {key: method for key, method in vars(one).items() if inspect.isfunction(method)}
        for key, method in methods.items():
            is_written = method.__code__.co_filename.endswith(".py")  # a dataclass makes up its `__init__`
            if is_written and (key == "__init__" or not key.startswith("_")):
                parts += [python_block(signature(method)), documentation(method) if method.__doc__ else ""]
    notebook = NOTEBOOKS[one.__module__].relative_to(notebooks_dir()).as_posix()
    return "\n\n".join([*parts, f"Built in [](../nbs/{notebook})."])


def python_page() -> str:
    "Every public name, and the classes of the results."
    public = {f"arasent.{name}": getattr(arasent, name) for name in dir(arasent)}
    functions: dict[str, Public] = {name: one for name, one in public.items() if inspect.isfunction(one)}
    functions |= {f"{one.__module__}.{one.__name__}": one for one in (make_model, make_classifier)}
    returned = [inspect.signature(one).return_annotation for one in functions.values()]
    groups: dict[str, dict[str, Public]] = {
        "Functions": functions,
        "Results": {one.__name__: one for one in returned if inspect.isclass(one) and one.__module__ in NOTEBOOKS},
        "Classes and errors": {name: one for name, one in public.items() if inspect.isclass(one)},
    }
    parts = [
        "# Python",
        "The public names. Every other function and class is explained in the notebook that builds it.",
    ]
    for title, members in groups.items():
        parts += [f"## {title}", *(entry(name, one) for name, one in members.items())]
    return "\n\n".join(parts)


def commands_page() -> str:
    "Every command, with its options."
    _, _, commands = app.generate_docs().partition("\n## arasent ")  # the theme has its own table of contents
    return f"# Commands\n\nEach one also takes `--help`.\n\n## arasent {commands}"


def kinds_page() -> str:
    "The notebook's table of the kinds, and the encoder that each one takes by default."
    notebook = NOTEBOOKS[make_model.__module__]
    table = next(cell.source for cell in nbformat.read(notebook, 4).cells if cell.source.startswith("| Kind"))
    by_encoder = defaultdict(list)
    for name, kind in _KINDS.items():
        by_encoder[f"`{kind.default_encoder}`" if kind.default_encoder else "No encoder"].append(f"`{name}`")
    parts = [
        "# Kinds of model",
        "Give one as `kind` to `arasent.train`, or as `--kind` to `arasent train`.",
        table.replace("](../../", "](../nbs/"),
        "## Default encoders",
        *(f"{encoder}\n: {', '.join(kinds)}" for encoder, kinds in by_encoder.items()),
    ]
    return "\n\n".join(parts)
