"""What the wheel holds besides the library: the notebooks and the recorded runs. The rest is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["arasent*"]), "arasent.notebooks", "arasent.recorded"],
    package_dir={"arasent": "arasent", "arasent.notebooks": "nbs", "arasent.recorded": "outputs"},
    package_data={
        "arasent.notebooks": [
            "*.ipynb",
            "*.toml",
            "*/*.ipynb",
            "toolkit/*/*.ipynb",
            "*/*.csv",
            "*/*.toml",
            "assets/*.*",
            "assets/*/*",
        ],
        "arasent.recorded": [
            f"{profile}/{files}"
            for profile in ("cpu", "gpu", "paper")
            for files in ("*.csv", "*.png", "run.json", "sections/*", "*/tables/*", "*/figures/*")
        ],
    },
)
