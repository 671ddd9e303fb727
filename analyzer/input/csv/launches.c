#include "analyzer/input/csv/launches.h"

#include "analyzer/base/units.h"
#include "analyzer/input/csv/attributes.h"
#include "analyzer/input/csv/bare.h"
#include "analyzer/input/csv/coarse_stamps.h"
#include "analyzer/input/csv/log.h"
#include "analyzer/input/csv/records.h"
#include "analyzer/input/csv/recurring.h"

#include <stdlib.h>
#include <string.h>

/* People sort sheets. As many rows as a spreadsheet has are held back, to be put in order again. */
#define SORTABLE_ROWS (1 << 20)
#define TOTAL_LABELS CSV_TOTAL_LABELS " sum"
#define DURATION_METRICS "gpu__time_duration.sum duration"

struct reader {
    struct importer importer;
    struct csv_labels labels;
    struct recurring_rows recurring;
    struct log *log; /* or NULL */
    struct trace_launch previous;
    bool is_unsorted, has_flushed, has_launches;
    bool records_go_on; /* from the row before, so an activity's stack may be there */
};

/* A profiler's impossible time is a launch that it failed to time, and a person's a mistake. */
static int64_t checked_duration(struct csv_table *table, const struct csv_place *place, int64_t ns)
{
    bool is_end = table->layout.header.key == COLUMN_END;

    if (ns == TRACE_UNKNOWN || (ns >= 0 && ns <= TRACE_MAX_DURATION_NS))
        return ns;
    if (!table->layout.header.dialect)
        csv_table_reject_place(table, place,
                               ns > 0   ? "is too long for a kernel: is the unit right?"
                               : is_end ? "is before the start"
                                        : "is negative");
    return TRACE_UNKNOWN;
}

/* A title's own unit goes first, since the column may be that of another value. */
static void take_unit(const struct csv_table *table, struct csv_place *place)
{
    const struct csv_unit *unit = csv_unit_parse(csv_table_cell(table, COLUMN_UNIT).text);

    if (unit && unit != place->unit && !csv_title_parse(place->title).unit)
        place->unit = unit;
}

static struct trace_launch read_times(struct csv_table *table)
{
    struct csv_header *header = &table->layout.header;
    bool has_calls = csv_table_has(table, COLUMN_CALL);
    struct trace_launch launch = {
        .call_ns = csv_table_number(table, has_calls ? COLUMN_CALL : COLUMN_TIMESTAMP),
        .start_ns = csv_table_number(table, COLUMN_START),
    };

    if (csv_table_has(table, COLUMN_UNIT))
        take_unit(table, &header->places[header->key]);

    int64_t value = csv_table_number(table, header->key);
    if (header->key == COLUMN_END && value != TRACE_UNKNOWN)
        value = launch.start_ns == TRACE_UNKNOWN ? TRACE_UNKNOWN : value - launch.start_ns;
    launch.duration_ns = checked_duration(table, &header->places[header->key], value);
    if (header->dialect &&
        (launch.duration_ns == TRACE_UNKNOWN || (!launch.start_ns && !launch.duration_ns)))
        launch.start_ns = launch.duration_ns = TRACE_UNKNOWN;
    return launch;
}

/* Launches with no time at all count as the last. */
static int64_t time_of(const struct trace_launch *launch)
{
    int64_t ns = launch->call_ns == TRACE_UNKNOWN ? launch->start_ns : launch->call_ns;

    return ns == TRACE_UNKNOWN ? INT64_MAX : ns;
}

/* Whether each time that both launches have says so. */
static bool is_earlier(const struct trace_launch *launch, const struct trace_launch *other)
{
    bool by_call = launch->call_ns != TRACE_UNKNOWN && other->call_ns != TRACE_UNKNOWN;
    bool by_start = launch->start_ns != TRACE_UNKNOWN && other->start_ns != TRACE_UNKNOWN;

    return (by_call || by_start) && (!by_call || launch->call_ns < other->call_ns) &&
           (!by_start || launch->start_ns < other->start_ns);
}

/* kwatch's own files, which name their timer, are in order only within each stream and thread. */
static void check_order(struct reader *reader, struct csv_table *table,
                        const struct trace_launch *launch)
{
    bool shares_lane = launch->lane == reader->previous.lane;

    if (is_earlier(launch, &reader->previous)) {
        if (reader->has_flushed && shares_lane)
            importer_fail(&reader->importer,
                          "row %zu is earlier than the row before it: sort the file by time",
                          table->row->number);
        reader->is_unsorted |= shares_lane || !csv_table_has(table, COLUMN_TIMER);
    }
    /* A first launch without a time would put the run's start at 0. */
    if (!csv_table_has(table, COLUMN_TIMER) && reader->importer.batch.launches.count &&
        time_of(reader->importer.batch.launches.rows) == INT64_MAX)
        reader->is_unsorted |= time_of(launch) != INT64_MAX;
    reader->previous = *launch;
}

static int compare_times(const void *left, const void *right)
{
    const struct trace_launch *a = left, *b = right;
    int64_t a_ns = time_of(a), b_ns = time_of(b);

    if (a_ns != b_ns)
        return a_ns < b_ns ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void flush(struct reader *reader, const struct csv_table *table)
{
    struct trace_batch *batch = &reader->importer.batch;

    if (reader->is_unsorted && !reader->has_flushed)
        qsort(batch->launches.rows, batch->launches.count, sizeof(struct trace_launch),
              compare_times);

    bool is_stamped = csv_table_has(table, COLUMN_TIMESTAMP) && !csv_table_has(table, COLUMN_CALL);
    int64_t tick_ns =
        is_stamped ? coarse_stamps_spread(batch->launches.rows, batch->launches.count) : 0;
    if (tick_ns)
        importer_note(&reader->importer, "stamps",
                      "The timestamps move in steps of %s, so the launches were spaced evenly "
                      "between them, and shorter pauses are not seen.",
                      format_duration((double)tick_ns).text);
    importer_flush(&reader->importer);
    reader->has_flushed = true;
}

static void add_launch(struct reader *reader, struct csv_table *table, uint32_t shape,
                       struct trace_lane lane, struct trace_launch launch)
{
    if ((launch.duration_ns == TRACE_UNKNOWN) != (lane.timer >= TRACE_UNTIMED_BUDGET))
        lane.timer =
            launch.duration_ns == TRACE_UNKNOWN ? TRACE_UNTIMED_FAILED : TRACE_TIMER_IMPORTED;
    launch.shape = shape;
    launch.lane = importer_lane(&reader->importer, &lane);
    check_order(reader, table, &launch);
    IMPORTER_ADD(&reader->importer, launches, &launch);
    reader->has_launches = true;
}

/* With a column for each kernel, those of a row ran one after another. An empty cell did not. */
static void add_columns(struct reader *reader, struct csv_table *table, struct csv_attributes row,
                        struct trace_launch launch)
{
    struct csv_cell kernel = csv_table_cell(table, COLUMN_KERNEL);

    for (size_t cell = 0; cell < table->layout.header.cell_count; cell++) {
        const struct csv_place *place = &table->layout.fields[cell].place;

        if (!table->layout.fields[cell].is_kernel || !csv_row_cell(table->row, cell).length)
            continue;

        const char *part;
        int length = csv_title_name(place->title, &part);
        char *name = xasprintf("%s%s%.*s", kernel.text, kernel.length ? " " : "", length, part);
        row.shape.name = importer_string(&reader->importer, name, strlen(name));
        free(name);
        launch.duration_ns =
            checked_duration(table, place, csv_table_number_at(table, COLUMN_DURATION, place));
        add_launch(reader, table, importer_shape(&reader->importer, &row.shape), row.lane, launch);
        if (launch.start_ns != TRACE_UNKNOWN && launch.duration_ns != TRACE_UNKNOWN &&
            importer_is_time(launch.start_ns + launch.duration_ns))
            launch.start_ns += launch.duration_ns;
    }
}

static void add_row(struct reader *reader, struct csv_table *table)
{
    struct csv_attributes row;

    if (csv_table_has(table, COLUMN_METRIC) &&
        csv_word_rank(DURATION_METRICS, csv_table_cell(table, COLUMN_METRIC).text) < 0)
        return;
    if (table->layout.has_kernel_fields) {
        if (csv_attributes_read(&row, table, &reader->labels))
            add_columns(reader, table, row, read_times(table));
        return;
    }

    struct recurring_row once = {0}, *like = recurring_find(&reader->recurring, table);
    like = like ? like : &once;
    if (!like->is_known && csv_attributes_read(&row, table, &reader->labels))
        *like =
            (struct recurring_row){true, importer_shape(&reader->importer, &row.shape), row.lane};
    if (like->is_known)
        add_launch(reader, table, like->shape, like->lane, read_times(table));
}

static void take_row(struct csv_table *table, void *context)
{
    struct reader *reader = context;
    struct csv_cell records = csv_table_cell(table, COLUMN_RECORDS);
    bool has_only_records = records.length && !csv_table_cell(table, COLUMN_STREAM).length &&
                            !csv_table_cell(table, COLUMN_KERNEL).length &&
                            !csv_table_cell(table, COLUMN_DURATION).length;
    size_t limit = reader->has_flushed ? IMPORTER_BATCH_LAUNCHES : SORTABLE_ROWS;
    bool is_full = reader->importer.batch.launches.count >=
                       limit + reader->records_go_on * TRACE_MAX_FRAME_LAUNCHES &&
                   !csv_table_has_habit(table, HABIT_AMD_DISPATCHES);

    /* A hole lies before the batch that has its record. */
    if (is_full || csv_records_have_loss(records))
        flush(reader, table);
    else if (!reader->has_flushed && table->row->number % IMPORTER_BATCH_LAUNCHES == 0)
        importer_show_catalog(&reader->importer);
    if (records.length > strlen("[]") && !csv_records_import(&reader->importer, records))
        csv_table_reject(table, COLUMN_RECORDS, "is not as kwatch wrote it");
    reader->records_go_on = records.length >= CSV_FULL_RECORDS_BYTES;
    if (!has_only_records)
        add_row(reader, table);
}

/* A last row called "Total" that takes as long as all the others together is not a kernel. */
static void drop_total(struct reader *reader)
{
    const double rounding = 0.99;
    const struct trace_catalog *catalog = reader->importer.file->catalog;
    const struct trace_shape *shapes = trace_catalog_shapes(catalog);
    struct trace_batch *batch = &reader->importer.batch;

    if (batch->launches.count < 3 || reader->importer.failed)
        return;

    const struct trace_launch *last = &batch->launches.rows[batch->launches.count - 1];
    uint32_t name = shapes[last->shape].name;
    if (csv_word_rank(TOTAL_LABELS, csv_title_parse(trace_catalog_string(catalog, name)).stem) < 0)
        return;

    double others_ns = 0;
    for (const struct trace_launch *launch = batch->launches.rows; launch < last; launch++) {
        if (shapes[launch->shape].name == name)
            return;
        others_ns += launch->duration_ns == TRACE_UNKNOWN ? 0 : launch->duration_ns;
    }
    if (last->duration_ns >= others_ns * rounding && last->duration_ns * rounding <= others_ns)
        batch->launches.count--;
}

static bool lay_out(struct csv_table *table, struct csv_layout *layout)
{
    struct reader *reader = table->context;
    const struct input_file *file = reader->importer.file;

    return bare_numbers_lay_out(layout, file) ||
           (reader->log = log_lay_out(layout, &reader->importer)) ||
           bare_names_lay_out(layout, file);
}

static void add_notes(struct importer *importer, const struct csv_table *table)
{
    const struct csv_header *header = &table->layout.header;
    struct sentences sizes = {0};

    for (int column = COLUMN_GRID; column <= COLUMN_SIZE_3; column++)
        if (csv_header_has(header, column) && !header->dialect && !table->layout.is_assumed)
            sentences_add(&sizes, "\"%s\"", header->places[column].title);
    importer_note_list(importer, "sizes", "Columns taken for sizes, which are judged apart",
                       &sizes);
    if (csv_table_has_habit(table, HABIT_REPLAYS))
        importer_note(importer, "replays",
                      "Nsight Compute runs each kernel alone, by default at the base clock and "
                      "with empty caches, so these are not its times in the program.");
}

static bool read_launches(const struct input_file *file, struct error *error)
{
    struct reader reader = {
        .importer = {.file = file, .error = error},
        .previous = {.call_ns = TRACE_UNKNOWN, .start_ns = TRACE_UNKNOWN},
    };
    struct csv_table table = {.importer = &reader.importer,
                              .schema = &csv_launch_schema,
                              .lay_out = lay_out,
                              .take_row = take_row,
                              .context = &reader,
                              .subject = ""};
    const struct csv_header *header = &table.layout.header;

    csv_table_read(&table);
    if (header->dialect && !reader.has_launches)
        importer_fail(&reader.importer, "is %s, but has no kernel's time: %s",
                      header->dialect->what, header->dialect->advice);
    /* Any text with the word "time" in it has a header. Only kwatch's own may stand alone. */
    if (!table.first_character && header->matches < COLUMNS_ALWAYS_WRITTEN)
        importer_fail(&reader.importer,
                      "has no rows of timings under a header, nor times that recur in its lines");
    if (!csv_table_has(&table, COLUMN_TIMER))
        drop_total(&reader);
    if (!reader.importer.failed)
        add_notes(&reader.importer, &table);
    flush(&reader, &table);
    recurring_free(&reader.recurring);
    csv_labels_free(&reader.labels);
    log_free(reader.log);
    return importer_finish(&reader.importer);
}

/* UTF-16, as PowerShell writes it, is taken too, for the sake of the message. */
static bool is_text(const char *head, size_t size)
{
    return strlen(head) == size || !strncmp(head, "\xff\xfe", 2) || !strncmp(head, "\xfe\xff", 2);
}

const struct input_format csv_format = {is_text, read_launches};
