// Odd names, and profiles at the ends of the scale.
import assert from 'node:assert/strict';
import {largeRandomTree, makePage} from './pages.js';

/** @typedef {import('./tab.js').Tab} Tab */

/** Each name, and how the page shows it. */
const NAMES = [
    ['</script><script>console.log(1)</script>'], ['<!--<script>'], ['<img src=x onerror=console.log(1)>'],
    ['"\\u0041\' &amp; @PROFILE@'], ['__proto__'], ['𝒳.😀'], ['', '(no name)'],
    ['a\n\x01\x7f\u2028b', 'a\\u000a\\u0001\\u007f\\u2028b'], ['abc\u202edef\u2066', 'abc\\u202edef\\u2066'],
    [`x${'😀'.repeat(50000)}`, `x${'😀'.repeat(299)}…`],
];

/** @param {Tab} tab */
export async function namesStayText(tab) {
    await tab.open(makePage('names', NAMES.map(([name], i) => ({
        pool: name, thread: name, state: 'blocked', ticks: 1000 - i, stack: [[name, name, 7]],
        lock: {type: name, owner: name, stack: [name]},
    }))), {height: 1200, hash: '#threads=1'});
    await tab.click('2 more');
    for (const [i, [name, shown = name]] of NAMES.entries()) {
        const expected = name === '' ? `${shown} 9.9` : `${shown} ${shown}:7 `;
        assert.equal((await tab.hover(3, (i + 0.5) / NAMES.length)).slice(0, expected.length), expected);
        assert.ok((await tab.text('pools')).includes(shown), shown);
    }
    assert.match(await tab.hover(5, 0.15), /^held by <!--<script> /);
    assert.doesNotMatch(await tab.text('summary'), /\p{Bidi_Control}/u);
    assert.equal(await tab.evaluate('document.querySelectorAll("script, img").length'), 2);
    assert.ok(await tab.evaluate('document.documentElement.scrollWidth <= innerWidth'));
}

/** @param {Tab} tab */
export async function emptyProfileSaysSoAndPolicyForbidsLoading(tab) {
    await tab.open(makePage('empty', []));
    await tab.press('ArrowDown', 'ArrowDown', 'Enter', 'c', 'Backspace');
    assert.equal(await tab.text('empty'), 'This recording has no stacks.');
    assert.deepEqual(tab.complaints, []);
    assert.equal(await tab.evaluate('fetch("data:,x").then(() => "loaded", () => "refused")'), 'refused');
    assert.match(tab.complaints.splice(0).join(), /Content Security Policy/);
}

/** @param {Tab} tab */
export async function deepStacksNeedNoRecursion(tab) {
    const stack = [...Array(20000).fill('app.Deep.down'), ...Array(20000).fill('java.util.Deep.down'), 'app.Deep.bottom'];
    await tab.open(makePage('deep', [{pool: 'main', state: 'running', stack, ticks: 100}]));
    assert.equal(await tab.search('bottom'), '100% of busy time matched');
    await tab.press('Enter');
    assert.match(await tab.text('tooltip'), /^app.Deep.bottom/);
    assert.match(await tab.hover(20003, 0.5), /^19998 library frames/);
    await tab.press('c');
    assert.match(await tab.text('shown'), /^Callers of Deep.bottom · 1 s/);
}

/** @param {Tab} tab */
export async function largeTreeAddsUp(tab) {
    const samples = largeRandomTree(50000);
    const sum = (/** @type {typeof samples} */ some) =>
        some.flatMap(({ticks}) => Array.isArray(ticks) ? ticks.map(range => range[2]) : ticks).reduce((a, b) => a + b, 0);
    const share = sum(samples.filter(({stack}) => stack.some(frame => frame[0].includes('part7.')))) / sum(samples);
    await tab.open(makePage('large', samples));
    assert.equal(await tab.search('part7\\.'), `${Number((100 * share).toFixed(1))}% of busy time matched`);
    await tab.press('Escape', 'c');
    assert.match(await tab.hover(0, 0.5), /^all .* 100% of busy time/);
}

/** @param {Tab} tab */
export async function manyPoolsFitANarrowWindow(tab) {
    const samples = Array.from({length: 40}, (_, i) => ({pool: `pool-${i}-thread-*`, state: 'io', stack: [], ticks: 100 - i}));
    await tab.open(makePage('pools', samples), {width: 380, height: 1600});
    assert.ok(await tab.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    await tab.click('32 more');
    await tab.click('pool-39-', {shift: true});
    assert.match(await tab.text('shown'), /^610 ms/);
}
