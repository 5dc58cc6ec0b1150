// The page's figures must equal those of `wallprof report` for the same window, pools and states. These tests run the page's
// modules without a browser, so that they can try many selections. linking.js checks that the page shows their results.
import assert from 'node:assert/strict';
import {readFileSync, readdirSync} from 'node:fs';
import {detailsOfCause} from '../../output/html/page/analysis/causes.js';
import {Profile} from '../../output/html/page/data/profile.js';
import {Model} from '../../output/html/page/model.js';
import {hangWhereText} from '../../output/html/page/summary/alerts.js';
import {Row, rowIds} from '../../output/html/page/summary/row.js';
import {callerText, siteText, whereText} from '../../output/html/page/summary/site_text.js';
import {readView} from '../../output/html/page/view.js';
import {makeFile, pathOf, randomFrom, report} from './pages.js';
import {SLOW_SERVER, randomServer} from './servers.js';

/** @typedef {import('../../output/html/page/analysis/findings.js').Findings} Findings */
/** @typedef {import('../../output/html/page/analysis/findings.js').CauseFindings} CauseFindings */
/** @typedef {import('../../output/html/page/analysis/owners.js').Owner} Owner */
/** @typedef {{from?: number, to?: number, pools?: string[], states?: string[]}} Choice */

const TOP = 12;

/**
 * Asserts that the report has all that the page has, with numbers equal to the report's nine digits or so.
 * @param {any} page @param {any} reported @param {string} path
 */
function assertAgrees(page, reported, path) {
    if (typeof page === 'number' && typeof reported === 'number') {
        assert.ok(Math.abs(page - reported) <= 1e-6 * Math.abs(reported), `${path}: the page has ${page}, the report ${reported}`);
    } else if (page && reported && typeof page === 'object') {
        if (Array.isArray(page))
            assert.equal(page.length, reported.length, `${path}: the page has ${page.length} rows, the report ${reported.length}`);
        for (const key of Object.keys(page))
            assertAgrees(page[key], reported[key], `${path}.${key}`);
    } else {
        assert.ok(page === reported, `${path}: the page has ${JSON.stringify(page)}, the report ${JSON.stringify(reported)}`);
    }
}

/** @param {CauseFindings} findings @param {number} ticks */
function threadsOf({selection}, ticks) {
    return selection.durationNs > 0 ? selection.threadsOf(ticks) : null;
}

/** @param {CauseFindings} findings @param {number} ticks */
function msOf({profile}, ticks) {
    return ticks * profile.intervalNs / 1e6;
}

/** @param {CauseFindings} findings @param {Owner} owner */
function ownerJson({profile}, owner) {
    return {pool: owner.pool, thread: owner.thread, has_other_pools: owner.leadTicks < owner.ticks, outside_filter: owner.outside,
        inferred: owner.inferred, in_cycle: owner.inCycle, state: profile.states[owner.state], peer: owner.peer,
        where: owner.site.method === null ? null : siteText(owner.site), caller: owner.caller && {where: callerText(owner.caller)}};
}

/**
 * The report keeps the largest hops only, so each level has as many as it does.
 * @param {CauseFindings} findings @param {Owner['samples']} samples @param {number} position @param {number} causeTicks
 * @param {any[]} reported @returns {object[]}
 */
function hopsJson(findings, samples, position, causeTicks, reported) {
    const owners = findings.owners.find(samples, position, position === 0 ? 3 : 100).slice(0, position === 0 ? 3 : reported.length);
    return owners.map((owner, i) => ({
        ...ownerJson(findings, owner), kind: owner.kind, cause_percent: 100 * owner.ticks / causeTicks,
        held: owner.total > 0 ? owner.held : null, held_of: owner.total > 0 ? owner.total : null,
        taken_in: owner.takenIn && {function: owner.takenIn.method, line: owner.takenIn.line || null},
        waits_for: hopsJson(findings, owner.samples, position + 1, causeTicks, reported[i] ? reported[i].waits_for : []),
    }));
}

/** @param {CauseFindings} findings @param {CauseFindings['causes'][number]} found @param {any} reported */
function causeJson(findings, found, reported = {waits_for: []}) {
    const cause = detailsOfCause(found, findings.profile);
    const partJson = (/** @type {{name: string, ticks: number}} */ {name, ticks}) => ({name, cause_percent: 100 * ticks / cause.ticks});
    return {
        where: whereText(cause, findings.profile.states), state: findings.profile.states[cause.key.state], lock: cause.key.lock,
        pool_count: cause.pools.length, pools: cause.pools.slice(0, 3).map(partJson), peers: cause.peers.slice(0, 3).map(partJson),
        callers: findings.callers.find(cause.samples)
            .map(caller => ({where: callerText(caller), cause_percent: 100 * caller.ticks / cause.ticks})),
        waits_for: hopsJson(findings, cause.samples, 0, cause.ticks, reported.waits_for),
    };
}

/** @param {CauseFindings} findings @param {any} reported */
function causesJson(findings, reported) {
    const sizeOf = (/** @type {number} */ ticks) =>
        ({samples: ticks, share_percent: 100 * ticks / findings.busyTicks, threads: threadsOf(findings, ticks)});
    return {
        causes: findings.causes.slice(0, TOP).map((cause, i) => {
            const waits = findings.singleWaits.get(cause.key);
            return {...sizeOf(cause.ticks), ...causeJson(findings, cause, reported.causes[i]), single_waits: !waits ? null :
                {count: waits.count, median_ms: msOf(findings, waits.medianTicks), longest_ms: msOf(findings, waits.longest.ticks)}};
        }),
        other_causes: {count: Math.max(findings.causes.length - TOP, 0)},
        root_causes: findings.roots.map(root =>
            ({...sizeOf(root.ticks), direct_threads: threadsOf(findings, root.directTicks), ...ownerJson(findings, root)})),
    };
}

/** @param {Findings} findings @param {Findings['pools'][number]} pool */
function poolJson(findings, pool) {
    const {limit, tasksPerS, length, maxLength, waitMs} = pool.queue;
    return {name: pool.name, threads: threadsOf(findings, pool.ticks), busy_threads: threadsOf(findings, pool.busyTicks),
        busy_percent: pool.isPartial ? null : 100 * pool.busyTicks / pool.ticks, saturated: pool.saturated, starved: pool.starved,
        cpu_wait_percent: pool.queuedShare === null ? null : 100 * pool.queuedShare,
        in_focus_threads: threadsOf(findings, pool.focusedBusyTicks), left_filter_threads: threadsOf(findings, pool.leftFilterTicks),
        maybe_idle_threads: threadsOf(findings, pool.maybeIdleTicks), inferred_idle_threads: threadsOf(findings, pool.inferredIdleTicks),
        thread_limit: limit, tasks_per_s: tasksPerS, queue_length: length, queue_max_length: maxLength, queue_wait_ms: waitMs};
}

/** @param {Findings} findings @param {string} key @param {import('../../output/html/page/analysis/distribution.js').Length} length */
function lengthJson(findings, key, {ticks, kind}) {
    return {[`${key}_ms`]: kind === 'unknown' ? null : msOf(findings, ticks), [`${key}_bound`]: /about|unknown/.test(kind) ? null : kind};
}

/** @param {Model} model @param {any} reported */
function requestsJson({findings, slowest}, reported) {
    const {latencies: {pools}, tails, selection} = findings;
    const latencyJson = (/** @type {typeof pools[number]} */ row) => ({pool: row.pool, endpoint: row.endpoint || null, count: row.count,
        per_s: row.perS, not_ended: row.open, background: row.isBackground, misses_short: row.missesShort,
        ...lengthJson(findings, 'median', row.percentile(0.5)), ...lengthJson(findings, 'p99', row.percentile(0.99)),
        ...lengthJson(findings, 'longest', row.percentile(1))});
    const endpoints = pools.flatMap(pool => pool.endpoints).map(latencyJson);
    return {
        pools: pools.slice(0, TOP).map(latencyJson),
        endpoints: reported.endpoints.map((/** @type {any} */ {pool, endpoint}) =>
            endpoints.find(row => row.pool === pool && row.endpoint === endpoint)),
        tails: tails.map(tail => ({endpoint: tail.latency.endpoint || null, over_ms: msOf(findings, tail.split.ticks),
            count: tail.split.slowCount, causes: tail.causes.map(cause => ({share_percent: 100 * cause.ticks / tail.slowTicks,
                others_share_percent: tail.knowsUsual ? 100 * cause.usualTicks / tail.usualTicks : null,
                where: whereText(detailsOfCause(cause, findings.profile), findings.profile.states)}))})),
        slowest: slowest.slice(0, TOP).map(({firstTick, length, parts}) => ({parts: parts.length,
            start_s: msOf(findings, firstTick - selection.ticks.first) / 1000, ...lengthJson(findings, 'duration', length)})),
    };
}

/** @param {Model} model @param {any} reported @returns {object} The page's findings, in the form of the report's JSON. */
function findingsJson(model, reported) {
    const {findings} = model;
    const {selection, pauses, throttling} = findings;
    const secondsOf = (/** @type {number} */ tick) => msOf(findings, tick - selection.ticks.first) / 1000;
    const hangJson = (/** @type {Findings['hangs'][number]} */ hang) => ({start_s: secondsOf(hang.firstTick), threads: hang.threads,
        duration_s: msOf(findings, hang.endTick - hang.firstTick) / 1000,
        members: hang.rows.map(row => ({thread: row.thread, where: hangWhereText(row), outside_filter: row.outside}))});
    return {
        recording: {samples: findings.ticks, idle_percent: findings.ticks > 0 ? 100 * findings.idleTicks / findings.ticks : null},
        ...causesJson(findings, reported),
        pools: findings.pools.slice(0, TOP).map(pool => poolJson(findings, pool)),
        deadlocks: findings.hangs.filter(hang => hang.isDeadlock).map(hangJson),
        stuck: findings.hangs.filter(hang => !hang.isDeadlock).map(hangJson),
        long_waits: findings.longWaits.map(hangJson),
        pauses: pauses.watchedNs === 0 ? null :
            {count: pauses.count, total_ms: pauses.totalNs / 1e6, longest_ms: pauses.longest ? pauses.longest.max / 1e6 : 0},
        throttling: throttling.periods === 0 ? null : {periods: throttling.periods, throttled_periods: throttling.throttled},
        spikes: findings.spikes.map((spike, i) => ({start_s: secondsOf(spike.when.first), until_end: spike.isOpen,
            duration_s: msOf(findings, spike.when.end - spike.when.first) / 1000, threads: spike.threads, usual_threads: spike.usualThreads,
            pause: spike.stall.pauses && {name: spike.stall.pauses.causes[0].name}, throttled: spike.stall.throttling !== null,
            cause: {share_percent: 100 * spike.cause.ticks / spike.ticks,
                ...causeJson(findings, spike.cause, (reported.spikes[i] || {}).cause)}})),
        requests: requestsJson(model, reported.requests),
    };
}

/** @param {string} file A profile. @param {string[]} options Of `report`. */
function profileInPage(file, ...options) {
    report(file, ...options, '-o', pathOf('agreement.html'));
    const [, json] = /id="profile">([^<]*)</.exec(readFileSync(pathOf('agreement.html'), 'utf8')) || [];
    return new Profile(JSON.parse(json));
}

/** @param {Profile} profile @param {string[][]} query */
function modelAt(profile, query) {
    return new Model(profile, readView(`#${new URLSearchParams(query)}`, profile));
}

/** @param {Profile} profile @param {string[]} source A file, and options. @param {Choice} choice @returns {any} The report. */
function assertSelectionAgrees(profile, source, {from, to, pools = [], states = []}) {
    const options = [...from === undefined ? [] : ['--from', `${from}s`, '--to', `${to}s`],
        ...pools.length > 0 ? ['--filter', `^(${pools.map(pool => `\\Q${pool}\\E`).join('|')})$`] : [],
        ...states.length > 0 ? ['--state', states.join()] : []];
    const reported = JSON.parse(report(...source, ...options, '--format', 'json', '--top', String(TOP)));
    const model = modelAt(profile, [...from === undefined ? [] : [['from', String(from)], ['to', String(to)]],
        ...pools.map(pool => ['pool', pool]), ...states.map(state => ['state', state])]);
    assertAgrees(findingsJson(model, reported), reported, `report ${[...source, ...options].join(' ')}`);
    return reported;
}

/**
 * Tries the whole of a file, and some random selections.
 * @param {string[]} source A file, and options. @param {number} count @param {Choice[]} extra
 * @returns {any[]} The reports.
 */
function assertFileAgrees(source, count, seed = 1, extra = []) {
    const profile = profileInPage(source[0], ...source.slice(1));
    const random = randomFrom(seed * 104729);
    const {times, labels, names, states} = profile;
    const some = (/** @type {string[]} */ values) => (random(2) ? [] : [...new Set(values)].filter(() => random(3) > 0));
    // The page chooses workers by their real pool, and --filter by their own names.
    const hasPlainNames = profile.samples.every(sample => sample.labels.thread === undefined && !(sample.traits & 8));
    return [{}, ...extra, ...Array.from({length: count}, () => {
        const first = times ? random(times.buckets - 1) : 0;
        const window = times && random(4) > 0 &&
            {from: times.nsUpTo(first) / 1e9, to: times.nsUpTo(first + 1 + random(times.buckets - first - 1)) / 1e9};
        const samples = times && window ? modelAt(profile, Object.entries(window).map(([key, s]) => [key, String(s)])).selection.samples :
            profile.samples;
        return {...window, pools: hasPlainNames ? some(samples.map(sample => names[sample.labels.pool])) : [],
            states: some(labels.filter(({state}) => state > 0).map(({state}) => states[state]))};
    })].map(choice => assertSelectionAgrees(profile, source, choice));
}

export async function figuresEqualTheReportsForAnySelection() {
    const reports = [1, 2, 3].flatMap(seed => {
        const file = makeFile('random.pb.gz', [randomServer(seed)], 'queue', 'pauses');
        return assertFileAgrees([file, ...[[], ['--busy'], ['--ignore', 'Socket|Pattern']][seed - 1]], 8, seed, [{from: 4, to: 6}]);
    });
    for (const key of ['spikes', 'deadlocks', 'stuck', 'long_waits', 'root_causes'])
        assert.ok(reports.slice(1).some(each => each[key].length > 0), `no report has ${key}`);
    assert.ok(reports.some(each => each.requests.tails.length > 0));
    assert.ok(reports.some(each => each.pools.some((/** @type {any} */ pool) => pool.saturated && pool.queue_length > 0)));
}

export async function aTaskThatFillsAWindowCountsAsInTheReport() {
    const task = (/** @type {number} */ first, /** @type {number} */ ticks) =>
        ({first, task: true, open: first + ticks === 1000, steps: [{pool: 'work-*', state: 'io', stack: ['shop.Db.query'], ticks}]});
    const long = [task(0, 1000), task(600, 400)];
    const usual = Array.from({length: 50}, (_, i) => task(10 * i, 20));
    for (const requests of [long, [...long, ...usual, ...SLOW_SERVER.requests || []]]) {
        const file = makeFile('long.pb.gz', [{samples: [], requests}]);
        const [, reported] = assertFileAgrees([file], 2, 1, [{from: 7, to: 9}]);
        const pool = reported.requests.pools.find((/** @type {any} */ each) => each.pool === 'work-*');
        assert.deepEqual([pool.count, pool.endless, pool.background], [1, 1, false]);
        assertFileAgrees([file, '--from', '7s'], 0);
    }
}

export async function figuresEqualTheReportsForRealRecordings() {
    const files = readdirSync('tests/cli/files').filter((/** @type {string} */ name) => name.endsWith('.pb.gz'));
    assert.ok(files.length > 0);
    for (const name of files)
        assertFileAgrees([`tests/cli/files/${name}`], 2);
}

export async function causesOfChosenRequestsEqualTheReports() {
    const file = makeFile('slow.pb.gz', [SLOW_SERVER]);
    const profile = profileInPage(file);
    const [orders] = modelAt(profile, []).findings.latencies.pools[0].endpoints;
    const choices = [{query: [['over-ms', '400']], options: ['--slower-than', '400ms']},
        {query: [['endpoint', orders.id]], options: ['--label', 'endpoint=orders']}];
    for (const {query, options} of choices) {
        const reported = JSON.parse(report(file, ...options, '--format', 'json'));
        const {causes} = causesJson(modelAt(profile, query).narrowed, reported);
        assert.equal(causes.length, 3);
        causes.forEach(cause => Reflect.deleteProperty(cause, 'single_waits')); // the page shows none for chosen requests
        assertAgrees(causes, reported.causes, options.join(' '));
    }
}

export async function eachRowSelectsExactlyItsOwnTime() {
    const {findings} = modelAt(profileInPage(makeFile('random.pb.gz', [randomServer(4)])), [['from', '2'], ['to', '7']]);
    const check = (/** @type {string} */ id, /** @type {number} */ ticks) =>
        assert.equal(new Row(findings.owners.takers, id).filter(findings.busy).reduce((sum, sample) => sum + sample.ticks, 0), ticks, id);
    /** @type {(id: string, samples: Owner['samples'], position: number) => void} */
    const checkHops = (id, samples, position) => findings.owners.find(samples, position, 100).forEach((owner, _, owners) => {
        check(`${id}.${rowIds.owner(owner, owners)}`, owner.ticks);
        checkHops(`${id}.${rowIds.owner(owner, owners)}`, owner.samples, position + 1);
    });
    for (const cause of findings.causes) {
        check(rowIds.cause(cause.key), cause.ticks);
        checkHops(rowIds.cause(cause.key), cause.samples, 0);
        findings.callers.find(cause.samples).forEach(caller => check(`${rowIds.cause(cause.key)}.${rowIds.caller(caller)}`, caller.ticks));
    }
    findings.roots.forEach(root => check(rowIds.owner(root, findings.roots), root.ticks));
    assert.ok(findings.causes.length > 20 && findings.roots.length > 5);
}
