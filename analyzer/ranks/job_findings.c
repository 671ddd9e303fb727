#include "analyzer/ranks/job_findings.h"

#include "analyzer/base/units.h"
#include "analyzer/findings/collective.h"
#include "analyzer/findings/finding_event.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each is compared with every other, and nobody reads as many. */
#define MOST_FINDINGS 256

/* Ranks see one change up to a step of a training loop apart, or so much of the run if that is
 * more, as a gradual change can be placed no better. */
#define SAME_MOMENT_NS 250e6
#define SAME_MOMENT_SHARE 0.02

/* Some thirty years: moments that are moved no further cannot overflow. */
#define FAR_NS 1e18

/* One cost accounts for another if it is at least this share of it: both are estimates. */
#define ACCOUNTS_FOR 0.5

/* A straggler's own finding must show this share of its lag, to give the lag its moment. */
#define SHOWS_LAG (1.0 / 3)

static bool has_member(const struct party *party, size_t member)
{
    for (size_t i = 0; i < party->list.count; i++)
        if (party->list.items[i] == member)
            return true;
    return false;
}

static bool has_moment(const struct finding *finding)
{
    return finding->at_ns != TRACE_UNKNOWN &&
           (finding->kind == FINDING_STEP || finding->kind == FINDING_STRAGGLER ||
            (finding->kind == FINDING_OUTLIERS && finding->occurrences == 1));
}

/* Its moments count from `origin_ns`. */
static struct event event_of(const struct job_finding *job_finding, const struct members *members,
                             int64_t origin_ns)
{
    const struct member *member = &members->list.items[job_finding->member];
    double length_ns = (double)member->until_ns - (double)member->from_ns;
    double near_ns = greater(SAME_MOMENT_SHARE * length_ns, SAME_MOMENT_NS);
    struct event event = finding_event(&job_finding->finding, (int64_t)(near_ns / 2));
    int64_t later_ns =
        (int64_t)clamped((double)member->origin_ns - (double)origin_ns, -FAR_NS, FAR_NS);

    event.earliest_ns += later_ns;
    event.latest_ns = event.kind == FINDING_DRIFT ? INT64_MAX : event.latest_ns + later_ns;
    return event;
}

typedef bool event_test(const struct event *a, const struct event *b);

/* Ranks start their loops together, even where their hosts' clocks disagree. So the test may hold
 * by the date, or by the time since each one's first launch. */
static bool holds(event_test *test, const struct job_finding *a, const struct job_finding *b,
                  const struct members *members)
{
    const struct member *x = &members->list.items[a->member], *y = &members->list.items[b->member];
    struct event first = event_of(a, members, x->origin_ns);
    struct event by_date = event_of(b, members, x->origin_ns);
    struct event by_age = event_of(b, members, y->origin_ns);

    return test(&first, &by_date) || (members_cooperate(x, y) && test(&first, &by_age));
}

static bool are_same(const struct event *a, const struct event *b)
{
    return event_relation(a, b) == RELATION_SAME;
}

/* To be late and to wait for it are kept apart, so that the blame can go to the right rank. */
static bool are_one(const struct job_finding *a, const struct job_finding *b,
                    const struct members *members)
{
    return a->finding.metric == b->finding.metric &&
           finding_in_collective(&a->finding) == finding_in_collective(&b->finding) &&
           !has_member(&a->party, b->member) && holds(are_same, a, b, members);
}

static void job_finding_free(struct job_finding *each)
{
    finding_free(&each->finding);
    free(each->party.list.items);
}

static void remove_at(struct job_findings *findings, size_t index)
{
    struct job_finding removed = findings->list.items[index];

    findings->list.items[index] = findings->list.items[--findings->list.count];
    job_finding_free(&removed);
}

/* Launches that fail cost no time, and matter most. */
static int64_t worth_ns(const struct finding *finding)
{
    return finding->kind == FINDING_FAILURE ? INT64_MAX : finding->lost_ns;
}

static void drop_cheapest(struct job_findings *findings)
{
    size_t cheapest = 0;

    for (size_t i = 1; i < findings->list.count; i++)
        if (worth_ns(&findings->list.items[i].finding) <
            worth_ns(&findings->list.items[cheapest].finding))
            cheapest = i;
    remove_at(findings, cheapest);
    findings->dropped++;
}

void job_findings_add(struct job_findings *findings, const struct members *members, size_t member,
                      struct finding finding)
{
    struct job_finding new = {.finding = finding, .member = member};

    for (size_t i = 0; i < findings->list.count; i++) {
        struct job_finding *each = &findings->list.items[i];

        if (!are_one(each, &new, members))
            continue;
        *LIST_ADD(&each->party.list) = member;
        if (finding.kind == FINDING_FAILURE)
            each->finding.occurrences += finding.occurrences;
        if (finding.lost_ns > each->finding.lost_ns) {
            new.finding = each->finding;
            each->finding = finding;
            each->member = member;
        }
        finding_free(&new.finding);
        return;
    }
    *LIST_ADD(&new.party.list) = member;
    *LIST_ADD(&findings->list) = new;
    if (findings->list.count > MOST_FINDINGS)
        drop_cheapest(findings);
}

static void take_moments(struct finding *straggler, const struct finding *own)
{
    if (own->kind != FINDING_SLOW_CLOCK) {
        straggler->at_ns = own->kind == FINDING_STEP ? own->at_ns : TRACE_UNKNOWN;
        straggler->until_ns = own->until_ns;
        if (strcmp(straggler->kernels.items[0], own->kernels.items[0]) == 0) {
            straggler->at_launch = own->at_launch;
            straggler->has_onset = own->has_onset;
            straggler->until_launch = own->until_launch;
        }
    }
    if (own->kind == FINDING_STEP)
        memcpy(straggler->account, own->account, sizeof own->account);
    straggler->period_ns = own->period_ns;
}

/* The member's own finding knows when it began, and has the launches to show it. */
static void absorb(struct finding *straggler, struct finding *own)
{
    struct plot plot = straggler->plot;

    sentences_add(&straggler->evidence, "Seen by itself: %s%s%s.", own->headline,
                  own->change ? "; " : "", own->change ? own->change : "");
    if (straggler->cause == CAUSE_UNEXPLAINED && own->cause != CAUSE_UNEXPLAINED) {
        char *advice = straggler->advice;

        straggler->cause = own->cause;
        straggler->detail = own->detail;
        straggler->explained = own->explained;
        straggler->advice = own->advice;
        own->advice = advice;
        free(straggler->headline);
        straggler->headline = xstrdup("Slower than its peers");
        sentences_free(&straggler->ruled_out);
        sentences_move(&straggler->evidence, &own->evidence);
    }
    if (!straggler->call_site) {
        straggler->call_site = own->call_site;
        straggler->site_label = own->site_label;
        own->call_site = NULL;
    }
    straggler->plot = own->plot;
    own->plot = plot;
}

void job_findings_add_straggler(struct job_findings *findings, const struct members *members,
                                size_t member, struct finding finding)
{
    struct event lag = finding_event(&finding, 0);

    for (size_t i = 0; i < findings->list.count; i++) {
        struct job_finding *each = &findings->list.items[i];
        struct finding *own = &each->finding;
        struct event seen = finding_event(own, 0);
        bool alone = each->party.list.count == 1;

        if (!has_member(&each->party, member) || own->ratio < 1 || own->metric != finding.metric ||
            seen.lost_ns < SHOWS_LAG * lag.lost_ns || !events_share_kernel(&lag, &seen))
            continue;
        /* Ranks that wait for it on the host have its gaps too, but not for its reason. */
        if (!alone && (own->metric != METRIC_GAP || lag.lost_ns < ACCOUNTS_FOR * seen.lost_ns))
            continue;
        take_moments(&finding, own);
        if (alone)
            absorb(&finding, own);
        remove_at(findings, i);
        break;
    }
    job_findings_add(findings, members, member, finding);
}

/* A rank waits for another inside a collective kernel, or on the host with its device idle. */
static bool can_wait_for(const struct finding *waiting, const struct finding *late)
{
    if (finding_in_collective(late) || late->ratio < 1 || waiting->kind == FINDING_FAILURE)
        return false;
    return finding_in_collective(waiting) ||
           (waiting->metric == METRIC_GAP &&
            (late->metric != METRIC_GAP ||
             (late->kind == FINDING_STRAGGLER && waiting->kind != FINDING_STRAGGLER)));
}

static bool waits_for(const struct job_finding *waiting, const struct job_finding *late,
                      const struct members *members)
{
    const struct finding *effect = &waiting->finding, *cause = &late->finding;
    bool late_itself = has_member(&late->party, waiting->member);

    if (!can_wait_for(effect, cause) ||
        (double)cause->lost_ns < ACCOUNTS_FOR * (double)effect->lost_ns ||
        !members_cooperate(&members->list.items[waiting->member],
                           &members->list.items[late->member]))
        return false;
    /* The late rank's own collectives get shorter. */
    if (late_itself != (effect->ratio < 1))
        return false;
    if (has_moment(effect))
        return has_moment(cause) && holds(events_begin_together, waiting, late, members);
    return effect->kind == cause->kind || cause->kind == FINDING_STRAGGLER;
}

/* Marks each finding that is only the wait for another, and says so in the other. */
static void find_waiting(struct job_findings *findings, const struct members *members,
                         bool *waiting)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct job_finding *each = &findings->list.items[i];

        for (size_t j = 0; j < findings->list.count && !waiting[i]; j++) {
            struct job_finding *late = &findings->list.items[j];

            waiting[i] = waits_for(each, late, members);
            if (!waiting[i] || each->finding.ratio < 1 || late->finding.kind == FINDING_STRAGGLER)
                continue;

            char *name = party_name(&each->party, members);
            sentences_add(&late->finding.evidence, "It held up %s for %s, %s.", name,
                          format_duration((double)each->finding.lost_ns).text,
                          finding_in_collective(&each->finding) ? "in a collective"
                                                                : "on the host");
            free(name);
        }
    }
}

static struct finding finding_of(struct job_finding *each, const struct members *members)
{
    struct finding finding = each->finding;

    if (finding.kind == FINDING_STRAGGLER && finding.at_ns == TRACE_UNKNOWN)
        finding.at_ns = finding.at_launch = 0;
    finding.process = party_name(&each->party, members);
    finding.recording = members->list.items[each->member].recording;
    if (each->party.list.count > 1) {
        char *name = party_name(&(struct party){{&each->member, 1, 1}}, members);

        sentences_add(&finding.evidence, "The figures are those of %s%s.", name,
                      finding.kind == FINDING_FAILURE ? "" : ", which lost most");
        free(name);
    }
    if (finding.kind == FINDING_BOTTLENECK && members->list.count > 1)
        sentences_add(&finding.evidence, "To wait for another rank on the host looks the same.");
    each->finding = (struct finding){0};
    return finding;
}

void job_findings_report(struct job_findings *findings, const struct members *members,
                         struct report *report)
{
    bool waiting[MOST_FINDINGS] = {0};

    find_waiting(findings, members, waiting);
    for (size_t i = 0; i < findings->list.count; i++)
        if (!waiting[i])
            *LIST_ADD(&report->findings) = finding_of(&findings->list.items[i], members);
    if (findings->dropped)
        sentences_add(
            &report->notes,
            "%s cheaper finding%s left out; report one process's trace to see all of its own.",
            format_count(findings->dropped).text, findings->dropped == 1 ? " is" : "s are");
}

void job_findings_free(struct job_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        job_finding_free(&findings->list.items[i]);
    free(findings->list.items);
}
