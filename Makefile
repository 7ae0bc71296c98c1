# `make` builds the library and the tool. tests/tests.mk and tools/tools.mk hold the other targets.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Werror
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# Code for one processor lies in folders of its name, and only this machine's is built.
PROCESSORS := x86_64
PROCESSOR := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
OTHER_PROCESSORS := $(patsubst %,-not -path '*/%/*',$(filter-out $(PROCESSOR),$(PROCESSORS)))

sources = $(sort $(shell find $(1) -name '*.[cS]' $(OTHER_PROCESSORS)))
objects = $(patsubst %,build/$(1)/%.o,$(basename $(call sources,$(2))))

TAGGER := $(call objects,objects,tagger)
PRELOAD := $(call objects,objects,preload)
REPORT := $(call objects,objects,report)
# In the library, the files that every request passes through are compiled as one, so that a FLAT
# function can have them all inside it. Their static names must therefore differ.
JOINED := $(addprefix preload/,time/scopes.c protocols/boundaries/labels.c) \
	$(addprefix preload/wrap/hostcalls/,descriptor_kinds.c usual.c) \
	$(addprefix preload/protocols/boundaries/http/,connection.c exchanges.c http.c) \
	$(addprefix tagger/protocols/,http.c http_head.c request_name.c) tagger/heap/tally.c \
	$(addprefix tagger/time/,aftermath.c names.c places.c recording.c requests.c ring.c stopwatch.c)
LIBRARY := $(filter-out $(JOINED:%.c=build/objects/%.o),$(PRELOAD) $(TAGGER)) build/objects/joined.o
REPORT_LIBS := -ldw -lelf -ljansson -liberty -lZydis -lncursesw -lprotobuf-c -lz -lzstd -llzma -lm

.PHONY: all clean
all: build/libheaptag.so build/heaptag

# A wrapper gets null pointers that libc's prototypes rule out, assembly and C share frames under
# different types, and addresses wrap around. The compiler may assume none of that away.
AS_WRITTEN := -fno-delete-null-pointer-checks -fno-strict-aliasing -fno-strict-overflow

# Code that runs inside the program: nothing exported by accident, and no lazy allocation of TLS.
# Not -fno-plt: a call could then go through a non-PIE executable's PLT before that is relocated.
$(sort $(TAGGER) $(LIBRARY)): INSIDE := -fPIC -fvisibility=hidden -ftls-model=initial-exec \
	-fasynchronous-unwind-tables -ffunction-sections -U_FORTIFY_SOURCE $(AS_WRITTEN)

# The library carries the build machine's libunwind and Zydis inside itself.
UNWIND_LIBRARY ?= $(shell $(CC) -print-file-name=libunwind-generic.so)
ZYDIS_LIBRARY ?= $(shell $(CC) -print-file-name=libZydis.so)
build/objects/preload/cpu/$(PROCESSOR)/carried.o: $(wildcard $(UNWIND_LIBRARY) $(ZYDIS_LIBRARY))
build/objects/preload/cpu/$(PROCESSOR)/carried.o: override CPPFLAGS += \
	-DUNWIND_LIBRARY='"$(UNWIND_LIBRARY)"' -DZYDIS_LIBRARY='"$(ZYDIS_LIBRARY)"'

# It runs while the program's vector registers are unsaved, and may call nothing.
build/objects/preload/hooks/quick.o: INSIDE += -mgeneral-regs-only -fno-stack-protector

# Its calls must become jumps, whatever CFLAGS says.
build/objects/preload/wrap/hostcalls/wrappers.o: INSIDE += -O2 -foptimize-sibling-calls

build/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(INSIDE) -c $< -o $@

build/objects/joined.o: $(JOINED)
	@mkdir -p $(@D)
	$(COMPILE) $(INSIDE) $(addprefix -include ,$(filter-out $<,$(JOINED))) -c $< -o $@

build/objects/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Some demanglers allocate. Inside the program they get the memory of tagger/rules/demangle.c.
IBERTY_LIBRARY ?= $(shell $(CC) -print-file-name=libiberty.a)
LZMA_LIBRARY ?= $(shell $(CC) -print-file-name=liblzma.a)
build/objects/libiberty.a: $(wildcard $(IBERTY_LIBRARY))
	@mkdir -p $(@D)
	objcopy --redefine-sym free=demangler_free --redefine-sym xmalloc=demangler_malloc \
		--redefine-sym xrealloc=demangler_realloc $(IBERTY_LIBRARY) $@.part
	objcopy --redefine-sym malloc=demangler_malloc --redefine-sym realloc=demangler_realloc $@.part $@
	@rm $@.part

# Before glibc 2.34, some of the functions that it calls and wraps are in libpthread and libdl.
build/libheaptag.so: $(LIBRARY) build/objects/libiberty.a preload/cpu/$(PROCESSOR)/versions.map
	$(CC) -shared $(LDFLAGS) -Wl,-z,now,-z,defs,-z,nodelete,-z,separate-code,--gc-sections,--exclude-libs,ALL \
		-Wl,--entry=errand_entry,--version-script=$(filter %.map,$^) $(filter %.o %.a,$^) $(LZMA_LIBRARY) \
		-Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2 -o $@

build/heaptag: $(REPORT) $(TAGGER)
	$(CC) $(LDFLAGS) $^ $(REPORT_LIBS) -o $@

clean:
	rm -rf build

include tests/tests.mk tools/tools.mk report/page/page.mk report/export/export.mk tools/install/install.mk \
	tools/portable/portable.mk tools/matrix/matrix.mk
-include $(shell find $(filter-out build/packages build/page build/systems,$(wildcard build/*)) /dev/null -name '*.d' -type f)
