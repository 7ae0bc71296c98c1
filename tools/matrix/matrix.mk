# `make matrix`: the tests on other compilers, glibcs and releases of Debian. Each part is a target
# too, such as test-with-clang, test-glibc-2.28 or test-debian-sid, and takes FILTER.

COMPILERS := gcc-14 clang
GLIBCS := $(OLDEST_GLIBC) 2.34 2.39
SUITES := trixie sid

.PHONY: matrix test-compilers test-portable
matrix:
	@$(MAKE) --no-print-directory -j1 --keep-going test-compilers test-portable test-python $(SUITES:%=test-debian-%)
	@echo "The whole matrix passed."

# conda-forge's gcc, turned to this system's headers and libraries.
COMPILER_gcc-14 = $(abspath $(OLD_GLIBC_CC)) --sysroot=/ -B/usr/lib/x86_64-linux-gnu \
	-idirafter /usr/include/x86_64-linux-gnu -Wl,-rpath-link,/usr/lib/x86_64-linux-gnu
# Debian 12's valgrind, which a test uses, can't read clang's DWARF 5.
COMPILER_clang = clang -fdebug-default-version=4

test-compilers: $(COMPILERS:%=test-with-%)
test-with-gcc-14: $(TOOLCHAIN)/made
.PHONY: $(COMPILERS:%=test-with-%)
$(COMPILERS:%=test-with-%): test-with-%:
	@tools/deps.sh build test matrix
	@$(MAKE) $(PARALLEL) -s build-test-e2e
	@echo "== Built with $*"
	@FILTER='$(FILTER)' tools/matrix/compiler.sh build/systems/with-$* '$(COMPILER_$*)'

$(GLIBCS:%=$(SYSTEMS)/glibc-%/made): $(SYSTEMS)/glibc-%/made:
	@tools/portable/conda.sh $(@D) --no-deps sysroot_linux-64=$*

build/portable/program: tests/fixtures/heap/portable.c $(TOOLCHAIN)/made
	@mkdir -p $(@D)
	$(OLD_GLIBC_CC) -std=gnu11 $(FIXTURE_FLAGS) $< -ldl -o $@

build/tests/portable: $(call test_objects,objects,tests/portable tests/support)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcriterion -ljansson -o $@

test-portable: $(GLIBCS:%=test-glibc-%)
.PHONY: $(GLIBCS:%=test-glibc-%)
$(GLIBCS:%=test-glibc-%): test-glibc-%: portable $(SYSTEMS)/glibc-%/made
	@tools/deps.sh test
	@$(MAKE) $(PARALLEL) -s build/tests/portable build/portable/program
	@echo "== The portable tarball on glibc $*"
	@TARBALL='$(abspath $(PACKAGE_DIR))'/heaptag-$$(tools/install/version.sh)-linux-x86_64.tar.gz \
		GLIBC_VERSION=$* GLIBC_SYSROOT='$(abspath $(SYSTEMS))/glibc-$*/x86_64-conda-linux-gnu/sysroot' \
		tests/support/run.sh '$(FILTER)' build/tests/portable

# A "t" is the free-threaded build.
PYTHONS := 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t
$(PYTHONS:%=$(SYSTEMS)/python-%/made): $(SYSTEMS)/python-%/made:
	@tools/portable/conda.sh $(@D) $(if $(filter %t,$*),python-freethreading=$(*:t=),python=$*)

.PHONY: test-python $(PYTHONS:%=test-python-%)
test-python: $(PYTHONS:%=test-python-%)
$(PYTHONS:%=test-python-%): test-python-%: $(SYSTEMS)/python-%/made
	@echo "== Python $*"
	@TEST_PYTHON='$(abspath $(<D))/bin/python3' $(MAKE) --no-print-directory test-e2e FILTER='$(or $(FILTER),@(python|teardown)/*)'

# With CI=true, a test that lacks something there fails.
.PHONY: $(SUITES:%=test-debian-%)
$(SUITES:%=test-debian-%): test-debian-%:
	@tools/deps.sh roots
	@echo "== Debian $*"
	@SYSTEMS='$(SYSTEMS)' CI=true tools/matrix/debian.sh $* make demo
	@SYSTEMS='$(SYSTEMS)' CI=true tools/matrix/debian.sh $* make test FILTER='$(FILTER)'
