// Runs the page's tests, or those whose name contains the first argument. Any error or console message fails a test.
import assert from 'node:assert/strict';
import * as agreement from './agreement.js';
import {Browser} from './browser.js';
import * as comparing from './comparing.js';
import * as extremes from './extremes.js';
import * as linking from './linking.js';
import * as requests from './requests.js';
import {Tab} from './tab.js';
import * as timing from './timing.js';
import * as usage from './usage.js';

async function runTests() {
    const tests = Object.entries({...usage, ...extremes, ...timing, ...comparing, ...linking, ...requests, ...agreement})
        .filter(([name]) => name.includes(process.argv[2] || ''));
    const browser = new Browser();
    let failures = 0;
    try {
        const tab = await Tab.create(browser);
        for (const [name, test] of tests) {
            try {
                await test(tab);
                assert.deepEqual(tab.complaints, []);
            } catch (error) {
                failures++;
                console.error(`${name} failed:`, error, tab.complaints);
            }
            tab.complaints = [];
        }
    } finally {
        await browser.close();
    }
    console.log(`page: ${tests.length - failures} of ${tests.length} tests passed`);
    process.exitCode = failures > 0 || tests.length === 0 ? 1 : 0;
}

runTests();
