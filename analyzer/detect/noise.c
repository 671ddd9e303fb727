#include "analyzer/detect/noise.h"

#include "analyzer/series/stats.h"

#include <math.h>

enum {
    LEAST_WINDOWS = 10, /* so that a step spoils at most a fifth of the differences */
    MOST_DIFFERENCES = 512,
};

static const double SIGMAS_PER_MAD = 1.4826;

/* Differences further out are steps. A Gaussian has this share of its variance within. */
static const double REACH_SIGMAS = 3.5, VARIANCE_WITHIN_REACH = 0.98;

/* A random walk is the most that noise can grow with the length of a stretch. */
static const double MOST_GROWTH = 2;

/* The variance of the mean of `width` values, from differences between adjacent windows. */
static double variance_at(const double *sums, size_t count, size_t width, size_t suspect)
{
    float differences[MOST_DIFFERENCES];
    size_t places = count - 2 * width + 1, used = 0;
    size_t stride = MAX_OF(places / MOST_DIFFERENCES + 1, width / 4) | 1;
    for (size_t i = 0; i < places; i += stride)
        if (i >= suspect || i + 2 * width <= suspect)
            differences[used++] = (float)(sums[i + 2 * width] - 2 * sums[i + width] + sums[i]);
    float slope = stats_select(differences, used, 0.5);
    for (size_t i = 0; i < used; i++)
        differences[i] = fabsf(differences[i] - slope);

    /* The median alone would waste most of what few differences there are. */
    double reach = REACH_SIGMAS * SIGMAS_PER_MAD * stats_select(differences, used, 0.5);
    double squares = 0, within = 0;
    for (size_t i = 0; i < used; i++) {
        squares += differences[i] <= reach ? differences[i] * differences[i] : 0;
        within += differences[i] <= reach;
    }
    return squares / within / VARIANCE_WITHIN_REACH / (2.0 * (double)width * (double)width);
}

/* By how many doublings the power goes on growing with each doubling of the width. */
static double growth_beyond(const double *powers, int scales)
{
    /* Chance alone makes the last measurement differ by about this many doublings. */
    const double chance = 0.7;
    double last = powers[scales - 1];
    double overall = 1.3 * (log2(last / powers[0]) - chance) / MAX_OF(scales - 1, 1);
    if (scales < 5)
        return clamped(overall, 0, MOST_GROWTH);
    /* A short memory levels off, and a slow wander under white noise shows late. */
    double lately = log2(last / powers[scales - 4]) / 3;
    return clamped(clamped(overall, lately - 2 * chance / 3, lately + chance / 2), 0, MOST_GROWTH);
}

void noise_measure(const double *sums, size_t count, size_t suspect, double least_variance,
                   float *variances)
{
    /* Variance times width: level for independent values, and growing for correlated ones. */
    double powers[64], power = least_variance;
    int scales = 0;
    do {
        size_t width = (size_t)1 << scales;
        power = greater(power, variance_at(sums, count, width, suspect) * (double)width);
        powers[scales++] = power;
    } while (count >> scales >= LEAST_WINDOWS);

    double factor = exp2(growth_beyond(powers, scales));
    for (; (size_t)1 << (scales - 1) <= count; scales++)
        powers[scales] = powers[scales - 1] * factor;

    for (size_t length = 1, scale = 0; length <= count; length++) {
        scale += length >> (scale + 1);
        double past = (double)length / (double)((size_t)1 << scale) - 1;
        variances[length] =
            (float)((powers[scale] + past * (powers[scale + 1] - powers[scale])) / (double)length);
    }
}

double noise_of_neighbours(const float *values, size_t count)
{
    float differences[MOST_DIFFERENCES];
    size_t used = 0;
    for (size_t i = 1; i < count; i += (count / MOST_DIFFERENCES + 1) | 1)
        differences[used++] = fabsf(values[i] - values[i - 1]);
    return used ? SIGMAS_PER_MAD * stats_select(differences, used, 0.5) / sqrt(2) : 0;
}
