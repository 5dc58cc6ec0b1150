// The page for two recordings. A thread is 1,000 ticks before, and 250 after. Rows: all, pools, Shop.handle, its callees.
import assert from 'node:assert/strict';
import {makeDiffPage} from './pages.js';

/** @typedef {import('./tab.js').Tab} Tab */
/** @typedef {import('./pages.js').Sample} Sample */

/** @param {string} state @param {import('./pages.js').Frame} leaf @param {number} ticks @returns {Sample} */
const web = (state, leaf, ticks) => ({pool: 'web-*', state, stack: ['shop.Shop.handle', leaf], ticks});

const BEFORE = [
    {...web('blocked', 'shop.Stock.reserve', 8000), lock: {type: 'shop.Inventory', owner: 'sched-*', stack: ['shop.Config.reload']}},
    web('io', ['shop.Orders.load', 'Orders.java', 45], 2000),
    web('running', 'shop.Price.of', 1500),
    {...web('waiting', 'shop.Workers.awaitTask', 500), idle: true},
];
const AFTER = [
    web('io', ['shop.Orders.load', 'Orders.java', 51], 1000),
    web('running', 'shop.Price.of', 375),
    web('running', 'shop.Cache.get', 250),
    {...web('waiting', 'shop.Workers.awaitTask', 1375), idle: true},
];
const TALL = {height: 1400};
const fixed = makeDiffPage('fixed', BEFORE, AFTER);

/** @param {Tab} tab */
export async function comparisonShowsFramesThatAreGone(tab) {
    await tab.open(fixed, TALL);
    assert.equal(await tab.text('when'), 'old.pb.gz → <b>new.pb.gz');
    assert.match(await tab.text('summary'), /place 8.0 0.0 −8.0, gone blocked Stock.reserve on Inventory 2.0 4.0 \+2.0, \+100% io/);
    assert.equal(await tab.text('shown'), '11.5 → 6.5 threads on average (−5.0, −43%)');
    assert.equal(await tab.text('states'), 'blocked −8.0 io +2.0 running +1.0');
    assert.equal(await tab.text('timeline'), '');
    assert.equal(await tab.hover(3, 0.1), 'shop.Stock.reserve before 8.0 threads on average after 0.0 change −8.0, gone blocked');
    assert.equal(await tab.hover(3, 0.5),
        'shop.Orders.load Orders.java:45, 51 before 2.0 threads on average after 4.0 change +2.0, +100% io');
    assert.match(await tab.hover(3, 0.85), /^shop.Price.of .* change ±0 /);
    assert.match(await tab.hover(3, 0.97), /^shop.Cache.get .* change \+1.0, new /);
}

/** @param {Tab} tab */
export async function comparisonColoursTheChange(tab) {
    for (const scheme of ['light', 'dark']) {
        await tab.open(fixed, {...TALL, scheme});
        for (const [eighteenths, name] of Object.entries({7.9: 'shrank', 9.9: 'grew', 10.1: 'same', 14.1: 'same', 17.9: 'grew'}))
            assert.equal(await tab.pixel(3, Number(eighteenths) / 18), await tab.colour(name));
    }
}

/** @param {Tab} tab */
export async function comparisonSupportsSwitchesSearchAndCallers(tab) {
    await tab.open(fixed, TALL);
    assert.equal(await tab.text('idle-share'), '(4.2% → 45.8% of all time, hidden)');
    await tab.clickBox(3, 0.5);
    assert.equal(await tab.text('shown'), 'Zoom · 2.0 → 4.0 threads on average (+2.0, +100%)');
    await tab.press('Escape', 'c');
    assert.match(await tab.hover(1, 0.1), /^shop.Config.reload .* change −8.0, gone/);
    await tab.press('c', 'i');
    assert.equal(await tab.text('shown'), '12.0 → 12.0 threads on average (±0)');
    assert.equal(await tab.search('price|cache'), '1.5 → 2.5 matched');
}

/** @param {Tab} tab */
export async function comparisonPerRequest(tab) {
    await tab.open(makeDiffPage('per-request', BEFORE, AFTER, 1000, 1000));
    assert.equal(await tab.text('shown'), '115 ms → 32.5 ms per request (−82.5 ms, −72%)');
    assert.equal(await tab.search('orders'), '20 ms → 20 ms matched');
}

/** @param {Tab} tab */
export async function comparisonFollowsTheChipsAndShowsSmallChanges(tab) {
    await tab.open(makeDiffPage('small', [...BEFORE, web('sleeping', 'shop.Log.flush', 40)],
        [...AFTER, web('sleeping', 'shop.Log.flush', 11)]));
    assert.match(await tab.text('diff-text'), /8.00 0.00 -8.00 gone blocked Stock.reserve on Inventory/);
    await tab.click('sleeping', {shift: true});
    assert.equal(await tab.text('diff-text'), '');
    assert.equal(await tab.text('shown'), '0.04 → 0.044 threads on average (+0.004, +10%)');
    assert.match(await tab.text('summary'), /place 0.04 0.044 \+0.004, \+10% sleeping Log.flush$/);
}

/** @param {Tab} tab */
export async function comparisonHasItsChangesOnTheFirstScreen(tab) {
    await tab.open(fixed, {height: 450});
    assert.ok(await tab.sees('Stock.reserve'));
    assert.match(await tab.text('switches'), /^Pools change, threads on average web/);
}
