name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      ARASENT_DATA: ${{ github.workspace }}/../data
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Install torch without its CUDA libraries
        run: |
          python -m venv .venv
          .venv/bin/pip install "$(grep -o '^torch==[^ ]*' requirements.lock)" --index-url https://download.pytorch.org/whl/cpu
      - name: Fetch the corpus that the recorded run is checked on
        run: |
          make .venv/ready
          .venv/bin/arasent data fetch astc
      - run: make test
