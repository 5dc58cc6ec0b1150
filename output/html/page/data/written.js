// The JSON that output/html/ writes into the page. A number that stands for a text is an index into `names`, and one
// for a state into `states`. "Plus 1" means that 0 stands for none.

/** The bits of a sample's traits; see output/html/samples.c. */
export const TRAIT = {waitsForWork: 1, mayBeIdle: 2, finiteTask: 4, taskName: 8, noStack: 16};
/** The best three of enum frame_origin. */
export const ORIGIN = {library: 5, host: 6, application: 7};
/** The bits of enum call_site_flag. */
export const SITE_FLAG = {native: 1, nativeCallee: 2, truncated: 4, deepCallee: 8};
/** The bits of enum request_flag and enum latency_flag. */
export const REQUEST_FLAG = {open: 1, mayBeOlder: 2, coarse: 4, countsUnseen: 8, beganLate: 32, ofServingPool: 64};
export const LATENCY_FLAG = {open: 1, estimate: 2, countsUnseen: 4, beganLate: 8};

/**
 * @typedef {object} Hop  One step of a chain of waits: what is waited for, and who has it. See profile/wait/hop.h.
 * @property {number} previous  The index in `hops` of the hop before, plus 1.
 * @property {'lock' | 'task' | 'thread' | 'queued' | 'connection' | 'reader'} kind
 * @property {number} type
 * @property {number} pool
 * @property {number} [thread]
 * @property {number} [peer]
 * @property {number} [takenIn]  The function that took the lock, if the agent found it.
 * @property {boolean} outside  The thread does not match the filter.
 * @property {boolean} [inferred]
 * @property {boolean} [inCycle]
 * @property {boolean} [atLimit]
 * @property {number} [total]
 * @property {number} state
 * @property {number} stack
 */

/** @typedef {{side: number, ownerStack: number, chain?: number, values: Record<string, number>}} WrittenLabels */

/**
 * @typedef {object} Recording
 * @property {number} intervalNs
 * @property {number} durationNs
 * @property {number} startUnixMs
 * @property {number} matchedThreads
 * @property {number} jvmThreads  0 if it is not known.
 * @property {number} maxWeight
 * @property {boolean} statesLeftOut
 * @property {boolean} hasFocus
 * @property {boolean} isOfRequests  Its samples were made from some requests, as by --slower-than.
 * @property {string[]} triggers  Why the agent wrote the file by itself.
 * @property {{afterNs: number, lengthNs: number}[]} [gaps]  The clock time that merging cut out, from the start.
 */

/**
 * @typedef {object} WrittenSites  A site is three numbers: its callee plus 1, its I/O operation plus 1, and its flags.
 *     A sample has its own site, and then one for each hop. If it has a lock or a hop, each site is followed by the
 *     position of the frame that would have asked for a lock: 1 for the leaf, 0 for none.
 * @property {number[]} samples
 * @property {number[]} [hangs]  A site for each row of each hang.
 * @property {number[][]} [requests]  For each request, its steps as samples.
 * @property {number[][]} [waits]
 */

/**
 * @typedef {object} WrittenTimeline
 * @property {number} bucketTicks
 * @property {number} buckets
 * @property {number[]} runs  For each sample, its number of runs and then three numbers for each run: the buckets since
 *     the previous run ended, its own buckets, and the ticks in each bucket.
 */

/**
 * @typedef {object} WrittenComparison
 * @property {'threads' | 'ms' | 'percent'} unit
 * @property {boolean} withIdle
 * @property {{name: string, numerator: number, denominator: number}[]} sides  The fraction is the value of one tick.
 */

/** @typedef {{name: number, filteredOutTicks: number, leftFilterTicks: number, ranNs: number, queuedNs: number, evidence: number}} Facts */

/**
 * @typedef {object} WrittenHangRow  See profile/wait/hangs.h.
 * @property {string} thread
 * @property {string} pool
 * @property {string | null} lock
 * @property {string | null} owner
 * @property {string | null} peer
 * @property {number} threads
 * @property {number} stack
 * @property {number} state
 * @property {'lock' | 'task' | 'thread' | 'queue' | 'connection' | 'cycle' | null} awaits
 * @property {boolean} outside
 * @property {boolean} inferred
 */

/**
 * @typedef {object} WrittenHang
 * @property {boolean} isDeadlock
 * @property {number} firstTick
 * @property {number} endTick
 * @property {boolean} mayBeOlder
 * @property {boolean} isOpen
 * @property {boolean} mayHaveMore
 * @property {boolean} isMeantToEnd
 * @property {boolean} isOfOnePool
 * @property {number} threads
 * @property {number} heldUp
 * @property {WrittenHangRow[]} rows
 */

/**
 * @typedef {object} WrittenRequest  See profile/request/request.h.
 * @property {number} firstTick
 * @property {number} ticks
 * @property {number} unseen
 * @property {number} source
 * @property {number} weight
 * @property {string} boundary
 * @property {number} flags
 * @property {number} pool
 * @property {string} [thread]
 * @property {string} [endpoint]
 * @property {string} [traceId]
 * @property {string} [spanId]
 * @property {string} [context]
 * @property {number[]} steps  Three numbers for each: its index in `labels`, its stack and its ticks.
 */

/**
 * @typedef {object} LatencyRow  See profile/request/latency.h.
 * @property {number} pool
 * @property {string} [endpoint]
 * @property {string} boundary
 * @property {number} flags
 * @property {number} count
 * @property {number} ticks
 * @property {number} maxTicks
 * @property {number} unseen
 */

/**
 * @typedef {object} Written
 * @property {string} summary  As text, of the whole file.
 * @property {Recording[]} recordings  Indexed by side: one recording, or before and after.
 * @property {WrittenSites[]} sites  Likewise.
 * @property {string[]} states
 * @property {string[]} names
 * @property {number[]} frames  Four numbers for each frame: function, file, line and origin.
 * @property {number[]} stacks  Two numbers for each stack: the distance back to its caller's id, and its leaf frame plus 1,
 *     or 0 for the first use of the next frame. The list starts at stack 1, since 0 is the empty stack.
 * @property {Record<string, 'text' | 'state' | 'flag'>} labelTypes  By key, from the table in profile/labels.c.
 * @property {WrittenLabels[]} labels  Their values are by key, and `chain` is as Hop.previous.
 * @property {Hop[]} hops
 * @property {number[]} samples  Four numbers for each sample: its index in `labels`, its stack, its ticks and its traits.
 * @property {number[][]} stackless  The samples whose stacks `busy` or a focus left out. Each has its index in
 *     `labels`, its ticks, its traits, and then its runs.
 * @property {WrittenComparison} [comparison]  With it, all below are missing.
 * @property {WrittenTimeline} [timeline]
 * @property {number[]} [figures]  Six numbers for each: its key, first tick, length in ticks, count, sum and maximum.
 * @property {number[]} [figureKeys]  Three numbers for each: its name, its detail plus 1, and its pool plus 1.
 * @property {Facts[]} [pools]
 * @property {WrittenHang[]} [hangs]
 * @property {WrittenRequest[]} [requests]
 * @property {WrittenRequest[]} [waits]
 * @property {LatencyRow[]} [latency]
 */
