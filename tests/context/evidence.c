/* Prints, as JSON, all that a trace holds beside the launches' times. */
#include "analyzer/base/json.h"
#include "analyzer/input/input.h"
#include "analyzer/symbols/blame.h"
#include "analyzer/symbols/call_sites.h"

#include <stdlib.h>

static struct trace_catalog *catalog;
static struct trace_batch whole;
static struct json *json;
static struct blame *blame;

static bool take(void *context, const struct trace_batch *batch, struct error *error)
{
    (void)context, (void)error;
#define X(type, member)                                                             \
    if (!trace_batch_add_##member(&whole, batch->member.rows, batch->member.count)) \
        out_of_memory();
    TRACE_TABLES(X)
#undef X
    return true;
}

#define NUMBER(field) json_integer(json, #field, row->field)
#define TEXT(field) json_string(json, #field, trace_catalog_string(catalog, row->field))
#define TABLE(member, fields)                                              \
    json_begin_array(json, #member);                                       \
    for (size_t i = 0; i < whole.member.count; i++) {                      \
        const __typeof__(*whole.member.rows) *row = &whole.member.rows[i]; \
        json_begin_object(json, NULL);                                     \
        (fields);                                                          \
        json_end_object(json);                                             \
    }                                                                      \
    json_end_array(json)

static void print_launch(const struct trace_launch *row)
{
    NUMBER(call_ns);
    json_string(json, "kernel",
                trace_catalog_string(catalog, trace_catalog_shapes(catalog)[row->shape].name));
    json_string(json, "range",
                trace_catalog_string(catalog, trace_catalog_lanes(catalog)[row->lane].range));
}

static char *site_of_activity(const struct trace_stack_frame *row)
{
    const struct blamed *blamed = blame_find(blame, row->call_ns, row->thread);
    struct saved_stack *stack = blamed ? blame_save(blame, blamed) : NULL;
    char *site = saved_stack_describe(stack);

    free(stack);
    return site;
}

static void print_site(struct call_sites *sites, const struct trace_stack_frame *row)
{
    if (row->depth != 0)
        return;
    char *site = row->stall_ns ? call_sites_after_stall(sites, row->call_ns, row->call_ns)
                 : row->kernel ? call_sites_of_kernel(sites, row->kernel, row->call_ns)
                               : site_of_activity(row);
    json_string(json, "site", site);
    free(site);
}

int main(int argc, char **argv)
{
    struct recordings found = {0};
    struct error error;

    catalog = trace_catalog_new();
    if (!recordings_find(&found, argv + 1, argc - 1, &error) ||
        !input_read(&found.list.items[0], catalog, (struct input_sink){.take = take}, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct call_sites *sites = call_sites_new(catalog);
    call_sites_add(sites, &whole);
    blame = blame_new(catalog);
    blame_read(blame, &whole);

    json = json_new(stdout, JSON_COMPACT);
    json_begin_object(json, NULL);
    TABLE(facts, (NUMBER(device), TEXT(key), TEXT(value)));
    TABLE(launches, print_launch(row));
    TABLE(gpu_samples, (NUMBER(time_ns), NUMBER(device), NUMBER(sm_mhz), NUMBER(mem_mhz),
                        NUMBER(temp_c), NUMBER(power_mw), NUMBER(reasons), NUMBER(processes)));
    TABLE(host_samples, (NUMBER(time_ns), NUMBER(thread), NUMBER(cpu_ns), NUMBER(run_queue_ns),
                         NUMBER(throttled_ns)));
    TABLE(stack_frames, (NUMBER(call_ns), TEXT(kernel), NUMBER(stall_ns), NUMBER(depth),
                         TEXT(module), TEXT(build_id), NUMBER(offset), print_site(sites, row)));
    TABLE(activities, (NUMBER(time_ns), NUMBER(duration_ns), NUMBER(busy_ns), NUMBER(count),
                       NUMBER(kind), NUMBER(thread), TEXT(name), NUMBER(stack_ns)));
    json_end_object(json);
    json_free(json);
    call_sites_free(sites);
    blame_free(blame);
    recordings_free(&found);
    return 0;
}
