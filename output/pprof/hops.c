#include "output/pprof/hops.h"

#include "profile/wait/chain.h"

static bool put_hop(struct hop_writer *hops, uint32_t chain)
{
    struct pprof_writer *writer = hops->writer;
    const struct hop_ids *ids = chain_last_hop(writer->profile, chain);
    struct hop hop = hop_from_ids(ids, &writer->profile->labels[LABELS_DETAILED].names);
    uint32_t values[LABEL_COUNT];
    pprof_label_values(writer, &(struct profile_labels){.lock = hop.target}, values);
    struct pprof_labels labels;
    pprof_labels_fill(writer, values, &labels);

    Pprof__Hop message = PPROF__HOP__INIT;
    message.previous = hops->numbers[ids->previous];
    message.kind = hop.kind;
    message.n_labels = labels.count;
    message.labels = labels.present;
    message.stack = hops->stacks->numbers[ids->stack];
    message.inferred = hop.is_inferred;
    message.total = hop.total;
    message.end = hop.end;
    Pprof__WallprofExtension extension = PPROF__WALLPROF_EXTENSION__INIT;
    extension.hop = &message;
    hops->numbers[chain] = ++hops->count;
    return pprof_put_extension_message(writer, &extension);
}

bool pprof_put_chain(struct hop_writer *hops, uint32_t chain)
{
    uint32_t missing[MAX_HOPS];
    size_t count = 0;
    for (; chain != NO_CHAIN && hops->numbers[chain] == 0;
         chain = chain_last_hop(hops->writer->profile, chain)->previous)
        missing[count++] = chain;
    while (count > 0)
        if (!put_hop(hops, missing[--count]))
            return false;
    return true;
}
