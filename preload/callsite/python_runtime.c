#include "preload/callsite/python_runtime.h"

#include "preload/callsite/python_layout.h"
#include "preload/callsite/walk_memory.h"

#include <pthread.h>

/* The list can be changed, and even made a ring, under its reader. */
#define MAX_STATES 1024

/* As every release has it. */
struct gil {
    unsigned long interval_us;
    uintptr_t last_holder;
    int is_locked;
    unsigned long switches;
    struct {
        pthread_cond_t changed;
        pthread_mutex_t lock;
    } to_take, to_hand_over;
};

static const struct python_layout *const layout = &python.layout;

struct python_runtime python_runtime_read(void)
{
    struct python_runtime runtime = {0};
    struct gil gil;

    if (!python.runtime)
        return runtime;
    uintptr_t interpreter = peek_word(python.runtime + layout->runtime.interpreter);
    uintptr_t gil_address = layout->runtime.gil != NO_FIELD
                                ? python.runtime + layout->runtime.gil
                                : peek_word(interpreter + layout->interpreter.gil_pointer);
    uintptr_t collecting = layout->runtime.collecting != NO_FIELD
                               ? python.runtime + layout->runtime.collecting
                               : interpreter + layout->interpreter.collecting;

    /* Fails after Py_Finalize, and in a build that is laid out otherwise. */
    if (!interpreter || !peek(gil_address, &gil, sizeof gil) || (unsigned)gil.is_locked > 1)
        return runtime;
    runtime.interpreter = interpreter;
    runtime.gil = gil_address;
    if (gil.is_locked && peek_word(gil.last_holder + STATE_INTERPRETER) == interpreter)
        runtime.holder = gil.last_holder;
    runtime.is_collecting = peek_number(collecting, sizeof(int)) == 1;
    return runtime;
}

uintptr_t python_runtime_state(const struct python_runtime *runtime, uintptr_t handle)
{
    if (!runtime->interpreter || !handle)
        return 0;
    uintptr_t state = peek_word(runtime->interpreter + layout->interpreter.first_state);
    /* The oldest counts: before 3.11 a new thread's state names its parent until it starts. */
    uintptr_t found = 0;
    for (int i = 0; state && i < MAX_STATES; i++, state = peek_word(state + STATE_NEXT)) {
        if (peek_word(state + STATE_INTERPRETER) != runtime->interpreter)
            break;
        if (peek_word(state + layout->state.thread) == handle)
            found = state;
    }
    return found;
}

bool python_runtime_is_gil(const struct python_runtime *runtime, uintptr_t futex)
{
    return runtime->gil && futex - runtime->gil < sizeof(struct gil);
}
