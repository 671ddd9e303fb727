#include "analyzer/input/sqlite/nsys.h"
#include "preload/trace/facts.h"

#include <stdlib.h>
#include <string.h>

static void read_run(struct database *database, struct importer *importer)
{
    static const struct {
        const char *property, *fact;
    } properties[] = {
        {"Hostname", FACT_HOST},
        {"SoftwareReleaseVersion", FACT_SYSTEM},
        {"NvDriverVersion", FACT_DRIVER},
    };

    database_scan(database, "TARGET_INFO_SESSION_START_TIME", (const char *[]){"utcEpochNs", NULL});
    if (database_next(database))
        importer_number_fact(importer, TRACE_WHOLE_RUN, FACT_EPOCH_NS,
                             database_integer(database, 0));

    database_scan(database, "TARGET_INFO_SYSTEM_ENV", (const char *[]){"name", "value", NULL});
    while (database_next(database)) {
        const char *property = database_text(database, 0), *value = database_text(database, 1);

        for (size_t i = 0; i < COUNT_OF(properties); i++)
            if (!strcmp(property, properties[i].property))
                importer_fact(importer, TRACE_WHOLE_RUN, properties[i].fact, value);
        if (!strcmp(property, "CudaDriverVersion"))
            importer_cuda_version(importer, FACT_CUDA_DRIVER, strtoul(value, NULL, 10));
    }
}

static void read_gpus(struct database *database, struct importer *importer)
{
    enum {
        ID,
        NAME,
        BUS,
        UUID,
        MAJOR,
        MINOR,
        WARPS,
        WARP_SIZE,
        FIRST_PLAIN
    };
    static const char *const columns[] = {"id",
                                          "name",
                                          "busLocation",
                                          "uuid",
                                          "computeMajor",
                                          "computeMinor",
                                          "maxWarpsPerSm",
                                          "threadsPerWarp",
                                          "smCount",
                                          "maxBlocksPerSm",
                                          "maxRegistersPerSm",
                                          "maxShmemPerSm",
                                          "totalMemory",
                                          "l2CacheSize",
                                          NULL};
    static const char *const plain_facts[] = {FACT_SM_COUNT,         FACT_BLOCKS_PER_SM,
                                              FACT_REGISTERS_PER_SM, FACT_SHARED_PER_SM,
                                              FACT_MEMORY_BYTES,     FACT_L2_BYTES};

    database_scan(database, "TARGET_INFO_GPU", columns);
    while (database_next(database)) {
        int64_t device = database_integer(database, ID);
        const char *name = database_text(database, NAME), *bus = database_text(database, BUS);
        const char *bare_uuid = database_text(database, UUID);
        uint32_t architecture =
            database_count(database, MAJOR) * 10 + database_count(database, MINOR);
        uint32_t threads = database_count(database, WARPS) * database_count(database, WARP_SIZE);

        importer_architecture(importer, device, architecture);
        for (size_t i = 0; i < COUNT_OF(plain_facts); i++) {
            int64_t value = database_integer(database, FIRST_PLAIN + i);

            if (value > 0)
                importer_number_fact(importer, device, plain_facts[i], value);
        }

        char *uuid = xasprintf("GPU-%s", bare_uuid);
        importer_fact(importer, device, FACT_NAME, name);
        importer_fact(importer, device, FACT_PCI, bus);
        importer_fact(importer, device, FACT_UUID, *bare_uuid ? uuid : NULL);
        if (threads)
            importer_number_fact(importer, device, FACT_THREADS_PER_SM, threads);
        free(uuid);
    }
}

void nsys_read_facts(struct database *database, struct importer *importer)
{
    read_run(database, importer);
    read_gpus(database, importer);
}
