# `make test` runs every kind of test; `make test-KIND` builds and runs one. FILTER=SUITE or
# FILTER='SUITE/GLOB' picks tests. A new file is found by where it lies:
#
#   tests/unit/      Criterion with tagger/, under ASan and UBSan
#   tests/report/    the same, with report/ as well
#   tests/e2e/       Criterion, running the built library and tool on real programs
#   tests/stress/    a plain program to a file, with tagger/, under TSan; its suite is "stress"
#   tests/page/      node:test, using the report page in Chromium; its suite is "page"
#   tests/fixtures/  a program to a .c or .cpp file, in build/fixtures/; lib*.c gives a plugin, lib*.so
#
# A fixture takes flags of its own from a line "// flags: ...". A line "// variants: no-pie static"
# also builds NAME-no-pie and NAME-static. A plugin that links another says "// needs: libNAME.so".

TEST_KINDS := unit report e2e stress page
ASAN := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
TSAN := -O1 -fsanitize=thread

found = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
test_objects = $(patsubst %.c,build/$(1)/%.o,$(filter-out report/main.c,$(call found,$(2),*.c)))

build/asan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(ASAN) -c $< -o $@

build/tsan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(TSAN) -c $< -o $@

build/objects/tests/%.o: CFLAGS := -O0 -g

build/tests/unit: $(call test_objects,asan,tests/unit tests/support tagger)
build/tests/report: $(call test_objects,asan,tests/report tests/support tagger report)
build/tests/unit build/tests/report:
	@mkdir -p $(@D)
	$(CC) $(ASAN) $(LDFLAGS) $^ -lcriterion $(REPORT_LIBS) -o $@

build/tests/e2e: $(call test_objects,objects,tests/e2e tests/support)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcriterion -ljansson -o $@

STRESS := $(patsubst %.c,build/%,$(call found,tests/stress,*.c))
$(STRESS): build/%: build/tsan/%.o $(call test_objects,tsan,tagger)
	@mkdir -p $(@D)
	$(CC) $(TSAN) $(LDFLAGS) $^ -pthread -liberty -llzma -lm -o $@

# Fixtures keep each call that their source makes, so that a test can count by reading them.
FIXTURE_FLAGS := -D_GNU_SOURCE -I. $(WARNINGS) -O1 -g -fno-builtin -pthread -MMD -MP
FIXTURE_SOURCES := $(call found,tests/fixtures,*.c) $(call found,tests/fixtures,*.cpp)
VARIANT_no-pie := -fno-pie -no-pie
VARIANT_framed := -fno-omit-frame-pointer
VARIANT_debug-frame := -fno-asynchronous-unwind-tables
VARIANT_only-framed := -fno-asynchronous-unwind-tables -g0 -fno-omit-frame-pointer
VARIANT_unindexed := -Wl,--no-eh-frame-hdr
VARIANT_static := -static
VARIANT_stripped := -s
VARIANT_jemalloc := -Wl,-S,-u,mallocx,-u,_Znwm -l:libjemalloc_pic.a -lstdc++ -lm
VARIANT_tcmalloc := -Wl,-S,-u,tc_malloc -l:libtcmalloc_minimal.a -lstdc++ -lm

# $(1) is the source, $(2) what to build from it and $(3) more flags.
define fixture_rule
FIXTURES += $(2)
$(2): $(1) $(if $(filter %.so,$(2)),$(addprefix $(dir $(2)),$(shell sed -n 's|^// needs:||p' $(1))))
	@mkdir -p $$(@D)
	$(if $(filter %.c,$(1)),$(CC) -std=gnu11,$(CXX) -std=gnu++17) $(FIXTURE_FLAGS) -MF $$@.d $(3) $$< \
		-L$$(@D) $$(shell sed -n 's|^// flags:||p' $$<) -o $$@
endef
fixture_of = $(patsubst tests/%,build/%,$(basename $(1)))
PLUGIN_SOURCES := $(foreach s,$(FIXTURE_SOURCES),$(if $(filter lib%,$(notdir $(s))),$(s)))
PLUGINS := $(addsuffix .so,$(call fixture_of,$(PLUGIN_SOURCES)))
VARIED_SOURCES := $(shell grep -l '^// variants:' /dev/null $(FIXTURE_SOURCES))

$(foreach s,$(PLUGIN_SOURCES),$(eval $(call fixture_rule,$(s),$(call fixture_of,$(s)).so,-shared -fPIC)))
$(foreach s,$(filter-out $(PLUGIN_SOURCES),$(FIXTURE_SOURCES)), \
	$(eval $(call fixture_rule,$(s),$(call fixture_of,$(s)))))
$(foreach s,$(VARIED_SOURCES),$(foreach v,$(shell sed -n 's|^// variants:||p' $(s)), \
	$(eval $(call fixture_rule,$(s),$(call fixture_of,$(s))-$(v),$(VARIANT_$(v))))))

# A program may link a plugin of its own folder with -lNAME.
$(filter-out $(PLUGINS),$(FIXTURES)): | $(PLUGINS)

# From Go 1.25, the first `go tool pprof` compiles it, which takes longer than a test may.
build/tests/pprof:
	@mkdir -p $(@D)
	-cp "$$(go tool -n pprof)" $@

RUNNERS_unit := $(if $(call found,tests/unit,*.c),build/tests/unit)
RUNNERS_report := $(if $(call found,tests/report,*.c),build/tests/report)
RUNNERS_e2e := $(if $(call found,tests/e2e,*.c),build/tests/e2e)
RUNNERS_stress := $(STRESS)
RUNNERS_page := tests/page/all.mjs

.PHONY: test fixtures $(TEST_KINDS:%=test-%) $(TEST_KINDS:%=build-test-%)
fixtures: $(FIXTURES)
$(foreach kind,$(TEST_KINDS),$(eval build-test-$(kind): $(RUNNERS_$(kind))))
build-test-e2e: all fixtures build/tests/pprof
build-test-page: all $(filter build/fixtures/page/% build/fixtures/leaks/shop,$(FIXTURES))

test: KINDS = $(TEST_KINDS)
$(TEST_KINDS:%=test-%): KINDS = $(@:test-%=%)
test $(TEST_KINDS:%=test-%):
	@tools/deps.sh build test $(if $(filter page,$(KINDS)),browser)
	@$(if $(filter page,$(KINDS)),$(MAKE) -s page-libraries page-tools || true)
	@$(if $(filter e2e,$(KINDS)),$(MAKE) -s page-tools || true)
	@$(MAKE) $(PARALLEL) -s $(KINDS:%=build-test-%)
	@tests/support/run.sh '$(FILTER)' $(foreach kind,$(KINDS),$(RUNNERS_$(kind)))

# The tests of attach, with ATTACHES attaches to a program that hammers malloc, dlopen and fork.
.PHONY: test-attach
test-attach:
	@TEST_SECONDS=3600 TEST_ATTACHES=$(or $(ATTACHES),1000) $(MAKE) --no-print-directory test-e2e FILTER='attach*/*'

-include tests/fuzz/fuzz.mk
