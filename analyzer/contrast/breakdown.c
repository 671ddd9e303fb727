#include "analyzer/contrast/breakdown.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Launches an iteration, from which a kernel belongs to the loop. */
static const double IN_LOOP = 0.2;

/* A kernel that has more shapes than this on either side is given sizes at random. Unless their
 * mean moved by this share, the work is the same. */
enum {
    FEW_SHAPES = 4
};
static const double SAME_SIZE = 0.15;

/* Of the growth in launches that kept their shape. Where the others grew by this share of it, the
 * size of the work changed, which a persistent kernel does not show. */
static const double TELLING_RESHAPE = 0.1;

/* Of the growth of the kernels' time: what vanished must have taken this much to have been
 * replaced.
 */
static const double LEAST_REPLACED = 0.02;

/* A kernel that keeps less than this share of its launches was replaced in some iterations, if
 * new kernels came. Counts that follow the data move less. */
static const double THINNED = 0.85;

/* A kernel that takes this many times as long, and longer by more than a timer or a cold cache can
 * add, has more to do. */
static const double MORE_TO_DO = 3, LEAST_MORE_NS = 100e3;

/* The usages of one name, and their sums. */
struct kernel {
    struct usage *first, *end;
    double launches[2], ns[2], size[2];
    size_t shapes[2];
};

enum metric factor_metric(enum factor factor)
{
    return factor == FACTOR_WAIT   ? METRIC_WAIT
           : factor == FACTOR_HOST ? METRIC_GAP
                                   : METRIC_DURATION;
}

static int by_name(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;

    return a->name != b->name ? (a->name > b->name) - (a->name < b->name)
                              : (a->shape > b->shape) - (a->shape < b->shape);
}

static struct kernel kernel_at(struct usage *first, struct usage *end)
{
    struct kernel kernel = {.first = first};

    for (kernel.end = first; kernel.end < end && kernel.end->name == first->name; kernel.end++) {
        for (int side = USUAL; side <= SLOW; side++) {
            kernel.launches[side] += kernel.end->launches[side];
            kernel.ns[side] += kernel.end->ns[side][METRIC_DURATION];
            kernel.size[side] += kernel.end->launches[side] * kernel.end->size;
            kernel.shapes[side] += kernel.end->launches[side] > 0;
        }
    }
    return kernel;
}

static double growth_of(const struct usage *usage, enum metric metric)
{
    return usage->ns[SLOW][metric] - usage->ns[USUAL][metric];
}

/* By how much its launches on the slow side took longer than as many usual ones. */
static double slowdown_of(const struct usage *usage)
{
    if (usage->launches[USUAL] == 0)
        return 0;
    return usage->ns[SLOW][METRIC_DURATION] -
           usage->ns[USUAL][METRIC_DURATION] / usage->launches[USUAL] * usage->launches[SLOW];
}

static bool has_random_sizes(const struct kernel *kernel)
{
    double ratio = kernel->size[SLOW] / kernel->launches[SLOW] /
                   (kernel->size[USUAL] / kernel->launches[USUAL]);

    return MIN_OF(kernel->shapes[USUAL], kernel->shapes[SLOW]) > FEW_SHAPES &&
           fabs(ratio - 1) < SAME_SIZE;
}

static bool is_thinned(const struct kernel *kernel)
{
    return kernel->launches[USUAL] >= IN_LOOP &&
           kernel->launches[SLOW] < THINNED * kernel->launches[USUAL];
}

static void add_kernel(struct breakdown *breakdown, const struct kernel *kernel, double *gone_ns)
{
    const double *launches = kernel->launches;
    double growth_ns = kernel->ns[SLOW] - kernel->ns[USUAL], slowdown_ns = 0;

    breakdown->shared_launches += lesser(launches[USUAL], launches[SLOW]);
    for (int side = USUAL; side <= SLOW; side++)
        breakdown->launches[side] += launches[side];
    if (launches[USUAL] == 0 || launches[SLOW] == 0) {
        breakdown->ns[FACTOR_AMOUNT] += growth_ns;
        breakdown->gone += launches[USUAL] >= IN_LOOP;
        breakdown->come += launches[SLOW] >= IN_LOOP;
        *gone_ns += launches[USUAL] >= IN_LOOP ? kernel->ns[USUAL] : 0;
        return;
    }

    double amount_ns = (launches[SLOW] / launches[USUAL] - 1) * kernel->ns[USUAL];
    breakdown->thinned_ns -= is_thinned(kernel) ? amount_ns : 0;
    for (const struct usage *usage = kernel->first; usage < kernel->end; usage++)
        slowdown_ns += slowdown_of(usage);
    breakdown->ns[FACTOR_AMOUNT] += amount_ns;
    breakdown->ns[FACTOR_DURATION] += slowdown_ns;
    breakdown->ns[has_random_sizes(kernel) ? FACTOR_DURATION : FACTOR_SHAPE] +=
        growth_ns - amount_ns - slowdown_ns;
}

static void fold(struct breakdown *breakdown, enum factor from, enum factor into)
{
    breakdown->ns[into] += breakdown->ns[from];
    breakdown->ns[from] = 0;
}

/* Work that runs beside other work costs nothing: first the new work, then any. Less of it is a
 * factor of its own, but for what is simply gone. */
static void take_out_hidden(struct breakdown *breakdown)
{
    static const enum factor order[] = {FACTOR_TRANSFER, FACTOR_AMOUNT, FACTOR_CHOICE, FACTOR_SHAPE,
                                        FACTOR_DURATION};
    double more_ns = breakdown->account[SLOW].hidden_ns - breakdown->account[USUAL].hidden_ns;

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        double *ns = &breakdown->ns[order[i]];
        double taken_ns = more_ns > 0 ? clamped(*ns, 0, more_ns) : clamped(*ns, more_ns, 0);

        *ns -= taken_ns;
        more_ns -= taken_ns;
    }
    breakdown->ns[FACTOR_SERIAL] = -more_ns;
}

static double part_growth(const struct breakdown *breakdown, enum part part)
{
    return breakdown->account[SLOW].ns[part] - breakdown->account[USUAL].ns[part];
}

/* Where most launches have no time, the accounts lack the idle time, and the others stand for it.
 */
static void add_idle_time(struct breakdown *breakdown, const struct usage *usages, size_t count)
{
    const struct account *account = breakdown->account;
    bool sampled = 2 * (account[USUAL].ns[PART_UNTIMED] + account[SLOW].ns[PART_UNTIMED]) >
                   account_working_ns(&account[SLOW]);

    if (!sampled) {
        breakdown->ns[FACTOR_WAIT] = part_growth(breakdown, PART_WAITING);
        breakdown->ns[FACTOR_HOST] = part_growth(breakdown, PART_HOST) +
                                     part_growth(breakdown, PART_IDLE) +
                                     part_growth(breakdown, PART_UNTIMED);
    }
    for (size_t i = 0; sampled && i < count; i++) {
        breakdown->ns[FACTOR_WAIT] += growth_of(&usages[i], METRIC_WAIT);
        breakdown->ns[FACTOR_HOST] += growth_of(&usages[i], METRIC_GAP);
    }
}

bool kernel_has_more_to_do(double usual_ns, double slow_ns)
{
    return slow_ns >= MORE_TO_DO * usual_ns && slow_ns - usual_ns >= LEAST_MORE_NS;
}

/* The growth of the gap before a kernel, if that is the preparation of its work; or else 0. */
static double preparing_ns(const struct kernel *kernel)
{
    const double *launches = kernel->launches;
    double gap_ns = 0;

    if (kernel->first->kind != TRACE_KERNEL || launches[USUAL] == 0 || launches[SLOW] == 0)
        return 0;
    for (const struct usage *usage = kernel->first; usage < kernel->end; usage++)
        gap_ns += growth_of(usage, METRIC_GAP);

    double usual_ns = kernel->ns[USUAL] / launches[USUAL],
           slow_ns = kernel->ns[SLOW] / launches[SLOW];
    double more_ns = (slow_ns - usual_ns) * launches[SLOW];
    bool is_alike = gap_ns <= PREPARING_FACTOR * more_ns && more_ns <= PREPARING_FACTOR * gap_ns;
    return kernel_has_more_to_do(usual_ns, slow_ns) && is_alike &&
                   gap_ns >= LEAST_MORE_NS * launches[SLOW]
               ? gap_ns
               : 0;
}

/* Under a budget the device can be seen to work longer, though the timed launches missed why. */
static void add_unseen_work(struct breakdown *breakdown)
{
    double unseen_ns =
        part_growth(breakdown, PART_KERNELS) + part_growth(breakdown, PART_TRANSFERS);
    double most_ns = 0;

    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        unseen_ns -= factor < FACTOR_WAIT ? breakdown->ns[factor] : 0;
        most_ns = greater(most_ns, breakdown->ns[factor]);
    }

    bool is_in_transfers =
        part_growth(breakdown, PART_TRANSFERS) - breakdown->ns[FACTOR_TRANSFER] > unseen_ns / 2;
    if (unseen_ns > most_ns)
        breakdown->ns[is_in_transfers ? FACTOR_TRANSFER : FACTOR_DURATION] += unseen_ns;
}

static double part_in(enum factor factor, const struct kernel *kernel, const struct usage *usage)
{
    bool is_transfer = usage->kind >= TRACE_COPY;

    switch (factor) {
    case FACTOR_WAIT:
    case FACTOR_HOST:
        return growth_of(usage, factor_metric(factor));
    case FACTOR_SERIAL:
        return usage->hidden_ns[USUAL] - usage->hidden_ns[SLOW];
    case FACTOR_TRANSFER:
        return is_transfer ? growth_of(usage, METRIC_DURATION) : 0;
    case FACTOR_DURATION: /* against as many usual launches */
        return is_transfer || kernel->launches[USUAL] == 0
                   ? 0
                   : usage->ns[SLOW][METRIC_DURATION] - usage->ns[USUAL][METRIC_DURATION] *
                                                            kernel->launches[SLOW] /
                                                            kernel->launches[USUAL];
    default:
        return is_transfer ? 0 : growth_of(usage, METRIC_DURATION);
    }
}

/* The slow side's lead is the shape that grew most, of the name that did. The usual side's is the
 * same if it ran there, or else what it replaced. */
void breakdown_choose_leads(struct breakdown *breakdown, struct usage *usages, size_t count)
{
    struct kernel lead[2] = {0};
    double most_ns[2] = {0};

    for (struct kernel kernel = {.end = usages}; kernel.end < usages + count;) {
        double ns = 0;

        kernel = kernel_at(kernel.end, usages + count);
        for (struct usage *usage = kernel.first; usage < kernel.end; usage++)
            ns += usage->grown_ns = part_in(breakdown->main, &kernel, usage);
        if (kernel.launches[SLOW] > 0 && (!lead[SLOW].first || ns > most_ns[SLOW])) {
            most_ns[SLOW] = ns;
            lead[SLOW] = kernel;
        }
        if ((breakdown->gone ? kernel.launches[SLOW] == 0 : is_thinned(&kernel)) &&
            -ns > most_ns[USUAL]) {
            most_ns[USUAL] = -ns;
            lead[USUAL] = kernel;
        }
    }
    lead[USUAL] = breakdown->main == FACTOR_CHOICE ? lead[USUAL] : lead[SLOW];

    for (int side = SLOW; side >= USUAL; side--) {
        double most = -INFINITY;

        breakdown->lead[side] = TRACE_NO_ID;
        for (const struct usage *usage = lead[side].first; usage && usage < lead[side].end;
             usage++) {
            double worth = side == SLOW ? usage->grown_ns : -usage->grown_ns;

            worth = side == USUAL && usage->shape == breakdown->lead[SLOW] ? INFINITY : worth;
            if (usage->launches[side] > 0 && worth > most) {
                most = worth;
                breakdown->lead[side] = usage->shape;
            }
        }
    }
}

/* The host's time that follows from the kernels' work counts as theirs. */
static enum factor main_factor(const struct breakdown *breakdown)
{
    double ns[FACTOR_COUNT];
    enum factor main = FACTOR_DURATION;

    memcpy(ns, breakdown->ns, sizeof ns);
    ns[FACTOR_HOST] -= breakdown->preparing_ns;
    ns[ns[FACTOR_SHAPE] > ns[FACTOR_DURATION] ? FACTOR_SHAPE : FACTOR_DURATION] +=
        breakdown->preparing_ns;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        main = ns[factor] > ns[main] ? factor : main;
    return main;
}

struct breakdown breakdown_of(const struct account account[2], struct usage *usages, size_t count)
{
    struct breakdown breakdown = {.account = {account[USUAL], account[SLOW]}};
    double *ns = breakdown.ns, gone_ns = 0;

    if (count > 1)
        qsort(usages, count, sizeof *usages, by_name);
    for (struct kernel kernel = {.end = usages}; kernel.end < usages + count;) {
        kernel = kernel_at(kernel.end, usages + count);
        if (kernel.first->kind < TRACE_COPY) {
            add_kernel(&breakdown, &kernel, &gone_ns);
            breakdown.preparing_ns += preparing_ns(&kernel);
            continue;
        }
        for (int side = USUAL; side <= SLOW; side++) {
            breakdown.transfers[side] += kernel.launches[side];
            breakdown.transfer_ns[side] += kernel.ns[side];
        }
    }
    breakdown.to_pageable = move_to_pageable(usages, count);
    breakdown.to_legacy_stream = move_to_legacy_stream(usages, count);
    ns[FACTOR_TRANSFER] = breakdown.transfer_ns[SLOW] - breakdown.transfer_ns[USUAL];
    gone_ns = breakdown.gone ? gone_ns : breakdown.thinned_ns;
    if (gone_ns > 0 && breakdown.come &&
        gone_ns >= LEAST_REPLACED * fabs(ns[FACTOR_AMOUNT] + ns[FACTOR_SHAPE])) {
        fold(&breakdown, FACTOR_AMOUNT, FACTOR_CHOICE);
        fold(&breakdown, FACTOR_SHAPE, FACTOR_CHOICE);
    } else if (ns[FACTOR_DURATION] > 0 &&
               ns[FACTOR_SHAPE] >= TELLING_RESHAPE * ns[FACTOR_DURATION]) {
        fold(&breakdown, FACTOR_DURATION, FACTOR_SHAPE);
    }
    take_out_hidden(&breakdown);
    add_idle_time(&breakdown, usages, count);
    add_unseen_work(&breakdown);
    breakdown.preparing_ns = clamped(ns[FACTOR_HOST], 0, breakdown.preparing_ns);
    breakdown.main = main_factor(&breakdown);
    breakdown_choose_leads(&breakdown, usages, count);
    return breakdown;
}
