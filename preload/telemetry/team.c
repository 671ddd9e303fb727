#include "preload/telemetry/team.h"

#include "preload/callsite/python_stack.h"
#include "preload/recorder/clock.h"
#include "preload/telemetry/launchers.h"
#include "preload/telemetry/thread_times.h"

#include <string.h>
#include <unistd.h>

/* A thread that has left the launching to others for this long no longer takes turns with them. */
#define LONGEST_TURN_NS (5 * SECOND_NS)

/* Of threads that join one another or wait for one another's mutexes. */
#define MAX_HOPS 3

static void insert(struct team *team, struct member member)
{
    size_t place = team->count < MAX_MEMBERS ? team->count++ : MAX_MEMBERS;

    for (; place && team->members[place - 1].launched_ns < member.launched_ns; place--)
        team->members[place] = team->members[place - 1];
    team->members[place] = member;
}

static bool has(const struct team *team, uint32_t thread)
{
    for (size_t i = 0; i < team->count; i++)
        if (team->members[i].thread == thread)
            return true;
    return false;
}

static void note_running(struct member *member, const struct team *before, int64_t now_ns)
{
    member->cpu_ns = thread_cpu_ns(member->thread);
    member->ran_ns = member->launched_ns;
    for (const struct member *was = before->members; was < before->members + before->count; was++)
        if (was->thread == member->thread)
            member->ran_ns = was->cpu_ns == member->cpu_ns ? was->ran_ns : now_ns;
}

int64_t team_gather(struct team *team, uint32_t device, int64_t now_ns)
{
    const struct team before = *team;
    size_t count;
    const struct launcher *all = launchers(&count);

    team->count = 0;
    for (const struct launcher *each = all; each < all + count; each++) {
        int64_t launched_ns = each->launched_ns;
        if (launched_ns && each->device == device)
            insert(team, (struct member){.thread = each->thread, .launched_ns = launched_ns});
    }
    if (!team->count)
        return 0;
    int64_t paused_ns = team->members[0].launched_ns;
    while (paused_ns - team->members[team->count - 1].launched_ns > LONGEST_TURN_NS)
        team->count--;
    if (!has(team, (uint32_t)getpid()))
        team->members[team->count++] = (struct member){.thread = (uint32_t)getpid()};
    for (size_t i = 0; team->count > 1 && i < team->count; i++)
        note_running(&team->members[i], &before, now_ns);
    return paused_ns;
}

bool team_is_in_call(const struct team *team)
{
    for (size_t i = 0; i < team->count && team->members[i].launched_ns; i++)
        if (launchers_is_in_call(team->members[i].thread))
            return true;
    return false;
}

static void look_at(struct member *member, const struct python_runtime *runtime)
{
    member->cpu_ns = thread_cpu_ns(member->thread);
    member->state = thread_state_read(member->thread);
    member->python = python_runtime_state(runtime, launchers_handle_of(member->thread));
}

/* How well a thread's state explains a pause, from the worst. */
enum bearing {
    BEARING_NONE,
    BEARING_IDLE,   /* it waits for some thread, outside the app's Python code */
    BEARING_ASLEEP, /* in Python code, or on something else than a thread */
    BEARING_GIL,
    BEARING_RUNNING,
};

static bool may_wait_for_a_thread(const struct thread_state *state)
{
    return state->mode == THREAD_GONE ||
           (state->mode == THREAD_SLEEPING && (state->futex.address || !state->top.pc));
}

static bool is_part_of_a_pool(const char *path)
{
    static const char *const files[] = {"/threading.py", "/queue.py", "/futures/thread.py",
                                        "/multiprocessing/pool.py"};
    size_t length = strlen(path);

    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (length >= strlen(files[i]) && strcmp(path + length - strlen(files[i]), files[i]) == 0)
            return true;
    return false;
}

static bool has_a_task(const struct member *member)
{
    static struct stack stack;

    stack_clear(&stack);
    python_stack_sample(&stack, member->python);
    for (size_t i = 0; i < stack.depth; i++)
        if (!is_part_of_a_pool(stack.frames[i].module))
            return true;
    return false;
}

static enum bearing bearing_of(const struct member *member, const struct python_runtime *runtime)
{
    const struct thread_state *state = &member->state;

    if (state->mode != THREAD_SLEEPING)
        return state->mode == THREAD_RUNNING ? BEARING_RUNNING : BEARING_NONE;
    if (python_runtime_is_gil(runtime, state->futex.address))
        return BEARING_GIL;
    bool is_idle = runtime->interpreter && may_wait_for_a_thread(state) && !has_a_task(member);
    return is_idle ? BEARING_IDLE : BEARING_ASLEEP;
}

/* A thread that hands work on goes to sleep before the one that takes it, so of two sleepers the
 * later has the work. Within one tick, the first thread is taken to be the one in charge. */
static bool has_the_work(const struct member *member, const struct member *other)
{
    if (member->ran_ns != other->ran_ns)
        return member->ran_ns > other->ran_ns;
    return member->thread == (uint32_t)getpid();
}

/* The first thread is in the team even if it launches nothing here, as it may feed a pool that
 * does. It counts where Python's thread has nothing of its own to show, and where a thread outside
 * Python waits while the first, which has no other device to feed, is at work. */
static bool counts(const struct member *member, const struct member *leader, enum bearing best)
{
    if (member->launched_ns || best <= BEARING_IDLE)
        return true;
    return !leader->python && member->ran_ns > leader->launched_ns &&
           leader->launched_ns - launchers_launched_ns(member->thread) > LONGEST_TURN_NS;
}

static const struct member *choose(struct team *team, const struct python_runtime *runtime)
{
    struct member *leader = team->members, *best = leader;

    look_at(leader, runtime);
    if (team->count == 1 || !may_wait_for_a_thread(&leader->state))
        return leader;
    enum bearing best_bearing = bearing_of(leader, runtime);
    for (struct member *other = leader + 1; other < leader + team->count; other++) {
        if (best_bearing == BEARING_RUNNING || !counts(other, leader, best_bearing))
            break;
        look_at(other, runtime);
        enum bearing bearing = bearing_of(other, runtime);
        if (bearing > best_bearing || (bearing == best_bearing && has_the_work(other, best))) {
            best = other;
            best_bearing = bearing;
        }
    }
    return best;
}

/* A thread outside Python, such as PyTorch's for the backward pass, works for a partner that waits
 * at a line of the app's. Returns that one, or else the same. */
static const struct member *waiter_for(const struct member *chosen, struct team *team,
                                       const struct python_runtime *runtime)
{
    if (!runtime->interpreter || !python_stack_is_empty(chosen->python))
        return chosen;
    for (struct member *other = team->members; other < team->members + team->count; other++) {
        if (other == chosen || !other->launched_ns)
            continue;
        look_at(other, runtime);
        if (other->state.futex.address && bearing_of(other, runtime) == BEARING_ASLEEP)
            return other;
    }
    return chosen;
}

bool team_explain(struct team *team, const struct python_runtime *runtime,
                  struct explanation *explanation)
{
    const struct member *chosen = choose(team, runtime);

    if (chosen->state.mode == THREAD_GONE)
        return false;
    explanation->launcher = chosen->launched_ns ? chosen->thread : team->members[0].thread;
    explanation->worker = *chosen;
    explanation->waiter = *waiter_for(chosen, team, runtime);
    for (int hop = 0; hop < MAX_HOPS; hop++) {
        struct member next = {.thread = thread_state_awaited(&explanation->worker.state)};

        if (!next.thread)
            break;
        look_at(&next, runtime);
        if (next.state.mode == THREAD_GONE)
            break;
        explanation->worker = next;
    }
    return true;
}
