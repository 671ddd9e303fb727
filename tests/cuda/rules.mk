# CUDA programs for tests, and the fake driver that the driver API one also runs on.

CUDA_TESTS := $(BUILD)/tests/cuda

.PHONY: test-gpu

test-gpu: all test-programs ## run the tests that need an NVIDIA GPU
	KWATCH_BUILD=$(abspath $(BUILD)) python3 -m pytest -p no:cacheprovider -q -rs tests/gpu \
	    $(PYTEST_ARGS)

ifneq ($(HAVE_CUDA),)
CUDA_MAJOR := $(shell expr $(CUDA_VERSION) / 1000)
FAKE_CUDA := $(CUDA_TESTS)/fake/libcuda.so.1
FAKE_USERS := $(addprefix $(CUDA_TESTS)/fake/,libin_constructor.so libother_profiler.so \
                                               libslow_to_load.so)
OTHER_CUPTI := $(CUDA_TESTS)/fake/libcupti.so.0
FAKE_CUPTI := $(CUDA_TESTS)/fake/libcupti.so.$(CUDA_MAJOR)
OLD_DRIVERS := $(patsubst %,$(CUDA_TESTS)/fake-%/libcuda.so.1,10.2 11.4)
DRIVER_API := $(BUILD)/obj/tests/cuda/driver_api.c.o

test-programs: $(FAKE_CUPTI) $(FAKE_USERS) $(CUDA_TESTS)/driver_app $(CUDA_TESTS)/driver_app_linked

$(BUILD)/obj/tests/cuda/%.o $(BUILD)/tidy/tests/cuda/%.ok: KW_CPPFLAGS += -DCUDA_MAJOR=$(CUDA_MAJOR)

$(FAKE_CUDA): tests/cuda/fake/cuda.c
$(FAKE_CUPTI) $(OTHER_CUPTI): tests/cuda/fake/cupti.c $(FAKE_CUDA)
$(CUDA_TESTS)/fake/libin_constructor.so: tests/cuda/in_constructor.c $(FAKE_CUDA)
$(CUDA_TESTS)/fake/libother_profiler.so: tests/cuda/other_profiler.c $(OTHER_CUPTI)
$(CUDA_TESTS)/fake/libslow_to_load.so: tests/cuda/slow_to_load.c
$(FAKE_CUDA) $(FAKE_CUPTI) $(OTHER_CUPTI) $(FAKE_USERS):
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -shared -fPIC -Wl,-soname,$(@F) -Wl,-Bsymbolic-functions $(LDFLAGS) -o $@ \
	    $(filter-out %.h,$^) -ldl

test-programs: $(OLD_DRIVERS)

$(OLD_DRIVERS): $(CUDA_TESTS)/fake-%/libcuda.so.1: tests/cuda/fake/cuda.c tests/cuda/fake/cuda-%.map
	@mkdir -p $(@D)
	$(CC) $(KW_CFLAGS) -DRELEASE=$(subst .,0,$*)0 -shared -fPIC -Wl,-soname,$(@F) -Wl,-Bsymbolic-functions \
	    -Wl,--version-script=$(filter %.map,$^) $(LDFLAGS) -o $@ $< -ldl

$(CUDA_TESTS)/driver_app: $(BUILD)/obj/tests/cuda/driver_app.c.o $(DRIVER_API)
	@mkdir -p $(@D)
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl

$(CUDA_TESTS)/driver_app_linked: tests/cuda/driver_api.c $(BUILD)/obj/tests/cuda/driver_app.c.o \
                                 $(FAKE_CUDA)
	$(CC) $(KW_CFLAGS) -DLINKED -DCUDA_MAJOR=$(CUDA_MAJOR) $(LDFLAGS) -o $@ $(filter-out %.h,$^) -ldl
endif

ifneq ($(and $(NVCC),$(wildcard $(CUDA_HOME)/include/cublas_v2.h)),)
RUNTIME_FLAGS_shared := -cudart shared
RUNTIME_FLAGS_per_thread := -default-stream per-thread

test-programs: $(addprefix $(CUDA_TESTS)/runtime_app_,default shared per_thread) $(CUDA_TESTS)/libplugin.so

$(CUDA_TESTS)/libplugin.so: tests/cuda/plugin.cu
	@mkdir -p $(@D)
	$(NVCC) -Wno-deprecated-gpu-targets -shared -Xcompiler -fPIC -o $@ $<

IMAGE_FLAGS_release := -arch=all-major
IMAGE_FLAGS_lineinfo := -arch=sm_80 -lineinfo
IMAGE_FLAGS_debug := -arch=sm_80 -G
IMAGE_FLAGS_older := -arch=sm_75
IMAGES := release.fatbin debug.fatbin older.fatbin lineinfo.cubin debug.cubin lineinfo.ptx debug.ptx

test-programs: $(IMAGES:%=$(CUDA_TESTS)/images/%)

$(CUDA_TESTS)/images/%: tests/cuda/spin.cu
	@mkdir -p $(@D)
	$(NVCC) -Wno-deprecated-gpu-targets $(IMAGE_FLAGS_$(basename $*)) $(subst .,-,$(suffix $*)) -o $@ $<

$(CUDA_TESTS)/runtime_app_%: tests/cuda/runtime_app.cu $(DRIVER_API)
	@mkdir -p $(@D)
	$(NVCC) -I. -O2 -Wno-deprecated-gpu-targets $(RUNTIME_FLAGS_$*) -o $@ $^ -lcublas \
	    -Xlinker -rpath,$(CUDA_HOME)/lib64
endif

ifneq ($(and $(NVCC),$(filter-out 12,$(CUDA_MAJOR))),)
test-programs: $(CUDA_TESTS)/device_launches

$(CUDA_TESTS)/device_launches: tests/cuda/device_launches.cu
	@mkdir -p $(@D)
	$(NVCC) -Wno-deprecated-gpu-targets -arch=all-major -rdc=true -o $@ $<
endif
