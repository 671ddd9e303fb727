/* Goes through the modules of the process, also while another thread is loading one. */
#ifndef KWATCH_TELEMETRY_MODULE_LIST_H
#define KWATCH_TELEMETRY_MODULE_LIST_H

#include <link.h>

/* In place of dl_iterate_phdr, and giving only the address, the name and the program headers. A
 * module has no headers here unless they are mapped as they lie in its file, as linkers have it. */
int module_list_visit(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

#endif
