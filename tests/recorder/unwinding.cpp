// A C++ library for a C program: it unwinds its stack after kwatch has walked it.
extern "C" {
#include "tests/recorder/app.h"
}

#include <cstdio>
#include <pthread.h>
#include <stdexcept>

struct Witness {
    ~Witness()
    {
        std::puts("unwound");
    }
};

static void *launch_and_leave(void *)
{
    Witness witness;
    app_launch(app.queue, 1);
    pthread_exit(nullptr);
}

extern "C" __attribute__((visibility("default"))) void unwind()
{
    app_open();
    try {
        Witness witness;
        app_launch(app.queue, 1);
        throw std::runtime_error("caught");
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    app_run_threads(1, launch_and_leave, nullptr);
}
