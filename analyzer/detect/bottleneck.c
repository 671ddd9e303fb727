/* A device that starves all along, because the host does not launch fast enough. */
#include "analyzer/detect/pace.h"
#include "analyzer/detect/sides.h"
#include "analyzer/model/stats.h"

#include <stdlib.h>

/* Of the time, in each part of the loop. */
static const double LEAST_STARVED = 0.1;

enum {
    PARTS = 4,
    LEAST_LAPS = 3,
    LEAST_LAPS_A_PART = 8, /* so that each holds a turn of every worker of a data loader */
};

static double starved_share(const struct account *account)
{
    return account->ns[PART_HOST] / (account_working_ns(account) - account->ns[PART_UNTIMED] + 1);
}

static bool starves_all_along(const struct pace *pace)
{
    size_t count = pace->laps.count, parts = MAX_OF(MIN_OF(count / LEAST_LAPS_A_PART, PARTS), 1);

    for (size_t part = 0; part < parts; part++) {
        struct account sum = {0};

        for (size_t i = count * part / parts; i < count * (part + 1) / parts; i++)
            if (!pace->laps.items[i].stalled)
                account_add(&sum, &pace->laps.items[i].round->account, 1);
        if (starved_share(&sum) < LEAST_STARVED)
            return false;
    }
    return true;
}

void detect_bottleneck(const struct pace *pace, struct symptoms *symptoms, size_t first)
{
    if (pace->iterations->pacing != PACING_NONE || pace->laps.count < LEAST_LAPS ||
        iterations_mostly_pause(pace->iterations) || !starves_all_along(pace))
        return;

    uint8_t *sides = sides_new(pace->all);
    struct account unchanged = {0};
    double iterations = 0;
    for (const struct lap *lap = pace->laps.items; lap < pace->laps.items + pace->laps.count;
         lap++) {
        iterations += lap->round->count;
        if (!lap->stalled && !pace_change_at(symptoms, first, lap->round->from_ns)) {
            sides[lap_index(pace, lap)] = SLOW;
            account_add(&unchanged, &lap->round->account, 1);
        }
    }

    /* What changes have added is theirs. */
    struct symptom *symptom =
        starved_share(&unchanged) >= LEAST_STARVED
            ? sides_contrast(pace->all, sides, NULL, FINDING_BOTTLENECK, symptoms)
            : NULL;
    if (symptom) {
        symptom->idle_share = starved_share(&symptom->breakdown.account[SLOW]);
        symptom->before_ns = (1 - symptom->idle_share) * symptom->after_ns;
        symptom->lost_ns = symptom->idle_share * symptom->after_ns * iterations;
        symptom->from_start = true;
        symptom->at = sides_moment(symptom, pace->laps.items[0].round->from_ns);
        symptom->earliest_ns = symptom->latest_ns = symptom->at.time_ns;
        symptom->usual.list.count = 0;
    }
    free(sides);
}
