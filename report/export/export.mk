# The C for pprof's messages is generated from their description.

PPROF := build/generated/report/export/pprof.pb-c

$(PPROF).h: report/export/pprof.proto | check-packages
	@mkdir -p build/generated
	protoc-c --c_out=build/generated $<

$(PPROF).o: $(PPROF).h
	$(CC) -Ibuild/generated $(CPPFLAGS) $(CFLAGS) -c $(PPROF).c -o $@

$(foreach tree,objects asan fuzz/objects,build/$(tree)/report/export/pprof.o): $(PPROF).h
build/heaptag build/tests/report $(FUZZERS:%=build/fuzz/%): $(PPROF).o
