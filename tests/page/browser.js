// Headless Chromium, driven over its DevTools pipe.
import {spawn} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';

/** The sandbox cannot start as root or in most containers. No host name resolves, so nothing leaves the machine. */
const FLAGS = ['--headless', '--remote-debugging-pipe', '--no-sandbox', '--disable-gpu', '--disable-dev-shm-usage',
    '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-extensions',
    '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND', '--disable-smooth-scrolling'];
const PATIENCE_MS = 60000;

export class Browser {
    constructor() {
        this.home = mkdtempSync(`${tmpdir()}/wallprof-page-`);
        this.child = spawn(process.env.CHROMIUM || 'chromium', [...FLAGS, `--user-data-dir=${this.home}`, 'about:blank'],
            {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
        this.lastId = 0;
        /** @type {Map<number, (reply: {result?: unknown, error?: {message: string}}) => void>} */
        this.pending = new Map();
        /** @type {(method: string, params: any) => void} */
        this.onEvent = () => {};
        this.ended = new Promise(resolve => this.child.on('exit', resolve)).then(() =>
            this.pending.forEach(settle => settle({error: {message: 'Chromium has ended'}})));
        let unread = '';
        this.child.stdio[4].setEncoding('utf8').on('data', (/** @type {string} */ data) => {
            const texts = (unread + data).split('\0');
            unread = texts.pop() || '';
            for (const message of texts.map(text => JSON.parse(text)))
                (this.pending.get(message.id) || (() => this.onEvent(message.method, message.params)))(message);
        });
    }

    /** @param {string} method @param {object} params @param {string} [sessionId] @returns {Promise<any>} */
    send(method, params = {}, sessionId = undefined) {
        const id = ++this.lastId;
        this.child.stdio[3].write(`${JSON.stringify({id, method, params, sessionId})}\0`);
        return new Promise((resolve, reject) => {
            const timer = setTimeout(() => reject(new Error(`${method}: no answer`)), PATIENCE_MS);
            this.pending.set(id, ({result, error}) => {
                clearTimeout(timer);
                this.pending.delete(id);
                return error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result);
            });
        });
    }

    async close() {
        // The browser may exit before it answers.
        await Promise.race([this.send('Browser.close').catch(() => this.child.kill()), this.ended]);
        await this.ended;
        rmSync(this.home, {recursive: true, force: true, maxRetries: 10});
    }
}
