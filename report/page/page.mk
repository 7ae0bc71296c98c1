# The report page: its scripts and styles are bundled under build/page/, and assets.c embeds them.
#
# The chart libraries come from the folder PAGE_LIBRARIES, or else from npm. `make` tries once and
# builds without them if it fails; `make page` tries again, and fails if they can't be had.

PAGE_LIBRARIES ?= $(wildcard report/page/libraries)
PAGE_SUMS := report/page/packages/libraries.sha256
PAGE_FETCH := report/page/packages/libraries.sh $(if $(PAGE_LIBRARIES),'$(PAGE_LIBRARIES)')
PAGE_HAS_LIBRARIES := (cd build/page/libraries && sha256sum --check --status ../../../$(PAGE_SUMS)) 2>/dev/null
PAGE_SCRIPTS := $(wildcard report/page/web/*.js report/page/web/*/*.js)
PAGE_ASSETS := $(addprefix build/page/,libraries.js libraries.css notices.txt page.js) \
	report/page/web/page.css report/page/web/page.html
page_library_files = $(filter $(1),$(shell awk '{ print $$2 }' $(PAGE_SUMS)))

$(foreach tree,objects asan fuzz/objects,build/$(tree)/report/page/assets.o): $(PAGE_ASSETS)

build/page/tried: $(PAGE_SUMS) $(wildcard $(PAGE_LIBRARIES))
	@mkdir -p $(@D)
	@$(PAGE_HAS_LIBRARIES) || $(PAGE_FETCH) 2>build/page/fetch.log || { rm -rf build/page/libraries; \
		echo "No chart libraries (see build/page/fetch.log): building without 'report --html'. 'make page' tries again." >&2; }
	@touch $@

# These three files are empty if the libraries could not be fetched.
build/page/libraries.js build/page/libraries.css: build/page/libraries.%: build/page/tried
	@(cd build/page/libraries 2>/dev/null || exit 0; awk 1 $(call page_library_files,%.$*)) >$@
build/page/notices.txt: build/page/tried
	@(cd build/page/libraries 2>/dev/null || exit 0; tail -n +1 $(call page_library_files,%/LICENSE)) >$@

# The page is a single file, so main.js and the modules that it imports are bundled into one script.
build/page/page.js: $(PAGE_SCRIPTS) report/page/page.mk
	@mkdir -p $(@D)
	esbuild report/page/web/main.js --bundle --format=esm --target=es2022 --log-level=warning --outfile=$@

.PHONY: page page-libraries page-tools
page-libraries:
	@$(PAGE_HAS_LIBRARIES) || { $(PAGE_FETCH) && touch build/page/tried; }
page:
	@tools/deps.sh build $(if $(PAGE_LIBRARIES),,page)
	@$(MAKE) -s page-libraries
	@$(MAKE) $(PARALLEL) -s all

# ESLint, TypeScript, Playwright and the MCP SDK, for `make lint`, `make test` and `make bench`.
page-tools: build/page/tools/installed
build/page/tools/installed: report/page/packages/package.json report/page/packages/package-lock.json
	@mkdir -p $(@D)
	@cp $^ $(@D)
	@cd $(@D) && npm ci --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund \
		--no-update-notifier --loglevel=error >/dev/null
	@touch $@
