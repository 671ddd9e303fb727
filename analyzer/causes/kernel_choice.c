/* Other kernels do the same work: the program's own in another type, or those that a library falls
 * back to from a fused one. */
#include "analyzer/base/names.h"
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"
#include "analyzer/causes/precision.h"

#include <stdlib.h>
#include <string.h>

static void count_kernels(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;
    size_t gone = contrast->slow_first ? breakdown->come : breakdown->gone;
    size_t come = contrast->slow_first ? breakdown->gone : breakdown->come;

    if (breakdown->gone == 0)
        add_evidence(inquiry,
                     "The slower iterations launch %zu other kernel%s, and some of the usual ones "
                     "less often.",
                     breakdown->come, plural(breakdown->come));
    else
        add_evidence(inquiry, "%zu kernel%s vanished, and %zu appeared.", gone, plural(gone), come);
}

static void blame(struct inquiry *inquiry, const char *reason, const char *advice)
{
    propose(inquiry, DECISIVE, CAUSE_KERNEL_CHOICE, DETAIL_NONE, reason, advice);
}

/* Whether they are one function, with other parameters or template arguments. */
static bool are_variants(char *const names[2])
{
    char *usual = name_short(names[USUAL]), *slow = name_short(names[SLOW]);
    size_t length = strcspn(usual, "<");
    bool is_one = length == strcspn(slow, "<") && strncmp(usual, slow, length) == 0 &&
                  strpbrk(names[USUAL], "<(");

    free(usual);
    free(slow);
    return is_one;
}

/* A library may fall back from halves to float by itself, but never to double. */
static bool test_precision(struct inquiry *inquiry, char *const names[2])
{
    enum precision usual = precision_of(names[USUAL]), slow = precision_of(names[SLOW]);

    if (!usual || slow <= usual || (slow != PRECISION_DOUBLE && !are_variants(names)))
        return false;

    char *reason =
        xasprintf("it computes in %s instead of %s", precision_name(slow), precision_name(usual));
    show(inquiry, "precision", "Precision", xstrdup(precision_name(usual)),
         xstrdup(precision_name(slow)));
    blame(inquiry, reason,
          slow == PRECISION_DOUBLE
              ? "unless it needs the precision, find where the type became double: a typedef, a "
                "build option, or an array of float64."
              : "unless it needs the precision, find where the type became float: a cast, or code "
                "that has left autocast.");
    free(reason);
    return true;
}

/* Shortened together, so that what tells them apart stays. */
static void name_costliest(struct inquiry *inquiry, char *const names[2])
{
    char **shortened = names_shorten(names, 2);

    show(inquiry, "kernel", "The costliest of them", shortened[USUAL], shortened[SLOW]);
    free(shortened);
}

static void compare_costliest(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    char *names[2];

    for (int side = USUAL; side <= SLOW; side++)
        names[side] = name_demangle(trace_catalog_string(
            contrast->catalog, neighbour_shape(contrast, contrast->breakdown.lead[side])->name));
    name_costliest(inquiry, names);
    if (!test_precision(inquiry, names) && are_variants(names))
        blame(inquiry, "another variant of the kernel does the work",
              "compare the two variants' types and template arguments, and see what selects them: "
              "a data type, an alignment, a layout or a size.");
    free(names[USUAL]);
    free(names[SLOW]);
}

void test_kernel_choice(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;

    if (breakdown->main != FACTOR_CHOICE)
        return;
    count_kernels(inquiry);
    if (contrast->catalog && breakdown->lead[USUAL] != TRACE_NO_ID &&
        breakdown->lead[SLOW] != TRACE_NO_ID)
        compare_costliest(inquiry);
    blame(inquiry, "other kernels do the work",
          contrast->extent == EXTENT_APART
              ? "see what selects them: a data type, a layout, a mask, a setting, or the version "
                "of a library or of your own code."
              : "see what changed in the call that launches them: a data type, a layout, a size, a "
                "mask or a setting of the library.");
}
