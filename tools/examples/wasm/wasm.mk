# The WebAssembly example: a guest, turned into C by wasm2c, and its host.

WASM := build/examples/wasm

$(WASM)/guest.h: tools/examples/wasm/guest.wat
	@mkdir -p $(@D)
	wat2wasm $< -o $(WASM)/guest.wasm
	wasm2c $(WASM)/guest.wasm -n guest -o $(WASM)/guest.c
	@! grep -q Z_guest_instantiate $@ || echo '#define OLD_WASM2C' >>$@

$(WASM)/host: tools/examples/wasm/host.c $(WASM)/guest.h
	$(CC) $(CPPFLAGS) -O2 -g -c $(WASM)/guest.c -o $(WASM)/guest.o
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -isystem $(WASM) -O2 -g $< $(WASM)/guest.o $(LDFLAGS) \
		-lwasm-rt-impl -lm -o $@

build-test-e2e: $(WASM)/host
