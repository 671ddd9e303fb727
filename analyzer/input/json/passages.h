/* An event differs from earlier ones in little but its times and its correlation. This guesses
 * where the rest of it lies. The parser checks each guess, so a wrong one costs only time. */
#ifndef KWATCH_INPUT_JSON_PASSAGES_H
#define KWATCH_INPUT_JSON_PASSAGES_H

/* From the opening quote of one key to the closing quote of a later one. */
struct json_passage {
    const char *begin;     /* NULL if there is none */
    const char *after_key; /* just after the first key */
    const char *end;
};

/* Of an event's text: from its first key to that of its time, which is looked for from `rest` on.
 */
struct json_passage json_passage_before_time(const char *event, const char *rest, const char *end);

/* Of the end of an event's text: from the key after its correlation to its last. */
struct json_passage json_passage_after_correlation(const char *rest, const char *end);

#endif
