# The detectors' miss and false-alarm rates, as docs/detectors.md gives them.

.PHONY: rates

rates: $(BUILD)/tests/rates/rates ## measure how often the detectors miss, or cry wolf
	$<

$(BUILD)/tests/rates/rates: $(BUILD)/obj/tests/rates/rates.c.o $(BUILD)/obj/tests/unit/timings.c.o \
                            $(BUILD)/analyzer.a
	@mkdir -p $(@D)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)
