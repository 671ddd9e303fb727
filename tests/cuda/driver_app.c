/* A driver API program that runs on a real GPU and on the fake driver alike.
 *
 *     driver_app linked|dlsym|getproc|per-thread|old-runtime SCENARIO
 *
 * Each kernel spins for the nanoseconds of its first argument and then adds 1 to a counter. */
#include "tests/cuda/driver_api.h"

#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS 1000000ULL
#define FOREVER (3600000 * MS)
#define THREADS 8

#define CHECK(call) SUCCEED(driver.call)
#define SUCCEED(call)                                        \
    do {                                                     \
        CUresult failure = (call);                           \
        if (failure)                                         \
            errx(3, "line %d: error %d", __LINE__, failure); \
    } while (0)

static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry %s(.param .u64 ns, .param .u64 counter) {\n"
                          "  .reg .u64 %%t<4>; .reg .pred %%p;\n"
                          "  ld.param.u64 %%t0, [ns]; mov.u64 %%t1, %%globaltimer;\n"
                          "  add.u64 %%t0, %%t0, %%t1;\n"
                          "again: mov.u64 %%t2, %%globaltimer; setp.lt.u64 %%p, %%t2, %%t0;\n"
                          "  @%%p bra again;\n"
                          "  ld.param.u64 %%t3, [counter]; red.global.add.u32 [%%t3], 1; ret; }\n";

static CUcontext context;
static CUdeviceptr counter;
static CUmodule last_module;

static void open_device(CUdevice device)
{
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuMemAlloc(&counter, 4096));
    CHECK(cuMemsetD32(counter, 0, 1024));
    CHECK(cuCtxSynchronize());
}

static CUfunction load(const char *name)
{
    char text[sizeof ptx + 32];
    CUfunction function;

    snprintf(text, sizeof text, ptx, name);
    CHECK(cuModuleLoadData(&last_module, text));
    CHECK(cuModuleGetFunction(&function, last_module, name));
    return function;
}

static CUstream new_stream(void)
{
    CUstream stream;
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void launch(CUfunction function, int times, unsigned long long ns, CUstream stream)
{
    for (int i = 0; i < times; i++)
        CHECK(
            cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&ns, &counter}, NULL));
}

static void forms(void)
{
    unsigned long long ns = 0;
    void *values[] = {&ns, &counter};
    CUfunction plain = load("plain"), extended = load("extended"), together = load("cooperative");
    CUlaunchConfig config = {4, 3, 2, 32, 2, 1, 128, NULL, NULL, 0};

    CHECK(cuMemcpyHtoD(counter, (unsigned[256]){0}, 1024));
    launch(plain, 100, 0, NULL);
    for (int i = 0; i < 20; i++)
        CHECK(cuLaunchKernelEx(&config, extended, values, NULL));
    for (int i = 0; i < 3; i++)
        CHECK(cuLaunchCooperativeKernel(together, 2, 1, 1, 1, 1, 1, 0, NULL, values));
}

static void spin(void)
{
    launch(load("spin"), 50, MS, new_stream());
}

/* Halfway, the first argument of `listed` and of `packed` changes. Those of `in_turns` take turns
 * throughout. */
static void arguments(void)
{
    const int rounds = 2000;
    CUfunction listed = load("listed"), in_turns = load("in_turns");
    char text[sizeof ptx + 32];
    CUlibrary library;
    CUkernel packed;

    snprintf(text, sizeof text, ptx, "packed");
    CHECK(cuLibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel(&packed, library, "packed"));
    for (int i = 0; i < rounds; i++) {
        unsigned long long buffer[] = {i < rounds / 2 ? 20000 : 60000, counter};
        size_t bytes = sizeof buffer;
        void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE,
                         &bytes, CU_LAUNCH_PARAM_END};

        launch(listed, 1, buffer[0], NULL);
        CHECK(cuLaunchKernel((CUfunction)packed, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
        launch(in_turns, 1, i % 3, NULL);
    }
}

/* Launches `spin` of the image that IMAGE names, loaded from memory and then from its file. */
static void image(void)
{
    static unsigned long long content[1 << 15];
    const char *path = getenv("IMAGE");
    FILE *file = path ? fopen(path, "r") : NULL;
    CUmodule modules[2];
    CUfunction function;

    if (!file || !fread(content, 1, sizeof content - 1, file) || fclose(file))
        errx(3, "IMAGE cannot be read");
    CHECK(cuModuleLoadData(&modules[0], content));
    SUCCEED(((PFN_cuModuleLoad_v2000)driver_find("cuModuleLoad", 12000))(&modules[1], path));
    for (int i = 0; i < 2; i++) {
        CHECK(cuModuleGetFunction(&function, modules[i], "spin"));
        launch(function, 1, 0, NULL);
    }
}

static void *launch_many(void *function)
{
    static atomic_int started;

    CHECK(cuCtxSetCurrent(context));
    CUstream stream = started++ % 2 ? new_stream() : NULL;
    launch(function, 2000, 0, stream);
    CHECK(cuStreamSynchronize(stream));
    return NULL;
}

static void in_threads(void *(*run)(void *), CUfunction function)
{
    pthread_t all[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, run, function);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void threads(void)
{
    in_threads(launch_many, load("threaded"));
}

/* One launch of `first`, then `times` of `second`. */
static CUgraphExec capture(CUstream stream, CUfunction first, CUfunction second, int times,
                           unsigned long long ns, CUgraph *graph)
{
    CUgraphExec replay;

    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    launch(first, 1, 0, stream);
    launch(second, times, ns, stream);
    CHECK(cuStreamEndCapture(stream, graph));
    CHECK(cuGraphInstantiateWithFlags(&replay, *graph, 0));
    return replay;
}

static void graph(void)
{
    CUstream stream = new_stream();
    CUgraph source;
    CUgraphNode first;
    CUgraphExec replay = capture(stream, load("first"), load("second"), 4, MS / 10, &source);

    for (int i = 0; i < 30; i++)
        CHECK(cuGraphLaunch(replay, stream));
    CHECK(cuGraphGetNodes(source, &first, &(size_t){1}));
    CHECK(cuGraphNodeSetEnabled(replay, first, 0));
    CHECK(cuGraphExecUpdate(replay, source, &(CUgraphExecUpdateResultInfo){0}));
    for (int i = 0; i < 10; i++)
        CHECK(cuGraphLaunch(replay, stream));
    CHECK(cuGraphExecDestroy(replay));
}

static void *change_and_replay(void *function)
{
    unsigned long long ns = 0;
    CUgraph source;
    CUgraphNode first;
    CUDA_KERNEL_NODE_PARAMS sizes = {function, 1, 1, 1,
                                     1,        1, 1, .kernelParams = (void *[]){&ns, &counter}};

    CHECK(cuCtxSetCurrent(context));
    CUstream stream = new_stream();
    CUgraphExec replay = capture(stream, function, function, 1, 0, &source);
    CHECK(cuGraphGetNodes(source, &first, &(size_t){1}));
    for (int i = 0; i < 100; i++) {
        CHECK(cuGraphExecUpdate(replay, source, &(CUgraphExecUpdateResultInfo){0}));
        CHECK(cuGraphExecKernelNodeSetParams(replay, first, &sizes));
        CHECK(cuGraphLaunch(replay, stream));
        if (i == 50)
            usleep(1000);
    }
    errno = EDOM;
    if (driver.cuGraphExecKernelNodeSetParams(replay, first, NULL) != CUDA_ERROR_INVALID_VALUE ||
        errno != EDOM)
        errx(3, "a bad change got another error");
    return NULL;
}

static void changed_graphs(void)
{
    in_threads(change_and_replay, load("changed"));
}

static void *open_slowly(void *unused)
{
    if (!dlopen("libslow_to_load.so", RTLD_NOW))
        errx(3, "%s", dlerror());
    return unused;
}

static void change_beside_loading(void)
{
    CUstream stream = new_stream();
    CUgraph source;
    CUgraphExec replay = capture(stream, load("first"), NULL, 0, 0, &source);
    pthread_t other;

    pthread_create(&other, NULL, open_slowly, NULL);
    for (int i = 0; i < 50; i++, usleep(20000)) {
        CHECK(cuGraphExecUpdate(replay, source, &(CUgraphExecUpdateResultInfo){0}));
        CHECK(cuGraphLaunch(replay, stream));
    }
    pthread_join(other, NULL);
}

/* The writer polls the events of earlier launches while captures are under way. */
static void captures(void)
{
    CUfunction plain = load("plain"), captured = load("captured");
    CUstream busy = new_stream();
    CUgraph source;

    for (int i = 0; i < 20; i++) {
        launch(plain, 10, MS, busy);
        CHECK(cuStreamBeginCapture(busy, CU_STREAM_CAPTURE_MODE_GLOBAL));
        launch(captured, 2, 0, busy);
        usleep(35000);
        CHECK(cuStreamEndCapture(busy, &source));
    }
}

/* Handles come back with other meanings. */
static void reuse(void)
{
    static const char *const names[] = {"one", "two", "three", "four", "five", "six"};

    for (int i = 0; i < 6; i++) {
        launch(load(names[i]), 10 + i, MS / 10, NULL);
        CHECK(cuCtxSynchronize());
        if (i % 3 == 0) {
            CHECK(cuModuleUnload(last_module));
            continue;
        }
        if (i % 3 == 1)
            CHECK(cuDevicePrimaryCtxReset(0));
        CHECK(cuDevicePrimaryCtxRelease(0));
        open_device(0);
    }
}

static void release(void)
{
    int is_active;

    launch(load("plain"), 5, 0, NULL);
    CHECK(cuCtxSynchronize());
    CHECK(cuDevicePrimaryCtxRelease(0));
    CHECK(cuDevicePrimaryCtxGetState(0, &(unsigned){0}, &is_active));
    if (is_active)
        errx(3, "the context outlived its last release");
    open_device(0);
}

/* Each is destroyed right after its last launch, beside the primary one, which goes on. */
static void contexts(void)
{
    CUfunction lasting = load("lasting");
    CUdeviceptr lasting_counter = counter;

    for (int i = 0; i < 3; i++) {
        CUcontext own = driver_new_context();
        CHECK(cuMemAlloc(&counter, 4096));
        launch(load("passing"), 20, MS / 10, NULL);
        CHECK(cuCtxSynchronize());
        if (i == 1)
            CHECK(cuCtxDetach(own));
        else
            CHECK(cuCtxDestroy(own));
        CHECK(cuCtxSetCurrent(context));
        counter = lasting_counter;
        launch(lasting, 10, MS, NULL);
    }
}

/* A stream's handle comes back in another context, with no other launch in between. */
static void moving_stream(void)
{
    CUcontext both[] = {context, driver_new_context()};
    CUfunction functions[2];
    CUdeviceptr counters[] = {counter, 0};

    CHECK(cuMemAlloc(&counters[1], 4096));
    for (int i = 0; i < 2; i++) {
        CHECK(cuCtxSetCurrent(both[i]));
        functions[i] = load(i ? "there" : "here");
    }
    for (int i = 0; i < 9; i++) {
        CHECK(cuCtxSetCurrent(both[i % 2]));
        CUstream stream = i < 5 ? new_stream() : NULL;
        counter = counters[i % 2];
        launch(functions[i % 2], 10, 0, stream);
        CHECK(cuStreamSynchronize(stream));
        if (stream)
            CHECK(cuStreamDestroy(stream));
    }
}

static atomic_bool is_told;

static void *launch_until_told(void *function)
{
    CHECK(cuCtxSetCurrent(context));
    CUstream stream = new_stream();
    while (!is_told) {
        launch(function, 100, 0, stream);
        CHECK(cuStreamSynchronize(stream));
    }
    return NULL;
}

/* A context outlives the detaching of a second user, while a thread goes on launching in it. */
static void detach_beside(void)
{
    pthread_t other;
    CUcontext attached;

    context = driver_new_context();
    pthread_create(&other, NULL, launch_until_told, load("plain"));
    for (int i = 0; i < 200; i++, usleep(1000)) {
        CHECK(cuCtxAttach(&attached, 0));
        CHECK(cuCtxDetach(attached));
    }
    is_told = true;
    pthread_join(other, NULL);
}

/* Replays that are too short to be timed one and all under a budget. */
static void replays(void)
{
    CUstream stream = new_stream();
    CUgraph source;
    CUgraphExec replay = capture(stream, load("first"), load("second"), 4, MS / 20, &source);

    for (int i = 1; i <= 6000; i++) {
        CHECK(cuGraphLaunch(replay, stream));
        if (i % 200 == 0)
            CHECK(cuStreamSynchronize(stream));
    }
}

static void replay_in_turn(const CUgraphExec *two, int rounds, CUstream stream)
{
    for (int i = 1; i <= rounds; i++) {
        CHECK(cuGraphLaunch(two[0], stream));
        CHECK(cuGraphLaunch(two[1], stream));
        if (i % 4 == 0)
            CHECK(cuStreamSynchronize(stream));
    }
}

/* Two graphs that differ only in an argument. Then a node of one counts elsewhere. */
static void short_graphs(void)
{
    CUstream stream = new_stream();
    CUfunction first = load("first"), second = load("second");
    CUgraph source;
    CUgraphNode node;
    CUgraphExec two[2] = {capture(stream, first, second, 9, 10000, &source)};
    unsigned long long ns = 0;
    CUdeviceptr elsewhere = counter + 4;
    CUDA_KERNEL_NODE_PARAMS sizes = {first, 1, 1, 1,
                                     1,     1, 1, .kernelParams = (void *[]){&ns, &elsewhere}};

    two[1] = capture(stream, first, second, 9, 20000, &source);
    replay_in_turn(two, 3000, stream);
    CHECK(cuGraphGetNodes(source, &node, &(size_t){1}));
    CHECK(cuGraphExecKernelNodeSetParams(two[1], node, &sizes));
    replay_in_turn(two, 500, stream);
    CHECK(cuGraphExecDestroy(two[0]));
}

static void graphs_on_second_device(void)
{
    launch(load("plain"), 1, 0, NULL);
    CHECK(cuCtxSynchronize());
    open_device(1);
    short_graphs();
}

static void *capture_until_told(void *function)
{
    CHECK(cuCtxSetCurrent(context));
    CUstream stream = new_stream();

    for (CUgraph graph; !is_told; usleep(10000)) {
        CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        launch(function, 1, 0, stream);
        CHECK(cuStreamEndCapture(stream, &graph));
    }
    return NULL;
}

static void graphs_beside_captures(void)
{
    pthread_t other;

    pthread_create(&other, NULL, capture_until_told, load("captured"));
    short_graphs();
    is_told = true;
    pthread_join(other, NULL);
}

static void *launch_long(void *function)
{
    CHECK(cuCtxSetCurrent(context));
    launch(function, 2000, MS / 5, NULL);
    return NULL;
}

static void shared_stream(void)
{
    CUfunction brief = load("brief");
    pthread_t other;

    pthread_create(&other, NULL, launch_long, load("lengthy"));
    launch(brief, 2000, 0, NULL);
    pthread_join(other, NULL);
}

static void *retain_and_launch(void *unused)
{
    unsigned long long ns = 0;
    CUcontext primary;
    CUdeviceptr own_counter;
    CUmodule module;
    CUfunction function;
    char text[sizeof ptx + 32];

    snprintf(text, sizeof text, ptx, "plain");
    for (int i = 0; i < 4; i++) {
        CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
        CHECK(cuCtxSetCurrent(primary));
        CHECK(cuMemAlloc(&own_counter, 4));
        CHECK(cuModuleLoadData(&module, text));
        CHECK(cuModuleGetFunction(&function, module, "plain"));
        CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&ns, &own_counter},
                             NULL));
        CHECK(cuCtxSynchronize());
        CHECK(cuDevicePrimaryCtxRelease(0));
    }
    return unused;
}

/* No thread holds the context for long, so it ends while another is about to retain it. */
static void retains(void)
{
    pthread_t other;

    CHECK(cuDevicePrimaryCtxRelease(0));
    pthread_create(&other, NULL, retain_and_launch, NULL);
    retain_and_launch(NULL);
    pthread_join(other, NULL);
    open_device(0);
}

static void profile_beside(void)
{
    pthread_t other;

    pthread_create(&other, NULL, launch_until_told, load("plain"));
    usleep(300000);
    profiler_start();
    is_told = true;
    pthread_join(other, NULL);
    profiler_stop();
}

static void devices(void)
{
    int count;

    CHECK(cuDeviceGetCount(&count));
    for (int device = 0; device < count; device++) {
        open_device(device);
        launch(load("plain"), 10, 0, NULL);
        CHECK(cuCtxSynchronize());
    }
    printf("devices %d\n", count);
}

static void errors(void)
{
    unsigned long long ns = 0;
    void *values[] = {&ns, &counter};
    CUfunction function = load("plain");

    launch(function, 1, 0, NULL);
    for (int i = 0; i < 3; i++) {
        errno = EDOM;
        int too_large = driver.cuLaunchKernel(function, 1, 1, 1, 4096, 1, 1, 0, NULL, values, NULL);
        int no_function = driver.cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, values, NULL);
        int no_config = driver.cuLaunchKernelEx(NULL, function, values, NULL);
        int no_graph = driver.cuGraphLaunch(NULL, NULL);
        launch(function, 1, 0, NULL);
        printf("%d %d %d %d errno %d\n", too_large, no_function, no_config, no_graph, errno);
    }
}

/* Ten times: one call of each kind that blocks or is slow, and an upload that does not. */
static void slow_calls(void)
{
    CUfunction function = load("plain");
    CUstream stream = new_stream();
    static char pageable[1024];
    void *pinned;

    CHECK(cuMemAllocHost(&pinned, sizeof pageable));
    for (int i = 0; i < 10; i++) {
        CUdeviceptr scratch;
        CUgraph source;
        CHECK(cuMemAlloc(&scratch, sizeof pageable));
        CHECK(cuMemcpyHtoDAsync(scratch, pinned, sizeof pageable, stream));
        CHECK(cuMemcpyHtoDAsync(scratch, pageable, sizeof pageable, stream));
        launch(function, 1, 5 * MS, stream);
        CHECK(cuStreamSynchronize(stream));
        CHECK(cuMemFree(scratch));
        CHECK(cuGraphExecDestroy(capture(stream, function, function, 1, 0, &source)));
    }
}

static void hang(bool in_graph)
{
    CUfunction before = load("before"), endless = load("endless"), beside = load("beside");
    CUstream stuck = new_stream(), other = new_stream();
    CUgraph source;
    CUgraphExec replay = capture(stuck, before, endless, 1, FOREVER, &source);

    launch(beside, 1, 0, other);
    launch(before, 100, 0, stuck);
    if (in_graph)
        CHECK(cuGraphLaunch(replay, stuck));
    else
        launch(endless, 1, FOREVER, stuck);
    launch(beside, 199, 0, other);
    CHECK(cuStreamSynchronize(other));
}

static void endless_exit(void)
{
    hang(false);
    usleep(100000);
}

static void endless_graph_exit(void)
{
    hang(true);
    sleep(1);
}

static void endless_kill(void)
{
    hang(false);
    sleep(7);
    raise(SIGKILL);
}

/* The program never learns that the work beside the endless kernel has ended. */
static void endless_unseen_kill(void)
{
    CUfunction endless = load("endless"), beside = load("beside");
    CUstream stuck = new_stream(), other = new_stream();

    launch(beside, 1, 0, other);
    launch(endless, 1, FOREVER, stuck);
    launch(beside, 99, 0, other);
    sleep(3);
    raise(SIGKILL);
}

/* Work flows past a kernel that stays, and is never waited for. */
static void endless_beside(void)
{
    CUfunction flowing = load("flowing");
    CUstream other = new_stream();

    hang(false);
    for (int i = 0; i < 200; i++, usleep(5000))
        launch(flowing, 500, 0, other);
    CHECK(cuStreamSynchronize(other));
}

/* Kernels that outlast a frame, with more queued behind them on two streams. */
static void lengthy(void)
{
    CUfunction brief = load("brief"), slow = load("lengthy");
    CUstream one = new_stream(), other = new_stream();

    launch(slow, 2, 1500 * MS, one);
    launch(brief, 50, 0, one);
    launch(brief, 50, 0, other);
}

static void quick_exit_after_sync(void)
{
    launch(load("plain"), 500, 0, NULL);
    CHECK(cuCtxSynchronize());
    _exit(0);
}

static void forks(void)
{
    CUfunction function = load("plain");
    int status;

    for (int i = 0; i < 5; i++) {
        launch(function, 100, MS / 100, NULL);
        if (fork() == 0)
            errx(0, "child");
        if (wait(&status) < 0 || status)
            errx(3, "the child failed");
    }
}

static void profile_midway(void)
{
    CUfunction function = load("plain");

    launch(function, 300, MS / 10, NULL);
    CHECK(cuCtxSynchronize());
    profiler_start();
    launch(function, 300, MS / 10, NULL);
    CHECK(cuCtxSynchronize());
    profiler_stop();
    launch(function, 300, MS / 10, NULL);
}

/* Two kernels in turn for two seconds, one of them long. */
static void loop(void)
{
    CUfunction brief = load("brief"), slow = load("lengthy");

    for (int i = 0; i < 500; i++) {
        launch(brief, 100, MS / 50, NULL);
        launch(slow, 1, 2 * MS, NULL);
        CHECK(cuCtxSynchronize());
    }
}

/* The process's very first launch comes while another stream is capturing. */
static void first_beside_capture(void)
{
    CUgraph source;

    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuMemAlloc(&counter, 4096));
    CUfunction function = load("plain");
    CUstream captured = new_stream(), other = new_stream();
    CHECK(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(function, 1, 0, captured);
    launch(function, 5, 0, other);
    CHECK(cuStreamEndCapture(captured, &source));
    CHECK(cuCtxSynchronize());
}

/* A graph is instantiated before the process has launched, copied or filled anything. */
static void graph_first(void)
{
    CUgraph source;

    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuMemAlloc(&counter, 4096));
    CUstream stream = new_stream();
    CHECK(cuGraphLaunch(capture(stream, load("first"), NULL, 0, 0, &source), stream));
    CHECK(cuCtxSynchronize());
}

/* A CUkernel runs in the context of its stream, whichever is current. */
static void contextless(void)
{
    static const char *const names[] = {"none_current", "other_current"};
    CUstream stream = new_stream();
    CUcontext currents[] = {NULL, driver_new_context()};
    char text[sizeof ptx + 32];
    CUlibrary library;
    CUkernel kernel;

    for (int i = 0; i < 2; i++) {
        snprintf(text, sizeof text, ptx, names[i]);
        CHECK(cuLibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0));
        CHECK(cuLibraryGetKernel(&kernel, library, names[i]));
        CHECK(cuCtxSetCurrent(currents[i]));
        launch((CUfunction)kernel, 20, 0, stream);
    }
    CHECK(cuCtxSetCurrent(context));
}

/* As cuBLAS does, it asks for a kernel's function before each launch. */
static void look_ups(void)
{
    static const char *const names[] = {"unloaded", "reloaded"};
    char text[sizeof ptx + 32];
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;

    for (int i = 0; i < 2; i++) {
        snprintf(text, sizeof text, ptx, names[i]);
        CHECK(cuLibraryLoadData(&library, text, NULL, NULL, 0, NULL, NULL, 0));
        CHECK(cuLibraryGetKernel(&kernel, library, names[i]));
        for (int round = 0; round < 50; round++) {
            CHECK(cuKernelGetFunction(&function, kernel));
            launch(function, 1, 0, NULL);
        }
        CHECK(cuCtxSynchronize());
        CHECK(cuLibraryUnload(library));
    }
}

static void uploads(void)
{
    CUfunction function = load("plain");

    for (int i = 0; i < 100; i++) {
        CHECK(cuMemcpyHtoD(counter + 64, "data", 4));
        CHECK(cuMemsetD32(counter + 64, 0, 2));
        launch(function, 1, 0, NULL);
    }
}

#if CUDA_VERSION >= 13000
#define RECENT(name) ((__typeof__(&(name)))driver_find(#name, CUDA_VERSION))

/* Launches go to a green context's own stream, and then to the default one while it is current. */
static void green(void)
{
    CUfunction plain = load("plain"), on_stream = load("on_stream");
    CUdevResource all, part;
    CUdevResourceDesc description;
    CUgreenCtx partition;
    CUcontext converted;
    CUstream stream;

    launch(plain, 10, 0, NULL);
    SUCCEED(RECENT(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    SUCCEED(RECENT(cuDevSmResourceSplitByCount)(&part, &(unsigned){1}, &all, NULL, 0, 8));
    SUCCEED(RECENT(cuDevResourceGenerateDesc)(&description, &part, 1));
    SUCCEED(RECENT(cuGreenCtxCreate)(&partition, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    SUCCEED(RECENT(cuGreenCtxStreamCreate)(&stream, partition, CU_STREAM_NON_BLOCKING, 0));
    launch(on_stream, 100, 0, stream);
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuStreamDestroy(stream));

    SUCCEED(RECENT(cuCtxFromGreenCtx)(&converted, partition));
    CHECK(cuCtxSetCurrent(converted));
    launch(load("while_current"), 30, 0, NULL);
    CHECK(cuCtxSynchronize());
    CHECK(cuCtxSetCurrent(context));
    SUCCEED(RECENT(cuGreenCtxDestroy)(partition));
    launch(plain, 10, 0, NULL);
}

/* Text goes through each kind of copy in turn, a little less of it each time. */
static void array_copies(void)
{
    CUDA_ARRAY_DESCRIPTOR shape = {64, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    CUstream stream = new_stream();
    char text[64] = "through arrays and back, unchanged", back[64] = "";
    CUarray one, other;

    SUCCEED(RECENT(cuArrayCreate)(&one, &shape));
    SUCCEED(RECENT(cuArrayCreate)(&other, &shape));
    SUCCEED(RECENT(cuMemcpyHtoA)(one, 1, text, 47));
    SUCCEED(RECENT(cuMemcpyAtoA)(other, 2, one, 1, 46));
    SUCCEED(RECENT(cuMemcpyAtoD)(counter + 64, other, 2, 45));
    SUCCEED(RECENT(cuMemcpyDtoA)(one, 3, counter + 64, 44));
    SUCCEED(RECENT(cuMemcpyAtoH)(back, one, 3, 43));
    SUCCEED(RECENT(cuMemcpyHtoAAsync)(other, 4, back, 42, stream));
    SUCCEED(RECENT(cuMemcpyAtoHAsync)(text, other, 5, 41, stream));
    CHECK(cuStreamSynchronize(stream));
    puts(text);
    launch(load("plain"), 1, 0, NULL);
}

static CUDA_MEMCPY3D_BATCH_OP box(CUdeviceptr to, CUdeviceptr from, size_t width)
{
    return (CUDA_MEMCPY3D_BATCH_OP){
        .src = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = from},
        .dst = {CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = to},
        .extent = {width, 2, 3},
        .srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM,
    };
}

static void batch_copies(void)
{
    CUmemcpyAttributes in_order = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CUdeviceptr to[] = {counter + 1024, counter + 2048}, from[] = {counter + 64, counter + 512};
    CUDA_MEMCPY3D_BATCH_OP boxes[] = {box(to[0], from[0], 10), box(to[1], from[1], 20)};
    PFN_cuMemcpyBatchAsync_v12080 old_batch = driver_find("cuMemcpyBatchAsync", 12080);
    PFN_cuMemcpy3DBatchAsync_v12080 old_boxes = driver_find("cuMemcpy3DBatchAsync", 12080);
    CUstream stream = new_stream();
    size_t first = 0, culprit;

    SUCCEED(old_batch(to, from, (size_t[]){100, 200}, 2, &in_order, &first, 1, &culprit, stream));
    SUCCEED(
        RECENT(cuMemcpyBatchAsync)(to, from, (size_t[]){1, 2}, 2, &in_order, &first, 1, stream));
    SUCCEED(old_boxes(2, boxes, &culprit, 0, stream));
    SUCCEED(RECENT(cuMemcpy3DBatchAsync)(1, boxes, 0, stream));
    launch(load("plain"), 1, 0, stream);
}

/* These need a driver for CUDA 13.2. */
static void attribute_copies(void)
{
    CUresult (*copy)(CUdeviceptr, CUdeviceptr, size_t, CUmemcpyAttributes *, CUstream) =
        driver_find("cuMemcpyWithAttributesAsync", 13020);
    CUresult (*copy_box)(CUDA_MEMCPY3D_BATCH_OP *, unsigned long long, CUstream) =
        driver_find("cuMemcpy3DWithAttributesAsync", 13020);
    CUmemcpyAttributes in_order = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CUDA_MEMCPY3D_BATCH_OP one = box(counter + 1024, counter + 64, 10);
    CUstream stream = new_stream();

    SUCCEED(copy(counter + 1024, counter + 64, 100, &in_order, stream));
    SUCCEED(copy_box(&one, 0, stream));
    launch(load("plain"), 1, 0, stream);
}

/* What the device can do to a graph, without the host seeing it. */
enum steering {
    NO_STEERING,
    CONDITION,
    DEVICE_LAUNCH,
    DEVICE_UPDATE
};

#define BRIEF_NS 10000

/* An `if` after the graph's first node. Its condition is always 0, so its body never runs. */
static void add_condition(CUgraph graph, CUfunction function)
{
    unsigned long long ns = 0;
    CUDA_KERNEL_NODE_PARAMS sizes = {function, 1, 1, 1,
                                     1,        1, 1, .kernelParams = (void *[]){&ns, &counter}};
    CUgraphNodeParams choice = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUgraphNode first, added;

    CHECK(cuGraphGetNodes(graph, &first, &(size_t){1}));
    SUCCEED(RECENT(cuGraphConditionalHandleCreate)(&choice.conditional.handle, graph, context, 0,
                                                   CU_GRAPH_COND_ASSIGN_DEFAULT));
    choice.conditional.type = CU_GRAPH_COND_TYPE_IF;
    choice.conditional.size = 1;
    choice.conditional.ctx = context;
    SUCCEED(RECENT(cuGraphAddNode)(&added, graph, &first, NULL, 1, &choice));
    SUCCEED(
        RECENT(cuGraphAddKernelNode)(&added, choice.conditional.phGraph_out[0], NULL, 0, &sizes));
}

/* A chain of ten brief launches, of which only the last may be one that the device can update. */
static CUgraphExec build_steered(enum steering steering)
{
    unsigned long long ns = BRIEF_NS;
    CUfunction function = load("steered");
    CUstream stream = new_stream();
    CUlaunchAttribute updatable = {.id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                   .value.deviceUpdatableKernelNode.deviceUpdatable = 1};
    CUlaunchConfig last = {1, 1, 1, 1, 1, 1, 0, stream, &updatable, steering == DEVICE_UPDATE};
    CUgraph source;
    CUgraphExec replay;

    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    launch(function, 9, ns, stream);
    CHECK(cuLaunchKernelEx(&last, function, (void *[]){&ns, &counter}, NULL));
    CHECK(cuStreamEndCapture(stream, &source));
    if (steering == CONDITION)
        add_condition(source, function);
    CHECK(cuGraphInstantiateWithFlags(
        &replay, source,
        steering == DEVICE_LAUNCH ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0));
    return replay;
}

/* STEERING names one. */
static enum steering wanted_steering(void)
{
    static const char *const names[] = {"none", "condition", "device-launch", "device-update"};
    const char *name = getenv("STEERING");

    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return (enum steering)i;
    errx(2, "STEERING is not known");
}

/* A plain graph takes turns with one that the device can steer. Both are of brief kernels. */
static void steered_graph(void)
{
    CUstream stream = new_stream();
    CUfunction plain = load("plain");
    CUgraph source;
    CUgraphExec two[2] = {capture(stream, plain, plain, 9, BRIEF_NS, &source)};

    two[1] = build_steered(wanted_steering());
    replay_in_turn(two, 2500, stream);
}

static void *build_steered_beside(void *unused)
{
    CHECK(cuCtxSetCurrent(context));
    build_steered(wanted_steering());
    return unused;
}

/* A plain graph is replayed while another thread instantiates one that the device can steer. */
static void steered_beside_replays(void)
{
    CUstream stream = new_stream();
    CUfunction plain = load("plain");
    CUgraph source;
    CUgraphExec replay = capture(stream, plain, plain, 9, BRIEF_NS, &source);
    pthread_t other;

    pthread_create(&other, NULL, build_steered_beside, NULL);
    usleep(100000); /* for it to get that far */
    replay_in_turn((CUgraphExec[]){replay, replay}, 2500, stream);
    pthread_join(other, NULL);
}
#endif

static const struct {
    const char *name;
    void (*run)(void);
    bool leaves_work; /* that will never end */
} scenarios[] = {
    {"forms", forms, false},
    {"spin", spin, false},
    {"threads", threads, false},
    {"arguments", arguments, false},
    {"image", image, false},
    {"graph", graph, false},
    {"changed-graphs", changed_graphs, false},
    {"change-beside-loading", change_beside_loading, false},
    {"captures", captures, false},
    {"reuse", reuse, false},
    {"look-ups", look_ups, false},
    {"release", release, false},
    {"contexts", contexts, false},
    {"moving-stream", moving_stream, false},
    {"detach-beside", detach_beside, false},
    {"replays", replays, false},
    {"short-graphs", short_graphs, false},
    {"graphs-on-second-device", graphs_on_second_device, false},
    {"graphs-beside-captures", graphs_beside_captures, false},
    {"shared-stream", shared_stream, false},
    {"retains", retains, false},
    {"profile-beside", profile_beside, false},
    {"devices", devices, false},
    {"errors", errors, false},
    {"slow-calls", slow_calls, false},
    {"endless-exit", endless_exit, true},
    {"endless-graph-exit", endless_graph_exit, true},
    {"endless-kill", endless_kill, true},
    {"endless-unseen-kill", endless_unseen_kill, true},
    {"endless-beside", endless_beside, true},
    {"lengthy", lengthy, false},
    {"quick-exit", quick_exit_after_sync, false},
    {"forks", forks, false},
    {"profile-midway", profile_midway, false},
    {"loop", loop, false},
    {"contextless", contextless, false},
    {"uploads", uploads, false},
#if CUDA_VERSION >= 13000
    {"green", green, false},
    {"array-copies", array_copies, false},
    {"batch-copies", batch_copies, false},
    {"attribute-copies", attribute_copies, false},
    {"steered-graph", steered_graph, false},
    {"steered-beside-replays", steered_beside_replays, false},
#endif
};

int main(int argc, char **argv)
{
    unsigned total;

    if (argc != 3)
        errx(2, "usage: driver_app HOW SCENARIO");
    driver_load(argv[1]);
    CHECK(cuInit(0));
    if (strcmp(argv[2], "idle") == 0)
        return 0;
    if (strcmp(argv[2], "first-beside-capture") == 0) {
        first_beside_capture();
        return 0;
    }
    if (strcmp(argv[2], "graph-first") == 0) {
        graph_first();
        return 0;
    }
    if (strcmp(argv[2], "profile-all") == 0) {
        profiler_start();
        open_device(0);
        spin();
        CHECK(cuCtxSynchronize());
        profiler_stop();
        return 0;
    }
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[2], scenarios[i].name) != 0)
            continue;
        open_device(0);
        scenarios[i].run();
        if (!scenarios[i].leaves_work) {
            CHECK(cuCtxSynchronize());
            CHECK(cuMemcpyDtoH(&total, counter, sizeof total));
            printf("counter %u\n", total);
        }
        return 0;
    }
    errx(2, "no scenario %s", argv[2]);
}
