// Reload and Back in Firefox, which restores a page's fields by itself where Chromium does not. It is driven by Marionette.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {connect} from 'node:net';
import {tmpdir} from 'node:os';
import {pathToFileURL} from 'node:url';
import {makeFile} from './pages.js';
import {INCIDENT, STATE_OF_PAGE} from './servers.js';

/** Marionette takes any free port. No host name resolves, so nothing leaves the machine. */
const PREFERENCES = {'marionette.port': 0, 'network.dns.disabled': true, 'network.proxy.type': 0, 'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false, 'network.connectivity-service.enabled': false, 'browser.startup.page': 0};
const PATIENCE_MS = 120000;

/** @param {number} port @returns {(command: string, parameters?: object) => Promise<any>} One command at a time. */
function marionetteAt(port) {
    const socket = connect(port, '127.0.0.1').setEncoding('latin1').unref();
    /** @type {(reply: any[]) => void} */
    let settle = () => {};
    let unread = '';
    socket.on('error', (/** @type {Error} */ error) => settle([1, 0, error]));
    socket.on('close', () => settle([1, 0, {message: 'Firefox has ended'}]));
    socket.on('data', (/** @type {string} */ data) => {
        unread += data;
        for (let head; (head = /^(\d+):/.exec(unread)) && unread.length >= head[0].length + Number(head[1]);) {
            const message = JSON.parse(unread.slice(head[0].length, head[0].length + Number(head[1])));
            unread = unread.slice(head[0].length + Number(head[1]));
            if (Array.isArray(message))
                settle(message);
        }
    });
    return (command, parameters = {}) => new Promise((resolve, reject) => {
        const text = JSON.stringify([0, 1, command, parameters]);
        settle = ([, , error, result]) => (error ? reject(new Error(`${command}: ${error.message}`)) : resolve(result && result.value));
        socket.write(`${new TextEncoder().encode(text).length}:${text}`);
    });
}

/** @param {ReturnType<typeof marionetteAt>} send */
async function checkHistory(send) {
    const state = () => send('WebDriver:ExecuteScript', {script: `return ${STATE_OF_PAGE}`});
    const find = async (/** @type {string} */ value) =>
        Object.values(await send('WebDriver:FindElement', {using: 'css selector', value}))[0];
    await send('WebDriver:NewSession');
    await send('WebDriver:SetWindowRect', {width: 1400, height: 900});
    await send('WebDriver:Navigate', {url: String(pathToFileURL(makeFile('firefox.html', [INCIDENT])))});
    const states = [await state()];
    for (const selector of ['#events .spike', '#idle', '#owners', '#pools button:nth-child(2)', '#callers', '#search']) {
        const id = await find(selector);
        await send(selector === '#search' ? 'WebDriver:ElementSendKeys' : 'WebDriver:ElementClick', {id, text: 'stock'});
        states.push(await state());
    }
    assert.equal(new Set(states.map(each => each.hash)).size, states.length);
    assert.match(states[states.length - 1].texts.join(), /4 s to 5 s,Callers of .*% of selected busy and idle time matched/);
    await send('WebDriver:Refresh');
    assert.deepEqual(await state(), states[states.length - 1]);
    await send('WebDriver:Navigate', {url: 'about:blank'});
    for (const expected of [...states].reverse()) {
        await send('WebDriver:Back');
        assert.deepEqual(await state(), expected);
    }
    await send('WebDriver:Refresh');
    assert.deepEqual(await state(), states[0]);
    await send('WebDriver:Forward');
    assert.deepEqual(await state(), states[1]);
}

async function runInFirefox() {
    const home = mkdtempSync(`${tmpdir()}/wallprof-firefox-`);
    writeFileSync(`${home}/user.js`, Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`).join(''));
    const child = spawn(process.env.FIREFOX || 'firefox-esr', ['--headless', '--marionette', '--no-remote', '--profile', home],
        {stdio: 'ignore', env: {...process.env, HOME: home}, timeout: PATIENCE_MS});
    const ended = new Promise(resolve => child.on('exit', resolve));
    const port = () => (existsSync(`${home}/MarionetteActivePort`) ? Number(readFileSync(`${home}/MarionetteActivePort`, 'utf8')) : 0);
    try {
        while (port() === 0 && child.exitCode === null && child.signalCode === null)
            await new Promise(resolve => setTimeout(resolve, 100));
        await checkHistory(marionetteAt(port()));
        console.log('page: reload and Back work in Firefox');
    } finally {
        child.kill();
        await ended;
        rmSync(home, {recursive: true, force: true, maxRetries: 10});
    }
}

runInFirefox();
