/* Finds the executable or library that an address is in. Under the loader's lock. */
#ifndef KWATCH_CALLSITE_MODULES_H
#define KWATCH_CALLSITE_MODULES_H

#include <link.h>
#include <stdbool.h>

#define BUILD_ID_MAX_BYTES 32
#define BUILD_ID_TEXT_BYTES (2 * BUILD_ID_MAX_BYTES + 1)

struct module {
    uintptr_t bias; /* an address in memory less the same one in the file */
    uintptr_t start, end;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const void *rule_index; /* its .eh_frame_hdr, or NULL */
    char *path;
    char build_id[BUILD_ID_TEXT_BYTES]; /* "" if it has none */
};

/* Before each capture. True if a module has been unloaded since the last, so that what was learned
 * about addresses no longer holds. */
bool modules_refresh(void);

/* NULL for code made at run time. Valid until the next call. */
const struct module *modules_find(uintptr_t address);

/* The module's readable segment that holds the address, or NULL. The module must stay loaded. */
const ElfW(Phdr) * module_segment(const struct module *module, uintptr_t address);

/* Within a walk of the loader's list. In hexadecimal, or "". */
void module_read_build_id(const struct dl_phdr_info *loaded, char text[BUILD_ID_TEXT_BYTES]);

#endif
