#include "preload/cuda/aside.h"

#include "preload/cuda/cupti_library.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/recorder.h"
#include "preload/recorder/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>

#define FIRST_LEAKING_MAJOR 13
/* No call waits for another thread's, so this many can be under way. */
#define MOST_HELPERS 64
/* A helper answers in well under this, unless some thread holds the loader's lock. */
#define ANSWER_PATIENCE_NS (500 * MILLISECOND_NS)
#define LONG_SLEEP_NS (3600 * SECOND_NS)
/* Apps change many nodes in a row, each in less time than waking a thread takes. */
#define SPIN_NS (50 * MICROSECOND_NS)
/* Where cores are short, a spin loses a whole time slice. Then it is not tried for a while. */
#define LOST_SLICE_NS (500 * MICROSECOND_NS)
#define CROWDED_NS (5 * SECOND_NS)

enum stage {
    ABSENT,    /* it has no thread yet */
    IDLE,      /* any caller may claim it */
    CLAIMED,   /* by one, which is filling in the call */
    OFFERED,   /* to the thread */
    WITHDRAWN, /* by the caller, which has left */
    TAKEN,
    DONE, /* and the caller has yet to read the result */
};

static struct helper {
    alignas(64) _Atomic uint32_t stage;
    CUcontext context;
    struct graph_call call;
    bool was_made;
    CUresult result;
} helpers[MOST_HELPERS];

static _Atomic int64_t crowded_until_ns;

/* This thread has had to make such a call itself, so helpers can do no more for it. */
static THREAD_LOCAL bool is_marked;

static CUresult make(const struct graph_call *call)
{
    CUresult (*function)(const void *, const void *, const void *, const void *, const void *) =
        call->function;
    const void *const *with = call->arguments;
    return function(with[0], with[1], with[2], with[3], with[4]);
}

static bool advance(struct helper *helper, uint32_t from, enum stage to)
{
    return atomic_compare_exchange_strong(&helper->stage, &from, to);
}

/* Waits at most that long for the stage to be another. */
static void await_change(struct helper *helper, enum stage stage, int64_t patience_ns)
{
    int64_t began_ns = recorder_now_ns(), now_ns = began_ns;

    while (helper->stage == stage && now_ns - began_ns < SPIN_NS && now_ns > crowded_until_ns) {
        sched_yield();
        now_ns = recorder_now_ns();
    }
    if (now_ns - began_ns > LOST_SLICE_NS)
        crowded_until_ns = now_ns + CROWDED_NS;
    while (helper->stage == stage && wait_for_change(&helper->stage, stage, began_ns + patience_ns))
        continue;
}

/* The caller may hold the loader's lock, which the driver takes on a thread that is new to it and
 * to load a library. Such a call is taken only once that lock has proved free. */
static void take_offer(struct helper *helper, bool *is_new)
{
    if (*is_new || helper->call.may_load)
        real_dlsym(RTLD_DEFAULT, "free");
    if (!advance(helper, OFFERED, TAKEN))
        return;
    *is_new = false;
    CU(cuThreadExchangeStreamCaptureMode)(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    helper->was_made = CU(cuCtxPushCurrent_v2)(helper->context) == CUDA_SUCCESS;
    if (helper->was_made) {
        helper->result = make(&helper->call);
        CU(cuCtxPopCurrent_v2)(&(CUcontext){0});
    }
    helper->stage = DONE;
    announce_change(&helper->stage);
}

static void *serve(void *argument)
{
    struct helper *helper = argument;

    for (bool is_new = true;;) {
        enum stage stage = helper->stage;
        if (stage == OFFERED)
            take_offer(helper, &is_new);
        else if (stage == WITHDRAWN)
            helper->stage = IDLE;
        else
            await_change(helper, stage, LONG_SLEEP_NS);
    }
    return NULL;
}

static struct helper *claim_helper(void)
{
    for (struct helper *helper = helpers; helper < helpers + MOST_HELPERS; helper++) {
        if (advance(helper, IDLE, CLAIMED))
            return helper;
        if (!advance(helper, ABSENT, CLAIMED))
            continue;
        if (recorder_spawn("kwatch-graph", serve, helper))
            return helper;
        helper->stage = ABSENT;
        break;
    }
    return NULL;
}

/* False if the call has not been made, and never will be. */
static bool hand_over(const struct graph_call *call, CUcontext context, CUresult *result)
{
    struct helper *helper = claim_helper();
    if (!helper)
        return false;

    helper->context = context;
    helper->call = *call;
    helper->stage = OFFERED;
    announce_change(&helper->stage);
    await_change(helper, OFFERED, ANSWER_PATIENCE_NS);
    if (advance(helper, OFFERED, WITHDRAWN))
        return false;
    while (helper->stage == TAKEN)
        await_change(helper, TAKEN, LONG_SLEEP_NS);

    bool was_made = helper->was_made;
    *result = helper->result;
    helper->stage = IDLE;
    return was_made;
}

CUresult call_aside(struct graph_call call)
{
    CUcontext context;
    CUresult result;

    if (is_marked || cupti_major_attached() < FIRST_LEAKING_MAJOR ||
        !recorder_is_enabled(&cuda_source) || CU(cuCtxGetCurrent)(&context) || !context)
        return make(&call);

    int saved_errno = errno;
    is_marked = call.needs_this_thread || !hand_over(&call, context, &result);
    errno = saved_errno;
    if (!is_marked)
        return result;
    recorder_warn("a thread had to build a graph itself, so CUPTI 13 leaks 32 bytes at each of its "
                  "launches; KWATCH_TIMER=events avoids that");
    return make(&call);
}
