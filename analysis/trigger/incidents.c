#include "analysis/trigger/incidents.h"

#include "base/clock.h"

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

#define AFTER_NS (2 * NS_PER_S) /* from the window in which a symptom is found until its file */
#define FIRST_QUIET_NS (2 * NS_PER_MINUTE)
#define MAX_QUIET_NS NS_PER_HOUR
#define SPREADING_NS (5 * NS_PER_MINUTE) /* for so long an incident may grow and get further symptoms */
#define AFTERMATH_NS (30 * NS_PER_S)     /* for so long after its end, as while a queue is worked off */
#define ENDED_NS (3 * NS_PER_S)          /* longer than a window */

/* The time of the file that was written so many files ago, counted from 1. */
static int64_t earlier_file_ns(const struct incidents *incidents, uint64_t back)
{
    return incidents->file_ns[(incidents->files - back) % MAX_INCIDENTS_PER_HOUR];
}

static struct known_symptom *find_known(struct incidents *incidents, uint64_t key)
{
    for (size_t i = 0; i < incidents->known_count; i++)
        if (incidents->known[i].key == key)
            return &incidents->known[i];
    return NULL;
}

/* NULL if all entries are of recent symptoms. To replace one of those would make it fire again. */
static struct known_symptom *free_entry(struct incidents *incidents, int64_t now_ns)
{
    if (incidents->known_count < MAX_KNOWN_SYMPTOMS)
        return &incidents->known[incidents->known_count++];
    struct known_symptom *oldest = incidents->known;
    for (size_t i = 0; i < MAX_KNOWN_SYMPTOMS; i++)
        if (incidents->known[i].last_ns < oldest->last_ns)
            oldest = &incidents->known[i];
    return now_ns - oldest->last_ns > AFTERMATH_NS ? oldest : NULL;
}

static bool share_a_pool(const struct known_symptom *a, const struct known_symptom *b)
{
    if (a->pool == b->pool || a->pool == b->blocker || a->blocker == b->pool)
        return true;
    return a->blocker && a->blocker == b->blocker;
}

/* Finds a symptom in the same pool that has begun or ended lately. One that has stood for long, such as a
 * thread that is stuck for good, must not hide new incidents. A spike may, since its end looks like a spike
 * of the pool's usual work. */
static const struct known_symptom *find_related(const struct incidents *incidents,
                                                const struct known_symptom *symptom, int64_t now_ns)
{
    for (const struct known_symptom *other = incidents->known;
         other < incidents->known + incidents->known_count; other++) {
        int64_t absent_ns = now_ns - other->last_ns;
        if (other == symptom || absent_ns > AFTERMATH_NS || !share_a_pool(symptom, other))
            continue;
        bool is_first_spike =
            other->kind == TRIGGER_SPIKE && other->first_ns - other->incident_ns <= AFTERMATH_NS;
        if (now_ns - other->incident_ns <= SPREADING_NS || absent_ns > ENDED_NS || is_first_spike)
            return other;
    }
    return NULL;
}

/* Whether the latest file is recent, and shows how the symptom began. */
static bool is_in_latest_file(const struct incidents *incidents, const struct symptom *symptom,
                              int64_t now_ns)
{
    if (incidents->files == 0)
        return false;
    int64_t file_ns = earlier_file_ns(incidents, 1);
    return now_ns - file_ns <= AFTERMATH_NS && now_ns - symptom->age_ns < file_ns - NS_PER_S;
}

/* Makes a file pending, unless it would come so late that the present is no longer kept. */
static bool schedule_file(struct incidents *incidents, int64_t now_ns)
{
    if (incidents->due_ns)
        return true;
    int64_t due_ns = now_ns + earlier_of(AFTER_NS, incidents->keep_ns / 8);
    if (incidents->files > 0)
        due_ns = later_of(due_ns, earlier_file_ns(incidents, 1) + MIN_INCIDENT_GAP_S * NS_PER_S);
    if (incidents->files >= MAX_INCIDENTS_PER_HOUR)
        due_ns = later_of(due_ns, earlier_file_ns(incidents, MAX_INCIDENTS_PER_HOUR) + NS_PER_HOUR);
    if (due_ns - now_ns > later_of(incidents->keep_ns / 2, AFTER_NS))
        return false;
    incidents->due_ns = due_ns;
    return true;
}

/* A file must be pending. */
static enum incident_verdict fire(const struct incidents *incidents, struct known_symptom *known)
{
    known->lacks_file = false;
    known->files = incidents->files + 1;
    return INCIDENT_FIRES;
}

/* Whether a symptom that was seen before is still part of the same incident. */
static bool goes_on(const struct known_symptom *known, const struct symptom *symptom, int64_t now_ns)
{
    if (symptom->has_lasted)
        return true;
    if (now_ns - known->last_ns > known->quiet_ns)
        return false;
    return now_ns - known->first_ns <= SPREADING_NS || symptom->size < 2 * known->size;
}

static enum incident_verdict continue_incident(struct incidents *incidents, struct known_symptom *known,
                                               const struct symptom *symptom, int64_t now_ns)
{
    known->last_ns = now_ns;
    if (now_ns - known->first_ns <= SPREADING_NS && symptom->size > known->size)
        known->size = symptom->size;
    if (!known->lacks_file || !schedule_file(incidents, now_ns))
        return INCIDENT_KNOWN;
    return fire(incidents, known);
}

/* A symptom that keeps coming back must stay away for longer each time, or it would use up the limit. */
static int64_t next_quiet_ns(const struct known_symptom *known, int64_t now_ns)
{
    if (!known || now_ns - known->last_ns > 2 * MAX_QUIET_NS)
        return FIRST_QUIET_NS;
    return earlier_of(2 * known->quiet_ns, MAX_QUIET_NS);
}

/* Whether the symptom needs no file of its own, given a related one. A deadlock is never a mere consequence.
 * A late spike may be just the return of the usual work, and so must not inherit the claim to a file. */
static bool is_consequence(const struct known_symptom *symptom, const struct known_symptom *related)
{
    if (!related || symptom->kind == TRIGGER_DEADLOCK)
        return false;
    bool is_late_spike =
        symptom->kind == TRIGGER_SPIKE && symptom->first_ns - related->incident_ns > 2 * AFTERMATH_NS;
    return !related->lacks_file || is_late_spike;
}

static enum incident_verdict judge_new_symptom(struct incidents *incidents, struct known_symptom *known,
                                               const struct symptom *symptom, int64_t now_ns)
{
    if (symptom->has_lasted)
        return INCIDENT_KNOWN;
    if (incidents->due_ns)
        return fire(incidents, known);
    if (is_in_latest_file(incidents, symptom, now_ns)) {
        known->files = incidents->files;
        return INCIDENT_KNOWN;
    }
    const struct known_symptom *related = find_related(incidents, known, now_ns);
    if (is_consequence(known, related)) {
        known->incident_ns = related->incident_ns;
        if (symptom->kind != TRIGGER_SPIKE)
            known->files = related->files;
        return INCIDENT_KNOWN;
    }
    if (schedule_file(incidents, now_ns))
        return fire(incidents, known);
    known->lacks_file = true;
    if (related && related->lacks_file)
        return INCIDENT_KNOWN;
    incidents->left_out++;
    return INCIDENT_LEFT_OUT;
}

enum incident_verdict incidents_add(struct incidents *incidents, const struct symptom *symptom,
                                    int64_t now_ns)
{
    struct known_symptom *known = find_known(incidents, symptom->key);
    if (known && goes_on(known, symptom, now_ns))
        return continue_incident(incidents, known, symptom, now_ns);
    int64_t quiet_ns = next_quiet_ns(known, now_ns);
    if (!known)
        known = free_entry(incidents, now_ns);
    if (!known)
        return INCIDENT_KNOWN;
    *known = (struct known_symptom){
        .key = symptom->key,
        .kind = symptom->kind,
        .pool = key_with_text(1, symptom->pool),
        .blocker = symptom->blocker ? key_with_text(1, symptom->blocker) : 0,
        .first_ns = now_ns,
        .incident_ns = now_ns,
        .last_ns = now_ns,
        .quiet_ns = quiet_ns,
        .size = symptom->size,
    };
    return judge_new_symptom(incidents, known, symptom, now_ns);
}

void incidents_end_file(struct incidents *incidents, int64_t now_ns)
{
    incidents->file_ns[incidents->files++ % MAX_INCIDENTS_PER_HOUR] = now_ns;
    incidents->due_ns = 0;
}

bool incidents_is_kept(const struct incidents *incidents, uint64_t number, int64_t now_ns)
{
    int64_t max_age_ns = later_of(incidents->keep_ns - incidents->keep_ns / 4, ENDED_NS);
    for (size_t i = 0; i < incidents->known_count; i++)
        if (incidents->known[i].files == number + 1 && now_ns - incidents->known[i].last_ns <= max_age_ns)
            return true;
    return false;
}
