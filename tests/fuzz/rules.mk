# The readers under libFuzzer, AddressSanitizer and UBSan, which need clang.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
# pointer-overflow objects to NULL + 0, the end of every empty list, which the next C defines.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=pointer-overflow \
              -fno-sanitize-recover=all
FUZZER := $(BUILD)/tests/fuzz/fuzz
HAVE_LIBFUZZER := $(wildcard $(shell $(FUZZ_CC) -print-resource-dir 2>/dev/null)/lib/*/libclang_rt.fuzzer*.a)

.PHONY: fuzz

fuzz: $(FUZZER) ## fuzz each reader (or FUZZ_TARGETS) for FUZZ_SECONDS
	KWATCH_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/fuzz/fuzzing.py \
	    $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-e2e: $(if $(HAVE_LIBFUZZER),$(FUZZER))

$(FUZZER): $(patsubst %,$(BUILD)/fuzz/%.o,tests/fuzz/fuzz.c $(filter-out analyzer/commands/%,$(ANALYZER_SOURCES)))
	@mkdir -p $(@D)
	$(FUZZ_CC) -pthread $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(ANALYZER_LIBS)

$(BUILD)/fuzz/%.o: %
	@mkdir -p $(@D)
	$(FUZZ_CC) -std=c11 $(KW_CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<
