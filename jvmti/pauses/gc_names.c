#include "jvmti/pauses/gc_names.h"

#include <stdio.h>
#include <string.h>

#include "jvmti/hotspot/perf_data.h"
#include "jvmti/hotspot/vm_structs.h"

/* The JVM counts its pauses by "collector". Serial, Parallel, G1 and CMS all number them alike. */
enum { YOUNG, FULL, CONCURRENT, COLLECTORS };

static struct collector {
    const char *kind;
    const volatile int64_t *invocations; /* or NULL */
    int64_t seen_invocations;
} collectors[COLLECTORS];

static const char *only_kind; /* for a collector whose counters do not tell the kinds apart; or NULL */
static const char *cause, *last_cause;

static const char *find_only_kind(void)
{
    if (vm_flag_state("UseZGC") == FLAG_ON)
        return "ZGC";
    if (vm_flag_state("UseShenandoahGC") == FLAG_ON)
        return "Shenandoah GC";
    return NULL;
}

void gc_names_prepare(void)
{
    bool is_cms = vm_flag_state("UseConcMarkSweepGC") == FLAG_ON;
    collectors[YOUNG].kind = "young GC";
    collectors[FULL].kind = is_cms ? "old GC" : "full GC"; /* CMS may count its remarks there too */
    collectors[CONCURRENT].kind = is_cms ? "GC mark or remark" : "GC remark or cleanup";
    for (int i = 0; i < COLLECTORS; i++) {
        char counter[64];
        snprintf(counter, sizeof counter, "sun.gc.collector.%d.invocations", i);
        collectors[i].invocations = perf_data_number(counter);
        collectors[i].seen_invocations = collectors[i].invocations ? *collectors[i].invocations : 0;
    }
    only_kind = find_only_kind();
    cause = perf_data_text("sun.gc.cause");
    last_cause = perf_data_text("sun.gc.lastCause");
}

/* Whether the collector has run since the previous call. */
static bool has_run(struct collector *collector)
{
    if (!collector->invocations || *collector->invocations == collector->seen_invocations)
        return false;
    collector->seen_invocations = *collector->invocations;
    return true;
}

/* Some collectors reset the cause before they send the event. */
static void name_with_cause(char name[GC_NAME_BYTES], const char *kind)
{
    const char *reason = cause && strcmp(cause, "No GC") == 0 ? last_cause : cause;
    if (reason && *reason)
        snprintf(name, GC_NAME_BYTES, "%s (%.50s)", kind, reason);
    else
        snprintf(name, GC_NAME_BYTES, "%s", kind);
}

void gc_name_latest(char name[GC_NAME_BYTES])
{
    bool is_young = has_run(&collectors[YOUNG]);
    bool is_full = has_run(&collectors[FULL]);
    bool is_concurrent = has_run(&collectors[CONCURRENT]);
    /* A concurrent cycle gets no cause, since the counter may hold that of another collection. */
    if (only_kind)
        snprintf(name, GC_NAME_BYTES, "%s", only_kind);
    else if (is_full)
        name_with_cause(name, collectors[FULL].kind);
    else if (is_young)
        name_with_cause(name, collectors[YOUNG].kind);
    else
        snprintf(name, GC_NAME_BYTES, "%s", is_concurrent ? collectors[CONCURRENT].kind : "GC");
}
