// The pieces that the summary's sections are made of.
import {element, makeButton, swatch} from '../dom.js';
import {clipped, duration, fixed} from '../words.js';

/** @typedef {import('../view.js').View} View */
/** @typedef {string | Node} Content */

/** The longest line, as in the text summary. */
const LONGEST_LINE = 8192;

export class SummaryParts {
    /** @param {import('../data/profile.js').Profile} profile @param {(changes: Partial<View>) => void} follow @param {() => void} redraw */
    constructor(profile, follow, redraw) {
        this.profile = profile;
        this.follow = follow;
        this.redraw = redraw;
        /** @type {Map<string, number>} How many rows each list shows, once the user has asked for more. */
        this.limits = new Map();
        /** @type {WeakMap<Element, Partial<View>>} */
        this.targets = new WeakMap();
        this.timeOf = (/** @type {number} */ ticks) => duration(ticks * profile.intervalNs);
    }

    /**
     * A row that leads to another view. Its text can be selected without following it.
     * @param {string} className @param {Partial<View>} target @param {Content[]} content
     */
    link(className, target, ...content) {
        const made = makeButton(`row ${className}`, event => {
            const selected = getSelection();
            if (event.detail === 0 || !selected || selected.isCollapsed || !made.contains(selected.anchorNode))
                this.follow(target);
        }, ...content);
        this.targets.set(made, target);
        return made;
    }

    /** @param {string} className @param {string} text */
    words(className, text) {
        return element('span', className, clipped(text, LONGEST_LINE));
    }

    /** @param {string[]} texts */
    figures(...texts) {
        return texts.map(text => element('span', 'figure', text));
    }

    /** @param {number} state */
    state(state) {
        const name = this.profile.states[state];
        return element('span', 'state', swatch(name), `${name} `);
    }

    /** @param {import('../data/selection.js').Selection} selection @param {number} ticks */
    threads(selection, ticks) {
        return selection.durationNs > 0 ? fixed(selection.threadsOf(ticks), 1) : '–';
    }

    /** @param {string} id @param {string} title @param {string} note @param {Node[]} rows @returns {HTMLElement[]} None without rows. */
    section(id, title, note, rows) {
        const made = element('section', '', element('h2', '', title, element('span', 'quiet', ` ${note}`)));
        made.id = id;
        rows.forEach(row => made.append(row));
        return rows.length > 0 ? [made] : [];
    }

    /** @param {string} className @param {Content[]} content */
    columns(className, ...content) {
        return element('div', `row columns ${className}`, ...content);
    }

    /**
     * The first rows of a list, and then a button for more.
     * @template T @param {string} id @param {T[]} items @param {number} usual @param {(item: T, rank: number) => Node[]} rowsOf
     * @param {(rest: T[]) => Content[]} describeRest
     */
    list(id, items, usual, rowsOf, describeRest, className = '') {
        const limit = this.limits.get(id) || usual;
        const count = items.length === limit + 1 && limit > 2 ? items.length : limit;
        const rows = items.slice(0, count).flatMap(rowsOf);
        if (count < items.length) {
            rows.push(makeButton(`row more ${className}`, () => {
                this.limits.set(id, 2 * limit + 10);
                this.redraw();
            }, ...describeRest(items.slice(count))));
        }
        return rows;
    }
}
