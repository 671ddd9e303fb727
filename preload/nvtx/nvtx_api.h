/* The part of NVTX's interface for tools that kwatch uses. It is fixed, since copies of NVTX of all
 * ages meet in one process; declaring it here lets a build without CUDA record ranges. */
#ifndef KWATCH_NVTX_API_H
#define KWATCH_NVTX_API_H

#include <stddef.h>
#include <stdint.h>

#define NVTX_TOOL_VARIABLE "NVTX_INJECTION64_PATH"

/* What pushes and pops return when no tool is attached. */
#define NVTX_API_NO_TRACKING (-2)

#define NVTX_API_CALLBACKS_TABLE 1
#define NVTX_API_INIT_STARTED 1

enum {
    NVTX_API_CORE = 1,
    NVTX_API_PUSH_EX = 8,
    NVTX_API_PUSH_A = 9,
    NVTX_API_PUSH_W = 10,
    NVTX_API_POP = 11,
};

enum {
    NVTX_API_CORE2 = 5,
    NVTX_API_DOMAIN_PUSH_EX = 4,
    NVTX_API_DOMAIN_POP = 5,
    NVTX_API_REGISTER_A = 10,
    NVTX_API_REGISTER_W = 11,
    NVTX_API_DOMAIN_CREATE_A = 12,
    NVTX_API_DOMAIN_CREATE_W = 13,
};

enum {
    NVTX_API_MESSAGE_ASCII = 1,
    NVTX_API_MESSAGE_WIDE = 2,
    NVTX_API_MESSAGE_REGISTERED = 3,
};

struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

struct nvtx_callbacks {
    size_t size;
    /* Each entry of the table points to one of that copy's function pointers. */
    int (*get_table)(int module, void ****table, unsigned *count);
};

/* How the globals of each copy of NVTX 3 begin. */
struct nvtx_globals {
    unsigned init_state;
    struct nvtx_callbacks callbacks;
    struct nvtx_version_info {
        size_t size;
        uint32_t version, reserved;
        void (*set_tool_version)(uint32_t version);
    } version_info;
};

#endif
