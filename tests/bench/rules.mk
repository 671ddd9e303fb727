BENCH := $(BUILD)/tests/bench
BENCH_PROGRAMS := $(BENCH)/generate $(BENCH)/opencl_worker \
                  $(if $(NVCC),$(BENCH)/cuda_worker $(BENCH)/libbare_cupti.so)
BENCH_TURNS := $(BUILD)/obj/tests/bench/turns.c.o
# The PyTorch rows use the interpreter that runs the benchmark.
BENCH_PYTHON ?= python3

.PHONY: bench

bench: all $(BENCH_PROGRAMS) ## measure overhead and speed; BENCH_ARGS=--help lists the rows
	KWATCH_BUILD=$(abspath $(BUILD)) $(BENCH_PYTHON) tests/bench/bench.py $(BENCH_ARGS)

test-programs: $(BENCH_PROGRAMS)

$(BENCH)/generate: $(BUILD)/obj/tests/bench/generate.c.o $(BUILD)/analyzer.a
	@mkdir -p $(@D)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

$(BENCH)/opencl_worker: $(BUILD)/obj/tests/bench/opencl_worker.c.o $(BENCH_TURNS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lOpenCL

# With machine code, or the first worker would hold the JIT compiler in its memory.
$(BENCH)/cuda_worker: tests/bench/cuda_worker.cu $(BENCH_TURNS)
	@mkdir -p $(@D)
	$(NVCC) -I. -O2 -arch=all-major -Wno-deprecated-gpu-targets -o $@ $^

$(BENCH)/libbare_cupti.so: tests/bench/bare_cupti.c
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -shared -fPIC $(LDFLAGS) -o $@ $< -lcupti \
	    $(foreach dir,lib64 extras/CUPTI/lib64,-L$(CUDA_HOME)/$(dir) -Wl,-rpath,$(CUDA_HOME)/$(dir))
