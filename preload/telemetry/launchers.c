#include "preload/telemetry/launchers.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define MAX_LAUNCHERS 1024

static struct launcher places[MAX_LAUNCHERS], unsampled;
static _Atomic size_t used;
static uintptr_t first_handle;

static struct {
    uint32_t thread, device;
} last_noted;

__attribute__((constructor)) static void note_first_thread(void)
{
    if (gettid() == getpid())
        first_handle = pthread_self();
}

struct launcher *launcher_open(void)
{
    for (size_t i = 0; i < MAX_LAUNCHERS; i++) {
        struct launcher *place = &places[i];

        if (place->is_taken || atomic_exchange(&place->is_taken, true))
            continue;
        place->launched_ns = 0;
        place->is_in_call = false;
        place->thread = (uint32_t)gettid();
        place->handle = pthread_self();
        for (size_t seen = used; seen <= i && !atomic_compare_exchange_weak(&used, &seen, i + 1);)
            continue;
        return place;
    }
    return &unsampled;
}

void launcher_close(struct launcher *launcher)
{
    launcher->handle = 0;
    launcher->is_in_call = false;
    launcher->is_taken = false;
}

static struct launcher *find(uint32_t thread)
{
    for (size_t i = 0, count = used; i < count; i++)
        if (places[i].thread == thread && places[i].handle)
            return &places[i];
    return NULL;
}

void launchers_note_device(uint32_t thread, uint32_t device)
{
    if (thread == last_noted.thread && device == last_noted.device)
        return;
    last_noted.thread = thread;
    last_noted.device = device;

    struct launcher *launcher = find(thread);
    if (launcher && launcher->device != device)
        launcher->device = device;
}

const struct launcher *launchers(size_t *count)
{
    *count = used;
    return places;
}

uintptr_t launchers_handle_of(uint32_t thread)
{
    const struct launcher *launcher = find(thread);

    if (launcher)
        return launcher->handle;
    return thread == (uint32_t)getpid() ? first_handle : 0;
}

bool launchers_is_in_call(uint32_t thread)
{
    const struct launcher *launcher = find(thread);

    return launcher && launcher->is_in_call;
}

int64_t launchers_launched_ns(uint32_t thread)
{
    const struct launcher *launcher = find(thread);

    return launcher ? launcher->launched_ns : 0;
}

void launchers_after_fork(void)
{
    memset(places, 0, used * sizeof *places);
    used = 0;
    last_noted.thread = 0;
    note_first_thread();
}
