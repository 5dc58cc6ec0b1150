/* A pool's queue as JSON. */
#pragma once

#include "analysis/pool/queue_usage.h"
#include "output/json/json.h"

/* Adds its members to the open object. */
void json_put_queue(struct json *json, const struct queue_usage *queue);
