// One tab, used as a person would: by mouse and keyboard, and by reading the text and the pixels.
import {pathToFileURL} from 'node:url';

const ROW_PX = 20;
const SHIFT = 8;

export class Tab {
    /** @param {import('./browser.js').Browser} browser */
    static async create(browser) {
        const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
        const {sessionId} = await browser.send('Target.attachToTarget', {targetId, flatten: true});
        const tab = new Tab(browser, sessionId);
        await Promise.all(['Page', 'Runtime', 'Log', 'Network'].map(domain => tab.send(`${domain}.enable`)));
        return tab;
    }

    /** @param {import('./browser.js').Browser} browser @param {string} sessionId */
    constructor(browser, sessionId) {
        this.send = (/** @type {string} */ method, params = {}) => browser.send(method, params, sessionId);
        /** @type {string[]} Exceptions, console messages, and requests for anything but the page. */
        this.complaints = [];
        this.url = '';
        /** @type {(value?: unknown) => void} */
        this.loaded = () => {};
        browser.onEvent = (method, params) => {
            if (method === 'Page.loadEventFired')
                this.loaded();
            else if (['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded'].includes(method))
                this.complaints.push(JSON.stringify(params));
            else if (method === 'Network.requestWillBeSent' && params.request.url !== this.url.split('#')[0])
                this.complaints.push(`request for ${params.request.url}`);
        };
    }

    /** @param {string} path */
    async open(path, {width = 1400, height = 900, scheme = 'light', hash = ''} = {}) {
        await this.send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
        await this.send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: scheme}]});
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', x: 0, y: 0});
        this.url = `${pathToFileURL(path)}?${Math.random()}${hash}`; // a new address, so that no scroll position is restored
        await Promise.all([new Promise(resolve => this.loaded = resolve), this.send('Page.navigate', {url: this.url})]);
    }

    async reload() {
        await Promise.all([new Promise(resolve => this.loaded = resolve), this.send('Page.reload')]);
    }

    /** @param {number} steps Back if below 0. */
    async travel(steps) {
        await this.evaluate(`new Promise(done => { addEventListener('popstate', () => done(), {once: true}); history.go(${steps}); })`);
    }

    /**
     * Whether the element that holds this text is in sight.
     * @param {string} text @returns {Promise<boolean>}
     */
    sees(text) {
        return this.evaluate(`[...document.querySelectorAll('.row')].filter(row => row.checkVisibility() && row.innerText.includes(
            ${JSON.stringify(text)})).some(row => (box => box.top >= 0 && box.bottom <= innerHeight)(row.getBoundingClientRect()))`);
    }

    /** @param {string} expression @returns {Promise<any>} */
    async evaluate(expression) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true});
        if (exceptionDetails)
            throw new Error(`${expression}: ${result.description}`);
        return result.value;
    }

    /**
     * What can be read in an element, on one line.
     * @param {string} id @returns {Promise<string>}
     */
    text(id) {
        return this.evaluate(`(e => e.checkVisibility() ? e.innerText.replace(/\\s+/g, ' ').trim() : '')(
            document.getElementById('${id}'))`);
    }

    /** @param {{x: number, y: number}} point */
    async clickAt(point, modifiers = 0) {
        await Promise.all(['mousePressed', 'mouseReleased'].map(type =>
            this.send('Input.dispatchMouseEvent', {type, ...point, button: 'left', clickCount: 1, modifiers})));
    }

    /**
     * Clicks the control whose text starts so, or with `within`, the one in that element whose text has it.
     * @param {string} text
     */
    async click(text, {shift = false, within = ''} = {}) {
        await this.clickAt(await this.evaluate(`{
            const controls = [...document.querySelectorAll('${within ? `#${within} button` : 'button, label'}')];
            const control = controls.find(each => each.checkVisibility() &&
                each.innerText.trim().${within ? 'includes' : 'startsWith'}(${JSON.stringify(text)}));
            control.scrollIntoView({block: 'nearest'});
            const {x, y, width, height} = control.getBoundingClientRect();
            ({x: x + width / 2, y: y + height / 2});
        }`), shift ? SHIFT : 0);
    }

    /** @param {number} row @param {number} share Of the graph's width. @returns {Promise<{x: number, y: number}>} */
    pointOf(row, share) {
        return this.evaluate(`(r => ({x: r.x + r.width * ${share}, y: r.y + ${(row + 0.5) * ROW_PX}}))(
            document.getElementById('graph').getBoundingClientRect())`);
    }

    /** @param {number} row @param {number} share */
    async clickBox(row, share) {
        await this.clickAt(await this.pointOf(row, share));
    }

    /** @param {number} row @param {number} share @returns {Promise<string>} The tooltip. */
    async hover(row, share) {
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...await this.pointOf(row, share)});
        return this.text('tooltip');
    }

    /** @param {number} share Of the timeline's width. @returns {Promise<{x: number, y: number}>} */
    pointInTime(share, id = 'chart', y = 40) {
        return this.evaluate(`(r => ({x: r.x + r.width * ${share}, y: r.y + ${y}}))(
            document.getElementById('${id}').getBoundingClientRect())`);
    }

    /** @param {number} share @returns {Promise<string>} The tooltip. */
    async hoverTime(share, id = 'chart', y = 40) {
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...await this.pointInTime(share, id, y)});
        return this.text('tooltip');
    }

    /** @param {number} from @param {number} to Shares of the timeline's width. */
    async drag(from, to, id = 'chart') {
        for (const [type, share] of Object.entries({mousePressed: from, mouseMoved: to, mouseReleased: to}))
            await this.send('Input.dispatchMouseEvent', {type, ...await this.pointInTime(share, id), button: 'left', clickCount: 1});
    }

    /** @param {string} key */
    async pressWithShift(key) {
        await Promise.all(['keyDown', 'keyUp'].map(type => this.send('Input.dispatchKeyEvent', {type, key, modifiers: SHIFT})));
    }

    /** @param {string[]} keys */
    async press(...keys) {
        await Promise.all(keys.flatMap(key => [
            this.send('Input.dispatchKeyEvent', {type: 'keyDown', key, text: key.length === 1 ? key : undefined}),
            this.send('Input.dispatchKeyEvent', {type: 'keyUp', key})]));
    }

    /** @param {string} pattern @returns {Promise<string>} What the page says of it. */
    async search(pattern) {
        await this.evaluate('document.activeElement.blur()');
        await this.press('/');
        await this.send('Input.insertText', {text: pattern});
        return this.text('matched');
    }

    /**
     * The colour near the top of a box, clear of its label, as "#rrggbb".
     * @param {number} row @param {number} share
     */
    pixel(row, share) {
        return this.pixelOf('canvas', share, row * ROW_PX + 2);
    }

    /** @param {string} id Of a canvas. @param {number} share @param {number} y */
    pixelOf(id, share, y) {
        return this.evaluate(`(canvas => {
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, -Math.round(canvas.width * ${share}), -${y});
            return '#' + [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)].map(n => n.toString(16).padStart(2, '0')).join('');
        })(document.getElementById('${id}'))`);
    }

    /** @param {string} name Of a property in the style sheet. */
    colour(name) {
        return this.evaluate(`getComputedStyle(document.body).getPropertyValue('--${name}').trim()`);
    }
}
