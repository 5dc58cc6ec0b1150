/* A simulated server, whose windows go through the detector and the incidents as the agent's do. A task first
 * runs, then takes a lock, and then waits for a database. */
#pragma once

#include "analysis/trigger/detector.h"
#include "analysis/trigger/incidents.h"

enum { MODEL_POOLS = 16, MODEL_THREADS = 200, MODEL_FILES = 64 };

enum model_place { AT_COMPUTE, AT_LOCK, AT_DATABASE, MODEL_PLACES };

/* A test may change the first group of members between calls of model_run. */
struct model_pool {
    const char *name; /* NULL ends the list */
    int threads;
    double tasks_per_s; /* they arrive at random */
    int clients;        /* or else so many tasks are always there */
    double compute_s;   /* the means of random times */
    double database_s;
    double slow_share; /* of the database's answers, which take slow_s instead */
    double slow_s;
    bool has_fixed_times;
    bool has_no_executor; /* so only its finished requests are known */
    bool is_stalled[MODEL_PLACES];
    int queued;

    int busy;
    struct model_task {
        enum model_place place;
        double left_s;
    } tasks[MODEL_THREADS];
};

struct model {
    struct model_pool pools[MODEL_POOLS];
    double paused_until_s;
    void (*each_tick)(struct model *model); /* may be NULL */

    double now_s;
    uint64_t seed, draws;
    struct detector *detector;
    struct incidents incidents;
    size_t file_count;
    struct model_file {
        double time_s;
        char reason[300]; /* the first */
    } files[MODEL_FILES];
};

/* All triggers on pools are set. */
struct model *model_new(uint64_t seed, size_t history_bytes);
void model_free(struct model *model);

/* Runs whole windows of 2 s. */
void model_run(struct model *model, double seconds);

double model_random(struct model *model); /* from 0 to 1 */

/* Whether this tick is the first of a period, which begins at offset_s. */
bool model_is_at(const struct model *model, double period_s, double offset_s);
