# libkwatch.so needs only libc at run time: zstd is linked in, with its symbols hidden.

PRELOAD_SOURCES := $(filter-out $(if $(HAVE_CUDA),,preload/cuda/%),$(call sources,preload))
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%=$(BUILD)/pic/%.o)

all: $(BUILD)/libkwatch.so

$(BUILD)/libkwatch.so: $(PRELOAD_OBJECTS)
	$(CC) -shared -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,-soname,libkwatch.so \
	    -Wl,--exclude-libs,ALL -Wl,-z,nodelete -Wl,-Bsymbolic-functions -Wl,-z,defs \
	    -l:libzstd.a -ldl

$(BUILD)/pic/%.o: %
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -fPIC -fvisibility=hidden -c -o $@ $<

# A sanitizer calls dlsym before it can serve instrumented code.
$(BUILD)/pic/preload/interpose/dlsym.c.o: KW_CFLAGS += -fno-sanitize=all
