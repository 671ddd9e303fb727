#include "analyzer/compare/compare.h"

#include "analyzer/compare/judge.h"

static bool add_recording(struct profile *profile, const struct recording *recording,
                          struct error *error)
{
    struct trace_catalog *catalog = trace_catalog_new();
    struct run run;

    if (!catalog)
        out_of_memory();

    bool added = run_read(&run, run_source_of(recording, catalog), &(struct run_options){0}, error);
    if (added) {
        added = profile_add(profile, &run, EVERY_DEVICE, error);
        run_free(&run);
    }
    trace_catalog_free(catalog);
    return added;
}

static bool read_side(struct profile *profile, const struct recordings *recordings,
                      const char *name, struct error *error)
{
    for (size_t i = 0; i < recordings->list.count; i++)
        if (!add_recording(profile, &recordings->list.items[i], error))
            return false;
    profile_finish(profile);
    return profile->kernels.count > 0 ||
           error_set(error, "%s: it has no launches to compare", name);
}

static void compare_profiles(struct comparison *comparison,
                             const struct profile profile[SIDE_COUNT])
{
    struct judge judge = {
        .profile = profile, .pairing = pairing_of(profile), .comparison = comparison};

    comparison->environment =
        environment_differences(&profile[BEFORE].environment, &profile[AFTER].environment);
    for (size_t i = 0; i < judge.pairing.pairs.count; i++)
        judge_pair(&judge, &judge.pairing.pairs.items[i]);
    judge_whole(&judge);
    pairing_free(&judge.pairing);
}

bool compare_runs(struct comparison *comparison, const struct recordings runs[SIDE_COUNT],
                  char *const names[SIDE_COUNT], struct error *error)
{
    struct trace_catalog *keys = trace_catalog_new();
    struct profile profile[SIDE_COUNT] = {{.keys = keys}, {.keys = keys}};

    if (!keys)
        out_of_memory();

    bool read = read_side(&profile[BEFORE], &runs[BEFORE], names[BEFORE], error) &&
                read_side(&profile[AFTER], &runs[AFTER], names[AFTER], error);
    *comparison = (struct comparison){0};
    for (enum side side = BEFORE; read && side < SIDE_COUNT; side++) {
        comparison->run[side] = profile[side].totals;
        comparison->run[side].input = xstrdup(names[side]);
    }
    if (read)
        compare_profiles(comparison, profile);
    profile_free(&profile[BEFORE]);
    profile_free(&profile[AFTER]);
    trace_catalog_free(keys);
    return read;
}
