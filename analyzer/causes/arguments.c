/* The kernel was given other arguments. Where it was not, what is left to suspect is its data. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>

/* Of each side. With fewer, the recorder would not have been sure of a change. */
static const double LEAST_SAMPLES = 10;

/* Clocks that were not recorded, or the other users of a CPU, can slow a kernel by this factor. */
static const double UNSEEN_SLOWDOWN = 1.5;

enum {
    MOST_NAMED = 4
};

static const char *ordinal_suffix(int number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};

    return suffixes[number % 10 < 4 && number / 10 != 1 ? number % 10 : 0];
}

/* "3rd argument", "1st, 2nd and 5th arguments". The caller frees it. */
static char *arguments_text(uint64_t mask)
{
    int count = __builtin_popcountll(mask), named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);

    for (int i = 0; i < named; i++, mask &= mask - 1) {
        int number = __builtin_ctzll(mask) + 1;
        const char *joint = i + 1 == count ? " and " : ", ";

        fprintf(out, "%s%d%s", i ? joint : "", number, ordinal_suffix(number));
    }
    if (named < count)
        fprintf(out, " and %d other", count - named);
    fprintf(out, " argument%s", plural(count));
    xclose_memstream(out);
    return text;
}

static const char *pronoun(uint64_t mask)
{
    return mask & (mask - 1) ? "them" : "it";
}

/* Whether the reason must lie in what this kernel is given, and not in the device. */
static bool is_its_own(const struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    bool sees_device =
        !isnan(contrast_growth(contrast, READING_SM_MHZ)) && !(inquiry->slow[READING_ON_CPU] > 0);

    return contrast->arguments.is_alone &&
           (sees_device || contrast->ratio.value >= UNSEEN_SLOWDOWN);
}

static void blame_numbers(struct inquiry *inquiry, uint64_t mask, const char *when)
{
    char *which = arguments_text(mask);
    char *reason = xasprintf("its %s %s", which, when);
    char *advice =
        xasprintf("print %s where the kernel is launched, and see what sets %s: a count "
                  "of iterations, a size, or a value such as NaN that takes a slow path.",
                  pronoun(mask), pronoun(mask));

    add_evidence(inquiry,
                 "A sample of its launches shows a change in its %s; no value is recorded.", which);
    propose(inquiry, DIRECT, CAUSE_WORKLOAD, DETAIL_ARGUMENT, reason, advice);
    free(which);
    free(reason);
    free(advice);
}

/* An allocator moves buffers for many reasons, so any other cause is likelier. */
static void blame_addresses(struct inquiry *inquiry, uint64_t mask)
{
    char *which = arguments_text(mask);
    char *reason = xasprintf("its %s changed at that moment, to point to other memory", which);

    argue(inquiry, "Nothing but addresses changed in a sample of its launches.");
    if (!is_its_own(inquiry))
        leave_open(inquiry, "the memory that it works on (its %s changed)", which);
    else
        propose(inquiry, COINCIDES, CAUSE_WORKLOAD, DETAIL_ARGUMENT, reason,
                "compare the old buffer with the new one: what it holds, how it is aligned, and "
                "whether "
                "it lies on the host or on another device.");
    free(which);
    free(reason);
}

/* A counter, or a size that is new at each launch, can jump without showing a change. */
static void leave_varying_open(struct inquiry *inquiry, uint64_t mask)
{
    char *which = arguments_text(mask);
    char *advice = xasprintf("print its %s where it is launched, and see whether the time follows "
                             "%s; if not, look at the data.",
                             which, pronoun(mask));

    leave_open(inquiry, "its %s (not constant at other times either)", which);
    if (inquiry->contrast->kind == FINDING_STEP && is_its_own(inquiry))
        propose(inquiry, COINCIDES, CAUSE_UNEXPLAINED, DETAIL_NONE,
                "its steady arguments did not change, so look at the data", advice);
    else if (is_its_own(inquiry))
        propose(inquiry, COINCIDES, CAUSE_UNEXPLAINED, DETAIL_NONE, NO_CAUSE_FOUND, advice);
    free(which);
    free(advice);
}

static void point_to_data(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct argument_evidence *arguments = &contrast->arguments;
    bool moves = arguments->varied.addresses != 0;

    rule_out(inquiry, "a change of its arguments");
    if (!is_its_own(inquiry) || contrast->extent == EXTENT_SCATTERED) {
        propose(
            inquiry, COINCIDES, CAUSE_UNEXPLAINED, DETAIL_NONE, NO_CAUSE_FOUND,
            "check whether its data differs in the slow launches, and what else uses the device.");
        return;
    }
    argue(inquiry, "Its arguments were the same in about %s sampled launches%s.",
          format_count((uint64_t)(arguments->samples[USUAL] + arguments->samples[SLOW])).text,
          moves ? ", but for addresses that are not constant at other times either" : "");
    propose(inquiry, COINCIDES, CAUSE_UNEXPLAINED, DETAIL_NONE,
            "its arguments did not change, so look at the data",
            "see what its buffers hold from then on: indices that collide in atomics or scatter "
            "its reads, NaN or denormal values, or a loop that takes longer to converge.");
}

/* Two runs cannot be compared by value, but one of them may have changed on its way. */
static void test_apart(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    uint64_t mask =
        contrast->side[SLOW].changed_arguments & ~contrast->side[USUAL].changed_arguments;

    if (mask && contrast->is_partial) {
        blame_numbers(inquiry, mask, "changed in the course of the run");
    } else if (mask) {
        char *which = arguments_text(mask);

        leave_open(inquiry, "its %s (not constant in the slower run)", which);
        free(which);
    }
}

void test_arguments(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct argument_evidence *arguments = &contrast->arguments;

    if (contrast->metric != METRIC_DURATION || contrast->breakdown.main != FACTOR_DURATION ||
        contrast->side[SLOW].shape.kind != TRACE_KERNEL || contrast->kind == FINDING_WARMUP ||
        contrast->kind == FINDING_SLOW_CLOCK)
        return;
    if (contrast->extent == EXTENT_APART)
        test_apart(inquiry);
    else if (arguments->changed.numbers)
        blame_numbers(inquiry, arguments->changed.numbers,
                      contrast->kind == FINDING_DRIFT ? "changed as it drifted"
                                                      : "changed at that moment");
    else if (arguments->changed.addresses)
        blame_addresses(inquiry, arguments->changed.addresses);
    else if (arguments->record != ARGUMENTS_SAMPLED)
        leave_open(inquiry, "its arguments (not recorded%s)",
                   arguments->record == ARGUMENTS_IN_GRAPH ? " in a graph" : "");
    else if (lesser(arguments->samples[USUAL], arguments->samples[SLOW]) < LEAST_SAMPLES)
        leave_open(inquiry, "its arguments (too few of these launches were sampled)");
    else if (arguments->varied.numbers)
        leave_varying_open(inquiry, arguments->varied.numbers);
    else
        point_to_data(inquiry);
}
