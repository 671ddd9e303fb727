/* The frame pointer is the word below the function's return address. Its variables can hold the
 * return addresses of earlier calls, so one is believed only if it follows a call of this very
 * function, or lies where the function's first instructions have put it. */
#include "preload/callsite/frame_pointer.h"

#include "preload/callsite/walk_memory.h"

#include <string.h>

#define PROLOGUE_BYTES 64
#define SAVED_REGISTER_BYTES 48
#define FRAME_ALIGNMENT 16
#define MAX_SEARCH_BYTES 4096

#define END_BRANCH 0xfa1e0ff3 /* endbr64 */
#define BOUNDS_PREFIX 0xf2
#define CALL 0xe8
#define CALL_THROUGH_TABLE 0x15ff
#define JUMP_THROUGH_TABLE 0x25ff
#define INDIRECT 0xff
#define LONGEST_CALL_BYTES 7

/* Where an instruction leads that ends at this address with a distance of four bytes. */
static uintptr_t target_of(uintptr_t end)
{
    return end + (int32_t)peek_number(end - 4, 4);
}

/* The function behind an entry of a procedure linkage table. Any other address is returned. */
static uintptr_t behind_stub(uintptr_t address)
{
    uintptr_t at = address + (peek_number(address, 4) == END_BRANCH ? 4 : 0);

    at += peek_number(at, 1) == BOUNDS_PREFIX;
    return peek_number(at, 2) == JUMP_THROUGH_TABLE ? peek_word(target_of(at + 6)) : address;
}

/* 0 unless the call before this return address names its function. */
static uintptr_t called_before(uintptr_t address)
{
    if (peek_number(address - 5, 1) == CALL)
        return behind_stub(target_of(address));
    return peek_number(address - 6, 2) == CALL_THROUGH_TABLE ? peek_word(target_of(address)) : 0;
}

static bool follows_indirect_call(uintptr_t address)
{
    uint8_t code[LONGEST_CALL_BYTES];

    if (!peek(address - sizeof code, code, sizeof code))
        return false;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        if (code[i] == INDIRECT && (code[i + 1] >> 3 & 7) == 2)
            return true;
    return false;
}

/* What the function's first instructions take from the stack: sub $N, %rsp and, where large frames
 * are probed page by page, lea -N(%rsp), %r11. */
static uintptr_t variable_bytes(uintptr_t function)
{
    uint8_t code[PROLOGUE_BYTES];
    uintptr_t bytes = 0;

    if (!peek(function, code, sizeof code))
        return 0;
    for (size_t i = 0; i + 4 <= sizeof code; i++) {
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0)
            return bytes + code[i + 3];
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0)
            bytes += peek_number(function + i + 3, 4);
        else if (memcmp(code + i, "\x4c\x8d\x9c\x24", 4) == 0)
            bytes += -(int32_t)peek_number(function + i + 4, 4) - 4096;
    }
    return bytes;
}

uintptr_t frame_pointer_find(uintptr_t function, uintptr_t sp)
{
    uintptr_t first = (sp + variable_bytes(function) + FRAME_ALIGNMENT - 1) & -FRAME_ALIGNMENT;

    for (uintptr_t at = first; at < first + MAX_SEARCH_BYTES; at += FRAME_ALIGNMENT) {
        uintptr_t address = peek_word(at + sizeof address);
        uintptr_t called = address > LONGEST_CALL_BYTES ? called_before(address) : 0;

        if (called == function)
            return at;
        if (!called && at <= first + SAVED_REGISTER_BYTES && follows_indirect_call(address))
            return at;
    }
    return 0;
}
