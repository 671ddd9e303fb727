# The kwatch command. All but main() is also an archive, which tests and fuzzers link.

# `kwatch doctor` must agree with the library, so it is given the library's own look-ups.
DOCTOR_SOURCES := preload/callsite/libunwind_loader.c preload/opencl/identity.c \
                  preload/callsite/peek.c preload/recorder/descriptor.c \
                  preload/recorder/environment.c preload/recorder/settings.c \
                  $(patsubst %,preload/telemetry/%.c,cgroup gpu intel_throttle jetson \
                                                     module_list nvml_source sysfs_source \
                                                     system_file thread_times) \
                  $(if $(HAVE_CUDA),preload/cuda/cupti_search.c preload/cuda/identity.c)

ANALYZER_SOURCES := $(filter-out analyzer/main.c,$(call sources,analyzer preload/trace)) \
                    $(DOCTOR_SOURCES)
ANALYZER_OBJECTS := $(ANALYZER_SOURCES:%=$(BUILD)/obj/%.o)
ANALYZER_LIBS := -Wl,--as-needed -lyajl -lcsv -lsqlite3 -ldw -lelf -lzstd -lz -lsodium -lstdc++ \
                 -ldl -lm

all: $(BUILD)/kwatch

$(BUILD)/kwatch: $(BUILD)/obj/analyzer/main.c.o $(BUILD)/analyzer.a
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)
	$(built)

$(BUILD)/analyzer.a: $(ANALYZER_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: % $(CUDA_STAMP)
	$(progress)
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -c -o $@ $<

$(BUILD)/obj/analyzer/render/page/assets.S.o: $(wildcard analyzer/render/page/*.css \
                                                         analyzer/render/page/*.js)
