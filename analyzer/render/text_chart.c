#include "analyzer/render/text_chart.h"

#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"

#include <math.h>
#include <string.h>

enum {
    LABEL_COLUMNS = 12,
    CHART_COLUMNS = 64,
    CHART_ROWS = 8,
    CHART_LEVELS = 2 * CHART_ROWS, /* a character has an upper and a lower half */
    BINS_A_ROW = 2,
    BAR_COLUMNS = 40,
};

/* A chart spans at least this share of its lowest value, so that a steady kernel looks flat and
 * does not have its noise blown up to full height. */
static const double least_span = 0.25;

/* And a sparkline at least this long a time: changes of under a microsecond are not findings. */
static const double least_span_ns = 2000;

/* Values that spread wider than this factor get a logarithmic axis. */
static const double widest_linear = 20;

struct scale {
    double low, high;
};

static const struct scale empty_scale = {INFINITY, -INFINITY};

static void scale_include(struct scale *scale, double value)
{
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

static struct scale widened(struct scale scale)
{
    return (struct scale){scale.low, fmax(scale.high, scale.low * (1 + least_span))};
}

static bool is_logarithmic(struct scale scale)
{
    return scale.low > 0 && scale.high > scale.low * widest_linear;
}

/* Which of `levels` equal parts of the scale holds the value. */
static int level_of(struct scale scale, double value, int levels)
{
    double share = is_logarithmic(scale) ? log(value / scale.low) / log(scale.high / scale.low)
                                         : (value - scale.low) / (scale.high - scale.low);

    return share > 0 ? (int)fmin(share * levels, levels - 1) : 0;
}

static double value_at(struct scale scale, double share)
{
    return is_logarithmic(scale) ? scale.low * pow(scale.high / scale.low, share)
                                 : scale.low + (scale.high - scale.low) * share;
}

static size_t blocks_text(const double *values, size_t count, double least_range, FILE *out)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    char line[CHART_COLUMNS * sizeof "█"] = "", *next = line;
    struct scale scale = empty_scale;

    for (size_t i = 0; i < count; i++)
        scale_include(&scale, values[i]);
    scale_include(&scale, scale.low + least_range);
    for (size_t i = 0; i < count && i < CHART_COLUMNS; i++) {
        int level = level_of(widened(scale), values[i], COUNT_OF(blocks));

        next = stpcpy(next, isnan(values[i]) ? " " : blocks[level]);
    }
    return terminal_print(out, STYLE_ACCENT, "%s", line);
}

size_t sparkline_text(const double *cells_ns, FILE *out)
{
    return blocks_text(cells_ns, SPARKLINE_CELLS, least_span_ns, out);
}

static int column_of(struct scale time, const struct plot_point *point)
{
    return level_of((struct scale){0, time.high - time.low}, (double)point->time_ns - time.low,
                    CHART_COLUMNS);
}

static struct scale scale_of(const struct curve *curve)
{
    struct scale scale = empty_scale;

    for (size_t i = 0; i < curve->points.count; i++)
        scale_include(&scale, curve->points.items[i].value);
    return scale;
}

static void scatter(const struct curve *curve, struct scale time, FILE *out)
{
    static const char *const halves[] = {" ", "▄", "▀", "█"};
    bool marked[CHART_LEVELS][CHART_COLUMNS] = {{false}};
    struct scale scale = widened(scale_of(curve));

    for (size_t i = 0; i < curve->points.count; i++) {
        const struct plot_point *point = &curve->points.items[i];

        marked[level_of(scale, point->value, CHART_LEVELS)][column_of(time, point)] = true;
    }
    for (int row = CHART_ROWS - 1; row >= 0; row--) {
        char line[CHART_COLUMNS * sizeof "█"], *next = line;
        double value = value_at(scale, (double)row / (CHART_ROWS - 1));

        for (int column = 0; column < CHART_COLUMNS; column++)
            next = stpcpy(next, halves[marked[2 * row][column] + 2 * marked[2 * row + 1][column]]);
        terminal_print(out, STYLE_DIM, "%*s │", LABEL_COLUMNS, format_duration(value).text);
        terminal_line(out, STYLE_ACCENT, "%s", line);
    }
}

/* The curve's first value in each column, as a sparkline. */
static void evidence_row(const struct curve *curve, struct scale time, FILE *out)
{
    struct scale scale = scale_of(curve);
    double values[CHART_COLUMNS];

    if (curve->points.count == 0)
        return;
    for (size_t column = 0; column < CHART_COLUMNS; column++)
        values[column] = NAN;
    for (size_t i = curve->points.count; i-- > 0;)
        values[column_of(time, &curve->points.items[i])] = curve->points.items[i].value;

    terminal_print(out, STYLE_DIM, "%*s │", LABEL_COLUMNS, curve->name);
    blocks_text(values, CHART_COLUMNS, 0, out);
    if (strcmp(curve->unit, "ns") == 0)
        terminal_line(out, STYLE_DIM, " %s to %s", format_duration(scale.low).text,
                      format_duration(scale.high).text);
    else if (lround(scale.low) == lround(scale.high))
        terminal_line(out, STYLE_DIM, " %.0f %s", scale.low, curve->unit);
    else
        terminal_line(out, STYLE_DIM, " %.0f to %.0f %s", scale.low, scale.high, curve->unit);
}

void course_text(const struct plot *plot, int64_t from_ns, int64_t until_ns, FILE *out)
{
    struct scale time = {(double)from_ns, (double)until_ns};
    struct label start = format_moment(time.low);

    scatter(&plot->course, time, out);
    for (size_t i = 0; i < plot->evidence.count; i++)
        evidence_row(&plot->evidence.items[i], time, out);
    terminal_line(out, STYLE_DIM, "%*s  %s%*s", LABEL_COLUMNS, "", start.text,
                  CHART_COLUMNS - (int)strlen(start.text), format_moment(time.high).text);
}

static void bar(double share, FILE *out)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    char line[(BAR_COLUMNS + 1) * sizeof "█"], *next = line;
    int length = (int)ceil(share * BAR_COLUMNS * 8); /* upwards, so that one launch shows */

    for (int column = 0; column < length / 8; column++)
        next = stpcpy(next, "█");
    stpcpy(next, eighths[length % 8]);
    terminal_print(out, STYLE_ACCENT, "%s", line);
}

void histogram_text(const struct histogram *histogram, FILE *out)
{
    double counts[HISTOGRAM_BINS / BINS_A_ROW] = {0}, most = 0;
    size_t rows = COUNT_OF(counts), first = 0, end = rows;

    for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
        counts[i / BINS_A_ROW] += histogram->after[i] + histogram->before[i];
        most = fmax(most, counts[i / BINS_A_ROW]);
    }
    while (first < end && counts[first] == 0)
        first++;
    while (end > first && counts[end - 1] == 0)
        end--;

    for (size_t row = first; row < end; row++) {
        double ratio = histogram->high_ns / histogram->low_ns;
        double edge = histogram->low_ns * pow(ratio, (double)(row ? row : 1) / rows);

        if (counts[row] == 0 && counts[row - 1] == 0)
            continue;
        terminal_print(out, STYLE_DIM, "%3s %*s │", row ? ">=" : "<", LABEL_COLUMNS - 4,
                       format_duration(edge).text);
        bar(counts[row] / most, out);
        if (counts[row] > 0)
            fprintf(out, " %s", format_count(llround(counts[row])).text);
        putc('\n', out);
    }
}
