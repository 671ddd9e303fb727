/* A worker warms up once and then takes turns with others, as the benchmark's driver tells it.
 *
 * It connects to the Unix socket named by its first argument. To each line "WORK COUNT" it answers
 * with the nanoseconds that this took, and it ends when the socket closes. */
#ifndef KWATCH_BENCH_TURNS_H
#define KWATCH_BENCH_TURNS_H

#ifdef __cplusplus
extern "C" {
#endif

/* A list of them ends with {0}. */
struct work {
    const char *name;
    void (*run)(long count);
};

int take_turns(int argc, char **argv, const struct work *works);

#ifdef __cplusplus
}
#endif

#endif
