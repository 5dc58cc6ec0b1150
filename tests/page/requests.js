// Endpoints, the histogram, single requests and the lanes, on the page of SLOW_SERVER.
import assert from 'node:assert/strict';
import {makeFile, makePage} from './pages.js';
import {SLOW_SERVER, STATE_OF_PAGE} from './servers.js';

/** @typedef {import('./tab.js').Tab} Tab */

const slow = makeFile('slow.html', [SLOW_SERVER]);

/** @param {Tab} tab */
export async function aSlowTailLeadsToItsRequests(tab) {
    await tab.open(slow);
    assert.ok((await tab.text('alerts')).includes('SLOW 2% of GET /orders took over 400 ms 87% of their time blocked ' +
        'Cache.get:88 on Shop$Config, where the others were never seen held by sched-* in Cache.refill:12'));
    await tab.click('SLOW', {within: 'alerts'});
    assert.equal(await tab.text('narrowing'), 'Only GET /orders ✕ requests over 400 ms ✕');
    assert.match(await tab.text('causes'), /place 86.7% 0.1 blocked Cache.get:88/);
    assert.match(await tab.text('shown'), /^1.5 s/);
    assert.match(await tab.hoverTime(0.335), /, 1.0 of them in the graph/);
    assert.match(await tab.hoverTime(0.505), /, 0.0 of them in the graph/);
}

/** @param {Tab} tab */
export async function anEndpointNarrowsCausesHistogramAndGraph(tab) {
    await tab.open(slow);
    assert.match(await tab.text('latency'), / 10 30 ms 500 ms 1 s GET \/orders 10 <20 ms <20 ms <20 ms GET \/items$/);
    await tab.click('GET /items', {within: 'latency'});
    assert.equal(await tab.text('histogram-title'), 'Latency of GET /items');
    assert.match(await tab.text('causes'), /place 100.0% 0.1 running Items.list:5 from Shop.handle:10$/);
    assert.match(await tab.text('shown'), /^1 s/);
    await tab.click('GET /items', {within: 'narrowing'});
    await tab.drag(0.605, 0.795);
    assert.match(await tab.text('latency'), / 500 ms GET \/orders/);
    assert.doesNotMatch(await tab.text('slowest'), /1 s 3 s/);
}

/** @param {Tab} tab */
export async function theHistogramChoosesLengths(tab) {
    await tab.open(slow);
    assert.match(await tab.hoverTime(2.5 / 13, 'bins'), /^over 20 ms and up to 30 ms 100, or 49.5% of these requests/);
    await tab.drag(1.5 / 13, 3.5 / 13, 'bins');
    assert.equal(await tab.text('narrowing'), 'Only requests over 10 ms and up to 50 ms ✕');
    assert.match(await tab.text('causes'), /place 66.7% 0.2 io Orders.query:45 > socket read db:5432/);
    await tab.drag(0.99, 0.99, 'bins');
    assert.match(await tab.text('slowest'), /request 1 s 3 s GET \/orders 90% of it in Cache.get:88 on Shop\$Config$/);
    await tab.press('ArrowLeft', 'ArrowLeft');
    assert.match(await tab.text('shown'), /^1.5 s/);
}

/** @param {Tab} tab */
export async function aRequestShowsItsOwnSequence(tab) {
    await tab.open(slow);
    await tab.click('500 ms', {within: 'slowest'});
    assert.equal(await tab.text('sequence'), 'GET /orders took 500 ms Close ' +
        'began at 7 s (22:13:27.0 UTC) · thread web-4 · trace trace-700 ' +
        '+0 ms 20 ms running Orders.parse:20 +20 ms 400 ms blocked Cache.get:88 on Shop$Config held by sched-* in Cache.refill:12 ' +
        '+420 ms 80 ms io Orders.query:45 > socket read db:5432');
    await tab.click('Cache.get', {within: 'sequence'});
    assert.match(await tab.text('shown'), /^80% of the request's time · 400 ms/);
    await tab.click('request', {within: 'events'});
    assert.match(await tab.text('sequence'), /^GET/);
    assert.equal(await tab.text('window'), '7 s to 7.5 s');
    const state = await tab.evaluate(STATE_OF_PAGE);
    await tab.reload();
    assert.deepEqual(await tab.evaluate(STATE_OF_PAGE), state);
    await tab.click('Close', {within: 'sequence'});
    assert.equal(await tab.text('sequence'), '');
}

/** @param {Tab} tab */
export async function lanesShowSingleThreads(tab) {
    await tab.open(slow, {hash: '#from=3&to=4'});
    await tab.click('Single threads');
    assert.equal(await tab.pixelOf('lane-canvas', 0.5, 5), await tab.colour('state-blocked'));
    assert.equal(await tab.hoverTime(0.5, 'lane-canvas', 5), 'web-4 3 s to 4 s GET /orders, 1 s blocked in Cache.get:88 on Shop$Config');
    await tab.clickAt(await tab.pointInTime(0.5, 'lane-canvas', 5));
    assert.match(await tab.text('sequence'), /^GET \/orders took 1 s/);

    await tab.open(makePage('lanes', [
        {pool: 'w-*', thread: 'w-1', state: 'io', stack: ['a.A.read'], ticks: [[0, 500, 500]]},
        {pool: 'w-*', thread: 'w-2', state: 'running', stack: ['a.B.sum'], ticks: [[800, 200, 200]]}]), {hash: '#lanes=1'});
    assert.equal(await tab.pixelOf('lane-canvas', 0.9, 19), await tab.colour('state-running'));
    assert.equal(await tab.pixelOf('lane-canvas', 0.9, 5), await tab.colour('panel'));
    await tab.clickAt(await tab.pointInTime(0.9, 'lane-canvas', 19));
    assert.equal(await tab.text('narrowing'), 'Only thread w-2 ✕');
}
