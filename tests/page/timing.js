// The timeline of a recording of 10 s in which 8 threads stall from 4 s to 6 s.
import assert from 'node:assert/strict';
import {SHOP, makePage} from './pages.js';

/** @typedef {import('./tab.js').Tab} Tab */

/** @type {import('./pages.js').Sample[]} */
const STALL = [
    {pool: 'web-*', state: 'running', stack: ['shop.Price.of'], ticks: [[0, 1000, 1000]]},
    {pool: 'web-*', state: 'blocked', stack: ['shop.Stock.reserve'], ticks: [[400, 200, 1600]]},
    {pool: 'mail-*', state: 'io', stack: ['shop.Mail.send'], ticks: [[0, 100, 100], [450, 50, 50], [750, 250, 250]]},
    {pool: 'web-*', state: 'waiting', idle: true, stack: ['shop.Workers.awaitTask'], ticks: [[0, 400, 3200], [600, 400, 3200]]},
];
const stall = makePage('stall', STALL);
const WHOLE = '30 s · 3.0 threads on average';

/** @param {Tab} tab */
export async function profileWithoutTimelineShowsNoChart(tab) {
    await tab.open(makePage('timeless', SHOP));
    await tab.press('w', 'a', '?');
    assert.equal(await tab.text('timeline'), '');
    assert.doesNotMatch(await tab.text('help'), /timeline/);
}

/** @param {Tab} tab */
export async function timelineTooltipShowsStatesAndClockTime(tab) {
    await tab.send('Emulation.setTimezoneOverride', {timezoneId: 'Asia/Kolkata'});
    await tab.open(stall);
    assert.equal(await tab.pixelOf('chart', 0.55, 50), await tab.colour('state-blocked'));
    assert.equal(await tab.pixelOf('chart', 0.65, 50), await tab.colour('panel'));
    assert.equal(await tab.pixelOf('chart', 0.65, 84), await tab.colour('state-running'));
    assert.equal(await tab.hoverTime(0.475),
        '4.7 s to 4.8 s 03:43:24.700 to 03:43:24.800 10.0 threads on average blocked 8.0 running 1.0 io 1.0');
    await tab.send('Emulation.setTimezoneOverride', {timezoneId: ''});
    await tab.press('t');
    assert.equal(await tab.pixelOf('chart', 0.55, 50), await tab.colour('state-blocked'));
}

/** @param {Tab} tab */
export async function timelineFollowsTheSwitches(tab) {
    await tab.open(stall);
    await tab.click('mail-*');
    assert.match(await tab.hoverTime(0.475), / 9.0 threads on average blocked 8.0 running 1.0$/);
    await tab.click('running');
    await tab.click('Idle time');
    assert.equal(await tab.text('charted'), 'Busy and idle threads');
    assert.match(await tab.hoverTime(0.2), / 8.0 threads on average waiting 8.0$/);
}

/** @param {Tab} tab */
export async function aWindowListsItsOwnQueues(tab) {
    await tab.open(makePage('queue', STALL, 'queue'));
    assert.match(await tab.text('summary'), /20 queued \(max 100\), wait 100 ms, 200 tasks\/s, limit 8/);
    await tab.drag(0.595, 0.405);
    assert.equal(await tab.text('queues'), 'web-*: 100 queued (max 100), wait 500 ms, 200 tasks/s, limit 8');
    await tab.drag(0.705, 0.895);
    assert.equal(await tab.text('queues'), '');
}

/** @param {Tab} tab */
export async function draggingNarrowsToAWindow(tab) {
    await tab.open(stall);
    await tab.drag(0.595, 0.405);
    assert.equal(await tab.text('shown'), '4 s to 6 s · 18.5 s · 9.3 threads on average');
    assert.equal(await tab.text('states'), 'blocked 86.5% running 10.8% io 2.7%');
    assert.equal(await tab.text('idle-share'), '(none)');
    assert.match(await tab.hover(2, 0.1), /^shop.Stock.reserve 16 s · 8.0 threads on average 86.5%/);
    await tab.drag(0.505, 1.01);
    assert.equal(await tab.text('shown'), '5 s to 10 s · 15.5 s · 3.1 threads on average');
    await tab.click('Show all time');
    assert.equal(await tab.text('shown'), WHOLE);
    assert.equal(await tab.text('whole'), '');
    await tab.drag(0.205, 0.295);
    assert.equal(await tab.text('pools'), 'web-* 100% mail-* 0%');
    await tab.click('web-*');
    assert.equal(await tab.text('empty'), 'No time is left in this window under these switches.');
    await tab.click('web-*');
    await tab.drag(0.8, 0.8);
    assert.equal(await tab.text('shown'), WHOLE);
}

/** @param {Tab} tab */
export async function windowCountsIdleTimeThatWasDropped(tab) {
    await tab.open(makePage('stall-busy', STALL, 'busy'));
    await tab.drag(0.305, 0.445);
    assert.equal(await tab.text('idle-share'), '(59.3% of all time, not in this file)');
}

/** @param {Tab} tab */
export async function keysChooseAWindow(tab) {
    await tab.open(stall);
    await tab.press('w', 'ArrowRight');
    assert.equal(await tab.text('window'), '0 s to 0.2 s');
    await tab.press('ArrowLeft', ...Array(20).fill('ArrowRight'));
    await tab.pressWithShift('ArrowRight');
    assert.equal(await tab.text('shown'), '4 s to 4.4 s · 3.6 s · 9.0 threads on average');
    await tab.press('End', 'ArrowRight');
    assert.equal(await tab.text('window'), '9.6 s to 10 s');
    await tab.press('Escape');
    assert.equal(await tab.text('shown'), WHOLE);
    await tab.press('ArrowLeft', 'a');
    assert.equal(await tab.text('shown'), WHOLE);
}

/** @param {Tab} tab */
export async function everyStateHasItsOwnColour(tab) {
    const states = ['running', 'blocked', 'waiting', 'sleeping', 'io', 'paused', 'ready', 'pinned'];
    const page = makePage('states', states.map((state, i) => ({pool: 'p', state, stack: [`a.B.${state}`], ticks: [[120 * i, 120, 120]]})));
    for (const scheme of ['light', 'dark']) {
        await tab.open(page, {scheme});
        const drawn = await Promise.all(states.map((_, i) => tab.pixelOf('chart', 0.12 * i + 0.06, 50)));
        assert.deepEqual(drawn, await Promise.all(states.map(state => tab.colour(`state-${state}`))));
        assert.equal(new Set(drawn).size, states.length);
    }
}

/** @param {Tab} tab */
export async function pausesAreMarkedAndAWindowHasItsOwn(tab) {
    await tab.open(makePage('stall-pauses', STALL, 'pauses'));
    assert.equal(await tab.pixelOf('chart', 0.25, 2), await tab.colour('pause'));
    assert.equal(await tab.pixelOf('chart', 0.85, 8), await tab.colour('throttled'));
    assert.equal(await tab.pixelOf('chart', 0.35, 2), await tab.colour('panel'));
    assert.equal(await tab.text('pauses'), 'JVM pauses: 2, total 1.02 s, longest 1 s: full GC (<b>)');
    assert.equal(await tab.text('throttling'), 'Container throttled in 10% of the periods');
    assert.match(await tab.hoverTime(0.255), / JVM pauses: 1, total 100 ms, longest 1 s: full GC \(<b>\)$/);
    await tab.drag(0.505, 0.695);
    assert.equal(await tab.text('pauses'), 'JVM pauses: 1, total 20 ms, longest 20 ms: young GC');
    assert.equal(await tab.text('throttling'), '');
}
