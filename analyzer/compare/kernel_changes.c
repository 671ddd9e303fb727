/* Compares each kernel that both runs have with itself, shape by shape. */
#include "analyzer/base/units.h"
#include "analyzer/compare/distribution.h"
#include "analyzer/compare/node_changes.h"
#include "analyzer/compare/wording.h"
#include "analyzer/detect/symptom.h"
#include "analyzer/findings/table.h"
#include "analyzer/model/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_SAMPLES = 5, /* too few to call a kernel the same */
    MOST_SHAPES_NAMED = 6,
};

/* One shape that bears this share of a kernel's change is the change. */
static const double NEARLY_ALL = 0.8;

/* A level whose fastest launches bear less of its change moved because of the spread. */
static const double FASTEST_SHARE = 1.0 / 3;

/* Of the working time. A launch of the start-up takes as long as the host's paging lets it. */
static const double LEAST_ONE_OFF = 0.1;

/* One shape of a kernel, or with no cells those shapes that have no counterpart. */
struct piece {
    const struct cell *cell[SIDE_COUNT];
    struct work work;
    struct ruling ruling;
    double lost_ns; /* 0 unless a change is real and matters */
};

struct pieces {
    const struct digest_kernel *kernel[SIDE_COUNT];
    struct piece whole, changed[MOST_SHAPES_NAMED + 1]; /* the costliest first */
    size_t changed_count, count;
    double luck_ns;
    struct cells unmatched[SIDE_COUNT];
};

/* In a program that launches everything only a few times, that is its work. */
static bool is_one_off(const struct judge *judge, const struct digest_kernel *kernel)
{
    const struct digest *after = &judge->digest[AFTER];
    int64_t in_loop = LEAST_IN_LOOP * (int64_t)after->totals.processes;

    return kernel->launches < in_loop &&
           (kernel->kind >= TRACE_COPY || after->most_launches >= in_loop);
}

static void rule_on(const struct judge *judge, struct pieces *pieces, struct piece *piece)
{
    struct ruling *ruling = &piece->ruling;
    double least = judge->options.kernel_pattern              ? 0
                   : is_one_off(judge, pieces->kernel[AFTER]) ? LEAST_ONE_OFF
                                                              : LEAST_SHARE;

    *ruling = work_ruling(&piece->work, &judge->yardstick);

    double spread_ns = ruling->mean_ns - ruling->fastest_ns;
    ruling->level.changed &= fabs(judge_share(judge, ruling->level_ns)) >= least;
    ruling->spread.changed &= fabs(judge_share(judge, spread_ns)) >= least &&
                              (spread_ns > 0) == (ruling->spread.ratio.value > 1);
    ruling->by_luck &= ruling->level.changed || ruling->spread.changed;
    if (ruling->by_luck) {
        ruling->level.changed = ruling->spread.changed = false;
        pieces->luck_ns = (piece == &pieces->whole ? 0 : pieces->luck_ns) +
                          piece->work.total_ns[AFTER] - piece->work.total_ns[BEFORE];
    }

    /* Slow launches that come in runs fill some stretches more than others. */
    enum side side = ruling->level.part_side;
    if (ruling->spread.changed && ruling->level.partial &&
        fabs(ruling->level.part_ns - ruling->level.ns[!side]) < ruling->spread.ns[side])
        ruling->level.changed = ruling->level.partial = false;
    piece->lost_ns = ruling->level.changed    ? ruling->level_ns
                     : ruling->spread.changed ? spread_ns
                                              : 0;
}

static bool is_mostly_spread(const struct piece *piece)
{
    const struct ruling *ruling = &piece->ruling;

    return ruling->spread.changed &&
           (!ruling->level.changed ||
            (!ruling->level.partial && ruling->fastest_ns / piece->lost_ns < FASTEST_SHARE));
}

static void add_piece(const struct judge *judge, struct pieces *pieces, struct piece *piece)
{
    work_add(&pieces->whole.work, &piece->work);
    pieces->count++;
    rule_on(judge, pieces, piece);
    if (piece->lost_ns == 0)
        return;

    size_t at = MIN_OF(pieces->changed_count, MOST_SHAPES_NAMED);
    pieces->changed_count++;
    for (; at > 0 && fabs(pieces->changed[at - 1].lost_ns) < fabs(piece->lost_ns); at--)
        pieces->changed[at] = pieces->changed[at - 1];
    pieces->changed[at] = *piece;
}

/* Compares each shape with itself, and the shapes that only one run has with the other's. */
static void measure_pieces(const struct judge *judge, struct pieces *pieces)
{
    struct piece piece;

    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < pieces->kernel[side]->cells.count; i++) {
            const struct cell *cell = &pieces->kernel[side]->cells.items[i];
            const struct cell *other =
                digest_cell(&judge->digest[!side], pieces->kernel[!side], cell->key);

            if (!other) {
                *LIST_ADD(&pieces->unmatched[side].list) = cell;
            } else if (side == BEFORE && work_of_shape(&piece.work, cell, other)) {
                piece.cell[BEFORE] = cell;
                piece.cell[AFTER] = other;
                add_piece(judge, pieces, &piece);
            }
        }
    piece.cell[BEFORE] = piece.cell[AFTER] = NULL;
    if (work_of_pool(&piece.work, pieces->unmatched))
        add_piece(judge, pieces, &piece);
}

static char *shape_name_of(const struct piece *piece)
{
    return piece->cell[AFTER] ? shape_text(&piece->work.conditions[AFTER].shape)
                              : xstrdup("its new shapes");
}

static struct finding *report(struct judge *judge, const struct pieces *pieces,
                              const struct piece *piece, const struct cells *cells)
{
    struct topic topic = {.kernel = pieces->kernel[AFTER], .cells = cells};
    struct finding *change = (is_mostly_spread(piece) ? judge_add_spread : judge_add_level)(
        judge, topic, &piece->work, &piece->ruling);
    bool has_weight = judge->options.kernel_pattern ||
                      (judge_share(judge, (double)change->lost_ns) >= LEAST_WEIGHT &&
                       !(topic.kernel->kind >= TRACE_COPY && is_one_off(judge, topic.kernel)));

    if (has_weight)
        change->two_runs->slowdown = (double)change->lost_ns / piece->work.launches /
                                     greater(piece->ruling.level.ns[BEFORE], 1);
    if (change->kind == FINDING_LEVEL)
        node_changes_blame(judge, change, topic.kernel, &piece->ruling.level);
    return change;
}

static void report_shape(struct judge *judge, const struct pieces *pieces, struct piece *piece)
{
    struct cells one[SIDE_COUNT] = {{{&piece->cell[BEFORE], 1, 1}}, {{&piece->cell[AFTER], 1, 1}}};

    report(judge, pieces, piece, piece->cell[AFTER] ? one : pieces->unmatched)->two_runs->shape =
        shape_name_of(piece);
}

static void report_whole(struct judge *judge, const struct pieces *pieces, size_t named)
{
    struct piece whole = pieces->whole;

    /* The shapes that stayed the same would only dilute the evidence. */
    if (named) {
        memcpy(whole.work.conditions, pieces->changed->work.conditions,
               sizeof whole.work.conditions);
        whole.work.reshaped = pieces->changed->work.reshaped;
    }

    struct finding *change = report(judge, pieces, &whole, NULL);
    for (size_t i = 0; pieces->count > 1 && i < named; i++) {
        const struct piece *piece = &pieces->changed[i];
        bool spread = is_mostly_spread(piece);
        char *name = shape_name_of(piece);
        char *text = shift_text(spread ? &piece->ruling.spread : &piece->ruling.level);

        sentences_add(&change->evidence, "At %s: %s%s.", name, spread ? "spread " : "", text);
        free(name);
        free(text);
    }
}

static const char *verdict_of(const struct piece *piece)
{
    const struct trend *trend = piece->work.trend;
    double samples = lesser(trend_samples(&trend[BEFORE]), trend_samples(&trend[AFTER]));

    if (is_mostly_spread(piece))
        return "spread";
    if (piece->lost_ns != 0)
        return piece->lost_ns > 0 ? "slower" : "faster";
    return piece->ruling.by_luck || samples < FEW_SAMPLES ? "too_few" : "same";
}

static void judge_pieces(struct judge *judge, struct pieces *pieces, struct compared_kernel *row)
{
    const struct piece *whole = &pieces->whole;
    size_t named = MIN_OF(pieces->changed_count, MOST_SHAPES_NAMED);

    rule_on(judge, pieces, &pieces->whole);
    row->ratio = whole->ruling.level.ratio;
    row->verdict = verdict_of(whole);

    /* Sizes have no common spread, and one size can be all of a change. */
    bool by_shape = pieces->count > 1 && named && named == pieces->changed_count &&
                    (is_mostly_spread(whole) ||
                     (named == 1 && pieces->changed->lost_ns / whole->lost_ns > NEARLY_ALL));
    if (whole->lost_ns != 0 && !by_shape) {
        report_whole(judge, pieces, named);
    } else if (named) {
        for (size_t i = 0; i < named; i++)
            report_shape(judge, pieces, &pieces->changed[i]);
        row->verdict = verdict_of(pieces->changed);
    }
    if (fabs(pieces->luck_ns) > fabs(judge->luck_ns)) {
        judge->lucky = pieces->kernel[AFTER];
        judge->luck_ns = pieces->luck_ns;
    }
    if (pieces->kernel[AFTER]->kind < TRACE_COPY || !is_one_off(judge, pieces->kernel[AFTER]))
        work_add(&judge->all, &whole->work);
}

static void judge_kernel(struct judge *judge, const struct digest_kernel *before,
                         const struct digest_kernel *after)
{
    struct pieces pieces = {.kernel = {before, after}};
    struct compared_kernel row = {
        .name = xstrdup((after ? after : before)->name),
        .ratio = {NAN, NAN, NAN},
        .verdict = !before  ? "added"
                   : !after ? "removed"
                            : "untimed",
    };

    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct digest_kernel *kernel = pieces.kernel[side];
        size_t runs = judge->digest[side].runs;

        row.launches[side] = kernel ? kernel->launches / runs : 0;
        row.total_ns[side] = kernel ? kernel->total_ns / (double)runs : 0;
        row.p50_ns[side] = distribution_median_ns(kernel);
    }
    if (before && after)
        measure_pieces(judge, &pieces);
    if (pieces.count)
        judge_pieces(judge, &pieces, &row);
    *LIST_ADD(&judge->comparison->kernels) = row;
    free(pieces.unmatched[BEFORE].list.items);
    free(pieces.unmatched[AFTER].list.items);
}

void judge_kernels(struct judge *judge)
{
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < judge->digest[side].kernels.count; i++) {
            const struct digest_kernel *kernel = &judge->digest[side].kernels.items[i];
            const struct digest_kernel *other = digest_kernel(&judge->digest[!side], kernel->key);

            if ((side == BEFORE || !other) && table_wants(&judge->options, kernel->name))
                judge_kernel(judge, side == BEFORE ? kernel : NULL,
                             side == BEFORE ? other : kernel);
        }
    node_changes_mark_table(judge->comparison);
}
