// The summary, the timeline and the graph are one view, which is in the URL.
import assert from 'node:assert/strict';
import {makeFile, pathOf, report} from './pages.js';
import {INCIDENT, STATE_OF_PAGE, randomServer} from './servers.js';

/** @typedef {import('./tab.js').Tab} Tab */

const incident = makeFile('incident.html', [INCIDENT], 'trigger');

/** @param {Tab} tab */
export async function theSummaryShowsTheReportsFiguresForWhatIsClicked(tab) {
    const file = makeFile('clicked.pb.gz', [randomServer(5)], 'queue');
    report(file, '-o', pathOf('clicked.html'));
    await tab.open(pathOf('clicked.html'));
    await tab.drag(0.305, 0.595);
    await tab.click('web-*', {shift: true});
    await tab.click('batch-*');
    await tab.click('running');
    const {causes, pools} = JSON.parse(report(file, '--from', '3s', '--to', '6s', '--filter', '^(web|batch)-', '--format', 'json',
        '--state', 'io,waiting,blocked,sleeping'));
    const tenths = (/** @type {number} */ value) => (Math.round(10 * value) / 10).toFixed(1);
    const [shownCauses, shownPools] = [await tab.text('causes'), await tab.text('pool-table')];
    for (const {share_percent: share, threads, state, where} of causes.slice(0, 6))
        assert.ok(shownCauses.includes(`${tenths(share)}% ${tenths(threads)} ${state} ${where}`), `${where} in ${shownCauses}`);
    for (const {busy_threads: busy, name} of pools)
        assert.ok(shownPools.includes(`${tenths(busy)} ${name}`), `${name} in ${shownPools}`);
    assert.equal(pools.length, 2);
}

/** @param {Tab} tab */
export async function summaryAndChipsFollowTheSelection(tab) {
    await tab.open(incident);
    assert.match(await tab.text('causes'), /place 50.0% 3.0 running Price.of/);
    await tab.drag(0.405, 0.495);
    assert.match(await tab.text('causes'), /^Causes as shares of selected busy time .* place 80.0% 20.0 blocked Stock.reserve:55/);
    await tab.click('mail-*', {shift: true});
    assert.equal(await tab.text('states'), 'blocked 0% running 0% waiting 100%');
    assert.doesNotMatch(await tab.text('summary'), /Stock.reserve|web-\*/);
    await tab.click('all pools');
    await tab.click('blocked', {shift: true});
    assert.equal(await tab.text('pools'), 'web-* 100% mail-* 0%');
    assert.match(await tab.text('reason'), /^TRIGGER spike 8.0 threads of <web-\*>$/);
}

/** @param {Tab} tab */
export async function aSpikeLeadsToItsWindowAndItsFrame(tab) {
    for (const within of ['alerts', 'events']) {
        await tab.open(incident);
        await tab.click(within === 'alerts' ? 'SPIKE' : 'spike', {within});
        assert.equal(await tab.text('window'), '4 s to 5 s');
        assert.equal(await tab.text('narrowing'), 'Only blocked in Stock.reserve on Inventory ✕');
        assert.match(await tab.text('shown'), /^80% of selected busy time · 20 s/);
    }
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of Stock.reserve/);
}

/** @param {Tab} tab */
export async function aRowLeadsToItsTimeAndItsFrame(tab) {
    await tab.open(incident);
    await tab.click('which waits for', {within: 'causes'});
    assert.match(await tab.text('shown'), /^16.7% of busy time · 10 s/);
    assert.equal(await tab.pixelOf('chart', 0.45, 70), await tab.colour('state-waiting'));
    assert.match(await tab.hoverTime(0.455), / 25.0 threads on average, 2.0 of them in the graph/);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of Export.run in lock owners/);
    await tab.click('Export.run', {within: 'roots'});
    assert.match(await tab.text('narrowing'), /^Only waiting for sched-\* in Export.run:20/);
    await tab.click('Export.run', {within: 'roots'});
    assert.equal(await tab.text('narrowing'), '');
    await tab.click('DEADLOCK', {within: 'alerts'});
    assert.equal(await tab.text('window'), '2 s to 7 s');
    assert.match(await tab.text('shown'), /· 10 s · 2.0 threads/);
}

/** @param {Tab} tab */
export async function aLinkAReloadAndBackRestoreTheView(tab) {
    await tab.open(incident);
    const steps = [() => tab.drag(0.305, 0.595), () => tab.click('running'), () => tab.click('Idle time'), () => tab.clickBox(3, 0.02),
        () => tab.click('Lock owners'), () => tab.clickBox(1, 0.1), () => tab.click('Stock.reserve', {within: 'causes'}),
        () => tab.press('/', ...'stock'), () => tab.click('Callers'), () => tab.clickBox(2, 0.5), () => tab.click('Full width')];
    const states = [await tab.evaluate(STATE_OF_PAGE)];
    for (const step of steps) {
        await step();
        states.push(await tab.evaluate(STATE_OF_PAGE));
    }
    assert.equal(new Set(states.map(state => state.hash)).size, states.length);
    await tab.reload();
    assert.deepEqual(await tab.evaluate(STATE_OF_PAGE), states[steps.length]);
    for (let i = steps.length - 1; i >= 0; i--) {
        await tab.travel(-1);
        assert.deepEqual(await tab.evaluate(STATE_OF_PAGE), states[i]);
    }
    await tab.travel(4);
    assert.deepEqual(await tab.evaluate(STATE_OF_PAGE), states[4]);
    await tab.open(incident, {hash: states[4].hash});
    assert.deepEqual(await tab.evaluate(STATE_OF_PAGE), states[4]);
    assert.match(await tab.hover(3, 0.02), /^org.apache.one.Filter.call/);
}

/** @param {Tab} tab */
export async function aDamagedLinkStillOpens(tab) {
    for (const hash of ['#from=9&to=2&zoom=x&row=f99999.zz.h.r-&request=7&callers=frame:&over-ms=x&pool=none', '#%&from=1e99&row=o1e9.s']) {
        await tab.open(incident, {hash});
        assert.match(await tab.text('empty'), /^No time is left/);
    }
}

/** @param {Tab} tab */
export async function theAnswerIsOnTheFirstScreen(tab) {
    const page = makeFile('first-screen.html', [{...INCIDENT, hangs: []}], 'queue', 'pauses');
    for (const [width, height] of [[375, 667], [1366, 700], [1440, 900]]) {
        await tab.open(page, {width, height});
        for (const text of ['SPIKE', 'Stock.reserve:55', 'Price.of'])
            assert.ok(await tab.sees(text), `${text} at ${width} pixels`);
        assert.ok(await tab.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    }
}

/** @param {Tab} tab */
export async function nothingIsCutThatHasRoom(tab) {
    const name = `${'a-long-name-'.repeat(6)}*`;
    await tab.open(makeFile('room.html', [{samples: [{pool: name, state: 'io', stack: [`a.${'Long'.repeat(20)}.call`], ticks: 10}]}]));
    const isCut = 'each => each.checkVisibility() && each.scrollWidth > each.clientWidth + 1';
    assert.equal(await tab.evaluate(`[...document.querySelectorAll('.name, .row, #summary')].filter(${isCut}).length`), 0);
    await tab.clickBox(2, 0.5);
    await tab.press('c');
    assert.ok((await tab.text('shown')).startsWith(`Callers of ${'Long'.repeat(20)}.call ·`));
}
