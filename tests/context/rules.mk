# The programs of tests/e2e/test_{call_sites,stall_samples,telemetry,nvtx,doctor}.py and
# tests/gpu/test_context.py.

CONTEXT := $(BUILD)/tests/context
CONTEXT_CC = mkdir -p $(@D) && $(CC) $(KW_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c %.o %.a,$^)
CONTEXT_QUEUE := $(BUILD)/obj/tests/context/queue.c.o

test-programs: $(addprefix $(CONTEXT)/,evidence host_work libas_nvidia.so nvml/libnvidia-ml.so.1 \
                                       libaborting.so libplugin.so \
                                       $(if $(HAVE_CUDA),cuda_ranges) $(if $(NVCC),cuda_sites))

$(CONTEXT)/evidence: $(BUILD)/obj/tests/context/evidence.c.o $(BUILD)/analyzer.a
	$(CONTEXT_CC) $(ANALYZER_LIBS)

$(CONTEXT)/host_work: tests/context/host_work.c $(CONTEXT_QUEUE)
	$(CONTEXT_CC) -g -lOpenCL -ldl

test-programs: $(CONTEXT)/stalls

$(CONTEXT)/stalls: tests/context/stalls.c $(CONTEXT_QUEUE)
	$(CONTEXT_CC) -g -lOpenCL

$(CONTEXT)/cuda_ranges: tests/context/cuda_ranges.c $(CONTEXT_QUEUE)
	$(CONTEXT_CC) -lOpenCL -ldl

$(CONTEXT)/libas_nvidia.so: tests/context/as_nvidia.c
	$(CONTEXT_CC) -shared -fPIC -ldl

$(CONTEXT)/libaborting.so: tests/context/aborting_library.c
	$(CONTEXT_CC) -shared -fPIC -Wl,--build-id

test-programs: $(CONTEXT)/libslow_tls.so

$(CONTEXT)/libslow_tls.so: tests/context/slow_tls.c
	$(CONTEXT_CC) -shared -fPIC -Wl,-z,now

$(CONTEXT)/libplugin.so: tests/context/plugin.c tests/context/helper.c tests/context/queue.c
	$(CONTEXT_CC) -shared -fPIC -lOpenCL

$(CONTEXT)/nvml/libnvidia-ml.so.1: tests/context/fake_nvml.c
	$(CONTEXT_CC) -shared -fPIC

test-programs: $(CONTEXT)/old-nvml/libnvidia-ml.so.1

$(CONTEXT)/old-nvml/libnvidia-ml.so.1: tests/context/fake_nvml.c
	$(CONTEXT_CC) -shared -fPIC -DFOR_CUDA_10

$(CONTEXT)/cuda_sites: tests/context/cuda_sites.cu
	@mkdir -p $(@D)
	$(NVCC) -g -O2 -Wno-deprecated-gpu-targets -Xlinker --build-id -o $@ $< -ldl

$(BUILD)/tests/unit/test_stack_schedule: $(BUILD)/obj/preload/callsite/schedule.c.o

test-programs: $(BUILD)/obj/tests/context/nvml_api_check.c.o
