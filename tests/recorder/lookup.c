/* Reaches OpenCL only through dlopen and dlsym, and prints what the loader answers on the way.
 * Its argument is the path of app.c as a library. It launches 10 times. */
#include "tests/recorder/app.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *show(const char *where, void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    const char *error = dlerror();
    printf("%s in %s: %s, %s\n", name, where, symbol ? "found" : "missing",
           !error                ? "no error"
           : strstr(error, name) ? "an error that names it"
                                 : "another error");
    return symbol;
}

static void show_global_scope(const char *name)
{
    show("the default scope", RTLD_DEFAULT, name);
    show("the next libraries", RTLD_NEXT, name);
    show("the program", dlopen(NULL, RTLD_NOW), name);
    show("libc", dlopen("libc.so.6", RTLD_NOW), name);
}

static void launch_through(void *library, const struct app *from)
{
    __typeof__(clEnqueueNDRangeKernel) *enqueue = show("OpenCL", library, "clEnqueueNDRangeKernel");
    __typeof__(clFinish) *finish = show("OpenCL", library, "clFinish");
    const size_t one = 1;
    for (int i = 0; i < 10; i++)
        printf("%d", enqueue(from->queue, from->tick, 1, NULL, &one, &one, 0, NULL, NULL));
    printf(" %d\n", finish(from->queue));
}

int main(int argc, char **argv)
{
    show_global_scope("clEnqueueNDRangeKernel");
    show_global_scope("cuLaunchKernel");
    show_global_scope("cuptiSubscribe");
    show_global_scope("puts");
    show_global_scope("clNoSuchFunction");

    /* A library that is closed and opened again may come back elsewhere. */
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    show("OpenCL", library, "clEnqueueNDRangeKernel");
    show("OpenCL", library, "clEnqueueTask");
    show("OpenCL", library, "clGetPlatformIDs");
    dlclose(library);

    void *plugin = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    void (*open_app)(void) = show("the plug-in", plugin, "app_open");
    open_app();
    library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL);
    show_global_scope("clEnqueueNDRangeKernel");
    launch_through(library, show("the plug-in", plugin, "app"));
    return dlclose(plugin) || dlclose(library);
}
