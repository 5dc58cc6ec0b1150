// Profiles with known shares, and their pages as the real writer makes them.
import {execFileSync} from 'node:child_process';

/** @typedef {string | [string, string, number]} Frame  A function, or one with its file and line. */
/** @typedef {{type: string, owner?: string, outside?: boolean, state?: string, stack?: Frame[]}} Lock */
/** @typedef {{kind: string, pool: string, inferred?: boolean, total?: number, stack?: Frame[]}} Hop */
/** @typedef {[number, number, number]} TickRange  Its first tick, its length, and the ticks spent in it. */
/**
 * @typedef {{pool: string, thread?: string, home?: string, state: string, idle?: boolean, lock?: Lock, stack: Frame[],
 *     inferred?: boolean, peer?: string, accepted?: boolean, hops?: Hop[], ticks: number | TickRange[]}} Sample
 *     The profile has a timeline if all have ranges.
 */
/**
 * @typedef {{first: number, task?: boolean, open?: boolean, unseen?: number, endpoint?: string, trace?: string, steps: Sample[]}} Request
 *     Its steps become samples too.
 */
/** @typedef {{deadlock?: boolean, first: number, end: number, threads: number, place: Omit<Sample, 'ticks'>}} Hang */
/** @typedef {{startS?: number, samples: Sample[], requests?: Request[], hangs?: Hang[]}} Recording */

/** @param {Frame[]} stack */
function stackFields(stack = []) {
    return [stack.length, ...stack.flatMap(frame => typeof frame === 'string' ? [frame, '', 0] : frame)];
}

/** @param {Omit<Sample, 'ticks'>} sample */
function placeFields({pool, thread, home, state, idle, inferred, peer, accepted, lock, hops = [], stack}) {
    const chain = hops.flatMap(hop => [hop.kind, hop.pool, hop.inferred ? 1 : 0, hop.total, ...stackFields(hop.stack)]);
    const held = lock || /** @type {Partial<Lock>} */ ({});
    return [hops.length, ...chain, pool, thread, home, state, idle ? 1 : 0, inferred ? 1 : 0, peer, accepted ? 1 : 0,
        held.type, held.owner, held.outside ? 1 : 0, held.state, ...stackFields(held.stack), ...stackFields(stack)];
}

/** @param {Recording} recording */
function recordingFields({startS = 0, samples, requests = [], hangs = []}) {
    return [
        startS,
        samples.length,
        ...samples.map(({ticks, ...place}) => [placeFields(place), Array.isArray(ticks) ? [ticks.length, ticks] : [0, ticks]]),
        requests.length,
        ...requests.map(({first, task, open, unseen, endpoint, trace, steps}) =>
            [first, task ? 1 : 0, open ? 1 : 0, unseen, endpoint, trace, steps.length, steps.map(step => [placeFields(step), step.ticks])]),
        hangs.length,
        ...hangs.map(({deadlock, first, end, threads, place}) => [deadlock ? 1 : 0, first, end, threads, placeFields(place)]),
    ].flat(4).map(field => `${field === undefined ? '-' : field}\0`).join('');
}

/** @param {string} name With its ending. */
export function pathOf(name) {
    return `${process.cwd()}/build/test-page/${name}`;
}

/** @param {string} name With its ending. @param {Recording[]} recordings @param {string[]} modes @returns {string} The file's path. */
export function makeFile(name, recordings, ...modes) {
    execFileSync('build/test-page/make-page', [pathOf(name), ...modes], {input: recordings.map(recordingFields).join('')});
    return pathOf(name);
}

/** @param {string} name @param {Sample[]} samples They cover 10 s at 10 ms. @param {string[]} modes */
export function makePage(name, samples, ...modes) {
    return makeFile(`${name}.html`, [{samples}], ...modes);
}

/** @param {string} name @param {Sample[]} before @param {Sample[]} after They cover 5 s at 20 ms. @param {number[]} requests */
export function makeDiffPage(name, before, after, ...requests) {
    return makeFile(`${name}.html`, [{samples: before}, {samples: after}], 'diff', ...requests.map(String));
}

/** @param {string[]} options @returns {string} What `wallprof report` prints. */
export function report(...options) {
    return execFileSync('build/wallprof', ['report', ...options],
        {encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'pipe']});
}

/** @param {number} seed @returns {(limit: number) => number} Whole numbers below the limit, the same in each run. */
export function randomFrom(seed) {
    return limit => (seed = seed * 48271 % 2147483647) % limit;
}

const RUN = 'java.lang.Thread.run';
const PARK = 'jdk.internal.misc.Unsafe.park';
const SERVLET = [RUN, 'org.apache.tomcat.util.net.SocketProcessorBase.run', 'org.apache.coyote.http11.Http11Processor.service',
    'org.apache.catalina.core.StandardHostValve.invoke', 'jakarta.servlet.http.HttpServlet.service'];

/**
 * 10,000 busy ticks, which are 10 threads on average, and 15,000 idle ones.
 * @type {Sample[]}
 */
export const SHOP = [
    {pool: 'http-*', state: 'waiting', ticks: 3000, stack: [...SERVLET, ['shop.Orders.load', 'Orders.java', 45], PARK]},
    {pool: 'http-*', state: 'running', ticks: 1000, stack: [...SERVLET, ['shop.Orders.load', 'Orders.java', 52]]},
    {pool: 'http-*', state: 'blocked', ticks: 2500, stack: [...SERVLET, 'shop.Stock.reserve'], lock: {
        type: 'shop.Inventory', owner: 'sched-*', outside: true, state: 'io', stack: [RUN, 'shop.Config.reload']}},
    {pool: 'http-*', state: 'io', ticks: 1400, stack: [...SERVLET, 'shop.Pay.charge', 'shop.Pay.charge', 'shop.Net.read']},
    {pool: 'http-*', state: 'running', ticks: 100, stack: [...SERVLET.slice(0, 3), 'shop.Log.access']},
    {pool: 'job-for-ann', home: 'report-*', state: 'waiting', ticks: 1500, stack: [RUN, 'shop.Report.build', PARK]},
    {pool: 'report-*', state: 'sleeping', ticks: 500, stack: [RUN, 'shop.Report.retry']},
    {pool: 'http-*', state: 'waiting', idle: true, ticks: 15000, stack: [RUN, 'shop.Workers.awaitTask', PARK]},
];

/**
 * A tree of that many nodes, over 5,000 methods: each stack leaves an earlier one at a random frame, and ends 40 to
 * 80 deep. Most stacks are seen a few times; the hottest are there in every bucket, with ticks that vary.
 * @param {number} nodes
 */
export function largeRandomTree(nodes) {
    const random = randomFrom(1);
    const states = ['running', 'waiting', 'blocked', 'io'];
    /** @type {Sample[]} */
    const samples = [];
    for (let made = 0; made < nodes;) {
        const earlier = samples.length > 0 ? samples[random(samples.length)].stack : [];
        const stack = earlier.slice(0, earlier.length - random(24));
        for (const depth = Math.max(40 + random(41), stack.length + 1); stack.length < Math.min(depth, 80) && made < nodes; made++) {
            const method = random(5000);
            stack.push([`com.example.service.part${method % 50}.Component${method % 500}.method${method}`, 'Component.java', made + 1]);
        }
        const hot = random(20) === 0;
        const ticks = Array.from({length: hot ? 100 : 1 + random(8)}, (_, i) =>
            /** @type {TickRange} */ (hot ? [10 * i, 10, 1 + random(20)] : [random(1000), 1, 1]));
        samples.push({pool: 'worker-*', state: states[random(states.length)], stack, ticks});
    }
    return samples;
}
