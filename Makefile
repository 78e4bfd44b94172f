# `make run` needs only the light environment. Tests and benchmarks also need PyTorch, in one of their own.
PYTHON ?= python3
VENV ?= .venv
DEV_VENV ?= .venv-dev
DEV = $(DEV_VENV)/bin
PYTEST = $(APART) $(DEV)/pytest
DEV_READY = build/dev-installed
MODELS ?= dinov2-small resnet50
VECTORS = build/vectors
RIVALS ?= .venv-rivals

# Through the environment, so that a folder's name is never read by the shell.
export PHOTOS CLASSES DATASETS
# The tests start hundreds of processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test-tools test test-product test-commands stack test-stack test-deploy lint stubs
.PHONY: bench bench-import bench-search bench-load bench-rivals bench-clustering bench-interfaces bench-stack bench-quality

run: need-PHOTOS $(VENV)/installed
	$(VENV)/bin/deeptag explore $(if $(PORT),--port $(PORT)) -- "$$PHOTOS"

test-tools: $(DEV_READY)
	.ci/install-browser
	.ci/install-exiftool

# In two parts, which `make --jobs` runs side by side.
test: test-product test-commands

test-product: test-tools
	$(PYTEST) --ignore tests/stack --ignore tests/deploy --ignore tests/cli

test-commands: test-tools
	$(PYTEST) tests/cli

stack: $(DEV_READY)
	stack/install
	$(DEV)/python -m stack $(ARGS)

test-stack: test-tools
	stack/install
	"$${DEEPTAG_TOOLS:-$$HOME/.cache/deeptag/tools}/bin/buf" lint proto
	$(PYTEST) --mode cluster tests/behaviour tests/faults tests/stack

test-deploy: $(DEV_READY)
	.ci/install-deploy-tools
	$(PYTEST) tests/deploy

stubs: $(DEV_READY)
	$(DEV)/python proto/generate.py

lint: $(DEV_READY)
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

# One after the other, since nothing may be timed beside other work.
bench: need-PHOTOS need-CLASSES
	for part in import search load rivals clustering interfaces; do $(MAKE) bench-$$part || exit; done

bench-import: need-PHOTOS $(DEV_READY)
	$(DEV)/python -m benchmarks.importing --count 1000 $(ARGS) "$$PHOTOS"
	$(DEV)/python -m benchmarks.latency "$$PHOTOS"

bench-search: $(MODELS:%=$(VECTORS)/%.npz)
	for model in $(MODELS); do \
		rm -rf build/million && \
		$(DEV)/python -m benchmarks.search.million grow --model $$model $(VECTORS)/$$model.npz build/million && \
		$(DEV)/python -m benchmarks.search.million measure build/million || exit; \
	done
	rm -rf build/million
	$(DEV)/python -m benchmarks.search.shapes $(VECTORS)/dinov2-small.npz

bench-load: $(VECTORS)/dinov2-small.npz
	$(DEV)/python -m benchmarks.search.sustained $< "$$CLASSES"

bench-rivals: $(VECTORS)/dinov2-small.npz $(RIVALS)/installed
	PATH="$(abspath $(RIVALS))/postgres/bin:$$PATH" $(RIVALS)/bin/python -m benchmarks.search.rivals $< $(ARGS)

bench-clustering: $(MODELS:%=$(VECTORS)/%.npz)
	for model in $(MODELS); do \
		$(DEV)/python -m benchmarks.clustering --model $$model $(VECTORS)/$$model.npz || exit; \
	done

bench-interfaces: need-CLASSES $(DEV_READY)
	$(DEV)/python -m benchmarks.interfaces $(ARGS) "$$CLASSES"

bench-stack: need-PHOTOS need-CLASSES $(DEV_READY)
	stack/install
	$(DEV)/python -m benchmarks.modes "$$PHOTOS"
	$(DEV)/python -m benchmarks.interfaces --mode cluster $(ARGS) "$$CLASSES"

bench-quality: need-DATASETS $(DEV_READY)
	$(DEV)/pip install --quiet --constraint requirements.txt --editable ".[bench]"
	$(DEV)/python -m benchmarks.duplicates --through-command "$$DATASETS"
	$(DEV)/python -m benchmarks.scale "$$DATASETS/heritage-elements"

need-%:
	@test -n "$$$*" || { echo "Name a folder: make $(MAKECMDGOALS) $*=folder" >&2; exit 2; }

# Rewritten only when the folder is another, so that its photos are embedded once.
$(VECTORS)/folder: need-CLASSES
	@mkdir -p $(VECTORS); printf %s "$$CLASSES" | cmp -s - $@ || printf %s "$$CLASSES" > $@

$(VECTORS)/%.npz: $(VECTORS)/folder | $(DEV_READY)
	rm -f $@
	$(DEV)/deeptag embed --model $* --out $@ --data $(VECTORS)/data -- "$$CLASSES"

# Their own environment, since the other engines ask for other versions of shared libraries.
$(RIVALS)/installed: pyproject.toml
	$(PYTHON) -m venv $(RIVALS)
	$(RIVALS)/bin/pip install --quiet --editable ".[rivals]"
	micromamba create --yes --quiet --prefix $(RIVALS)/postgres --override-channels --channel conda-forge postgresql pgvector
	@touch $@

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
