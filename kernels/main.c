/* The program that `kwatch repro` records, and whose arguments it has checked:
 *
 *     workload NAME [auto|cuda|opencl [DEVICE [SECONDS [whole|before|after]]]]
 *
 * It says on stderr what it did and when, so that a report can be held against that. */
#include "kernels/neighbours.h"
#include "kernels/scripts.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct script *find_script(const char *wanted)
{
#define X(name, course, summary)    \
    if (strcmp(wanted, #name) == 0) \
        return &name##_script;
    REPRODUCERS(X)
#undef X
    errx(2, "`kwatch repro` lists the reproducers and runs them");
}

static enum api_choice choose_api(const char *name, const struct script *script, const char *asked)
{
    if (strcmp(asked, "opencl") == 0 && script->api == ONLY_CUDA)
        errx(2, "%s exists only in CUDA", name);
    if (strcmp(asked, "opencl") == 0)
        return ONLY_OPENCL;
    return strcmp(asked, "cuda") == 0 ? ONLY_CUDA : script->api;
}

/* Returns how the device is reached, in words. */
static const char *open_device(enum api_choice choice, unsigned index)
{
    static const struct api {
        const char *name;
        const char *(*open)(struct device *device, unsigned index);
    } cuda = {"CUDA", cuda_open}, opencl = {"OpenCL", opencl_open};
    static char words[256];
    const struct api *first = choice == PREFER_CUDA || choice == ONLY_CUDA ? &cuda : &opencl;
    const struct api *second = first == &cuda ? &opencl : &cuda;

    const char *failure = first->open(&device, index);
    if (!failure)
        return first->name;
    if (choice == ONLY_CUDA || choice == ONLY_OPENCL)
        errx(2, "this needs %s: %s", first->name, failure);
    const char *second_failure = second->open(&device, index);
    if (second_failure)
        errx(2, "no device to run on. %s: %s. %s: %s.", first->name, failure, second->name,
             second_failure);
    snprintf(words, sizeof words, "%s (%s: %s)", second->name, first->name, failure);
    return words;
}

/* What happened, in seconds on the monotonic clock. */
struct outcome {
    double disturbed_from, disturbed_until; /* 0 if it never was */
    double shortest_round, longest_round;
    long rounds;
};

static struct outcome play(const struct script *script, double seconds, double from, double until)
{
    struct outcome outcome = {.shortest_round = INFINITY};
    double start = seconds_now(), now = start;
    while (now - start < seconds || outcome.rounds < 2) {
        double began = now, share = (now - start) / seconds;
        bool disturbed = share >= from && (share < until || until == 1);
        script->round(disturbed);
        now = seconds_now();
        if (disturbed && outcome.disturbed_from == 0)
            outcome.disturbed_from = began;
        if (disturbed)
            outcome.disturbed_until = now;
        if (outcome.rounds++ > 0) { /* the first loads the kernels */
            outcome.shortest_round = fmin(outcome.shortest_round, now - began);
            outcome.longest_round = fmax(outcome.longest_round, now - began);
        }
    }
    return outcome;
}

static void tell(const char *name, const struct script *script, const struct outcome *outcome)
{
    fprintf(stderr, "%s: %ld rounds, of %.1f to %.1f us by the host's clock\n", name,
            outcome->rounds, outcome->shortest_round * 1e6, outcome->longest_round * 1e6);
    if (outcome->disturbed_from > 0)
        fprintf(stderr, "%s: from %.2f s to %.2f s, %s\n", name,
                fmax(0, outcome->disturbed_from - first_launch_seconds),
                outcome->disturbed_until - first_launch_seconds, script->disturbance);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    const struct script *script = find_script(name);
    enum api_choice choice = choose_api(name, script, argc > 2 ? argv[2] : "auto");
    unsigned index = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    double seconds = strtod(argc > 4 ? argv[4] : DEFAULT_SECONDS, NULL);
    const char *part = argc > 5 ? argv[5] : "whole";

    if (is_neighbour()) {
        open_device(choice, index);
        hog_prepare();
        hog_round();
        neighbour_serve(hog_round);
        return 0;
    }

    srand48(getpid());
    double from = script->from + script->spread * drand48(), until = script->until;
    if (strcmp(part, "whole") != 0) {
        from = 0;
        until = strcmp(part, "after") == 0 && script->disturbance;
    }
    neighbours_start(until > 0 ? script->neighbours : 0, argv);
    const char *api = open_device(choice, index);
    fprintf(stderr, "%s: running on %s, through %s\n", name, device.name, api);
    neighbours_await();
    if (script->prepare)
        script->prepare();
    struct outcome outcome = play(script, seconds, from, until);
    neighbours_stop();
    tell(name, script, &outcome);
    if (until > 0 && outcome.disturbed_from == 0)
        warnx("the run was too short for this device to be disturbed; give it more --seconds");
    return 0;
}
