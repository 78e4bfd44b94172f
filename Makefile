# `make run` needs only the light environment. Tests and benchmarks also need PyTorch, in one of their own.
PYTHON ?= python3
VENV ?= .venv
DEV_VENV ?= .venv-dev
DEV = $(DEV_VENV)/bin
DEV_READY = build/dev-installed

# Through the environment, so that a folder's name is never read by the shell.
export PHOTOS DATASETS
# The tests start hundreds of processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test-tools test stack test-stack test-deploy lint stubs bench bench-stack bench-quality

run: $(VENV)/installed
	@test -n "$$PHOTOS" || { echo "Name the folder: make run PHOTOS=folder" >&2; exit 2; }
	$(VENV)/bin/deeptag explore $(if $(PORT),--port $(PORT)) -- "$$PHOTOS"

test-tools: $(DEV_READY)
	.ci/install-browser
	.ci/install-exiftool

test: test-tools
	$(DEV)/pytest --ignore tests/stack --ignore tests/deploy

stack: $(DEV_READY)
	stack/install
	$(DEV)/python -m stack $(ARGS)

test-stack: test-tools
	stack/install
	"$${DEEPTAG_TOOLS:-$$HOME/.cache/deeptag/tools}/bin/buf" lint proto
	$(DEV)/pytest --mode cluster tests/behaviour tests/faults tests/stack

test-deploy: $(DEV_READY)
	.ci/install-deploy-tools
	$(DEV)/pytest tests/deploy

stubs: $(DEV_READY)
	$(DEV)/python proto/generate.py

lint: $(DEV_READY)
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

bench: $(DEV_READY)
	@test -n "$$PHOTOS" || { echo "Name a folder of full-size JPEGs: make bench PHOTOS=folder" >&2; exit 2; }
	$(DEV)/python -m benchmarks.importing --count 1000 "$$PHOTOS"
	$(DEV)/python -m benchmarks.latency "$$PHOTOS"

bench-stack: $(DEV_READY)
	stack/install
	$(DEV)/python -m benchmarks.modes "$$PHOTOS"

bench-quality: $(DEV_READY)
	$(DEV)/pip install --quiet --constraint requirements.txt --editable ".[bench]"
	$(DEV)/python -m benchmarks.duplicates --through-command "$$DATASETS"
	$(DEV)/python -m benchmarks.scale "$$DATASETS/heritage-elements"

$(VENV)/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint requirements.txt --editable .
	@touch $@

$(DEV_READY): pyproject.toml requirements.txt $(DEV_VENV)/pyvenv.cfg
	$(DEV)/pip install --quiet --constraint requirements.txt --editable ".[cluster,dev,train]"
	@# The tests use only its models of the IIIF schema, and it would hold Pillow back.
	$(DEV)/pip install --quiet --no-deps iiif-prezi3==3.1.1
	@mkdir -p build && touch $@

$(DEV_VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(DEV_VENV)
