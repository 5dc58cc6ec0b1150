// The timeline of a recording of 10 s in which 8 threads stall from 4 s to 6 s.
import assert from 'node:assert/strict';
import {SHOP, makeFile, makePage, pathOf, report} from './pages.js';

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
    assert.equal(await tab.pixelOf('chart', 0.65, 69), await tab.colour('state-running'));
    assert.equal(await tab.hoverTime(0.475),
        '4.7 s to 4.8 s 22:13:24.700 to 22:13:24.800 UTC 10.0 threads on average blocked 8.0 running 1.0 io 1.0');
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
    assert.equal(await tab.pixelOf('chart', 0.5, 92), await tab.colour('queue'));
    assert.equal(await tab.pixelOf('chart', 0.7, 92), await tab.colour('panel'));
    assert.match(await tab.hoverTime(0.505), / Queue of web-\*: 100 queued/);
    await tab.drag(0.595, 0.405);
    assert.match(await tab.text('pool-table'), /web-\* saturated 100 queued \(max 100\), wait 500 ms, 200 tasks\/s, limit 8/);
    await tab.drag(0.705, 0.895);
    assert.doesNotMatch(await tab.text('summary'), /queued/);
}

/** @param {Tab} tab */
export async function draggingNarrowsToAWindow(tab) {
    await tab.open(stall);
    await tab.drag(0.595, 0.405);
    assert.equal(await tab.text('shown'), '18.5 s · 9.3 threads on average');
    assert.equal(await tab.text('states'), 'blocked 86.5% running 10.8% io 2.7%');
    assert.equal(await tab.text('idle-share'), '(none)');
    assert.match(await tab.hover(2, 0.1), /^shop.Stock.reserve 16 s · 8.0 threads on average 86.5%/);
    await tab.drag(0.505, 1.01);
    assert.equal(await tab.text('shown'), '15.5 s · 3.1 threads on average');
    await tab.click('Show all time');
    assert.equal(await tab.text('shown'), WHOLE);
    assert.equal(await tab.text('whole'), '');
    await tab.drag(0.205, 0.295);
    assert.equal(await tab.text('pools'), 'web-* 100%');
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
    assert.equal(await tab.text('idle-share'), '(59.3% of selected time, not in this file)');
}

/** @param {Tab} tab */
export async function keysChooseAWindow(tab) {
    await tab.open(stall);
    await tab.press('w', 'ArrowRight');
    assert.equal(await tab.text('window'), '0 s to 0.2 s');
    await tab.press('ArrowLeft', ...Array(20).fill('ArrowRight'));
    await tab.pressWithShift('ArrowRight');
    assert.equal(await tab.text('shown'), '3.6 s · 9.0 threads on average');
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
    assert.equal(await tab.pixelOf('chart', 0.25, 92), await tab.colour('pause'));
    assert.equal(await tab.pixelOf('chart', 0.85, 118), await tab.colour('throttled'));
    assert.equal(await tab.pixelOf('chart', 0.35, 92), await tab.colour('panel'));
    assert.match(await tab.text('alerts'), /PAUSES 2, total 1.02 s \(10.2% of the time\), longest 1 s: full GC \(<b>\)/);
    assert.match(await tab.text('pauses'), /Container throttled in 10 of 100 periods \(10%\)/);
    assert.match(await tab.hoverTime(0.255), / JVM pauses: 1, total 100 ms \(100.0% of the time\), longest 1 s: full GC \(<b>\)$/);
    await tab.drag(0.505, 0.695);
    assert.match(await tab.text('pauses'), /JVM pauses: 1, total 20 ms \(1.0% of the time\), longest 20 ms: young GC$/);
}

/** @param {Tab} tab */
export async function anEdgeOfTheWindowCanBeDragged(tab) {
    await tab.open(stall, {hash: '#from=4&to=6'});
    await tab.drag(0.602, 0.8);
    assert.equal(await tab.text('window'), '4 s to 8 s');
    await tab.drag(0.398, 0.1);
    assert.equal(await tab.text('window'), '1 s to 8 s');
    await tab.drag(0.1, 0.9);
    assert.equal(await tab.text('window'), '8 s to 9 s');
}

/** @param {Tab} tab */
export async function aZoomOutlastsAWindowWithoutIt(tab) {
    await tab.open(stall);
    await tab.clickBox(2, 0.1);
    assert.match(await tab.text('shown'), /^Zoom: 53.3% of busy time · 16 s/);
    await tab.drag(0.105, 0.295);
    assert.match(await tab.text('shown'), /^The zoomed frame has no time here/);
    await tab.drag(0.405, 0.495);
    assert.match(await tab.text('shown'), /^Zoom: 84.2% of selected busy time · 8 s/);
}

/** @param {Tab} tab */
export async function clockTimesJumpAtAGap(tab) {
    const files = [0, 3600].map(startS => makeFile(`gap-${startS}.pb.gz`, [{startS, samples: STALL}]));
    report(...files, '-o', pathOf('gap.html'));
    await tab.open(pathOf('gap.html'), {hash: '#from=9&to=10'});
    assert.equal(await tab.text('when'), '20 s from 2023-11-14 22:13:20 UTC, without 1 gap');
    assert.equal(await tab.text('window-clock'), '22:13:29.000 to 22:13:30.000 UTC');
    assert.match(await tab.text('events'), /gap of 59.8 min/);
    assert.match(await tab.hoverTime(0.7025), /^14 s to 14.1 s 23:13:24.000 to 23:13:24.100 UTC/);
    await tab.drag(0.55, 0.95);
    assert.match(await tab.text('alerts'), /SPIKE at 14 s \(23:13:24.0 UTC\)/);
    assert.match(report(...files), /SPIKE at 14.0 s \(23:13:24.0 UTC\)/);
}
