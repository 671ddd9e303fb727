#include "analyzer/findings/host_table.h"

#include "analyzer/contrast/host_profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 12
};

/* Of an iteration. */
static const double LEAST_LISTED = 0.01;

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Native stacks that differ further out can come to the same line. Takes over the row's text. */
static void add_row(struct report_iterations *pace, struct report_activity row)
{
    for (size_t i = 0; i < pace->host.count; i++) {
        struct report_activity *old = &pace->host.items[i];

        if (old->detail == row.detail && is_same_text(old->name, row.name) &&
            is_same_text(old->call_site, row.call_site)) {
            old->ns += row.ns;
            old->calls += row.calls;
            free(row.name);
            free(row.call_site);
            return;
        }
    }
    *LIST_ADD(&pace->host) = row;
}

void host_table_fill(struct report_iterations *pace, const struct run *run, uint32_t device,
                     bool with_call_sites)
{
    struct host_profile profile = host_profile_of_loop(run, device);

    for (size_t i = 0; i < profile.shares.count && i < MOST_ROWS; i++) {
        const struct host_share *share = &profile.shares.items[i];
        const struct activity *activity = share->activity;
        const char *name = activity->tool ? activity->tool->name : activity->name;

        if (share->ns >= LEAST_LISTED * profile.working_ns)
            add_row(pace,
                    (struct report_activity){
                        .detail = activity->detail,
                        .name = *name ? xstrdup(name) : NULL,
                        .call_site = with_call_sites ? saved_stack_describe(activity->stack) : NULL,
                        .ns = share->ns / profile.iterations,
                        .calls = activity->is_call ? share->count / profile.iterations : NAN,
                    });
    }
    host_profile_free(&profile);
}
