#include "output/json/queue_json.h"

#include "output/json/document.h"

void json_put_queue(struct json *json, const struct queue_usage *queue)
{
    json_decimal_if(json_key(json, "thread_limit"), queue->limit >= 0, queue->limit);
    json_decimal_if(json_key(json, "tasks_per_s"), queue->tasks_per_s >= 0, queue->tasks_per_s);
    json_decimal_if(json_key(json, "queue_length"), queue->length >= 0, queue->length);
    json_decimal_if(json_key(json, "queue_max_length"), queue->max_length >= 0, queue->max_length);
    json_decimal_if(json_key(json, "queue_wait_ms"), queue->wait_ms >= 0, queue->wait_ms);
    json_decimal_if(json_key(json, "backlog_percent"), queue->full_share >= 0, 100 * queue->full_share);
}
