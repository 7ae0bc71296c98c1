# Packages, the demo, benchmarks and lint.

# For a $(MAKE) that runs once the packages are there: every core, unless the caller chose.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: deps check-packages

deps:
	@tools/deps.sh build test demo bench

check-packages:
	@[ "$(CHECK_PACKAGES)" = no ] || tools/deps.sh --check build

$(TAGGER) $(PRELOAD) $(REPORT): | check-packages
