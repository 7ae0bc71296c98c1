# `make portable`: a tarball for any x86-64 Linux with glibc 2.28 or later. The library is the
# ordinary one, as is tagger/. The rest of the tool is compiled again, against that glibc, and its
# libraries go with it.

# Where compilers, glibcs and roots of other systems are kept.
SYSTEMS ?= build/systems
OLDEST_GLIBC := 2.28
TOOLCHAIN := $(SYSTEMS)/toolchain
CARRIED := $(SYSTEMS)/carried
OLD_GLIBC_CC := $(TOOLCHAIN)/bin/x86_64-conda-linux-gnu-gcc

# conda.sh does nothing, and so nothing is rebuilt, until a list of packages changes.
.PHONY: ask-conda
$(TOOLCHAIN)/made $(CARRIED)/made: ask-conda

$(TOOLCHAIN)/made:
	@tools/portable/conda.sh $(@D) gcc_impl_linux-64=14 sysroot_linux-64=$(OLDEST_GLIBC)

# Without the packages that only their programs need. ncurses takes its terminfo folder from the prefix.
$(CARRIED)/made:
	@tools/portable/conda.sh $(@D) --no-deps --relocate-prefix /usr \
		elfutils bzip2 liblzma liblzma-devel zstd zlib libzlib jansson ncurses protobuf-c

# conda-forge has no Zydis, and no headers for its libiberty, so those come from this system.
PORTABLE_FLAGS = $(CPPFLAGS) $(CFLAGS) -isystem $(CARRIED)/include -idirafter /usr/include
PORTABLE_ZYDIS = $(shell $(CC) -print-file-name=libZydis.so)
PORTABLE_OBJECTS := $(patsubst build/%,build/portable/%,$(REPORT) $(PPROF).o) $(TAGGER) \
	build/portable/terminfo.o

# Each depends on its ordinary twin, and so on all that the twin does.
build/portable/objects/%.o: %.c build/objects/%.o $(TOOLCHAIN)/made $(CARRIED)/made
	@mkdir -p $(@D)
	$(OLD_GLIBC_CC) $(LANGUAGE) $(WARNINGS) $(PORTABLE_FLAGS) -c $< -o $@

build/portable/generated/%.o: build/generated/%.o $(TOOLCHAIN)/made $(CARRIED)/made
	@mkdir -p $(@D)
	$(OLD_GLIBC_CC) -Ibuild/generated $(PORTABLE_FLAGS) -c $(<:.o=.c) -o $@

build/portable/terminfo.o: tools/portable/terminfo.c $(TOOLCHAIN)/made $(CARRIED)/made
	@mkdir -p $(@D)
	$(OLD_GLIBC_CC) $(LANGUAGE) $(WARNINGS) $(PORTABLE_FLAGS) -c $< -o $@

build/portable/heaptag: $(PORTABLE_OBJECTS)
	$(OLD_GLIBC_CC) $^ -L$(CARRIED)/lib -Wl,-rpath-link,$(CARRIED)/lib,--wrap=newterm,--as-needed \
		$(REPORT_LIBS:-lZydis=$(PORTABLE_ZYDIS)) -pthread -ldl -o $@

.PHONY: portable
portable: export PACKAGE_DIR := $(PACKAGE_DIR)
portable: $(TOOLCHAIN)/made $(CARRIED)/made
	@tools/deps.sh build portable
	@$(MAKE) $(PARALLEL) -s page
	@$(MAKE) $(PARALLEL) -s build/portable/heaptag
	@tools/portable/pack.sh $(OLDEST_GLIBC) $(CARRIED) $(PORTABLE_ZYDIS)
