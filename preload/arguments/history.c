#include "preload/arguments/history.h"

#include "preload/arguments/values.h"
#include "preload/recorder/clock.h"
#include "preload/recorder/emit.h"
#include "preload/recorder/recorder.h"

#include <stdlib.h>
#include <string.h>

/* A model's step takes a few hundred kilobytes. */
#define MAX_HISTORY_BYTES (2u << 20)
#define BUCKETS 1024
/* A summary takes some 6 bytes for each kernel and size. */
#define SUMMARY_INTERVAL_NS (2 * SECOND_NS)
/* Fewer say nothing, and wait for the next summary. */
#define LEAST_SUMMARIZED 4

struct word {
    struct values *values; /* NULL while it has had only one */
    uint32_t latest;
    bool is_address;
};

struct masks {
    uint64_t numbers, addresses;
};

/* The samples of one kernel in one size. */
struct track {
    struct track *next;
    const struct kernel *kernel;
    uint64_t blocks;
    int64_t latest_ns;
    uint64_t samples;
    struct {
        int64_t from_ns;
        uint32_t samples;
        struct masks varied;
    } summary; /* the next one */
    struct {
        struct moment moment;
        struct masks masks;
    } change; /* the last that was emitted */
    uint32_t word_count;
    struct word words[];
};

static struct {
    struct track *buckets[BUCKETS];
    size_t bytes;
    bool is_full;
    int64_t summarized_ns;
} history;

static void *allocate(size_t bytes)
{
    void *memory = history.bytes + bytes <= MAX_HISTORY_BYTES ? calloc(1, bytes) : NULL;

    history.bytes += memory ? bytes : 0;
    history.is_full |= !memory;
    return memory;
}

static size_t size_of_track(uint32_t word_count)
{
    return sizeof(struct track) + word_count * sizeof(struct word);
}

static void track_free(struct track *track)
{
    for (uint32_t i = 0; i < track->word_count; i++) {
        history.bytes -= track->words[i].values ? sizeof(struct values) : 0;
        free(track->words[i].values);
    }
    history.bytes -= size_of_track(track->word_count);
    free(track);
}

/* NULL if there is no room for a new one. */
static struct track *track_of(const struct argument_sample *sample)
{
    uint64_t hash = ((uintptr_t)sample->kernel + sample->blocks) * UINT64_C(0x9e3779b97f4a7c15);
    struct track **link = &history.buckets[(hash >> 32) % BUCKETS];

    for (; *link; link = &(*link)->next)
        if ((*link)->kernel == sample->kernel && (*link)->blocks == sample->blocks &&
            (*link)->word_count == sample->word_count)
            return *link;

    struct track *track = *link = allocate(size_of_track(sample->word_count));
    if (track) {
        track->kernel = sample->kernel;
        track->blocks = sample->blocks;
        track->word_count = sample->word_count;
        track->summary.from_ns = sample->call_ns;
    }
    return track;
}

/* Whether a word is half of what looks like a user-space or device address. A pair of sizes or
 * floats seldom does. */
static bool is_address(const uint32_t *argument, size_t word_count, size_t word)
{
    size_t low = word & ~(size_t)1, high = low + 1;

    return high < word_count && argument[high] >= 0x100 && argument[high] <= 0xffff &&
           (argument[low] >= 1U << 20 || argument[high] >> 8 == 0x7f);
}

static void mark(struct masks *masks, uint32_t argument, bool as_address)
{
    *(as_address ? &masks->addresses : &masks->numbers) |= UINT64_C(1) << argument;
}

static void emit_row(const struct track *track, enum trace_arguments_kind kind, struct moment when,
                     uint32_t samples, struct masks masks)
{
    emit_arguments(
        track->kernel->name,
        (struct trace_arguments){
            .time_ns = when.from_ns,
            .duration_ns = when.until_ns > when.from_ns ? when.until_ns - when.from_ns : 0,
            .kind = kind,
            .blocks = (int64_t)track->blocks,
            .samples = samples,
            .numbers = (int64_t)masks.numbers,
            .addresses = (int64_t)masks.addresses,
        });
}

/* One change shows in several words, and in each as a value that goes and one that comes. */
static void note_change(struct track *track, struct moment moment, uint32_t argument,
                        bool as_address)
{
    struct masks masks = {0}, *emitted = &track->change.masks;

    if (moment.from_ns >= track->change.moment.until_ns ||
        moment.until_ns <= track->change.moment.from_ns) {
        track->change.moment = moment;
        *emitted = masks;
    }
    mark(&masks, argument, as_address);
    if (masks.numbers & ~emitted->numbers || masks.addresses & ~emitted->addresses)
        emit_row(track, TRACE_ARGUMENTS_CHANGED, moment, 0, masks);
    mark(emitted, argument, as_address);
}

static void add_word(struct track *track, struct word *word, uint32_t argument,
                     struct sighting sighting)
{
    if (track->samples && sighting.value != word->latest) {
        mark(&track->summary.varied, argument, sighting.is_address || word->is_address);
        if (!word->values && (word->values = allocate(sizeof *word->values)))
            values_begin(word->values,
                         (struct sighting){word->latest, word->is_address, .ns = track->latest_ns},
                         track->samples);
    }
    struct value_change change;
    if (word->values && values_add(word->values, sighting, &change))
        note_change(track, change.moment, argument, change.is_address);
    word->latest = sighting.value;
    word->is_address = sighting.is_address;
}

void history_add(const struct argument_sample *sample)
{
    struct track *track = track_of(sample);
    if (!track)
        return;

    for (uint32_t argument = 0, first = 0; argument < sample->count;
         first = sample->ends[argument++]) {
        const uint32_t *words = &sample->words[first];
        size_t count = sample->ends[argument] - first;

        for (size_t i = 0; i < count; i++)
            add_word(track, &track->words[first + i], argument,
                     (struct sighting){words[i], is_address(words, count, i), sample->call_ns,
                                       track->latest_ns});
    }
    track->latest_ns = sample->call_ns;
    track->samples++;
    track->summary.samples++;
}

static void summarize(struct track *track, int64_t now_ns)
{
    if (track->summary.samples >= LEAST_SUMMARIZED) {
        emit_row(track, TRACE_ARGUMENTS_SAMPLED, (struct moment){track->summary.from_ns, now_ns},
                 track->summary.samples, track->summary.varied);
        memset(&track->summary, 0, sizeof track->summary);
    }
    if (!track->summary.samples)
        track->summary.from_ns = now_ns;
}

void history_summarize(bool is_last)
{
    int64_t now_ns = recorder_now_ns();

    if (!history.summarized_ns)
        history.summarized_ns = now_ns;
    if (!is_last && now_ns - history.summarized_ns < SUMMARY_INTERVAL_NS)
        return;
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct track **link = &history.buckets[i], *track; (track = *link);) {
            summarize(track, now_ns);
            if (history.is_full && track->latest_ns < history.summarized_ns) {
                *link = track->next;
                track_free(track);
            } else {
                link = &track->next;
            }
        }
    history.is_full = false;
    history.summarized_ns = now_ns;
}

/* The parent's writer may have been in the midst of a change, so its tracks are not freed. */
void history_after_fork(void)
{
    memset(&history, 0, sizeof history);
}
