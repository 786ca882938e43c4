# Needs only Python 3.11+ and make, and for `lint` also npm. Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs package

demo: .venv/.has-package
	$(BIN)/shapelearn train examples/data/apes_reference.csv --label label -o apes
	$(BIN)/shapelearn predict apes/model.shapelearn examples/data/apes_new.csv --label label -o apes/new.csv

test: .venv/.has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.has-dev node_modules/.has-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings

# Builds the manual into site/, and runs every example in it and in the README.
docs: .venv/.has-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --quiet
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 .ci/test_examples.py

# Builds the wheel and tries it outside the checkout, with the newest and the oldest dependencies.
package: .venv/.has-dev
	.ci/package

.venv/.has-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(if $(filter package,$*),,[$*])"
	touch $@

node_modules/.has-linter: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@
