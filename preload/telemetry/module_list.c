#include "preload/telemetry/module_list.h"

#include "preload/callsite/peek.h"

#include <errno.h>
#include <string.h>

static const ElfW(Dyn) * dynamic_section_of(const struct dl_phdr_info *module)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    return NULL;
}

/* The list that the loader keeps for debuggers. It begins with the program. */
static const struct link_map *modules_of(const struct dl_phdr_info *program)
{
    for (const ElfW(Dyn) *entry = dynamic_section_of(program); entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            return ((const struct r_debug *)entry->d_un.d_ptr)->r_map;
    return NULL;
}

static struct dl_phdr_info describe(const struct link_map *map)
{
    struct dl_phdr_info bare = {.dlpi_addr = map->l_addr, .dlpi_name = map->l_name}, whole = bare;
    struct known_pages pages = {0};
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (!peek_bytes(&pages, map->l_addr, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return bare;
    whole.dlpi_phdr = (const void *)(map->l_addr + header.e_phoff);
    for (; whole.dlpi_phnum < header.e_phnum; whole.dlpi_phnum++)
        if (!peek_bytes(&pages, (uintptr_t)&whole.dlpi_phdr[whole.dlpi_phnum], &segment,
                        sizeof segment))
            return bare;
    return dynamic_section_of(&whole) == map->l_ld ? whole : bare;
}

struct visitor {
    int (*visit)(struct dl_phdr_info *, size_t, void *);
    void *context;
    int result;
};

static int visit_all(struct dl_phdr_info *program, size_t size, void *context)
{
    struct visitor *visitor = context;

    visitor->result = visitor->visit(program, size, visitor->context);
    for (const struct link_map *map = modules_of(program);
         map && !visitor->result && (map = map->l_next);) {
        struct dl_phdr_info module = describe(map);

        visitor->result = visitor->visit(&module, sizeof module, visitor->context);
    }
    return 1;
}

/* dl_iterate_phdr looks up each module's thread-local storage, and can crash on one that another
 * thread is still loading: glibc makes room for it in its table only after relocating it. So it is
 * used just for the first module, the program, and for its lock, which keeps the list as it is. */
int module_list_visit(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    struct visitor visitor = {visit, context, 0};
    int saved_errno = errno;

    dl_iterate_phdr(visit_all, &visitor);
    errno = saved_errno;
    return visitor.result;
}
