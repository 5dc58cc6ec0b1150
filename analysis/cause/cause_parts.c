#include "analysis/cause/cause_parts.h"

#include <string.h>

#include "analysis/cause/row_range.h"

struct value_row {
    uint32_t row;
    uint32_t name; /* an id in parts_table.names */
    struct label_part part;
};

struct parts_table parts_table_empty(const struct side_source sources[SIDES])
{
    return (struct parts_table){
        .names = strings_empty(),
        .pools.values = EMPTY_TABLE(struct value_row, 2),
        .peers.values = EMPTY_TABLE(struct value_row, 2),
        .callers = caller_table_empty(sources),
    };
}

void parts_table_clear(struct parts_table *table)
{
    strings_clear(&table->names);
    table_clear(&table->pools.values);
    table_clear(&table->peers.values);
    caller_table_clear(&table->callers);
}

/* Adds the part's ticks to those of its name in the row. */
static bool add_value(struct parts_table *table, struct value_table *values, uint32_t row,
                      struct label_part part)
{
    struct value_row new_row = {
        .row = row, .name = strings_intern(&table->names, part.name, NO_BUDGET), .part.name = part.name};
    if (new_row.name == NO_ID)
        return false;
    uint32_t id = table_intern(&values->values, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct value_row *found = table_row(&values->values, id);
    found->part.ticks += part.ticks;
    found->part.ticks_before += part.ticks_before;
    return true;
}

static struct label_part part_of(const char *name, enum side side, uint64_t ticks)
{
    if (side == BEFORE)
        return (struct label_part){.name = name, .ticks_before = ticks};
    return (struct label_part){.name = name, .ticks = ticks};
}

bool parts_table_add(struct parts_table *table, uint32_t row, enum side side, const struct sample *sample)
{
    if (!add_value(table, &table->pools, row, part_of(home_of(sample), side, sample->ticks)))
        return false;
    const char *peer = sample->labels.peer;
    if (peer && !add_value(table, &table->peers, row, part_of(peer, side, sample->ticks)))
        return false;
    return caller_table_add(&table->callers, row, side, sample->stack, sample->ticks);
}

static bool ranks_before(const struct parts_table *table, const struct label_part *part,
                         const struct label_part *other)
{
    const struct side_source *sources = table->callers.sources;
    double size = change_of_ticks(sources, (uint64_t[]){part->ticks_before, part->ticks});
    double other_size = change_of_ticks(sources, (uint64_t[]){other->ticks_before, other->ticks});
    return size != other_size ? size > other_size : strcmp(part->name, other->name) < 0;
}

static struct label_parts largest_values(const struct parts_table *table, struct value_table *values,
                                         uint32_t row)
{
    struct label_parts parts = {0};
    struct row_range range = rows_with_number(&values->values, &values->is_sorted, row);
    for (const struct value_row *value = range.begin; value != range.end; value++) {
        struct label_part part = value->part;
        parts.count++;
        parts.ticks += part.ticks;
        for (struct label_part *kept = parts.largest; kept < parts.largest + PARTS_KEPT && part.name;
             kept++) {
            if (!kept->name || ranks_before(table, &part, kept)) {
                struct label_part displaced = *kept;
                *kept = part;
                part = displaced;
            }
        }
    }
    return parts;
}

struct cause_parts parts_table_find(struct parts_table *table, uint32_t row)
{
    struct cause_parts parts = {
        .pools = largest_values(table, &table->pools, row),
        .peers = largest_values(table, &table->peers, row),
    };
    caller_table_find(&table->callers, row, parts.callers);
    return parts;
}
