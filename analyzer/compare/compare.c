#include "analyzer/compare/compare.h"

#include "analyzer/compare/judge.h"

static bool add_recording(struct digest *digest, const struct recording *recording,
                          struct error *error)
{
    struct trace_catalog *catalog = trace_catalog_new();
    struct run run;

    if (!catalog)
        out_of_memory();

    bool added = run_read(&run, run_source_of(recording, catalog), &(struct run_options){0}, error);
    if (added) {
        added = digest_add(digest, &run, EVERY_DEVICE, error);
        run_free(&run);
    }
    trace_catalog_free(catalog);
    return added;
}

static bool read_side(struct digest *digest, const struct recordings *recordings, const char *name,
                      struct error *error)
{
    for (size_t i = 0; i < recordings->list.count; i++)
        if (!add_recording(digest, &recordings->list.items[i], error))
            return false;
    digest_finish(digest);
    return digest->kernels.count > 0 || error_set(error, "%s: it has no launches to compare", name);
}

static void compare_digests(struct comparison *comparison, const struct digest digest[SIDE_COUNT])
{
    struct judge judge = {
        .digest = digest, .pairing = pairing_of(digest), .comparison = comparison};

    comparison->environment =
        environment_differences(&digest[BEFORE].environment, &digest[AFTER].environment);
    for (size_t i = 0; i < judge.pairing.pairs.count; i++)
        judge_pair(&judge, &judge.pairing.pairs.items[i]);
    judge_whole(&judge);
    pairing_free(&judge.pairing);
}

bool compare_runs(struct comparison *comparison, const struct recordings runs[SIDE_COUNT],
                  char *const names[SIDE_COUNT], struct error *error)
{
    struct trace_catalog *keys = trace_catalog_new();
    struct digest digest[SIDE_COUNT] = {{.keys = keys}, {.keys = keys}};

    if (!keys)
        out_of_memory();

    bool read = read_side(&digest[BEFORE], &runs[BEFORE], names[BEFORE], error) &&
                read_side(&digest[AFTER], &runs[AFTER], names[AFTER], error);
    *comparison = (struct comparison){0};
    for (enum side side = BEFORE; read && side < SIDE_COUNT; side++) {
        comparison->run[side] = digest[side].totals;
        comparison->run[side].input = xstrdup(names[side]);
    }
    if (read)
        compare_digests(comparison, digest);
    digest_free(&digest[BEFORE]);
    digest_free(&digest[AFTER]);
    trace_catalog_free(keys);
    return read;
}
