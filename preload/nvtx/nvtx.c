#include "preload/nvtx/nvtx.h"

#include "preload/interpose/interpose.h"
#include "preload/nvtx/nvtx_api.h"
#include "preload/nvtx/range_names.h"
#include "preload/recorder/threads.h"
#include "preload/telemetry/text.h"

#include <string.h>
#include <wchar.h>

/* Deeper ranges are only counted. Thread storage is scarce in a library that may be dlopened. */
#define MAX_DEPTH 32

/* Handles are names' ids, moved up so that none is NULL, which is the default domain. */
#define HANDLE_OF(id) ((uintptr_t)(id) + 1)
#define ID_OF(handle) ((uint16_t)((handle)-1))
#define IGNORED_DOMAIN UINT16_MAX

/* Each domain has its own nesting, so a pop ends the newest range of its domain. */
static THREAD_LOCAL struct {
    const char *innermost;
    uint32_t depth, too_deep;
    struct {
        uint16_t domain, name;
    } open[MAX_DEPTH];
} ranges;

const char *nvtx_range(void)
{
    return ranges.innermost;
}

/* A range without a name leaves the one around it in sight. */
static void find_innermost(void)
{
    uint32_t depth = ranges.depth;

    while (depth && !ranges.open[depth - 1].name)
        depth--;
    ranges.innermost = depth ? range_name_text(ranges.open[depth - 1].name) : NULL;
}

static int push(uintptr_t domain, uint16_t name)
{
    if (ranges.depth == MAX_DEPTH) {
        ranges.too_deep++;
    } else {
        ranges.open[ranges.depth].domain = domain;
        ranges.open[ranges.depth++].name = name;
        find_innermost();
    }
    return NVTX_API_NO_TRACKING;
}

static int domain_pop(uintptr_t domain)
{
    uint32_t above = ranges.depth;

    if (domain == IGNORED_DOMAIN)
        return NVTX_API_NO_TRACKING;
    if (ranges.too_deep) {
        ranges.too_deep--;
        return NVTX_API_NO_TRACKING;
    }
    while (above && ranges.open[above - 1].domain != (uint16_t)domain)
        above--;
    if (above) {
        for (ranges.depth--; above <= ranges.depth; above++)
            ranges.open[above - 1] = ranges.open[above];
        find_innermost();
    }
    return NVTX_API_NO_TRACKING;
}

static uint16_t wide_name_id(const wchar_t *wide)
{
    char text[RANGE_NAME_MAX_BYTES + UTF8_MAX_BYTES], *end = text;

    while (wide && *wide && end < text + RANGE_NAME_MAX_BYTES)
        end = text_put_utf8(end, *wide++);
    *end = '\0';
    return range_name_id(text);
}

static uint16_t message_id(const struct nvtx_attributes *attributes)
{
    if (!attributes || attributes->size < sizeof *attributes)
        return 0;
    switch (attributes->message_type) {
    case NVTX_API_MESSAGE_ASCII:
        return range_name_id(attributes->message);
    case NVTX_API_MESSAGE_WIDE:
        return wide_name_id(attributes->message);
    case NVTX_API_MESSAGE_REGISTERED:
        return attributes->message ? ID_OF((uintptr_t)attributes->message) : 0;
    default:
        return 0;
    }
}

static int domain_push_ex(uintptr_t domain, const struct nvtx_attributes *attributes)
{
    return domain == IGNORED_DOMAIN ? NVTX_API_NO_TRACKING : push(domain, message_id(attributes));
}

static int push_ex(const struct nvtx_attributes *attributes)
{
    return push(0, message_id(attributes));
}

static int push_a(const char *text)
{
    return push(0, range_name_id(text));
}

static int push_w(const wchar_t *text)
{
    return push(0, wide_name_id(text));
}

static int pop(void)
{
    return domain_pop(0);
}

static uintptr_t register_a(uintptr_t domain, const char *text)
{
    return HANDLE_OF(domain == IGNORED_DOMAIN ? 0 : range_name_id(text));
}

static uintptr_t register_w(uintptr_t domain, const wchar_t *text)
{
    return HANDLE_OF(domain == IGNORED_DOMAIN ? 0 : wide_name_id(text));
}

static uintptr_t domain_handle(uint16_t id)
{
    const char *name = id ? range_name_text(id) : "";

    /* XLA takes a handle to mean that nsys is there, and stops feeding its own profiler. */
    if (strcmp(name, "TSL") == 0)
        return 0;
    /* These only repeat the kernel's name, and would hide the app's range around them. */
    if (strcmp(name, "CCCL") == 0 || strcmp(name, "NCCL") == 0)
        return IGNORED_DOMAIN;
    return HANDLE_OF(id);
}

static uintptr_t domain_create_a(const char *name)
{
    return domain_handle(range_name_id(name));
}

static uintptr_t domain_create_w(const wchar_t *name)
{
    return domain_handle(wide_name_id(name));
}

static const struct callback {
    int module;
    unsigned index;
    void *function;
} callbacks[] = {
    {NVTX_API_CORE, NVTX_API_PUSH_EX, push_ex},
    {NVTX_API_CORE, NVTX_API_PUSH_A, push_a},
    {NVTX_API_CORE, NVTX_API_PUSH_W, push_w},
    {NVTX_API_CORE, NVTX_API_POP, pop},
    {NVTX_API_CORE2, NVTX_API_DOMAIN_PUSH_EX, domain_push_ex},
    {NVTX_API_CORE2, NVTX_API_DOMAIN_POP, domain_pop},
    {NVTX_API_CORE2, NVTX_API_REGISTER_A, register_a},
    {NVTX_API_CORE2, NVTX_API_REGISTER_W, register_w},
    {NVTX_API_CORE2, NVTX_API_DOMAIN_CREATE_A, domain_create_a},
    {NVTX_API_CORE2, NVTX_API_DOMAIN_CREATE_W, domain_create_w},
};

/* Each copy of NVTX calls this at its first use (attach.c). The functions that are not set here
 * stay as they are without a tool. */
EXPORT int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    const struct nvtx_callbacks *nvtx = get_export_table(NVTX_API_CALLBACKS_TABLE);

    if (!nvtx || nvtx->size < sizeof *nvtx)
        return 0;
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++) {
        const struct callback *callback = &callbacks[i];
        void ***table;
        unsigned count;

        if (nvtx->get_table(callback->module, &table, &count) && callback->index < count &&
            table[callback->index])
            *table[callback->index] = callback->function;
    }
    return 1;
}
