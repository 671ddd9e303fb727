#include "preload/callsite/modules.h"

#include "preload/telemetry/loader.h"
#include "preload/telemetry/module_list.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only modules that were on a stack are kept, and few ever are. */
#define MAX_MODULES 64

static struct module modules[MAX_MODULES];
static size_t module_count;

static void forget_all(void)
{
    while (module_count)
        free(modules[--module_count].path);
}

bool modules_refresh(void)
{
    static unsigned long long unloads_seen;
    unsigned long long unloads = loader_counts().unloads;

    if (unloads == unloads_seen)
        return false;
    unloads_seen = unloads;
    forget_all();
    return true;
}

const ElfW(Phdr) * module_segment(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
            address - module->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static void read_notes(const struct module *module, const ElfW(Phdr) * notes, char *build_id)
{
    uintptr_t at = module->bias + notes->p_vaddr, end = at + notes->p_filesz;
    uintptr_t padding = notes->p_align == 8 ? 7 : 3;

    if (!module_segment(module, at) || !module_segment(module, end - 1))
        return;
    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        uintptr_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;

        at = (content + note->n_descsz + padding) & ~padding;
        if (at > end || note->n_type != NT_GNU_BUILD_ID || note->n_descsz > BUILD_ID_MAX_BYTES ||
            note->n_namesz != sizeof "GNU" || memcmp(note + 1, "GNU", sizeof "GNU") != 0)
            continue;
        for (size_t i = 0; i < note->n_descsz; i++)
            snprintf(build_id + 2 * i, 3, "%02x", ((const unsigned char *)content)[i]);
    }
}

static struct module outline_of(const struct dl_phdr_info *loaded)
{
    return (struct module){.bias = loaded->dlpi_addr,
                           .start = UINTPTR_MAX,
                           .segments = loaded->dlpi_phdr,
                           .segment_count = loaded->dlpi_phnum};
}

void module_read_build_id(const struct dl_phdr_info *loaded, char text[BUILD_ID_TEXT_BYTES])
{
    struct module module = outline_of(loaded);

    text[0] = '\0';
    for (size_t i = 0; i < module.segment_count; i++)
        if (module.segments[i].p_type == PT_NOTE)
            read_notes(&module, &module.segments[i], text);
}

/* The report may be made in another folder. */
static char *absolute_path(const char *name)
{
    static char path[PATH_MAX];

    if (name[0] == '/')
        return strdup(name);
    bool is_found = name[0] ? realpath(name, path) != NULL : loader_program_path(path);
    return strdup(is_found ? path : name);
}

struct search {
    uintptr_t address;
    struct module module;
};

/* A copy, since a module on another thread's stack can be unloaded once the search is over. */
static char found_name[PATH_MAX];

/* Allocates nothing: a profiling allocator takes the walk's lock while it holds its own. */
static int describe_if_holds(struct dl_phdr_info *loaded, size_t size, void *context)
{
    struct search *search = context;
    struct module module = outline_of(loaded);

    (void)size;
    if (!module_segment(&module, search->address))
        return 0;
    for (size_t i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *segment = &module.segments[i];
        uintptr_t start = module.bias + segment->p_vaddr, end = start + segment->p_memsz;

        if (segment->p_type == PT_GNU_EH_FRAME && module_segment(&module, start))
            module.rule_index = (const void *)start;
        if (segment->p_type == PT_LOAD && start < module.start)
            module.start = start;
        if (segment->p_type == PT_LOAD && end > module.end)
            module.end = end;
    }
    module_read_build_id(loaded, module.build_id);
    search->module = module;
    strncpy(found_name, loaded->dlpi_name, sizeof found_name - 1);
    return 1;
}

const struct module *modules_find(uintptr_t address)
{
    struct search search = {.address = address};

    for (size_t i = 0; i < module_count; i++)
        if (address >= modules[i].start && address < modules[i].end)
            return &modules[i];
    if (!module_list_visit(describe_if_holds, &search))
        return NULL;
    search.module.path = absolute_path(found_name);
    if (!search.module.path)
        return NULL;
    if (module_count == MAX_MODULES)
        forget_all();
    modules[module_count] = search.module;
    return &modules[module_count++];
}
