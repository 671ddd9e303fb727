/* Copies take longer, or there are more of them. */
#include "analyzer/base/units.h"
#include "analyzer/causes/cause.h"

/* A fifth more copies is beyond what a program's data usually moves. */
static const double MORE_COPIES = 1.2;

/* A smaller copy's time is latency, and says nothing of the link. */
static const double LEAST_STREAMED_BYTES = 1 << 16;

static void show_speed(struct inquiry *inquiry)
{
    const double *ns = inquiry->contrast->ns;
    double usual = inquiry->usual[READING_SIZE], slow = inquiry->slow[READING_SIZE];

    if (!(slow >= LEAST_STREAMED_BYTES && ns[SLOW] > 0))
        return;
    if (inquiry->contrast->side[USUAL].launches > 0 && usual >= LEAST_STREAMED_BYTES &&
        ns[USUAL] > 0)
        show_number(inquiry, "speed", "Speed of the copy", "%.1f GB/s", usual / ns[USUAL],
                    slow / ns[SLOW]);
    else
        add_evidence(inquiry, "A copy of %s runs at %.1f GB/s.", format_bytes(slow).text,
                     slow / ns[SLOW]);
}

static const char *advice_for_slow_copies(const float *reading)
{
    if (reading[READING_PINNED] > MOST)
        return "its memory is pinned already, so check the link with `nvidia-smi -q`, what else "
               "uses it, and that the memory is on the GPU's own NUMA node.";
    if (reading[READING_PAGEABLE] > MOST)
        return "copy from pinned memory: this is pageable, so its speed also depends on the "
               "host's processor.";
    return "if it uses pageable host memory, pin that; check the link with `nvidia-smi -q`, and "
           "what else uses it.";
}

void test_transfer(struct inquiry *inquiry)
{
    const struct contrast *contrast = inquiry->contrast;
    const struct breakdown *breakdown = &contrast->breakdown;
    bool of_copy = contrast->side[SLOW].shape.kind >= TRACE_COPY;
    bool of_program = breakdown->main == FACTOR_TRANSFER;
    bool more = breakdown->transfers[SLOW] > MORE_COPIES * breakdown->transfers[USUAL];

    if (!of_program && !(of_copy && contrast_of_kernels(contrast)))
        return;
    if (of_program && contrast->kind != FINDING_LEVEL) /* whose own figures are these */
        show(inquiry, "transfer time", "Time in transfers, in an iteration",
             xstrdup(format_duration(breakdown->transfer_ns[USUAL]).text),
             xstrdup(format_duration(breakdown->transfer_ns[SLOW]).text));
    if (of_program && more)
        show_number(inquiry, "transfers", "Their number in an iteration", "%.4g",
                    breakdown->transfers[USUAL], breakdown->transfers[SLOW]);
    if (of_copy)
        show_speed(inquiry);
    propose(inquiry, of_program ? DECISIVE : POSSIBLE, CAUSE_TRANSFER, DETAIL_NONE,
            more ? "there are more transfers" : "transfers take longer",
            more ? "keep the data on the device, or gather small copies into one."
                 : advice_for_slow_copies(inquiry->slow));
}
