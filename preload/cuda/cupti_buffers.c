#include "preload/cuda/cupti_buffers.h"

#include "preload/cuda/cupti_library.h"
#include "preload/recorder/recorder.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

/* Changing buffers costs the launching thread 13 us, which this spreads over 2400 launches. */
#define BUFFER_BYTES (512 << 10)
#define RECORD_ALIGNMENT 8
#define PLACES (BUFFER_BYTES / RECORD_ALIGNMENT)
/* Cleared buffers kept for reuse, so that the launching thread takes no page faults. */
#define MOST_SPARE 12
/* Records that may wait for the writer. Past this their launches go untimed. */
#define MOST_UNREAD_BYTES (16 << 20)

struct buffer {
    uint8_t data[BUFFER_BYTES];   /* first, so that a search may read a record's length past it */
    uint8_t is_taken[PLACES / 8]; /* a bit for each place where a record may start */
    size_t used;
    int64_t lent_ns;
    bool is_returned;
    TAILQ_ENTRY(buffer) link;
};

/* Guards all below, and `used` and `is_returned`. Nothing is taken under it.
 * Only the writer removes from `lent`, so a buffer stays valid for it without the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, buffer) lent = TAILQ_HEAD_INITIALIZER(lent); /* oldest first */
static TAILQ_HEAD(, buffer) spare = TAILQ_HEAD_INITIALIZER(spare);
static size_t spare_count, unread_bytes;
static bool is_distrusted;

static struct buffer *fresh_buffer(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = TAILQ_FIRST(&spare);
    if (buffer) {
        TAILQ_REMOVE(&spare, buffer, link);
        spare_count--;
    }
    bool is_backed_up = unread_bytes > MOST_UNREAD_BYTES;
    pthread_mutex_unlock(&lock);
    if (buffer || is_backed_up)
        return buffer;

    buffer = mmap(NULL, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return buffer == MAP_FAILED ? NULL : buffer;
}

void cupti_buffer_lend(uint8_t **data, size_t *size, size_t *record_limit)
{
    struct buffer *buffer = fresh_buffer();

    *data = buffer ? buffer->data : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *record_limit = 0;
    if (!buffer)
        return;
    pthread_mutex_lock(&lock);
    buffer->lent_ns = recorder_now_ns();
    buffer->is_returned = false;
    TAILQ_INSERT_TAIL(&lent, buffer, link);
    pthread_mutex_unlock(&lock);
}

void cupti_buffer_take_back(struct CUctx_st *context, uint32_t stream, uint8_t *data, size_t size,
                            size_t used)
{
    struct buffer *buffer = (struct buffer *)data;

    (void)context, (void)stream, (void)size;
    if (!buffer)
        return;
    pthread_mutex_lock(&lock);
    buffer->used = is_distrusted ? 0 : used;
    buffer->is_returned = true;
    unread_bytes += buffer->used;
    pthread_mutex_unlock(&lock);
}

void cupti_buffers_distrust(void)
{
    pthread_mutex_lock(&lock);
    is_distrusted = true;
    pthread_mutex_unlock(&lock);
}

static void recycle(struct buffer *buffer)
{
    memset(buffer->data, 0, buffer->used);
    memset(buffer->is_taken, 0, sizeof buffer->is_taken);

    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&lent, buffer, link);
    unread_bytes -= buffer->used;
    bool is_kept = spare_count < MOST_SPARE && !is_distrusted;
    if (is_kept) {
        TAILQ_INSERT_HEAD(&spare, buffer, link);
        spare_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        munmap(buffer, sizeof *buffer);
}

/* The next buffer after `previous` (the first, after NULL) that CUPTI has or has not returned. */
static struct buffer *next_buffer(struct buffer *previous, bool returned)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&lent);
    while (buffer && buffer->is_returned != returned)
        buffer = TAILQ_NEXT(buffer, link);
    if (!returned && is_distrusted)
        buffer = NULL;
    pthread_mutex_unlock(&lock);
    return buffer;
}

static bool is_taken(const struct buffer *buffer, size_t place)
{
    return buffer->is_taken[place / 8] >> place % 8 & 1;
}

void cupti_buffers_read_returned(void (*take)(const struct cupti_record *record))
{
    struct cupti_record record;

    for (struct buffer *buffer = next_buffer(NULL, true), *next; buffer; buffer = next) {
        const uint8_t *at = NULL;
        while (buffer->used && (at = cupti_next_record(buffer->data, buffer->used, at))) {
            size_t offset = at - buffer->data;
            if (!is_taken(buffer, offset / RECORD_ALIGNMENT) && cupti_record_parse(at, &record))
                take(&record);
        }
        next = next_buffer(buffer, true);
        recycle(buffer);
    }
}

void cupti_buffers_read_held(int64_t before_ns, bool (*take)(const struct cupti_record *record))
{
    struct cupti_record record;

    for (struct buffer *buffer = next_buffer(NULL, false); buffer && buffer->lent_ns < before_ns;
         buffer = next_buffer(buffer, false)) {
        for (size_t place = 0; place < PLACES; place++) {
            size_t offset = place * RECORD_ALIGNMENT;
            if (buffer->data[offset] && !is_taken(buffer, place) &&
                cupti_record_parse(buffer->data + offset, &record) && take(&record))
                buffer->is_taken[place / 8] |= 1 << place % 8;
        }
    }
}

int64_t cupti_buffers_oldest_ns(void)
{
    pthread_mutex_lock(&lock);
    int64_t oldest_ns = TAILQ_EMPTY(&lent) ? INT64_MAX : TAILQ_FIRST(&lent)->lent_ns;
    pthread_mutex_unlock(&lock);
    return oldest_ns;
}
