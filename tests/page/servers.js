// Recordings of made-up servers, with all that a summary can show.
import {randomFrom} from './pages.js';

/** @typedef {import('./pages.js').Frame} Frame */
/** @typedef {import('./pages.js').Sample} Sample */
/** @typedef {import('./pages.js').Request} Request */

const WORKER = ['java.lang.Thread.run', 'java.util.concurrent.ThreadPoolExecutor.runWorker'];
const PARK = ['java.util.concurrent.locks.LockSupport.park', 'jdk.internal.misc.Unsafe.park'];
const SOCKET_READ = ['java.net.Socket$SocketInputStream.read', 'sun.nio.ch.NioSocketImpl.read', 'sun.nio.ch.SocketDispatcher.read0'];

/** @param {string} name @param {number} line @returns {Frame} */
const at = (name, line) => [`shop.${name}`, `${name.split(/[.$]/)[0]}.java`, line];

/** @param {string} thread @param {string} state @param {number} ticks @param {Frame[]} frames @returns {Sample} */
const step = (thread, state, ticks, ...frames) =>
    ({pool: thread.replace(/\d+$/, '*'), thread, state, ticks, stack: [...WORKER, at('Shop.handle', 10), ...frames]});

/**
 * 10 s of a server with 4 workers. Each starts a request every 200 ms: GET /orders for 30 ms on two of them, and GET /items
 * for 10 ms on the others. Two more of GET /orders are slow: at 3 s for 1 s, and at 7 s for 500 ms.
 * @type {import('./pages.js').Recording}
 */
export const SLOW_SERVER = {
    samples: [{pool: 'web-*', state: 'waiting', idle: true, stack: [...WORKER, ...PARK], ticks: [[0, 1000, 4000]]}],
    requests: [
        ...Array.from({length: 200}, (_, i) => {
            const [thread, first] = [`web-${i % 4}`, 20 * (i >> 2)];
            if (i % 4 >= 2)
                return {first, endpoint: 'GET /items', steps: [step(thread, 'running', 1, at('Items.list', 5))]};
            return {first, endpoint: 'GET /orders', steps: [step(thread, 'running', 1, at('Orders.parse', 20)),
                {...step(thread, 'io', 2, at('Orders.query', 45), ...SOCKET_READ), peer: 'db:5432'}]};
        }),
        ...[[300, 90], [700, 40]].map(([first, ticks]) => ({first, endpoint: 'GET /orders', trace: `trace-${first}`, steps: [
            step('web-4', 'running', 2, at('Orders.parse', 20)),
            {...step('web-4', 'blocked', ticks, at('Cache.get', 88)),
                lock: {type: 'shop.Shop$Config', owner: 'sched-*', state: 'sleeping', stack: [at('Cache.refill', 12)]}},
            {...step('web-4', 'io', 8, at('Orders.query', 45), ...SOCKET_READ), peer: 'db:5432'}]})),
    ],
};

/**
 * A random place: a few callers, one of several ways to wait, and the threads that are waited for.
 * @param {(limit: number) => number} random @returns {Omit<Sample, 'ticks'>}
 */
function randomPlace(random) {
    const pick = (/** @type {string[]} */ values) => values[Math.min(random(values.length), random(values.length))];
    const frame = () => at(pick(['Orders.load', 'Db.query', 'Db.retry', 'Cart$$SpringCGLIB$$0.add', 'Util.call']), 10 + random(2));
    const stack = () => [...WORKER, ...Array.from({length: 1 + random(4)}, frame)];
    const pool = pick(['web-*', 'batch-*', 'mail-*', 'tenant-a', 'tenant-b']);
    const hop = () => {
        const kind = pick(['task', 'lock', 'connection', 'thread', 'reader']);
        return {kind, pool: pick(['pricing-*', 'sched-*', 'cron-*']), inferred: random(9) === 0,
            total: ['connection', 'reader'].includes(kind) ? 4 : 0, stack: stack()};
    };
    const lock = () => ({type: pick(['shop.Inventory', 'java.util.concurrent.locks.ReentrantLock$NonfairSync']),
        owner: random(8) > 0 ? pick(['sched-*', 'cron-*']) : undefined});
    const kinds = [
        () => ({state: 'running', stack: [...stack(), ...random(3) ? [] : [pick(['java.util.regex.Pattern.compile', '[no debug data]'])]]}),
        () => ({state: 'io', stack: [...stack(), ...SOCKET_READ], peer: pick(['db:5432', 'cache:6379', 'mail:25', 'auth:443'])}),
        () => ({state: 'waiting', stack: [...stack(), 'java.util.concurrent.FutureTask.get', ...PARK],
            hops: [...Array.from({length: 1 + random(3)}, hop), ...random(5) ? [] : [{kind: 'queued', pool: 'mail-*'}]]}),
        () => {
            const held = lock();
            const where = held.owner && {state: pick(['io', 'running']), outside: random(6) === 0, stack: stack()};
            return {state: 'blocked', stack: stack(), lock: {...held, ...where}};
        },
        () => ({state: 'sleeping', stack: [...WORKER, 'org.apache.mq.Broker.send', at('Audit.send', 3), 'org.apache.mq.Queue.send']}),
        () => ({state: 'waiting', idle: true, inferred: pool === 'mail-*', stack: [...WORKER, ...PARK]}),
    ];
    return {pool, ...kinds[random(kinds.length)]()};
}

/** @param {number} seed @returns {import('./pages.js').Recording} Steady load with a few stalls, requests and hangs. */
export function randomServer(seed) {
    const random = randomFrom(seed * 7919);
    const busyPlace = () => {
        let place = randomPlace(random);
        while (place.idle)
            place = randomPlace(random);
        return place;
    };
    /** @type {(first: number, buckets: number, most: number) => import('./pages.js').TickRange[]} */
    const levels = (first, buckets, most) => Array.from({length: buckets}, (_, i) => [10 * (first + i), 10, 1 + most - random(most / 2)]);
    const steady = Array.from({length: 150}, () => ({...randomPlace(random), ticks: levels(0, 100, 2 + 2 * random(3))}));
    const stalls = Array.from({length: 5}, () => ({...busyPlace(), ticks: levels(5 + random(80), 4 + random(10), 100 + 2 * random(300))}));
    const places = Array.from({length: 6}, busyPlace);
    const requests = Array.from({length: 300}, (_, i) => {
        const [task, isSlow, open] = [random(4) === 0, random(25) === 0, i % 100 === 0];
        const lengths = Array.from({length: 1 + random(3)}, () => 1 + random(isSlow ? 60 : 3));
        const steps = lengths.map(ticks => ({...places[random(isSlow ? 6 : 4)], pool: task ? 'batch-*' : 'web-*', thread: undefined,
            ticks}));
        const first = open ? 1000 - lengths.reduce((a, b) => a + b) : random(800);
        return {first, task, open, unseen: random(3), endpoint: ['GET /a', 'GET /b', undefined][random(3)], steps,
            trace: random(3) ? undefined : `trace-${random(60)}`};
    });
    const hangs = Array.from({length: 5}, (_, i) =>
        ({deadlock: i === 0, first: random(400), end: 500 + random(500), threads: 1 + random(4),
            place: {...busyPlace(), thread: `t-${i}`}}));
    const service = {first: 0, end: 1000, threads: 1, place: {pool: 'mail-*', thread: 'mail-1', state: 'waiting', stack: PARK}};
    return {samples: [...steady, ...stalls], requests, hangs: [...hangs, service]};
}

const FILTERS = ['java.lang.Thread.run', ...['one', 'two', 'three', 'four'].map(name => `org.apache.${name}.Filter.call`)];
/** @type {Omit<Sample, 'ticks'>} */
const MAIL_WAIT = {pool: 'mail-*', state: 'waiting', stack: [at('Mail.send', 7), ...PARK],
    hops: [{kind: 'task', pool: 'pricing-*', stack: [at('Prices.load', 77)]},
        {kind: 'connection', pool: 'sched-*', total: 4, stack: [at('Export.run', 20)]}]};

/**
 * 3 threads run throughout. 20 more are blocked from 4 s to 5 s, and 2 wait at the end of a chain from 2 s to 7 s.
 * @type {import('./pages.js').Recording}
 */
export const INCIDENT = {
    samples: [
        {pool: 'web-*', state: 'running', stack: [...FILTERS, at('Price.of', 3)], ticks: [[0, 1000, 3000]]},
        {pool: 'web-*', state: 'blocked', stack: [...FILTERS, at('Stock.reserve', 55)], ticks: [[400, 100, 2000]],
            lock: {type: 'shop.Inventory', owner: 'cron-*', state: 'sleeping', stack: [at('Config.reload', 80)]}},
        {...MAIL_WAIT, ticks: [[200, 500, 1000]]},
        {pool: 'web-*', state: 'waiting', idle: true, stack: [...FILTERS, ...PARK], ticks: [[0, 400, 8000], [500, 500, 10000]]},
    ],
    hangs: [{deadlock: true, first: 200, end: 700, threads: 2, place: {...MAIL_WAIT, thread: 'mail-1'}}],
};

/** An expression for all that a view decides, as the user can read it. */
export const STATE_OF_PAGE = `({
    hash: location.hash.slice(1) && location.hash,
    texts: ['summary', 'window', 'shown', 'matched', 'narrowing', 'pools', 'states'].map(id => document.getElementById(id).textContent),
    fields: [...document.querySelectorAll('input')].map(field => field.type === 'checkbox' ? field.checked : field.value),
    pressed: [...document.querySelectorAll('[aria-pressed]')].map(button => button.getAttribute('aria-pressed')),
})`;
