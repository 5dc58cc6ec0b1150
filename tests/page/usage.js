// What a user does with the page of SHOP. Its rows: all, pools, Thread.run, a fold, HttpServlet.service, the application.
import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {SHOP, makePage} from './pages.js';

/** @typedef {import('./tab.js').Tab} Tab */

const shop = makePage('shop', SHOP);

/** @param {Tab} tab */
export async function firstViewHidesIdleTime(tab) {
    await tab.open(shop);
    assert.match(await tab.text('summary'), /Orders.load:45/);
    assert.equal(await tab.text('shown'), '100 s · 10.0 threads on average');
    assert.equal(await tab.text('pools'), 'http-* 80% report-* 20%');
    assert.equal(await tab.text('states'), 'waiting 45% blocked 25% io 14% running 11% sleeping 5%');
    assert.equal(await tab.text('idle-share'), '(60% of all time, hidden)');
    assert.doesNotMatch(await tab.text('panes'), /Inferred idle time/);
    await tab.click('Text');
    assert.match(await tab.text('text'), /30.0% 3.0 waiting Orders.load:45/);
    await tab.click('Close');
    await tab.click('Idle time');
    assert.equal(await tab.text('shown'), '250 s · 25.0 threads on average');
    assert.match(await tab.hover(3, 0.1), /^shop.Workers.awaitTask 150 s/);
}

/** @param {Tab} tab */
export async function inferredIdleTimeCanBeShownAlone(tab) {
    const mailer = {pool: 'mailer', state: 'waiting', idle: true, inferred: true, ticks: 1000, stack: ['shop.Mailer.run']};
    await tab.open(makePage('inferred', [...SHOP, mailer]));
    assert.equal(await tab.text('shown'), '100 s · 10.0 threads on average');
    await tab.click('Inferred idle time');
    assert.equal(await tab.text('shown'), '110 s · 11.0 threads on average');
    assert.match(await tab.text('pools'), /mailer/);
}

/** @param {Tab} tab */
export async function busyLeavesNoIdleStack(tab) {
    const page = makePage('busy', SHOP, 'busy');
    assert.doesNotMatch(readFileSync(page, 'utf8'), /awaitTask/);
    await tab.open(page);
    await tab.press('i');
    assert.equal(await tab.text('idle-share'), '(60% of all time, not in this file)');
    assert.match(await tab.text('shown'), /^100 s/);
}

/** @param {Tab} tab */
export async function poolsAndStatesSwitch(tab) {
    await tab.open(shop);
    await tab.click('http-*');
    assert.match(await tab.hover(1, 0.1), /^report-\* pool 20 s/);
    await tab.click('waiting');
    assert.match(await tab.text('shown'), /^5 s/);
    await tab.click('sleeping');
    assert.equal(await tab.text('empty'), 'No time is left under these switches.');
    await tab.click('http-*');
    await tab.click('running', {shift: true});
    assert.match(await tab.text('shown'), /^11 s/);
    await tab.click('running', {shift: true});
    assert.match(await tab.text('shown'), /^100 s/);
}

/** @param {Tab} tab */
export async function tooltipAndColoursShowTheStates(tab) {
    await tab.open(shop);
    assert.equal(await tab.hover(5, 0.1), 'shop.Orders.load Orders.java:45, 52 40 s · 4.0 threads on average ' +
        '40% of busy time 10 s in the method itself waiting 75% of this bar running 25% of this bar');
    assert.equal(await tab.pixel(5, 0.29), await tab.colour('state-waiting'));
    assert.equal(await tab.pixel(5, 0.31), await tab.colour('state-running'));
    assert.equal(await tab.hover(6, 0.35), '');
}

/** @param {Tab} tab */
export async function zoomSurvivesASwitch(tab) {
    await tab.open(shop);
    await tab.clickBox(5, 0.1);
    assert.match(await tab.text('shown'), /^Zoom: 40% of busy time · 40 s/);
    assert.match(await tab.hover(6, 0.7), /Unsafe.park .* 30% of busy time · 75% of the zoom/);
    await tab.click('report-*');
    assert.match(await tab.text('shown'), /^Zoom: 50% of selected busy time · 40 s/);
    await tab.click('Reset zoom');
    assert.match(await tab.text('shown'), /^80 s/);
}

/** @param {Tab} tab */
export async function foldsHideNoTime(tab) {
    await tab.open(shop);
    assert.match(await tab.hover(3, 0.1), /^3 library frames.*Http11Processor.service .* 80 s/);
    assert.match(await tab.hover(4, 0.795), /^shop.Log.access 1 s/);
    await tab.clickBox(3, 0.1);
    assert.match(await tab.hover(4, 0.1), /^org.apache.coyote.http11.Http11Processor.service/);
    await tab.open(shop);
    await tab.click('All library frames');
    assert.match(await tab.hover(7, 0.1), /^shop.Orders.load/);
}

/** @param {Tab} tab */
export async function searchCountsEachTickOnce(tab) {
    await tab.open(shop);
    assert.equal(await tab.search('Pay|Net'), '14% of busy time matched');
    assert.equal(await tab.pixel(5, 0.7), await tab.colour('match'));
    assert.equal(await tab.search('unsafe\\.park'), '45% of busy time matched');
    assert.equal(await tab.search('UNSAFE'), '0% of busy time matched');
    assert.equal(await tab.search('HostValve'), '79% of busy time matched');
    assert.equal(await tab.pixel(3, 0.7), await tab.colour('match'));
    assert.equal(await tab.search('reload|retry'), '5% of busy time matched, and 25% waited for a thread that matches');
    await tab.click('report-*');
    assert.equal(await tab.text('matched'), '0% of selected busy time matched, and 31.3% waited for a thread that matches');
    assert.equal(await tab.search('load('), 'Not a regex: unterminated group');
}

/** @param {Tab} tab */
export async function callersOfLeavesAndOfOneMethod(tab) {
    await tab.open(shop);
    await tab.click('Callers');
    assert.match(await tab.text('shown'), /^Callers of all leaves · 100 s/);
    assert.match(await tab.hover(1, 0.1), /Unsafe.park 45 s/);
    assert.match(await tab.hover(2, 0.1), /^shop.Orders.load Orders.java:45.* 30 s/);
    assert.match(await tab.hover(2, 0.4), /^shop.Report.build 15 s/);
    await tab.click('Calls');
    await tab.clickBox(6, 0.7);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of Pay.charge · 14% of busy time · 14 s/);
    assert.match(await tab.hover(1, 0.9), /HttpServlet.service 14 s/);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Zoom: 14%/);
}

/** @param {Tab} tab */
export async function lockOwnersAreDrawnUnderTheWaiter(tab) {
    await tab.open(shop);
    assert.match(await tab.hover(6, 0.5), /^waits for shop.Inventory 25 s/);
    assert.match(await tab.hover(7, 0.5), /^held by sched-\* \(io, outside the filter\) 25 s/);
    assert.match(await tab.hover(9, 0.5), /^shop.Config.reload In the lock's owner/);
    assert.equal(await tab.pixel(9, 0.5), await tab.colour('group'));
    await tab.click('Lock owners');
    assert.equal(await tab.hover(6, 0.5), '');
}

/** @param {Tab} tab */
export async function eachHopOfAChainIsDrawnUnderTheOneBefore(tab) {
    const get = {pool: 'w-*', state: 'waiting', stack: ['A.get']};
    const task = {kind: 'task', pool: 'pricing-*', stack: ['B.load']};
    const holder = {kind: 'connection', pool: 'sched-*', inferred: true, total: 4, stack: ['C.export']};
    await tab.open(makePage('chains', [{...get, hops: [task, holder], ticks: 750},
        {...get, hops: [{kind: 'queued', pool: 'pricing-*'}], ticks: 250}]));
    assert.match(await tab.hover(3, 0.3), /^waits for pricing-\* 7.5 s/);
    assert.match(await tab.hover(3, 0.9), /^waits for a task queued in pricing-\* 2.5 s/);
    assert.match(await tab.hover(4, 0.3), /^B.load In the lock's owner or the awaited thread/);
    assert.match(await tab.hover(5, 0.3), /^waits for a connection, of 4 in use 7.5 s/);
    assert.match(await tab.hover(6, 0.3), /^probably held by sched-\* 7.5 s/);
    assert.match(await tab.hover(7, 0.3), /^C.export/);
}

/** @param {Tab} tab */
export async function peersAreDrawnUnderTheirWaits(tab) {
    const read = {pool: 'w-*', state: 'io', stack: ['A.read']};
    await tab.open(makePage('peers', [{...read, peer: '10.0.0.7:5432', ticks: 600},
        {...read, peer: ':8080', accepted: true, ticks: 300}, {...read, peer: '/tmp/<b>\n', ticks: 100}]));
    assert.match(await tab.hover(2, 0.5), /peer: 10.0.0.7:5432 60% of this bar peer: :8080 30% of this bar peer: \S+ 10% of this bar$/);
    assert.match(await tab.hover(3, 0.3), /^waits for 10.0.0.7:5432 6 s/);
    assert.match(await tab.hover(3, 0.8), /^waits for a client of :8080 3 s/);
    assert.match(await tab.hover(3, 0.95), /^waits for \/tmp\/<b>\\u000a 1 s/);
    assert.equal(await tab.search(':5432'), '60% of busy time matched');
}

/** @param {Tab} tab */
export async function threadsAreALevelUnderThePool(tab) {
    await tab.open(makePage('threads', [3, 1].map(n => ({pool: 'w-*', thread: `w-${n}`, state: 'io', stack: ['A.b'], ticks: 100 * n}))));
    assert.match(await tab.hover(2, 0.9), /^A.b 4 s/);
    await tab.click('Threads');
    assert.match(await tab.hover(2, 0.9), /^w-1 thread 1 s/);
}

/** @param {Tab} tab */
export async function aLabelWithoutCodeIsInTheTooltip(tab) {
    const samples = [3, 1].map(n => ({pool: 'w-*', thread: `db-${n}`, state: 'io', stack: ['A.b', `C.d${n}`], ticks: 100 * n}));
    const path = makePage('labels', samples);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/"thread_name":/g, '"future":'));
    await tab.open(path);
    assert.match(await tab.hover(2, 0.9), /^A.b .* future: db-3 75% of this bar future: db-1 25% of this bar$/);
    assert.match(await tab.hover(3, 0.9), /^C.d1 .* io 100% of this bar future: db-1 100% of this bar$/);
}

/** @param {Tab} tab */
export async function keyboardAlone(tab) {
    await tab.open(shop);
    await tab.press('ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowDown', 'ArrowDown');
    assert.match(await tab.text('tooltip'), /^shop.Report.build/);
    await tab.press('Enter');
    assert.match(await tab.text('shown'), /^Zoom: 15%/);
    await tab.press('Backspace');
    assert.match(await tab.text('shown'), /^Zoom: 20%/);
    await tab.press('Escape', '/', ...'park', 'Enter');
    assert.match(await tab.text('tooltip'), /Unsafe.park 30 s/);
    await tab.press('n');
    assert.match(await tab.text('tooltip'), /Unsafe.park 15 s/);
    await tab.press('N', 'ArrowUp');
    assert.match(await tab.text('tooltip'), /^shop.Orders.load/);
    await tab.press('?');
    assert.match(await tab.text('help'), /Next and previous match/);
}

/** @param {Tab} tab */
export async function darkFollowsTheSystemAndTheKey(tab) {
    await tab.open(shop, {scheme: 'dark'});
    const dark = await tab.pixel(5, 0.1);
    assert.equal(dark, await tab.colour('state-waiting'));
    assert.match(await tab.colour('page'), /^#1/);
    await tab.press('t');
    assert.equal(await tab.colour('page'), '#ffffff');
    assert.notEqual(await tab.pixel(5, 0.1), dark);
}

/** @param {Tab} tab */
export async function searchFindsWhatThePageShows(tab) {
    const read = ['java.net.Socket$SocketInputStream.read', 'sun.nio.ch.NioSocketImpl.read'];
    /** @type {(line: number) => import('./pages.js').Frame} */
    const query = line => ['shop.Shop.queryOrders', 'Shop.java', line];
    await tab.open(makePage('search', [
        {pool: 'w-*', state: 'io', stack: [query(45), ...read], ticks: 500},
        {pool: 'w-*', state: 'running', stack: [query(52)], ticks: 300},
        ...[7, 8].map(line => ({pool: 'w-*', state: 'blocked', ticks: 100, lock: {type: 'shop.Shop$Config'},
            stack: [/** @type {import('./pages.js').Frame} */ (['shop.Shop$$Proxy.get', 'Get.java', line])]})),
    ]));
    const shares = {'Shop$Config': 20, 'Shop.queryOrders:45': 50, 'socket read': 50, 'Shop.java:52': 30, 'Shop.get': 20,
        'Shop.queryOrders:45 > socket read': 50, 'Shop.get:7-8 on Shop$Config': 20, 'queryOrders:\\d+': 80};
    for (const [text, share] of Object.entries(shares))
        assert.equal(await tab.search(text), `${share}% of busy time matched`, text);
    await tab.clickBox(2, 0.1);
    assert.equal(await tab.search('Orders:52'), '30% of busy time matched (37.5% of the zoom)');
}

/** @param {Tab} tab */
export async function callersHaveOnlyTheirOwnLinesAndFollowTheSearch(tab) {
    /** @type {(line: number, ...callees: string[]) => import('./pages.js').Sample} */
    const from = (line, ...callees) => ({pool: 'w', state: 'io', ticks: 100 * line, stack: [['a.A.run', 'A.java', line], ...callees]});
    const waiter = {pool: 'w', state: 'blocked', ticks: 400, stack: ['a.W.get'],
        lock: {type: 'L', owner: 's', stack: ['a.S.run', 'a.C.read']}};
    await tab.open(makePage('callers', [from(3, 'a.B.call', 'a.C.read'), from(2, 'a.B.call', 'a.D.write'), from(1, 'a.E.log'), waiter]));
    await tab.clickBox(4, 0.1);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of C.read · 30% of busy time · 3 s/);
    assert.match(await tab.hover(2, 0.5), /^a.A.run A.java:3 3 s/);
    await tab.press('c', 'Escape');
    await tab.clickBox(6, 0.9);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of C.read in lock owners, by the time of those who wait for them · 40%/);
    await tab.press('c', 'Escape');
    await tab.search('write|log');
    await tab.click('Callers');
    assert.match(await tab.text('shown'), /^Callers of the matches of write\|log · 30% of busy time/);
    assert.match(await tab.hover(1, 0.9), /^a.E.log 1 s/);
    await tab.search('A.run:2');
    assert.match(await tab.hover(1, 0.5), /^a.A.run A.java:2 2 s/);
}
