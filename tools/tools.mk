# Packages, the demo, benchmarks and lint.

# For a $(MAKE) that runs once the packages are there: every core, unless the caller chose.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: deps check-packages

deps:
	@tools/deps.sh build test demo bench browser
	@rm -f build/page/tried

check-packages:
	@[ "$(CHECK_PACKAGES)" = no ] || tools/deps.sh --check build

$(sort $(TAGGER) $(LIBRARY)) $(REPORT): | check-packages

.PHONY: demo bench soak lint test-programs test-cpython

demo:
	@tools/deps.sh build demo
	@$(MAKE) $(PARALLEL) -s all
	@tools/demo.sh

WORKLOADS := $(patsubst tools/%.c,build/%,$(wildcard tools/workloads/*.c))
EXAMPLES := $(patsubst tools/%.c,build/%,$(wildcard tools/examples/*.c))
.PHONY: examples
examples build-test-e2e: $(EXAMPLES)
$(WORKLOADS) $(EXAMPLES): build/%: tools/%.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -MMD -MP -pthread $< -o $@

# PARTS picks from tools/bench/parts/, ONLY picks workloads, and RUNS sets the number of rounds.
bench:
	@tools/deps.sh build bench
	@$(MAKE) $(PARALLEL) -s all $(WORKLOADS)
	@RUNS='$(RUNS)' ONLY='$(ONLY)' tools/bench/bench.sh $(PARTS)

MINUTES ?= 20
soak:
	@tools/deps.sh build demo
	@$(MAKE) $(PARALLEL) -s all build/workloads/forking
	@tools/soak.sh '$(MINUTES)'

# FILES picks files or folders.
lint:
	@tools/deps.sh build test lint
	@$(MAKE) --no-print-directory -s $(WASM)/guest.h $(PPROF).h
	@$(MAKE) $(PARALLEL) -s page-tools
	@tools/lint.sh $(FILES)

# ONLY picks from tests/programs/comparisons/, MODULES picks CPython's tests, and QUICK=yes does less of each.
test-programs test-cpython:
	@tools/deps.sh build $(@:test-%=%)
	@$(MAKE) $(PARALLEL) -s all
	@MODULES='$(MODULES)' tests/programs/run.sh $(if $(QUICK),--quick) $(if $(filter test-cpython,$@),cpython,$(ONLY))

include tools/examples/wasm/wasm.mk
