/* Groups symptoms into incidents, so that each incident gets one file, and limits the rate of those files.
 * Times are on any one clock that does not jump. */
#pragma once

#include "analysis/trigger/symptom.h"

/* The manual has these numbers too. */
enum { MAX_INCIDENTS_PER_HOUR = 10, MIN_INCIDENT_GAP_S = 30 };

enum { MAX_KNOWN_SYMPTOMS = 256 };

struct known_symptom {
    uint64_t key;
    enum trigger_kind kind;
    uint64_t pool, blocker;    /* hashes; 0 for none */
    int64_t first_ns, last_ns; /* when it was seen first in its latest incident, and last */
    int64_t quiet_ns;          /* it is part of that incident until it has been absent for so long */
    double size;               /* the largest at the start of that incident */
    int64_t incident_ns;       /* when the first symptom of that incident was seen */
    uint64_t files;            /* the number of the file of that incident, plus 1; 0 for none */
    bool lacks_file;           /* the limit on the rate has kept it from getting one */
};

/* Starts zeroed but for keep_ns. */
struct incidents {
    int64_t keep_ns; /* how much a file holds */
    int64_t due_ns;  /* when the next file is to be written; 0 if none is pending */
    uint64_t files;
    uint64_t left_out;                       /* incidents that the limit has kept from getting a file */
    int64_t file_ns[MAX_INCIDENTS_PER_HOUR]; /* of the latest files, by their number modulo this size */
    size_t known_count;
    struct known_symptom known[MAX_KNOWN_SYMPTOMS];
};

enum incident_verdict {
    INCIDENT_KNOWN,    /* the symptom is part of an earlier incident */
    INCIDENT_FIRES,    /* it is a reason for the file that is pending now */
    INCIDENT_LEFT_OUT, /* it is new, but the limit allows no file in time; it fires later if it lasts */
};

/* now_ns is above 0, and the same for all symptoms of a window. */
enum incident_verdict incidents_add(struct incidents *incidents, const struct symptom *symptom,
                                    int64_t now_ns);

/* Call it when the pending file has been written, or could not be. */
void incidents_end_file(struct incidents *incidents, int64_t now_ns);

/* Whether a file that was written now would still show the incident of the file with that number, from 0. */
bool incidents_is_kept(const struct incidents *incidents, uint64_t number, int64_t now_ns);
