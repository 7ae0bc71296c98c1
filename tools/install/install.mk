# Installing and packaging. PREFIX and DESTDIR may hold spaces, so they reach the scripts as
# variables of the environment.

PREFIX ?= /usr/local
PACKAGE_DIR ?= build

DESCRIBE := $(call objects,objects,tools/install)
DESCRIPTIONS := $(addprefix build/install/heaptag.,1 bash zsh)
all: $(DESCRIPTIONS)

$(DESCRIBE): | check-packages
build/install/describe: $(DESCRIBE) $(filter-out %/report/main.o,$(REPORT)) $(PPROF).o $(TAGGER)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(REPORT_LIBS) -o $@

$(DESCRIPTIONS): build/install/describe
	$< $(@F) >$@.new && mv $@.new $@

.PHONY: docs
docs: build/install/describe
	for page in $$(grep -l '^<!-- make docs:' docs/*.md); do \
		$< $$page >build/install/page.md && mv build/install/page.md $$page || exit; done

.PHONY: install uninstall deb dist
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
deb dist: export PACKAGE_DIR := $(PACKAGE_DIR)

install: all
install uninstall:
	@tools/install/install.sh $@

deb:
	@tools/deps.sh build deb
	@$(MAKE) $(PARALLEL) -s page
	@CC='$(CC)' tools/install/deb.sh

dist: page-libraries
	@tools/install/dist.sh
