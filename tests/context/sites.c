/* Launches from an inlined function, from far down the stack, and from each plugin named on the
 * command line, which it then unloads. The tests build it in several ways. */
#include "tests/context/queue.h"

#include <dlfcn.h>
#include <unistd.h>

/* Gives the allowance for stacks time to recover, however slow the machine is. */
#define PAUSE_US 100000

static inline __attribute__((always_inline)) void inlined_launch(cl_kernel kernel)
{
    LAUNCH(kernel); /* site: inlined */
}

static __attribute__((noinline)) int descend(cl_kernel kernel, volatile int depth)
{
    if (depth == 0)
        LAUNCH(kernel); /* site: deep */
    return depth ? descend(kernel, depth - 1) + depth : 0;
}

int main(int argc, char **argv)
{
    queue_open("inlined deep plugin1 plugin2");
    if (argc == 1) {
        inlined_launch(queue_kernel("inlined"));
        usleep(PAUSE_US);
        descend(queue_kernel("deep"), 1000);
    }
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        void (*launch)(cl_kernel) = dlsym(plugin, "plugin_launch");

        launch(queue_kernel(i == 1 ? "plugin1" : "plugin2"));
        dlclose(plugin);
        usleep(PAUSE_US);
    }
    return 0;
}
