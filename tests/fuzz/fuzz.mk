# libFuzzer targets for the readers, under ASan and UBSan. Each NAME_fuzzer.c here is one.
#
#   make fuzz         each for FUZZ_SECONDS, adding to its corpus in build/fuzz/
#   make fuzz-short   each for FUZZ_RUNS inputs from a fixed seed
#
# An input that fails is saved as build/fuzz/NAME-crash-*; pass it to build/fuzz/NAME to repeat it.

FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= 3000
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))

build/fuzz/objects/%.o: %.c
	@mkdir -p $(@D)
	clang $(LANGUAGE) -g $(ASAN) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/objects/tests/fuzz/%_fuzzer.o \
		build/fuzz/objects/tests/fuzz/exercise.o $(call test_objects,fuzz/objects,tagger report)
	clang $(ASAN) -fsanitize=fuzzer $(LDFLAGS) $^ $(REPORT_LIBS) -o $@

.PHONY: fuzz fuzz-short
fuzz: FUZZ_FLAGS = -max_total_time=$(FUZZ_SECONDS)
fuzz-short: FUZZ_FLAGS = -seed=1 -runs=$(FUZZ_RUNS)
fuzz fuzz-short:
	@tools/deps.sh build fuzz
	@$(MAKE) $(PARALLEL) -s $(FUZZERS:%=build/fuzz/%)
	@rm -rf build/fuzz/fuzz-short
	@set -e; for name in $(FUZZERS); do \
		corpus=build/fuzz/$@/$$name; \
		mkdir -p $$corpus; \
		build/fuzz/$$name $(FUZZ_FLAGS) -timeout=20 -len_control=0 -artifact_prefix=build/fuzz/$$name- $$corpus \
			$$(find tests/fuzz/seeds -name $$name) >$$corpus.log 2>&1 || { tail -60 $$corpus.log; exit 1; }; \
		echo "fuzz $$name: $$(tail -1 $$corpus.log)"; \
	done
