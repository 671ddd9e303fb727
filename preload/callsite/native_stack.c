/* libunwind's own way of reading this process checks addresses by writing them to a pipe, whose
 * descriptors the app may have closed and reused, and its fast walk caches rules past dlclose. So
 * it is given an address space of ours, which also leaves alone an app that uses it too. */
#include "preload/callsite/native_stack.h"

#include "preload/callsite/frame_pointer.h"
#include "preload/callsite/libunwind_loader.h"
#include "preload/callsite/modules.h"
#include "preload/callsite/peek.h"
#include "preload/callsite/walk_memory.h"

#include <string.h>
#include <ucontext.h>

#if HAVE_LIBUNWIND

/* Return addresses whose rules are remembered. PyTorch launches from a few thousand. */
#define CACHED_RULES 2048

/* Frames of the hooks and of this file, which are not kept. */
#define MAX_OWN_FRAMES 16

static struct libunwind libunwind;
static unw_addr_space_t space;

/* Of the walk under way. They are large for a thread whose stack is not ours to size. */
static ucontext_t registers;
static unw_cursor_t cursor;
static const struct module *frame_module;
static struct stack_top frame_top;
static const struct stack_top *sleeper; /* in place of the registers, for another thread's stack */

static bool is_release_known, is_newer_release;

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

/* The index of a module's rules, .eh_frame_hdr, in the one form that linkers write. */
struct rule_index {
    unsigned char version_and_encodings[4];
    int32_t rules_offset;
    uint32_t count;
    struct {
        int32_t address, rules;
    } entries[];
};

static int search_index(unw_word_t address, unw_proc_info_t *rules, int with_details, bool is_newer)
{
    uintptr_t index = (uintptr_t)frame_module->rule_index;
    struct rule_index header;
    /* The second is room for the longer form, should our header have the shorter. */
    unw_dyn_info_t table[2] = {{.start_ip = frame_module->start,
                                .end_ip = frame_module->end,
                                .format = UNW_INFO_FORMAT_REMOTE_TABLE}};

    if (!peek(index, &header, sizeof header) ||
        memcmp(header.version_and_encodings, "\x01\x1b\x03\x3b", 4) != 0)
        return -UNW_ENOINFO;
    unw_dyn_remote_table_info_t place = {
        .segbase = index,
        .table_len = header.count * sizeof *header.entries / sizeof(unw_word_t),
        .table_data = index + sizeof header,
    };
    /* Release 1.6 put a word before this member, and kept the library's name. */
    size_t offset = offsetof(unw_dyn_info_t, pad) + sizeof table->pad;
    memcpy((char *)table + offset + (is_newer ? sizeof(unw_word_t) : 0), &place, sizeof place);
    return libunwind.search_table(space, address, table, rules, with_details, NULL);
}

/* 0 if it is unknown. The frame pointer is asked for at the first frame that needs it, unless an
 * inner one has saved it. */
static uintptr_t sleepers_register(unw_regnum_t number)
{
#if defined(__x86_64__)
    unw_proc_info_t rules;

    if (number == UNW_X86_64_RBP && frame_module &&
        search_index(frame_top.pc - 1, &rules, false, is_newer_release) == 0)
        return frame_pointer_find(rules.start_ip, frame_top.sp);
#endif
    if (number == UNW_REG_IP)
        return sleeper->pc;
    return number == UNW_REG_SP ? sleeper->sp : 0;
}

static int read_register(unw_addr_space_t as, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)as, (void)context;
    if (write || number < 0)
        return -UNW_EBADREG;
    if (sleeper) {
        *value = sleepers_register(number);
        return *value ? 0 : -UNW_EBADREG;
    }
#if defined(__x86_64__)
    static const int in_dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                         REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                         REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    if (number > UNW_X86_64_RIP)
        return -UNW_EBADREG;
    *value = registers.uc_mcontext.gregs[in_dwarf_order[number]];
#else
    if (number > UNW_AARCH64_PC)
        return -UNW_EBADREG;
    *value = number == UNW_AARCH64_PC   ? registers.uc_mcontext.pc
             : number == UNW_AARCH64_SP ? registers.uc_mcontext.sp
                                        : registers.uc_mcontext.regs[number];
#endif
    return 0;
}

static int refuse_float_register(unw_addr_space_t as, unw_regnum_t number, unw_fpreg_t *value,
                                 int write, void *context)
{
    (void)as, (void)number, (void)value, (void)write, (void)context;
    return -UNW_EBADREG;
}

/* Most reads are of the tables of the frame's module, which cannot go while it is on the
 * calling thread's stack. */
static int read_memory(unw_addr_space_t as, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)as, (void)context;
    if (write || address % sizeof *value)
        return -UNW_EINVAL;
    if (!sleeper && frame_module && holds(frame_module, address) &&
        module_segment(frame_module, address)) {
        *value = peek_unchecked(address);
        return 0;
    }
    return peek(address, value, sizeof *value) ? 0 : -UNW_EINVAL;
}

/* libunwind's own look-up would walk all modules for each frame, and on aarch64 read their files.
 * The first frame is ours and has rules, so it shows which release this is. */
static int find_rules(unw_addr_space_t as, unw_word_t address, unw_proc_info_t *rules,
                      int with_details, void *context)
{
    (void)as, (void)context;
    if (!frame_module || !holds(frame_module, address))
        return -UNW_ESTOPUNWIND;
    if (!is_release_known)
        is_newer_release = search_index(address, rules, false, true) == 0;
    is_release_known = true;
    /* Without rules, libunwind would go on by guessing. */
    return search_index(address, rules, with_details, is_newer_release) == 0 ? 0 : -UNW_ESTOPUNWIND;
}

static void keep_rules(unw_addr_space_t as, unw_proc_info_t *rules, void *context)
{
    (void)as, (void)rules, (void)context;
}

static int find_no_registered_code(unw_addr_space_t as, unw_word_t *list, void *context)
{
    (void)as, (void)list, (void)context;
    return -UNW_ENOINFO;
}

bool native_stack_load(void)
{
    /* Newer releases than our header copy a longer table. */
    union {
        unw_accessors_t accessors;
        void *room[32];
    } table = {.room = {0}};

    if (!libunwind_load(&libunwind))
        return false;
    table.accessors.find_proc_info = find_rules;
    table.accessors.put_unwind_info = keep_rules;
    table.accessors.get_dyn_info_list_addr = find_no_registered_code;
    table.accessors.access_mem = read_memory;
    table.accessors.access_reg = read_register;
    table.accessors.access_fpreg = refuse_float_register;
    space = libunwind.create_space(&table.accessors, 0);
    if (!space)
        return false;
    libunwind.set_caching(space, UNW_CACHE_GLOBAL);
    libunwind.set_cache_size(space, CACHED_RULES, 0);
    return true;
}

static void walk(struct stack *stack, uintptr_t stop_at)
{
    if (modules_refresh())
        libunwind.flush_cache(space, 0, 0);
    frame_module = NULL;
    if ((!sleeper && getcontext(&registers) != 0) || libunwind.begin(&cursor, space, NULL) != 0)
        return;

    for (int steps = 0; steps < STACK_MAX_NATIVE_FRAMES + MAX_OWN_FRAMES; steps++) {
        unw_word_t address, sp;

        if (libunwind.get_register(&cursor, UNW_REG_IP, &address) != 0 ||
            libunwind.get_register(&cursor, UNW_REG_SP, &sp) != 0)
            return;
        frame_top = (struct stack_top){sp, address};
        const struct module *module = frame_module = modules_find(address - 1);
        if (!module)
            return;
        struct stack_frame frame = {module->path, module->build_id, address - module->bias};
        if (!holds(module, (uintptr_t)&space) && !stack_add(stack, frame))
            return;
        if (stack->depth == STACK_MAX_NATIVE_FRAMES || holds(module, stop_at) ||
            libunwind.step(&cursor) <= 0)
            return;
    }
}

void native_stack_walk(struct stack *stack, const struct stack_top *top, uintptr_t stop_at)
{
    sleeper = top;
    if (space && (!top || is_release_known))
        walk(stack, stop_at);
}

#else

bool native_stack_load(void)
{
    return false;
}

void native_stack_walk(struct stack *stack, const struct stack_top *top, uintptr_t stop_at)
{
    (void)stack, (void)top, (void)stop_at;
}

#endif
