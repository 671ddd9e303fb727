/* libunwind's own way of reading this process checks addresses by writing them to a pipe, whose
 * descriptors the app may have closed and reused, and its fast walk caches rules past dlclose. So
 * it is given an address space of ours, which also leaves alone an app that uses it too. */
#include "preload/callsite/native_stack.h"

#include "preload/callsite/libunwind_loader.h"
#include "preload/callsite/modules.h"
#include "preload/callsite/peek.h"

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

static int read_register(unw_addr_space_t as, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)as, (void)context;
    if (write || number < 0)
        return -UNW_EBADREG;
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

/* Most reads are of the tables of the frame's module, which cannot go while it is on the stack. */
static int read_memory(unw_addr_space_t as, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)as, (void)context;
    if (write || address % sizeof *value)
        return -UNW_EINVAL;
    if (frame_module && address >= frame_module->start && address < frame_module->end &&
        module_segment(frame_module, address)) {
        *value = peek_unchecked(address);
        return 0;
    }
    return peek_word(address, value) ? 0 : -UNW_EINVAL;
}

/* libunwind's own search, which only reads the tables of loaded modules. From release 1.8 on, it
 * works only in libunwind's own address space. */
static int find_rules(unw_addr_space_t as, unw_word_t address, unw_proc_info_t *rules,
                      int with_details, void *context)
{
    unw_addr_space_t local = *libunwind.local_space;

    (void)as, (void)context;
    return libunwind.accessors(local)->find_proc_info(local, address, rules, with_details, NULL);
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
    table.accessors.put_unwind_info = libunwind.accessors(*libunwind.local_space)->put_unwind_info;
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

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

void native_stack_walk(struct stack *stack, uintptr_t stop_at)
{
    if (!space)
        return;
    if (modules_refresh())
        libunwind.flush_cache(space, 0, 0);
    frame_module = NULL;
    if (getcontext(&registers) != 0 || libunwind.begin(&cursor, space, NULL) != 0)
        return;

    for (int steps = 0; steps < STACK_MAX_NATIVE_FRAMES + MAX_OWN_FRAMES; steps++) {
        unw_word_t address;

        if (libunwind.get_register(&cursor, UNW_REG_IP, &address) != 0)
            return;
        /* Past code without tables the frames would be guesses. */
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

#else

bool native_stack_load(void)
{
    return false;
}

void native_stack_walk(struct stack *stack, uintptr_t stop_at)
{
    (void)stack, (void)stop_at;
}

#endif
