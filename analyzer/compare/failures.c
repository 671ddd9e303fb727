/* Launches that fail in one run and not in the other, whose times are then not of the same work. */
#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/compare/distribution.h"
#include "analyzer/compare/judge.h"
#include "analyzer/findings/failed_launches.h"
#include "analyzer/findings/table.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A failure that both runs have is news if it is so many times as common in one. */
static const double MORE_COMMON = 2;

/* Among all the launches that the run tried. */
static double share_of(const struct digest *digest, const struct failure *failure)
{
    double count = failure ? (double)failure->count : 0;

    return count / ((double)digest->totals.launches + count + 1);
}

static bool is_news(const struct judge *judge, enum side side, const struct failure *failure)
{
    const struct digest *other = &judge->digest[!side];

    return share_of(&judge->digest[side], failure) >
           MORE_COMMON * share_of(other, failures_find(&other->failures, failure));
}

/* Work that is left undone saves time anywhere: other kernels find their data in the cache, too. */
static void drop_gains(struct comparison *comparison)
{
    size_t kept = 0;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        if (comparison->changes.items[i].two_runs->worse)
            comparison->changes.items[kept++] = comparison->changes.items[i];
        else
            finding_free(&comparison->changes.items[i]);
    }
    comparison->changes.count = kept;
}

static void add_change(struct judge *judge, const struct failure *failure, size_t place)
{
    struct comparison *comparison = judge->comparison;
    struct finding change = finding_of_failure(failure, true);

    change.two_runs = xcalloc(1, sizeof *change.two_runs);
    *change.two_runs = (struct two_runs){
        .ratio = {NAN, NAN, NAN}, .clock_ratio = NAN, .worse = true, .slowdown = NAN};
    distribution_draw(&change, (struct cells[SIDE_COUNT]){0});

    LIST_ADD(&comparison->changes);
    struct finding *at = &comparison->changes.items[place];
    memmove(at + 1, at, (comparison->changes.count - 1 - place) * sizeof *at);
    *at = change;
    for (size_t i = 0; i < comparison->kernels.count; i++)
        if (strcmp(comparison->kernels.items[i].name, failure->kernel) == 0)
            comparison->kernels.items[i].verdict = "fails";
}

static void add_note(struct judge *judge, enum side side, const struct failure *failure)
{
    char *subject = failure_subject(failure);

    sentences_add(&judge->comparison->notes, "In %s, %s failed with %s, %s.",
                  side == BEFORE ? "BEFORE" : "AFTER", subject, failure->error,
                  side == BEFORE ? "so it did less work" : "as in BEFORE");
    free(subject);
}

void judge_failures(struct judge *judge)
{
    size_t added = 0, noted = 0;

    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct failures *failures = &judge->digest[side].failures;

        for (size_t i = 0; i < failures->list.count; i++) {
            const struct failure *failure = &failures->list.items[i];
            bool is_new = is_news(judge, side, failure);

            if (judge->options.kernel_pattern && !table_wants(&judge->options, failure->kernel))
                continue;
            if (side == AFTER && is_new) {
                judge->failed += failure->count;
                if (added < MOST_FAILURES_LISTED)
                    add_change(judge, failure, added++);
            } else if ((side == AFTER || is_new) && noted++ < MOST_FAILURES_LISTED) {
                add_note(judge, side, failure);
            }
        }
    }
    if (added)
        drop_gains(judge->comparison);
}
