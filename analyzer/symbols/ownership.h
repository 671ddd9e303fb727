/* Tells the app's own code from the runtimes, libraries and generated code that launch for it. */
#ifndef KWATCH_SYMBOLS_OWNERSHIP_H
#define KWATCH_SYMBOLS_OWNERSHIP_H

#include <stdbool.h>

enum owner {
    OWNER_APP,
    OWNER_PACKAGE, /* an installed Python package that is no GPU framework */
    OWNER_LIBRARY, /* a GPU library or a framework */
    OWNER_RUNTIME, /* the driver, the system, an interpreter or the compiler: never worth naming */
};

enum owner owner_of_module(const char *path);
enum owner owner_of_python_file(const char *path);

/* Of code within one of the app's modules. The function is demangled; either may be NULL. */
enum owner owner_of_code(const char *function, const char *file);

/* Whether it is CUDA's runtime, or a stub by which a kernel's name becomes a call to it. */
bool is_cuda_launch_code(const char *function);

/* Whether two demangled names are the same but for scopes, template arguments and parameters. */
bool have_same_base_name(const char *first, const char *second);

#endif
