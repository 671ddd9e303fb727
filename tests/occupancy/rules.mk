# The programs of tests/gpu/test_occupancy.py.

ifneq ($(NVCC),)
test-programs: $(BUILD)/tests/occupancy/sweep $(BUILD)/tests/occupancy/compute
endif

$(BUILD)/tests/occupancy/sweep: tests/occupancy/sweep.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 -Wno-deprecated-gpu-targets -o $@ $<

$(BUILD)/tests/occupancy/compute: $(BUILD)/obj/tests/occupancy/compute.c.o $(BUILD)/analyzer.a
	@mkdir -p $(@D)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)
