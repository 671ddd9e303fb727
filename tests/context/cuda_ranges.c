/* Launches within NVTX ranges, and prints all that it can see of NVTX. It needs the toolkit's
 * headers, and no GPU. With "stalls", it instead pauses now and then within one range. With a
 * number, it makes that many ranges of each of two kinds whose
 * names all differ. */
#include "preload/nvtx/nvtx_api.h"
#include "tests/context/queue.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs)
SAME(sizeof(struct nvtx_attributes), NVTX_EVENT_ATTRIB_STRUCT_SIZE);
SAME(offsetof(struct nvtx_attributes, message_type), offsetof(nvtxEventAttributes_t, messageType));
SAME(offsetof(struct nvtx_attributes, message), offsetof(nvtxEventAttributes_t, message));
SAME(offsetof(struct nvtx_globals, version_info), offsetof(nvtxGlobals_t, etblVersionInfo));

static cl_kernel kernel;

static void push_in(nvtxDomainHandle_t domain, const char *registered)
{
    nvtxEventAttributes_t attributes = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, registered),
    };

    nvtxDomainRangePushEx(domain, &attributes);
}

static void *launch(void *unused)
{
    LAUNCH(kernel);
    return unused;
}

static void launch_in_ranges(void)
{
    nvtxDomainHandle_t own = nvtxDomainCreateA("own"), library = nvtxDomainCreateA("NCCL");
    pthread_t other;

    printf("%d\n", nvtxRangePop()); /* one too many */
    LAUNCH(kernel);
    printf("%d\n", nvtxRangePushA("outer"));
    LAUNCH(kernel);
    nvtxRangePushW(L"größer");
    LAUNCH(kernel);
    nvtxRangePop();

    pthread_create(&other, NULL, launch, NULL);
    pthread_join(other, NULL);

    push_in(library, "ncclAllReduce");
    LAUNCH(kernel);
    nvtxDomainRangePop(library);

    push_in(own, "registered");
    nvtxRangePop(); /* ends "outer": domains nest apart */
    LAUNCH(kernel);
    nvtxDomainRangePop(own);

    for (int i = 0; i < 1000; i++)
        nvtxRangePushA(i ? "deep" : "bottom");
    for (int i = 1; i < 1000; i++)
        nvtxRangePop();
    LAUNCH(kernel);
    nvtxRangePop();
    LAUNCH(kernel);
    printf("XLA's domain: %p\n", (void *)nvtxDomainCreateA("TSL"));
}

static void launch_in_countless_ranges(long count)
{
    char name[32];

    nvtxRangePushA("all");
    for (long i = 0; i < 2 * count; i++) {
        if (i < count)
            snprintf(name, sizeof name, "step %ld", i);
        else
            snprintf(name, sizeof name, "request %c%c%c", (int)('a' + i % 26),
                     (int)('a' + i / 26 % 26), (int)('a' + i / 676 % 26));
        nvtxRangePushA(name);
        LAUNCH(kernel);
        nvtxRangePop();
    }
}

static void launch_with_stalls(void)
{
    nvtxRangePushA("training");
    for (int i = 1; i <= 2000; i++) {
        LAUNCH(kernel);
        if (i % 300 == 0)
            usleep(100000);
    }
}

static void print_variable(void)
{
    const char *tool = getenv("NVTX_INJECTION64_PATH");

    puts(tool ? tool : "no tool");
}

int main(int argc, char **argv)
{
    queue_open("work");
    kernel = queue_kernel("work");
    print_variable();
    if (argc > 1 && strcmp(argv[1], "stalls") == 0)
        launch_with_stalls();
    else if (argc > 1)
        launch_in_countless_ranges(strtol(argv[1], NULL, 10));
    else
        launch_in_ranges();
    print_variable();
    return 0;
}
