#include "analyzer/base/names.h"
#include "analyzer/causes/cause.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One or two launches can follow anything by chance. */
enum {
    LEAST_FOLLOWERS = 3
};

static void (*const TESTS[])(struct inquiry *) = {
#define X(name) name,
    CAUSE_TESTS(X)
#undef X
};

void propose(struct inquiry *inquiry, enum strength strength, enum cause cause, enum detail detail,
             const char *reason, const char *advice)
{
    struct explanation *result = &inquiry->result;

    if (strength <= inquiry->strength)
        return;
    free(result->reason);
    free(result->advice);
    inquiry->strength = strength;
    result->cause = cause;
    result->detail = detail;
    result->reason = xstrdup(reason);
    result->advice = xstrdup(advice);
}

bool show(struct inquiry *inquiry, const char *key, const char *label, char *usual, char *slow)
{
    char *before = inquiry->contrast->slow_first ? slow : usual;
    char *after = inquiry->contrast->slow_first ? usual : slow;
    bool differs = strcmp(before, after) != 0;

    if (differs)
        add_evidence(inquiry, "%s: %s -> %s.", label, before, after);
    differences_add(&inquiry->result.attributes, key, before, after);
    return differs;
}

bool show_number(struct inquiry *inquiry, const char *key, const char *label, const char *format,
                 double usual, double slow)
{
    return show(inquiry, key, label, xasprintf(format, usual), xasprintf(format, slow));
}

double excess_in(const struct inquiry *inquiry, enum reading spans)
{
    const double *ns = inquiry->contrast->ns;
    double more_ns =
        inquiry->slow[spans] * ns[SLOW] - greater(inquiry->usual[spans], 0) * ns[USUAL];

    return clamped(more_ns / greater(contrast_excess_ns(inquiry->contrast), 1), 0, 1);
}

const struct trace_shape *neighbour_shape(const struct contrast *contrast, uint32_t shape)
{
    return &trace_catalog_shapes(contrast->catalog)[shape];
}

bool has_neighbours(const struct contrast *contrast, enum proximity proximity)
{
    return contrast->catalog && contrast->side[SLOW].neighbours[proximity]->share > 0 &&
           (proximity == OVERLAPPED_BY || lesser(contrast->side[USUAL].launches,
                                                 contrast->side[SLOW].launches) >= LEAST_FOLLOWERS);
}

double neighbour_share(const struct contrast *contrast, int side, enum proximity proximity,
                       uint32_t shape)
{
    const struct neighbour *neighbours = contrast->side[side].neighbours[proximity];

    for (size_t i = 0; i < NEIGHBOURS && neighbours[i].share > 0; i++)
        if (neighbour_shape(contrast, neighbours[i].shape)->name ==
            neighbour_shape(contrast, shape)->name)
            return neighbours[i].share;
    return 0;
}

char *neighbour_name(const struct contrast *contrast, uint32_t shape)
{
    return name_short(
        trace_catalog_string(contrast->catalog, neighbour_shape(contrast, shape)->name));
}

static void take_over(struct explanation *all, struct explanation *one)
{
    struct differences *attributes = &one->attributes;

    sentences_move(&all->evidence, &one->evidence);
    sentences_move(&all->ruled_out, &one->ruled_out);
    sentences_move(&all->unknown, &one->unknown);
    for (size_t i = 0; i < attributes->list.count; i++)
        *LIST_ADD(&all->attributes.list) = attributes->list.items[i];
    attributes->list.count = 0;
    all->clock_ratio = isnan(one->clock_ratio) ? all->clock_ratio : one->clock_ratio;
    explanation_free(one);
}

struct explanation explanation_of(const struct contrast *contrast)
{
    struct inquiry inquiries[COUNT_OF(TESTS)], *best = inquiries;

    for (size_t i = 0; i < COUNT_OF(TESTS); i++) {
        inquiries[i] = (struct inquiry){
            .contrast = contrast,
            .usual = contrast->side[USUAL].reading,
            .slow = contrast->side[SLOW].reading,
            .result = {.clock_ratio = NAN, .explained = NAN},
        };
        TESTS[i](&inquiries[i]);
        best = inquiries[i].strength > best->strength ? &inquiries[i] : best;
    }

    struct explanation explanation = best->result;
    sentences_move(&explanation.evidence, &best->argument);
    for (struct inquiry *other = inquiries; other < inquiries + COUNT_OF(TESTS); other++) {
        if (other != best)
            take_over(&explanation, &other->result);
        sentences_free(&other->argument);
    }
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    free(explanation->reason);
    free(explanation->advice);
    sentences_free(&explanation->evidence);
    sentences_free(&explanation->ruled_out);
    sentences_free(&explanation->unknown);
    differences_free(&explanation->attributes);
}
