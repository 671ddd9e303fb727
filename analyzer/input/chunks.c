#include "analyzer/input/chunks.h"

#include "analyzer/base/cores.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNK_BYTES = 1 << 19, /* with its tape, about what a core's own cache holds */
    MOST_HELPERS = 5,      /* more would parse faster than the reader takes */
    SLOTS_A_THREAD = 2,
    MOST_SLOTS = SLOTS_A_THREAD * (MOST_HELPERS + 1),
    HELPER_STACK_BYTES = 1 << 18,
};

struct slot {
    struct chunk chunk;
    size_t filled; /* what lies past the chunk's size begins the next */
    bool is_being_parsed;
};

/* Chunks are numbered from 0, and each has the slot of its number modulo slot_count. */
struct ring {
    const struct chunk_reader *reader;
    void *context;
    struct slot slots[MOST_SLOTS];
    size_t slot_count;

    pthread_mutex_t lock; /* guards these three, and is_being_parsed */
    pthread_cond_t has_work, has_parsed;
    size_t read, claimed;
    bool is_over;
};

static struct slot *slot_of(struct ring *ring, size_t number)
{
    return &ring->slots[number % ring->slot_count];
}

/* Is called with the lock, and lets go of it meanwhile. */
static void parse_next(struct ring *ring)
{
    struct slot *slot = slot_of(ring, ring->claimed++);

    slot->is_being_parsed = true;
    pthread_mutex_unlock(&ring->lock);
    slot->chunk.has_tape = ring->reader->parse_ahead(ring->context, &slot->chunk);
    pthread_mutex_lock(&ring->lock);
    slot->is_being_parsed = false;
    pthread_cond_signal(&ring->has_parsed);
}

static void *help(void *context)
{
    struct ring *ring = context;

    pthread_mutex_lock(&ring->lock);
    while (!ring->is_over) {
        if (ring->claimed < ring->read)
            parse_next(ring);
        else
            pthread_cond_wait(&ring->has_work, &ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

/* A chunk that nobody has begun is left to the reader, who needs no tape. */
static struct chunk *await_chunk(struct ring *ring, size_t number)
{
    struct slot *slot = slot_of(ring, number);

    pthread_mutex_lock(&ring->lock);
    ring->claimed = MAX(ring->claimed, number + 1);
    while (slot->is_being_parsed) {
        if (ring->claimed < ring->read)
            parse_next(ring);
        else
            pthread_cond_wait(&ring->has_parsed, &ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);
    return &slot->chunk;
}

/* Returns the size of the next chunk: 0 at the end of the file, or -1. */
static ssize_t read_next(struct ring *ring, struct byte_stream *bytes, struct error *error)
{
    struct slot *slot = slot_of(ring, ring->read);
    const struct slot *last = slot_of(ring, ring->read + ring->slot_count - 1);
    struct chunk *chunk = &slot->chunk;
    size_t rest = last->filled - last->chunk.size;

    if (!chunk->bytes)
        chunk->bytes = xreallocarray(NULL, CHUNK_BYTES, 1);
    if (rest)
        memcpy(chunk->bytes, last->chunk.bytes + last->chunk.size, rest);

    ssize_t got = byte_stream_read(bytes, chunk->bytes + rest, CHUNK_BYTES - rest, error);
    if (got < 0 || rest + got == 0)
        return got;
    slot->filled = rest + got;
    chunk->size = slot->filled == CHUNK_BYTES ? ring->reader->cut(chunk->bytes, CHUNK_BYTES) : 0;
    chunk->size = chunk->size ? chunk->size : slot->filled;
    chunk->has_tape = false;
    chunk->tape.size = 0;

    pthread_mutex_lock(&ring->lock);
    ring->read++;
    pthread_cond_signal(&ring->has_work);
    pthread_mutex_unlock(&ring->lock);
    return (ssize_t)chunk->size;
}

static size_t start_helpers(struct ring *ring, pthread_t *helpers, size_t wanted)
{
    pthread_attr_t attributes;
    size_t count = 0;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_BYTES);
    while (count < wanted && pthread_create(&helpers[count], &attributes, help, ring) == 0)
        count++;
    pthread_attr_destroy(&attributes);
    return count;
}

static void end_ring(struct ring *ring, pthread_t *helpers, size_t helper_count)
{
    pthread_mutex_lock(&ring->lock);
    ring->is_over = true;
    pthread_cond_broadcast(&ring->has_work);
    pthread_mutex_unlock(&ring->lock);
    while (helper_count > 0)
        pthread_join(helpers[--helper_count], NULL);
    for (size_t i = 0; i < ring->slot_count; i++) {
        free(ring->slots[i].chunk.bytes);
        free(ring->slots[i].chunk.tape.bytes);
        memo_clear(&ring->slots[i].chunk.memo);
    }
}

void chunks_read(struct importer *importer, const struct chunk_reader *reader, void *context)
{
    size_t wanted = cores_usable(MOST_HELPERS + 1) - 1, helper_count = 0;
    struct ring ring = {
        .reader = reader,
        .context = context,
        .slot_count = SLOTS_A_THREAD * (wanted + 1),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_parsed = PTHREAD_COND_INITIALIZER,
        .claimed = 1,
    };
    pthread_t helpers[MOST_HELPERS];
    struct error error; /* waits until all before it has been taken, which may fail first */
    ssize_t size = 1;
    bool goes_on = true;

    for (size_t number = 0; goes_on; number++) {
        while (size > 0 && ring.read < number + ring.slot_count)
            size = read_next(&ring, importer->file->bytes, &error);
        if (number == ring.read)
            break;
        if (number == 0 && size > 0)
            helper_count = start_helpers(&ring, helpers, wanted);
        goes_on = reader->take(context, await_chunk(&ring, number));
    }
    end_ring(&ring, helpers, helper_count);
    if (goes_on && size < 0) {
        *importer->error = error;
        importer->failed = true;
    }
}
