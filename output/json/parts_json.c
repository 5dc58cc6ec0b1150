#include "output/json/parts_json.h"

#include "output/text/cause_parts_text.h"

static void put_label_parts(struct json *json, const struct label_parts *parts, struct part_size_writer size)
{
    json_open(json, '[');
    for (size_t i = 0; i < PARTS_KEPT && parts->largest[i].name; i++) {
        const struct label_part *part = &parts->largest[i];
        json_open(json, '{');
        json_text(json_key(json, "name"), part->name);
        size.put(json, size.context, part->ticks_before, part->ticks);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_put_caller(struct json *json, const struct caller *caller)
{
    json_text(json_key(json, "where"), caller_text(caller).text);
    json_open(json_key(json, "frames"), '[');
    for (const struct caller_frame *frame = caller->frames; frame < caller->frames + caller->frame_count;
         frame++) {
        json_open(json, '{');
        json_text(json_key(json, "function"), frame->function);
        json_number_if(json_key(json, "line"), frame->line > 0, frame->line);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_put_parts(struct json *json, const struct cause_parts *parts, struct part_size_writer size)
{
    json_count(json_key(json, "pool_count"), parts->pools.count);
    put_label_parts(json_key(json, "pools"), &parts->pools, size);
    json_count(json_key(json, "peer_count"), parts->peers.count);
    put_label_parts(json_key(json, "peers"), &parts->peers, size);
    json_open(json_key(json, "callers"), '[');
    for (size_t i = 0; i < CALLERS_KEPT && parts->callers[i].frame_count > 0; i++) {
        json_open(json, '{');
        json_put_caller(json, &parts->callers[i]);
        size.put(json, size.context, parts->callers[i].ticks_before, parts->callers[i].ticks);
        json_close(json, '}');
    }
    json_close(json, ']');
}
