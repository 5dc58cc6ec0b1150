#include "output/text/queue_text.h"

struct number_text queue_amount_text(double value, const char *unit)
{
    return number_text_of(value, value > 0 && value < 9.95 ? 1 : 0, unit);
}

struct number_text queue_wait_text(double wait_ms)
{
    return wait_ms < 9999.5 ? queue_amount_text(wait_ms, " ms") : queue_amount_text(wait_ms / 1000, " s");
}

static void add_length(struct text_line *line, const struct queue_usage *queue)
{
    line_format(line, "%s queued", queue_amount_text(queue->length, "").text);
    if (queue->max_length >= 0)
        line_format(line, " (max %s)", number_text_of(queue->max_length, 0, "").text);
    if (queue->wait_ms >= 0)
        line_format(line, ", wait %s", queue_wait_text(queue->wait_ms).text);
}

void line_add_queue(struct text_line *line, const char *separator, const struct pool_usage *usage)
{
    const struct queue_usage *queue = &usage->queue;
    if (queue_usage_is_notable(queue)) {
        line_add(line, separator);
        add_length(line, queue);
        separator = ", ";
    } else if (usage->saturated && queue->length >= 0) {
        line_format(line, "%s%s queued", separator, queue->max_length > 0 ? "<0.1" : "none");
        separator = ", ";
    } else if (queue->tasks_per_s <= 0 || usage->busy_ticks == 0) {
        return;
    }
    if (queue->tasks_per_s >= 0) {
        line_format(line, "%s%s", separator, queue_amount_text(queue->tasks_per_s, " tasks/s").text);
        separator = ", ";
    }
    if (queue->limit > 0)
        line_format(line, "%slimit %s", separator, number_text_of(queue->limit, 0, "").text);
}
