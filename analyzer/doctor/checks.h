/* The checks of `kwatch doctor`. Each asks the code that the library itself uses. */
#ifndef KWATCH_DOCTOR_CHECKS_H
#define KWATCH_DOCTOR_CHECKS_H

#include "analyzer/doctor/checkup.h"
#include "preload/telemetry/gpu.h"

/* The subjects that the verdict is drawn from. */
#define SUBJECT_LIBRARY "library"
#define SUBJECT_CUDA_GPU "CUDA GPU"
#define SUBJECT_OPENCL_DEVICE "OpenCL device"
#define SUBJECT_FOLDER "trace folder"

void check_library(void);
void check_cuda(void);
void check_opencl(void);
void check_call_sites(void);
void check_host_samples(void);
void check_nvtx(void);
void check_folder(void);
void check_settings(void);

/* For the checks of an API: where the samples of one of its GPUs would come from. */
void check_telemetry(const char *name, const struct gpu_identity *identity);

#endif
