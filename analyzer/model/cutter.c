#include "analyzer/model/cutter.h"

#include "analyzer/model/marks.h"
#include "analyzer/model/rounds.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 1 << 18, /* turns, in 16 MiB: three iterations of the largest models */
    SLICES = 64,      /* in a window with no loop */
    LEAST_SLICE = 8,  /* launches */
    /* An iteration with so many times the usual launches holds other work too, as an evaluation. */
    OVERLONG = 4,
    /* Such work may have a loop of its own if it is one part in so many of a window, or comes so
     * often in one. */
    OWN_LOOP = 8,
    LEAST_RECURRING = 3,
    MOST_DEPTH = 2,
    LEAST_NUMBERED = 8, /* ranges: fewer are epochs rather than steps */
    OPENING = 32,       /* iterations */
};

/* A gap of this length is no pause of a loop, and must not outvote those. */
static const double LONG_STALL_NS = 100e6;

/* Iterations begin at their pause if this share of them have one, and it takes this share of the
 * time. */
static const double PAUSED_ITERATIONS = 0.2, PAUSED_TIME = 0.05;

/* A loop keeps the pause of its opening, however long a later stall elsewhere is, if this share of
 * those iterations spend this share of their time in it. Such a pause may be rest. */
static const double OPENING_ITERATIONS = 0.8, OPENING_TIME = 0.1;

/* Of the launches. The recorder keeps the numbers of only the first ranges of a long run. */
static const double NUMBERED_COVER = 0.6;

struct name_use {
    double pauses_ns; /* of the iterations whose longest gap came before it */
    bool seen;
};

/* The first launch in a range with a new number. */
struct numbered {
    uint32_t place, range_times;
};

struct cutter {
    struct run *run;
    uint32_t device;
    LIST(struct turn) turns;
    LIST(struct numbered) numbered;
    int64_t from_ns; /* of the first turn that is not cut yet */
    bool has_kernel;
    bool has_nodes; /* of graphs, each with its own time */
    struct marks marks;
    LIST(struct name_use) names; /* by string */
    uint32_t after_pause;        /* the name that pauses usually precede */
    uint32_t settled_loop;       /* that whose opening chose that name, or LOOP_NONE */
    LIST(int64_t) numbers;       /* of the next iteration, by loop */
    uint32_t round_size;
};

struct cutter *cutter_new(struct run *run, uint32_t device)
{
    struct cutter *cutter = xcalloc(1, sizeof *cutter);

    *cutter = (struct cutter){.run = run, .device = device, .round_size = 1};
    return cutter;
}

/* A range lasts from the call of its first launch to the end of its last. */
static void time_ranges(struct cutter *cutter, const struct turn *turn, const struct turn *end)
{
    while (turn < end) {
        uint32_t range = turn->range;
        int64_t ns = -turn->gap_ns;

        for (; turn < end && turn->range == range; turn++)
            ns += turn_length_ns(turn) - turn->recorder_ns;
        if (range)
            ranges_add(&cutter->run->ranges, cutter->run->catalog, range, ns);
    }
}

static struct round sum_up(struct cutter *cutter, const struct turn *turn, const struct turn *end)
{
    struct round round = {.launches = (float)(end - turn), .count = 1};
    int64_t ns[PART_COUNT] = {0}, pause_ns = 0, long_idle_ns = 0, gaps = 0;
    float hidden_ns = 0;

    for (; turn < end; turn++) {
        int64_t idle_ns = turn->gap_part >= PART_UNTIMED ? 0 : turn->gap_ns + turn->wait_ns;
        bool is_new = !turn->is_transfer && !cutter->names.items[turn->name].seen;
        bool is_loading = is_new && idle_ns < LONGEST_LOADING_NS;

        ns[turn->gap_part] += turn->gap_ns;
        ns[PART_WAITING] += turn->wait_ns;
        ns[PART_RECORDER] += turn->recorder_ns;
        ns[PART_KERNELS] += turn->kernel_ns;
        ns[PART_TRANSFERS] += turn->busy_ns - turn->kernel_ns;
        gaps += turn->gap_ns > 0 && turn->gap_part == PART_HOST;
        hidden_ns += turn->hidden_ns;
        long_idle_ns += idle_ns >= LONG_IDLE_NS && !is_loading ? idle_ns : 0;
        round.first_use_ns += is_loading ? (float)idle_ns : 0;
        if (turn->name == cutter->after_pause && turn->gap_part != PART_HOLE &&
            turn->gap_ns > pause_ns) {
            pause_ns = turn->gap_ns;
            round.pause_lane = turn->lane;
        }
        round.transfers += turn->is_transfer ? 1 : 0;
        if (turn->is_transfer)
            continue;
        round.kind += stats_scatter(turn->shape);
        round.sample.range = round.sample.range ? round.sample.range : turn->range;
        round.has_new_kernel |= is_new;
        cutter->names.items[turn->name].seen = true;
    }
    for (int part = 0; part < PART_COUNT; part++)
        round.account.ns[part] = (double)ns[part];
    round.account.hidden_ns = hidden_ns;
    round.gaps = (float)gaps;
    round.pause_ns = (double)pause_ns;
    round.long_idle_ns = (double)long_idle_ns;
    return round;
}

static void add_round(struct cutter *cutter, size_t first, size_t end, uint32_t loop)
{
    if (first == end)
        return;

    struct iterations *iterations = &cutter->run->devices.items[cutter->device].iterations;
    struct round round = sum_up(cutter, cutter->turns.items + first, cutter->turns.items + end);
    double deadline_ns = (double)cutter->run->options.deadline_ns;
    while (cutter->numbers.count <= loop)
        *LIST_ADD(&cutter->numbers) = 0;
    round.loop = loop;
    round.from_ns = round.sample.from_ns = cutter->from_ns;
    round.sample.number = cutter->numbers.items[loop]++;
    round.sample.ns = (float)(account_working_ns(&round.account) - round.pause_ns);
    round.sample.pause_ns = (float)round.pause_ns;
    round.longest = round.most_paused = round.sample;
    round.late[0] = iteration_ns(&round.sample) > deadline_ns;
    round.late[1] = round.sample.ns > deadline_ns;
    rounds_add(iterations, &round, &cutter->round_size);
    iterations->loops = cutter->numbers.count;
    iterations->until_ns = cutter->from_ns += (int64_t)account_total_ns(&round.account);
    if (cutter->run->ranges.list.count)
        time_ranges(cutter, cutter->turns.items + first, cutter->turns.items + end);
}

/* `leads` says how far before each boundary the longest gap lies. */
static bool opens_with_pauses(const struct cutter *cutter, const struct turn *turns,
                              const uint32_t *at, const uint32_t *leads)
{
    size_t paused = 0;

    for (size_t i = 1; i <= OPENING; i++) {
        const struct turn *longest = &turns[at[i] - leads[i]];
        int64_t ns = 0;

        for (size_t place = at[i - 1] + 1; place <= at[i]; place++)
            ns += turn_length_ns(&turns[place]);
        paused += longest->name == cutter->after_pause &&
                  (double)longest->gap_ns >= OPENING_TIME * (double)ns;
    }
    return (double)paused >= OPENING_ITERATIONS * OPENING;
}

/* Votes for the name that pauses precede, and moves the boundaries back to those pauses. */
static void begin_at_pauses(struct cutter *cutter, const struct turn *turns,
                            struct boundaries *boundaries, uint32_t loop)
{
    uint32_t *at = boundaries->list.items;
    size_t count = boundaries->list.count, paused = 0, times;
    uint32_t *leads = xreallocarray(NULL, count, sizeof *leads);
    struct name_use *names = cutter->names.items;
    double pauses_ns = 0, all_ns = 0;

    for (size_t i = 1; i < count; i++) {
        const struct turn *longest = &turns[at[i]];

        for (const struct turn *turn = &turns[at[i - 1] + 1]; turn <= &turns[at[i]]; turn++) {
            longest = turn->gap_ns > longest->gap_ns ? turn : longest;
            all_ns += (double)turn_length_ns(turn);
        }
        leads[i] = &turns[at[i]] - longest;
        if (loop == cutter->settled_loop)
            continue;
        names[longest->name].pauses_ns += lesser((double)longest->gap_ns, LONG_STALL_NS);
        if (names[longest->name].pauses_ns > names[cutter->after_pause].pauses_ns)
            cutter->after_pause = longest->name;
        if (i == OPENING && loop >= FIRST_LOOP && cutter->settled_loop == LOOP_NONE &&
            cutter->numbers.count <= loop && opens_with_pauses(cutter, turns, at, leads))
            cutter->settled_loop = loop;
    }
    for (size_t i = 1; i < count; i++) {
        const struct turn *longest = &turns[at[i] - leads[i]];

        if (longest->name == cutter->after_pause) {
            pauses_ns += (double)longest->gap_ns;
            leads[paused++] = leads[i];
        }
    }

    uint32_t lead = stats_mode(leads, MIN_OF(paused, SLICES), &times);
    bool are_usual =
        (double)paused >= PAUSED_ITERATIONS * (double)count && pauses_ns >= PAUSED_TIME * all_ns;
    if (paused > 0 && (are_usual || loop == cutter->settled_loop)) {
        /* The first iteration may lack the launches before its mark. */
        for (size_t i = 0; i < count; i++)
            at[i] = MAX_OF(at[i] - MIN_OF(lead, at[i]), i > 0 ? at[i - 1] + 1 : 0);
    }
    free(leads);
}

/* Ranges that count, as "frame 118", say where the program's own iterations begin. */
static bool find_numbered(const struct cutter *cutter, size_t first, size_t end,
                          struct boundaries *boundaries)
{
    uint32_t *all = xreallocarray(NULL, cutter->numbered.count, sizeof *all);
    struct boundaries found = {0};
    size_t times;

    for (size_t i = 0; i < cutter->numbered.count; i++)
        all[i] = cutter->numbered.items[i].range_times;
    uint32_t commonest = stats_mode(all, cutter->numbered.count, &times);
    for (size_t i = 0; i < cutter->numbered.count; i++) {
        struct numbered numbered = cutter->numbered.items[i];

        if (numbered.range_times == commonest && numbered.place >= first && numbered.place < end)
            *LIST_ADD(&found.list) = numbered.place - first;
    }
    free(all);

    size_t count = found.list.count;
    bool serves =
        count > 1 && count >= MIN_OF(LEAST_NUMBERED, boundaries->list.count / 2) &&
        found.list.items[count - 1] - found.list.items[0] >= NUMBERED_COVER * (double)(end - first);
    free(serves ? boundaries->list.items : found.list.items);
    *boundaries = serves ? found : *boundaries;
    return serves;
}

/* Returns the loop. Boundaries count from `first`. */
static uint32_t find_boundaries(struct cutter *cutter, size_t first, size_t end,
                                struct boundaries *boundaries)
{
    const struct turn *turns = cutter->turns.items + first;
    size_t count = end - first;
    uint32_t loop = marks_find(&cutter->marks, turns, count, cutter->names.count, boundaries);

    for (size_t at = 0; loop == LOOP_SLICES && at < count;
         at += MAX_OF(count / SLICES, LEAST_SLICE))
        *LIST_ADD(&boundaries->list) = at;
    begin_at_pauses(cutter, turns, boundaries, loop);
    if (find_numbered(cutter, first, end, boundaries) && loop == LOOP_SLICES)
        loop = FIRST_LOOP;
    return loop;
}

static size_t launches_quantile(const struct boundaries *boundaries, double share)
{
    size_t count = boundaries->list.count - 1;
    float *launches = xreallocarray(NULL, count, sizeof *launches);

    for (size_t i = 0; i < count; i++)
        launches[i] = (float)(boundaries->list.items[i + 1] - boundaries->list.items[i]);
    size_t quantile = count ? (size_t)stats_sample_quantile(launches, count, share) : WINDOW;
    free(launches);
    return quantile;
}

static size_t cut_up(struct cutter *cutter, size_t first, size_t end, int depth, bool goes_on);

/* A compiler's trial runs also recur, but between long stalls. */
static bool is_mostly_stalls(const struct turn *turn, const struct turn *end)
{
    int64_t all_ns = 0, stalled_ns = 0;

    for (; turn < end; turn++) {
        all_ns += turn_length_ns(turn);
        stalled_ns += (double)turn->gap_ns >= LONG_STALL_NS ? turn->gap_ns : 0;
    }
    return 2 * stalled_ns > all_ns;
}

static void cut_other_work(struct cutter *cutter, size_t first, size_t end, int depth, bool recurs)
{
    if (depth < MOST_DEPTH && end - first >= SLICES &&
        (end - first >= cutter->turns.count / OWN_LOOP ||
         (recurs && !is_mostly_stalls(cutter->turns.items + first, cutter->turns.items + end))))
        cut_up(cutter, first, end, depth + 1, false);
    else
        add_round(cutter, first, end, LOOP_NONE);
}

/* Returns where it stopped: before the last iteration, if that goes on in the next window. */
static size_t cut_up(struct cutter *cutter, size_t first, size_t end, int depth, bool goes_on)
{
    struct boundaries boundaries = {0};
    uint32_t loop = find_boundaries(cutter, first, end, &boundaries);
    size_t count = boundaries.list.count, at = first + boundaries.list.items[0];
    size_t usual = launches_quantile(&boundaries, 0.5), many = launches_quantile(&boundaries, 0.9);
    size_t overlong = 0;

    for (size_t i = 1; i < count; i++)
        overlong += boundaries.list.items[i] - boundaries.list.items[i - 1] > OVERLONG * many;

    bool recurs = overlong >= LEAST_RECURRING;
    cut_other_work(cutter, first, at, depth, false);
    for (size_t i = 1; i < count; i++) {
        size_t next = first + boundaries.list.items[i];
        size_t own = next - at > OVERLONG * many ? at + usual : next;

        add_round(cutter, at, own, loop == LOOP_SLICES && depth > 0 ? LOOP_NONE : loop);
        cut_other_work(cutter, own, next, depth, recurs);
        at = next;
    }

    /* No mark ends the last one, which may be cut short or be followed by other work. */
    size_t last = count > 1 ? at - first - boundaries.list.items[count - 2] : usual;
    size_t own = MIN_OF(at + MAX_OF(last, usual), end);
    free(boundaries.list.items);
    if (goes_on && end - at < WINDOW / 2)
        return at;
    add_round(cutter, at, own, 2 * (own - at) > usual ? loop : LOOP_NONE);
    cut_other_work(cutter, own, end, depth, recurs);
    return end;
}

static void cut_window(struct cutter *cutter, bool goes_on)
{
    while (cutter->names.count < trace_catalog_string_count(cutter->run->catalog))
        *LIST_ADD(&cutter->names) = (struct name_use){0};

    size_t done = cut_up(cutter, 0, cutter->turns.count, 0, goes_on), kept = 0;
    cutter->turns.count -= done;
    memmove(cutter->turns.items, cutter->turns.items + done,
            cutter->turns.count * sizeof(struct turn));
    for (size_t i = 0; i < cutter->numbered.count; i++) {
        struct numbered numbered = cutter->numbered.items[i];

        if (numbered.place >= done)
            cutter->numbered.items[kept++] =
                (struct numbered){numbered.place - done, numbered.range_times};
    }
    cutter->numbered.count = kept;
}

/* The run begins with the call of its first kernel. The transfers before that are left out. */
static void begin(struct cutter *cutter, struct turn *turn, int64_t from_ns)
{
    cutter->has_kernel = true;
    cutter->from_ns = from_ns + turn->gap_ns;
    turn->gap_ns = 0;
    turn->kernel_ns = turn->busy_ns;
}

/* Once replays are timed as a whole, the same loop has other launches and another pace. */
static void begin_anew(struct cutter *cutter)
{
    struct iterations *iterations = &cutter->run->devices.items[cutter->device].iterations;
    if (iterations->whole_from_ns)
        return;

    cut_window(cutter, false);
    marks_forget(&cutter->marks);
    iterations->whole_from_ns = cutter->from_ns;
}

void cutter_add(struct cutter *cutter, const struct turn *turn, int64_t from_ns)
{
    struct run *run = cutter->run;

    if (!cutter->has_kernel && turn->is_transfer)
        return;
    if (cutter->has_nodes && run_shape(run, turn->shape)->kind == TRACE_GRAPH)
        begin_anew(cutter);
    if (cutter->turns.count == WINDOW)
        cut_window(cutter, true);
    cutter->has_nodes |= turn->in_replay;

    struct turn *kept = LIST_ADD(&cutter->turns);
    *kept = *turn;
    if (!cutter->has_kernel)
        begin(cutter, kept, from_ns);
    if (turn->range && (kept == cutter->turns.items || turn->range != kept[-1].range)) {
        uint32_t range_times = ranges_note_use(&run->ranges, run->catalog, turn->range);

        if (range_times)
            *LIST_ADD(&cutter->numbered) = (struct numbered){cutter->turns.count - 1, range_times};
    }
}

void cutter_end(struct cutter *cutter)
{
    if (cutter->turns.count)
        cut_window(cutter, false);
    marks_free(&cutter->marks);
    free(cutter->turns.items);
    free(cutter->numbered.items);
    free(cutter->names.items);
    free(cutter->numbers.items);
    free(cutter);
}
