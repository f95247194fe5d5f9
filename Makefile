PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint export lab sinatools

demo: .venv/ready
	$(BIN)/arasent reproduce

# nbdev_test hangs with workers once joblib has used some.
test: lint sinatools
	$(BIN)/nbdev_test --n_workers 0
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/pytest -q tests/test_project.py::test_the_export_is_fresh
	$(BIN)/ruff check .
	$(BIN)/ruff check --isolated --select F arasent
	$(BIN)/mypy arasent benchmarks
	$(BIN)/lint-imports

# Deleted first, since an export leaves behind the modules of notebooks that are gone.
export: .venv/ready
	find arasent -name '*.py' -delete
	$(BIN)/nbdev_export

lab: .venv/ready
	$(BIN)/jupyter lab nbs/index.ipynb

# SinaTools pins old versions of transformers and torchvision, which its morphology does not use.
sinatools: .venv/ready
	$(BIN)/pip install --quiet --no-deps sinatools==1.0.9

.venv/ready: requirements.lock setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
