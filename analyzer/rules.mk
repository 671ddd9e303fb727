# The kwatch command. All but main() is also an archive, which tests and fuzzers link.

ANALYZER_SOURCES := $(filter-out analyzer/main.c,$(call sources,analyzer preload/trace))
ANALYZER_OBJECTS := $(ANALYZER_SOURCES:%=$(BUILD)/obj/%.o)
ANALYZER_LIBS := -Wl,--as-needed -lzstd -lz -lyajl -lcsv -lsqlite3 -ldw -lelf -lsodium -lstdc++ \
                 -ldl -lm

all: $(BUILD)/kwatch

$(BUILD)/kwatch: $(BUILD)/obj/analyzer/main.c.o $(BUILD)/analyzer.a
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

$(BUILD)/analyzer.a: $(ANALYZER_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -c -o $@ $<

$(BUILD)/obj/analyzer/render/page/assets.S.o: $(wildcard analyzer/render/page/*.css \
                                                         analyzer/render/page/*.js)
