#include "tests/bench/turns.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int take_turns(int argc, char **argv, const struct work *works)
{
    if (argc != 2)
        errx(2, "`make bench` runs this");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    int driver = socket(AF_UNIX, SOCK_STREAM, 0);
    if (driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address))
        err(2, "%s", argv[1]);

    FILE *orders = fdopen(driver, "r");
    char name[32], count[32];
    while (fscanf(orders, "%31s %31s", name, count) == 2) {
        const struct work *work = works;
        while (work->name && strcmp(work->name, name) != 0)
            work++;
        if (!work->name)
            errx(2, "no work is called %s", name);
        long long start = now_ns();
        work->run(strtol(count, NULL, 10));
        dprintf(driver, "%lld\n", now_ns() - start);
    }
    fclose(orders);
    return 0;
}
