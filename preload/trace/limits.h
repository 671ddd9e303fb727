/* What a trace may hold, all well above real use. docs/format.md states the same figures. */
#ifndef KWATCH_TRACE_LIMITS_H
#define KWATCH_TRACE_LIMITS_H

/* Of one recording. */
#define TRACE_MAX_STRING_BYTES (1u << 20) /* templates mangle to tens of kilobytes */
#define TRACE_MAX_TEXT_BYTES (256u << 20) /* all different strings together */
#define TRACE_MAX_IDS (1u << 22)          /* different strings; shapes; lanes */

/* Of one frame. */
#define TRACE_MAX_FRAME_LAUNCHES 65536
#define TRACE_MAX_FRAME_ROWS (1u << 18)   /* in any other table */
#define TRACE_MAX_FRAME_BYTES (64u << 20) /* compressed or not */

#endif
