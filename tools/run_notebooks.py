"""Run nbdev_test on the project's own notebooks at or under some paths: python tools/run_notebooks.py nbs/4_graph"""

import re
import sys
from pathlib import Path

from nbdev.test import nbdev_test

from arasent.core.notebooks import project_notebooks

if __name__ == "__main__":
    notebooks = project_notebooks()
    for path in [Path(argument).resolve() for argument in sys.argv[1:]]:
        names = [re.escape(one.path.name) for one in notebooks if one.path.is_relative_to(path)]
        if names:
            # nbdev_test hangs with workers once joblib has used some.
            nbdev_test.__wrapped__(str(path), n_workers=0, file_re=f"^({'|'.join(names)})$")
