#include "analyzer/input/csv/records.h"

#include "analyzer/input/csv/names.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define TABLE_KEY "table"

static const char *const table_names[TRACE_TABLE_COUNT] = {
#define X(type, member) [TRACE_TABLE_##member] = #member,
    TRACE_TABLES(X)
#undef X
};

struct parser {
    struct importer *importer;
    int depth;                         /* 1 in the array, 2 in a record */
    const struct trace_schema *schema; /* once the record has named its table */
    const struct trace_field *field;   /* whose value comes next; NULL for the table's name */
    union {
#define X(type, member) type member;
        TRACE_TABLES(X)
#undef X
    } row;
};

void csv_records_write(struct json *json, const struct trace_catalog *catalog,
                       enum trace_table_id table, const void *row)
{
    const struct trace_schema *schema = &trace_schemas[table];

    json_begin_object(json, NULL);
    json_string(json, TABLE_KEY, table_names[table]);
    for (unsigned i = 0; i < schema->field_count; i++) {
        const struct trace_field *field = &schema->fields[i];
        int64_t value = trace_field_get(field, row);

        if (field->type == TRACE_FIELD_STRING) {
            char *text = csv_name_protect(trace_catalog_string(catalog, value));

            json_string(json, field->name, text);
            free(text);
        } else if (value != TRACE_UNKNOWN) {
            json_integer(json, field->name, value);
        }
    }
    json_end_object(json);
}

static bool is_spelled(const char *word, const unsigned char *text, size_t length)
{
    return word && strlen(word) == length && !memcmp(word, text, length);
}

static int begin_array(void *context)
{
    return ++((struct parser *)context)->depth == 1;
}

static int begin_record(void *context)
{
    struct parser *parser = context;

    parser->schema = NULL;
    return ++parser->depth == 2;
}

static int take_key(void *context, const unsigned char *key, size_t length)
{
    struct parser *parser = context;

    parser->field = NULL;
    if (!parser->schema)
        return is_spelled(TABLE_KEY, key, length);
    for (unsigned i = 0; i < parser->schema->field_count; i++)
        if (is_spelled(parser->schema->fields[i].name, key, length))
            parser->field = &parser->schema->fields[i];
    return parser->field != NULL;
}

static bool choose_table(struct parser *parser, const unsigned char *name, size_t length)
{
    for (int table = 0; table < TRACE_TABLE_COUNT; table++)
        if (is_spelled(table_names[table], name, length) && table != TRACE_TABLE_launches)
            parser->schema = &trace_schemas[table];
    for (unsigned i = 0; parser->schema && i < parser->schema->field_count; i++) {
        const struct trace_field *field = &parser->schema->fields[i];

        trace_field_set(field, &parser->row, field->type == TRACE_FIELD_STRING ? 0 : TRACE_UNKNOWN);
    }
    return parser->schema != NULL;
}

static int take_string(void *context, const unsigned char *text, size_t length)
{
    struct parser *parser = context;

    if (parser->depth != 2)
        return false;
    if (!parser->field)
        return choose_table(parser, text, length);
    trace_field_set(parser->field, &parser->row,
                    csv_name_import(parser->importer, (const char *)text, length));
    return parser->field->type == TRACE_FIELD_STRING;
}

static int take_integer(void *context, long long value)
{
    struct parser *parser = context;

    if (parser->depth != 2 || !parser->field || parser->field->type == TRACE_FIELD_STRING)
        return false;
    trace_field_set(parser->field, &parser->row, value);
    return true;
}

static int end_record(void *context)
{
    struct parser *parser = context;

    parser->depth--;
    if (!parser->schema || !trace_schema_allows(parser->schema, &parser->row))
        return false;
#define X(type, member)                                         \
    if (parser->schema == &trace_schemas[TRACE_TABLE_##member]) \
        IMPORTER_ADD(parser->importer, member, &parser->row.member);
    TRACE_TABLES(X)
#undef X
    return true;
}

bool csv_records_have_loss(struct csv_cell cell)
{
    return strstr(cell.text, "\"losses\"") != NULL;
}

bool csv_records_import(struct importer *importer, struct csv_cell cell)
{
    static const yajl_callbacks callbacks = {
        .yajl_integer = take_integer,
        .yajl_string = take_string,
        .yajl_start_map = begin_record,
        .yajl_map_key = take_key,
        .yajl_end_map = end_record,
        .yajl_start_array = begin_array,
    };
    struct parser parser = {.importer = importer};
    yajl_handle json = yajl_alloc(&callbacks, NULL, &parser);
    bool is_valid =
        yajl_parse(json, (const unsigned char *)cell.text, cell.length) == yajl_status_ok &&
        yajl_complete_parse(json) == yajl_status_ok;

    yajl_free(json);
    return is_valid;
}
