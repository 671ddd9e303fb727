# The programs of tests/e2e/test_{opencl,interposition,process_life,trace_files}.py.
# All but opencl_* link with the fake OpenCL library, and run with it or with the real one.

RECORDER := $(BUILD)/tests/recorder
RECORDER_APP := $(BUILD)/pic/tests/recorder/app.c.o
FAKE_OPENCL := $(RECORDER)/fake/libOpenCL.so.1
RECORDER_LINK = mkdir -p $(@D) && $(CC) $(KW_CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) -ldl
PORTABLE_PROGRAMS := $(addprefix $(RECORDER)/,steps lookup libapp.so libplugin.so libneighbour.so)
OPENCL_PROGRAMS := $(addprefix $(RECORDER)/,opencl_app opencl_loop opencl_transfers)

.PHONY: stand-in-programs tsan-programs

test-programs: $(PORTABLE_PROGRAMS) $(OPENCL_PROGRAMS) tsan-programs \
               $(addprefix $(RECORDER)/,libunwinding.so libbad_system.so libbundled.so \
                                        libwith_extensions.so)

stand-in-programs: $(PORTABLE_PROGRAMS)

tsan-programs:
	$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' \
	    LDFLAGS= $(BUILD)/tsan/libkwatch.so $(BUILD)/tsan/tests/recorder/steps

$(OPENCL_PROGRAMS): $(RECORDER)/%: tests/recorder/%.c $(RECORDER_APP)
	$(RECORDER_LINK) -lOpenCL

$(RECORDER)/steps: tests/recorder/steps.c $(RECORDER_APP) $(FAKE_OPENCL)
	$(RECORDER_LINK)

$(RECORDER)/lookup: tests/recorder/lookup.c
	$(RECORDER_LINK)

$(FAKE_OPENCL): tests/recorder/fake_opencl.c
	$(RECORDER_LINK) -shared -fPIC -Wl,-soname,$(@F)

$(RECORDER)/libapp.so: tests/recorder/app.c $(FAKE_OPENCL)
	$(RECORDER_LINK) -shared -fPIC

$(RECORDER)/libplugin.so: tests/recorder/plugin.c $(RECORDER_APP) $(FAKE_OPENCL)
	$(RECORDER_LINK) -shared -fPIC

# A plug-in that has its OpenCL in itself.
$(RECORDER)/libbundled.so: tests/recorder/plugin.c tests/recorder/fake_opencl.c $(RECORDER_APP)
	$(RECORDER_LINK) -shared -fPIC

$(addprefix $(RECORDER)/,libneighbour.so libbad_system.so libwith_extensions.so): \
        $(RECORDER)/lib%.so: tests/recorder/%.c
	$(RECORDER_LINK) -shared -fPIC

$(RECORDER)/libunwinding.so: tests/recorder/unwinding.cpp $(RECORDER_APP) $(FAKE_OPENCL)
	$(CXX) -Wall -Wextra $(KW_CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -pthread -o $@ $^

$(BUILD)/tests/unit/test_device_clock: $(BUILD)/obj/preload/opencl/device_clock.c.o
$(BUILD)/tests/unit/test_frame_sort: $(BUILD)/obj/preload/recorder/frame_sort.c.o
$(BUILD)/tests/unit/test_handle_map: $(BUILD)/obj/preload/recorder/handle_map.c.o
$(BUILD)/tests/unit/test_budget: $(addprefix $(BUILD)/obj/preload/recorder/,budget.c.o period.c.o)
$(BUILD)/tests/unit/test_quick_clock: $(addprefix $(BUILD)/obj/preload/recorder/,clock.c.o quick_clock.c.o)

$(BUILD)/tests/unit/test_argument_values: $(BUILD)/obj/preload/arguments/values.c.o
