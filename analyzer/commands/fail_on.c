#include "analyzer/commands/fail_on.h"

#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"

#include <stdlib.h>
#include <string.h>

static bool add_share(struct fail_on *conditions, const char *word)
{
    char *end;
    double share = strtod(word, &end) / 100;

    if (strcmp(end, "%") != 0 || !(share > 0))
        return false;
    if (conditions->lost_share == 0 || share < conditions->lost_share)
        conditions->lost_share = share;
    return true;
}

static bool add_condition(struct fail_on *conditions, const char *word)
{
    bool any = strcasecmp(word, "any") == 0, known = false;

    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if ((any && kind != FINDING_BOTTLENECK) || strcasecmp(word, finding_kind_name(kind)) == 0)
            known = conditions->kinds[kind] = true;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (strcasecmp(word, cause_name(cause)) == 0)
            known = conditions->causes[cause] = true;
    conditions->needs_deadline |= strcasecmp(word, finding_kind_name(FINDING_DEADLINE)) == 0;
    if (strcasecmp(word, "incomplete") == 0)
        known = conditions->incomplete = true;
    return known || add_share(conditions, word);
}

bool fail_on_parse(struct fail_on *conditions, const char *list, struct error *error)
{
    char *copy = xstrdup(list), *position;
    const char *word = strtok_r(copy, ", ", &position);
    bool valid = word != NULL;

    while (valid && word) {
        valid = add_condition(conditions, word);
        if (valid)
            word = strtok_r(NULL, ", ", &position);
    }
    if (!valid)
        error_set(error, "--fail-on: '%s' is not a kind, a cause, a percentage, any or incomplete",
                  word ? word : list);
    conditions->is_set = true;
    free(copy);
    return valid;
}

static bool finding_meets(const struct fail_on *conditions, const struct finding *finding)
{
    /* A run that leaves work undone must not pass for a fast one, whatever the conditions are. */
    if (finding->kind == FINDING_FAILURE)
        return conditions->is_set;
    /* A bottleneck is no change, so it counts only when asked for by name. */
    if (finding->kind == FINDING_BOTTLENECK)
        return conditions->kinds[finding->kind];
    return conditions->kinds[finding->kind] || conditions->causes[finding->cause] ||
           (conditions->lost_share > 0 && finding->lost_share >= conditions->lost_share);
}

static const char *how_incomplete(const struct report *report)
{
    if (report->unreadable_files > 0)
        return "a file could not be read";
    if (report->lost > 0)
        return "launches were lost";
    if (report->is_damaged)
        return "a trace is damaged";
    if (report->unfinished.count > 0)
        return "a kernel never ended";
    return report->too_few ? "there are too few launches to tell" : NULL;
}

bool fail_on_is_met(const struct fail_on *conditions, const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];

        if (!finding_meets(conditions, finding))
            continue;
        if (finding->error)
            terminal_note("--fail-on is met by finding %zu: launches fail with %s", i + 1,
                          finding->error);
        else
            terminal_note("--fail-on is met by finding %zu: %s, %s, %s of the run", i + 1,
                          finding_kind_name(finding->kind), cause_name(finding->cause),
                          format_share(finding->lost_share).text);
        return true;
    }

    const char *reason = conditions->incomplete ? how_incomplete(report) : NULL;
    if (conditions->needs_deadline && report->iterations.count == 0)
        reason = "no loop was found, so nothing shows that the deadline was kept";
    if (reason)
        terminal_note("--fail-on is met: %s", reason);
    return reason != NULL;
}
