// How long a page of 200,000 nodes takes to open, from the start of navigation until its first frame is drawn.
// It alternates with a tiny page, whose time is the browser's own and shows how fast the machine is just now.
// The CPU time of the page's main thread depends less on what else the machine does.
import {statSync} from 'node:fs';
import {Browser} from './browser.js';
import {SHOP, largeRandomTree, makePage} from './pages.js';
import {Tab} from './tab.js';

const ROUNDS = 7;
const DRAWN = 'new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))';

async function measure() {
    const pages = Object.entries({'tiny': SHOP, '200,000 nodes': largeRandomTree(200000)}).map(([name, samples], i) =>
        ({name, path: makePage(`bench-${i}`, samples), times: /** @type {number[]} */ ([]), cpuTimes: /** @type {number[]} */ ([])}));
    const browser = new Browser();
    try {
        const tab = await Tab.create(browser);
        for (let round = 0; round < ROUNDS; round++) {
            for (const {path, times, cpuTimes} of pages) {
                await tab.send('Performance.enable', {timeDomain: 'threadTicks'});
                await tab.open(path, {width: 1600, height: 1000});
                times.push(await tab.evaluate(DRAWN));
                /** @type {{metrics: {name: string, value: number}[]}} */
                const {metrics} = await tab.send('Performance.getMetrics');
                cpuTimes.push(...metrics.filter(({name}) => name === 'TaskDuration').map(({value}) => 1000 * value));
                await tab.send('Performance.disable');
            }
        }
        if (tab.complaints.length > 0)
            throw new Error(tab.complaints.join('\n'));
    } finally {
        await browser.close();
    }
    const median = (/** @type {number[]} */ times) => times.sort((a, b) => a - b)[ROUNDS >> 1];
    for (const {name, path, times, cpuTimes} of pages) {
        console.log(`${name}: ${Math.round(statSync(path).size / 1000)} kB, median ${Math.round(median(times))} ms ` +
            `(${Math.round(times[0])} to ${Math.round(times[ROUNDS - 1])}), ` +
            `${(median(times) / median(pages[0].times)).toFixed(1)}x tiny, ${Math.round(median(cpuTimes))} ms of CPU`);
    }
}

measure();
