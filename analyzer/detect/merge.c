#include "analyzer/detect/merge.h"

#include "analyzer/model/stats.h"

#include <stdlib.h>

/* Only the costliest symptoms gather others, which keeps the work linear. */
enum {
    MOST_LEADERS = 256
};

static uint32_t kernel_id(const struct run *run, const struct series *series)
{
    return run_shape(run, series->shape)->name + 1;
}

static bool is_graph(const struct run *run, const struct symptom *symptom)
{
    return run_shape(run, symptom->series->shape)->kind == TRACE_GRAPH;
}

struct event symptom_event(const struct symptom *symptom, const struct run *run, enum cause cause)
{
    const struct selection *slow = &symptom->slow;
    int64_t at_ns = symptom->at.time_ns;

    for (size_t i = 0; i < symptom->outliers.count; i++)
        at_ns = MIN_OF(at_ns, symptom->outliers.items[i].time_ns);

    struct event event = {
        .kind = symptom->kind,
        .metric = symptom->metric,
        .cause = cause,
        .of_program = symptom->of_program,
        .from_start = symptom->from_start,
        .earliest_ns = MIN_OF(symptom->earliest_ns, at_ns),
        .latest_ns = MAX_OF(symptom->latest_ns, at_ns),
        .middle_ns = slow->list.count ? slow->list.items[slow->list.count / 2]->start_ns : at_ns,
        .end_ns = symptom_end_ns(symptom),
        .occurrences = MAX_OF(symptom->episodes, (int64_t)symptom->outliers.count),
        .before_ns = symptom->before_ns,
        .after_ns = symptom->after_ns,
        .lost_ns = symptom->lost_ns,
        /* The levels of the program are those of its iterations, whichever kernel leads. */
        .series = symptom->of_program ? 0 : (uint32_t)(symptom->series - run->series.items),
        .kernels = {kernel_id(run, symptom->series)},
    };

    for (size_t i = 0; i < symptom->victims.count && i + 1 < EVENT_KERNELS; i++)
        event.kernels[i + 1] = kernel_id(run, symptom->victims.items[i].series);
    return event;
}

bool symptoms_begin_together(const struct symptom *a, const struct symptom *b)
{
    return events_begin_together(
        &(struct event){.earliest_ns = a->earliest_ns, .latest_ns = a->latest_ns},
        &(struct event){.earliest_ns = b->earliest_ns, .latest_ns = b->latest_ns});
}

static void take_start(struct symptom *symptom, const struct symptom *other)
{
    symptom->at = other->at;
    symptom->from_start = other->from_start;
    symptom->earliest_ns = other->earliest_ns;
    symptom->latest_ns = other->latest_ns;
}

/* Of a kernel's shapes and places, or of graphs that take turns, the first to change gives the
 * moment, unless it is vaguer. */
static void add_place(struct symptom *symptom, const struct symptom *other, bool is_one_kernel)
{
    if (other->metric == symptom->metric && other->at.time_ns < symptom->at.time_ns &&
        other->latest_ns - other->earliest_ns <= symptom->latest_ns - symptom->earliest_ns)
        symptom->at = (struct moment){other->at.time_ns,
                                      is_one_kernel ? other->at.launch : symptom->at.launch};
}

static void add_spells(struct symptom *symptom, const struct symptom *from)
{
    if (from->spells.count == 0)
        *LIST_ADD(&symptom->spells) =
            (struct time_interval){.from_ns = from->at.time_ns, .until_ns = symptom_end_ns(from)};
    for (size_t i = 0; from != symptom && i < from->spells.count; i++)
        *LIST_ADD(&symptom->spells) = from->spells.items[i];
}

static void add_episode(struct symptom *symptom, const struct symptom *other)
{
    add_spells(symptom, symptom);
    add_spells(symptom, other);
    symptom->episodes += other->episodes;
    if (other->at.time_ns < symptom->at.time_ns)
        take_start(symptom, other);
    if (symptom_end_ns(other) > symptom_end_ns(symptom))
        symptom->until = other->until;
}

static void add_stage(struct symptom *symptom, struct symptom *other)
{
    double change_ns = other->after_ns - other->before_ns;
    bool earlier = other->at.time_ns < symptom->at.time_ns;
    /* The evidence is that of the first level and the last. */
    bool takes_usual = earlier == (change_ns > 0);
    struct selection *own = takes_usual ? &symptom->usual : &symptom->slow,
                     *others = takes_usual ? &other->usual : &other->slow, old = *own;

    *own = *others;
    *others = old;
    if (earlier) {
        symptom->after_ns += other->after_ns - symptom->before_ns;
        symptom->before_ns = other->before_ns;
        take_start(symptom, other);
    } else {
        symptom->after_ns += change_ns;
        symptom->settled_ns = other->settled_ns;
    }
}

void symptom_merge(struct symptom *symptom, struct symptom *other, enum relation relation)
{
    bool at_once = (relation == RELATION_SAME || relation == RELATION_PART) &&
                   symptom->kind != FINDING_OUTLIERS && !(symptom->of_program && other->of_program);
    double lost_ns = symptom->lost_ns + other->lost_ns;

    if (at_once && symptom->of_program)
        lost_ns = symptom->lost_ns;
    else if (at_once && other->of_program)
        lost_ns = greater(symptom->lost_ns, other->lost_ns);

    if (relation == RELATION_RECURRENCE && symptom->kind == FINDING_STEP)
        add_episode(symptom, other);
    else if (relation == RELATION_STAGE)
        add_stage(symptom, other);
    symptom_absorb(symptom, other);
    symptom->lost_ns = lost_ns;
}

void symptoms_merge(struct symptom *symptoms, const struct diagnosis *causes, size_t count,
                    const struct run *run)
{
    struct event *events = xcalloc(count, sizeof *events);
    size_t *open = xcalloc(count, sizeof *open), open_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct symptom *symptom = &symptoms[i];

        if (!symptom->series ||
            (!causes && (symptom->of_program || symptom->metric != METRIC_DURATION)))
            continue;
        events[i] = symptom_event(symptom, run, causes ? causes[i].cause : CAUSE_UNEXPLAINED);
        events[i].detail = causes ? causes[i].detail : DETAIL_NONE;
        open[open_count++] = i;
    }
    for (size_t first = 0; first < MIN_OF(open_count, MOST_LEADERS); first++) {
        struct symptom *leader = &symptoms[open[first]];
        struct event *event = &events[open[first]];
        size_t kept = first + 1;

        for (size_t next = first + 1; next < open_count; next++) {
            struct symptom *other = &symptoms[open[next]];
            enum relation relation = other->series->device == leader->series->device
                                         ? event_relation(event, &events[open[next]])
                                         : RELATION_APART;

            if (relation == RELATION_APART || (!causes && relation != RELATION_SAME)) {
                open[kept++] = open[next];
                continue;
            }
            bool is_one_kernel = event->kernels[0] == events[open[next]].kernels[0];
            if (relation == RELATION_SAME &&
                (is_one_kernel || (is_graph(run, leader) && is_graph(run, other))))
                add_place(leader, other, is_one_kernel);
            symptom_merge(leader, other, relation);
            if (causes) {
                *event = symptom_event(leader, run, event->cause);
                event->detail = causes[open[first]].detail;
            }
        }
        open_count = kept;
    }
    free(open);
    free(events);
}
