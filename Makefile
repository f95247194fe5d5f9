PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

NOTEBOOKS := $(wildcard nbs/[0-9]*_* nbs/toolkit/* nbs/*.ipynb)

.PHONY: demo test pytest notebooks lint lock export address lab sinatools site test-site benchmarks rehearsal $(NOTEBOOKS)

demo: .venv/ready
	$(BIN)/arasent reproduce $(ARGS)

# Two jobs at a time, with one thread each. The tests run in three parts, so that both cores finish together.
test: sinatools
	OMP_NUM_THREADS=1 $(MAKE) --jobs 2 pytest-a-n lint notebooks pytest-o-q pytest-r-z

# The notebooks share two processes, since importing torch is slow.
notebooks:
	$(BIN)/python tools/run_notebooks.py nbs/toolkit
	$(BIN)/python tools/run_notebooks.py nbs/[0-9]*_* nbs/*.ipynb

pytest:
	$(BIN)/pytest

pytest-%:
	$(BIN)/pytest tests/test_[$*]*.py

$(NOTEBOOKS):
	$(BIN)/python tools/run_notebooks.py $@

lint: .venv/ready
	$(BIN)/pytest -q tests/test_project.py::test_the_export_is_fresh
	$(BIN)/ruff check .
	$(BIN)/ruff check --isolated --select F arasent
	$(BIN)/mypy arasent benchmarks tools
	$(BIN)/lint-imports

lock: .venv/ready
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(shell cat .python-version) --extra dev \
		--no-annotate --custom-compile-command "make lock" -o requirements.lock pyproject.toml

export: .venv/ready
	$(BIN)/python tools/colab_cell.py
	$(BIN)/python -m arasent export
	$(BIN)/python tools/parameter_docs.py

address: .venv/ready
	$(BIN)/python tools/colab_cell.py --address
	$(BIN)/python -m arasent export
	$(BIN)/python tools/parameter_docs.py

site: .venv/site
	$(BIN)/python tools/site/build_site.py

test-site: site
	$(BIN)/pytest tests/check_site.py

.venv/site: tools/site/requirements.txt .venv/ready
	$(BIN)/pip install --quiet --constraint requirements.lock -r $<
	touch $@

benchmarks: .venv/ready
	for name in everything overview classical dense_svm neural papers workers few_labels wrong_labels shares aspects large_summary; do $(BIN)/python benchmarks/$$name.py || exit 1; done

rehearsal: sinatools .venv/colab
	$(BIN)/pytest -s tests/rehearse_paper.py $(ARGS)

.venv/colab: tests/colab-pins.txt .venv/ready
	rm -rf $@
	$(BIN)/pip install --quiet --no-deps --target $@ -r $< farasapy==0.1.1

lab: .venv/ready
	$(BIN)/jupyter lab --ServerApp.root_dir=. nbs/index.ipynb

# SinaTools pins old versions of transformers and torchvision, which its morphology does not use.
sinatools: .venv/ready
	$(BIN)/pip install --quiet --no-deps sinatools==1.0.9

# uv unpacks torch's gigabytes several times as fast as pip.
.venv/ready: requirements.lock pyproject.toml setup.py
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python .venv -r requirements.lock
	$(BIN)/pip show --quiet gensim 2> /dev/null || $(BIN)/python tools/build_gensim.py
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
