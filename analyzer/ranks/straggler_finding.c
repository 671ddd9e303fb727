#include "analyzer/ranks/straggler_finding.h"

#include "analyzer/base/units.h"
#include "analyzer/causes/explanation.h"
#include "analyzer/compare/wording.h"
#include "analyzer/findings/finding.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>

/* Stretches hold equal numbers of launches; here they are taken to be equally long. */
static void draw(struct finding *finding, const struct straggler *straggler,
                 const struct member *member)
{
    const float *ns = straggler->trend.ns[LEVEL_MIDDLE];
    double stretch_ns = ((double)member->until_ns - (double)member->from_ns) / STRETCHES;
    struct curve *curve = &finding->plot.course;

    for (size_t i = 0; i < SPARKLINE_CELLS; i++)
        finding->sparkline[i] = ns[i * STRETCHES / SPARKLINE_CELLS];
    if (!straggler->plots)
        return;
    *curve = (struct curve){.name = metric_name(straggler->metric), .unit = "ns"};
    for (size_t i = 0; i < STRETCHES; i++)
        *LIST_ADD(&curve->points) = (struct plot_point){
            member->from_ns - member->origin_ns + (int64_t)(((double)i + 0.5) * stretch_ns), ns[i]};
}

static void say_what(struct finding *finding, const struct straggler *straggler,
                     const struct member *member)
{
    size_t index = straggler->member;
    char *name = party_name(&(struct party){{&index, 1, 1}}, straggler->members);
    char *figures = shift_text(&straggler->shift);

    finding->change = straggler->metric == METRIC_DURATION
                          ? xstrdup(figures)
                          : xasprintf("%s a launch %s", metric_name(straggler->metric), figures);
    sentences_add(&finding->evidence, "Figures go from %s to %s (device %u%s%s).",
                  straggler->peers > 1 ? "the median of the peers" : "its peer", name,
                  member->device, *member->host ? " on " : "", member->host);
    shift_say_where(&finding->evidence, &straggler->shift,
                    straggler->shift.part_side == AFTER ? name : "the peer");
    free(name);
    free(figures);
}

static void say_why(struct finding *finding, const struct straggler *straggler,
                    const struct member *member)
{
    struct differences environment =
        environment_differences(&straggler->usual->environment, &member->environment);
    struct contrast contrast =
        shift_contrast(&straggler->shift, straggler->metric, straggler->conditions);
    const struct host_profile *profiles[] = {&straggler->usual->host_profile,
                                             &member->host_profile};

    contrast.kind = FINDING_STRAGGLER;
    contrast.environment = &environment;
    contrast.side[SLOW].reading[READING_LATE] = (float)finding->lost_share;
    if (straggler->metric != METRIC_DURATION)
        contrast.breakdown.host = host_breakdown_of(
            profiles, (double[]){profiles[USUAL]->iterations, profiles[SLOW]->iterations},
            finding->lost_share * profiles[SLOW]->working_ns / profiles[SLOW]->iterations, true);

    struct explanation why = explanation_of(&contrast);
    finding->cause = why.cause;
    finding->detail = why.detail;
    finding_blame(finding, &why);
    finding->headline = xasprintf("%s than its peers: %s",
                                  straggler->metric == METRIC_DURATION ? "Slower" : "Later",
                                  why.reason ? why.reason : NO_CAUSE_FOUND);
    finding->advice = xstrdup(
        why.advice ? why.advice
                   : "swap two ranks' devices, to see whether it follows the device or the data.");
    sentences_move(&finding->evidence, &why.evidence);
    sentences_move(&finding->ruled_out, &why.ruled_out);
    sentences_move(&finding->unknown, &why.unknown);
    explanation_free(&why);
    differences_free(&environment);
}

struct finding straggler_finding(const struct straggler *straggler)
{
    const struct member *member = &straggler->members->list.items[straggler->member];
    struct finding finding = finding_blank(FINDING_STRAGGLER, straggler->metric, CAUSE_UNEXPLAINED);

    finding.device = (int)member->device;
    finding.lost_ns = (int64_t)lesser(straggler->lost_ns, 0x1p62);
    finding.lost_share = member_share(member, straggler->lost_ns);
    finding.before_ns = straggler->shift.ns[BEFORE];
    finding.after_ns = straggler->shift.ns[AFTER];
    finding.ratio = straggler->shift.ratio.value;
    draw(&finding, straggler, member);
    say_what(&finding, straggler, member);
    say_why(&finding, straggler, member);
    return finding;
}
