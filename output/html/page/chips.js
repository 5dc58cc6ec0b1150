// A row of switches, one for each value of a label, each with its share of the time, or its change.
import {element} from './dom.js';
import {percent, shownName} from './words.js';

/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {{name: string, mark?: HTMLElement}} Look */

const MOST_CHIPS = 10;

export class Chips {
    /**
     * @param {HTMLElement} row @param {'pool' | 'state'} label @param {(value: number) => Look} lookOf
     * @param {() => void} changed
     */
    constructor(row, label, lookOf, changed) {
        this.row = row;
        this.label = label;
        this.lookOf = lookOf;
        this.changed = changed;
        /** @type {Set<number>} The values that differ from the rest, */
        this.exceptions = new Set();
        /** which are on unless one value has been singled out. */
        this.restOn = true;
        this.expanded = false;
    }

    /** @param {number} value */
    isOn(value) {
        return this.restOn !== this.exceptions.has(value);
    }

    /** @param {number} value @param {boolean} alone */
    toggle(value, alone) {
        if (alone) {
            this.restOn = !this.restOn && this.exceptions.size === 1 && this.exceptions.has(value);
            this.exceptions = new Set(this.restOn ? [] : [value]);
        } else if (!this.exceptions.delete(value)) {
            this.exceptions.add(value);
        }
        this.changed();
    }

    /** @param {number} value @param {string} share */
    chip(value, share) {
        const {name, mark} = this.lookOf(value);
        const chip = element('button', '', mark || '', element('span', 'name', shownName(name)), element('span', 'quiet', share));
        chip.title = `${shownName(name)}\nClick to switch, Shift-click for this alone`;
        chip.setAttribute('aria-pressed', String(this.isOn(value)));
        chip.addEventListener('click', event => this.toggle(value, event.shiftKey));
        return chip;
    }

    /**
     * The largest first.
     * @param {Sample[]} samples Before any chip is applied. @param {import('./comparison.js').Comparison | null} comparison
     */
    show(samples, comparison) {
        /** @type {Map<number, number[]>} */
        const ticksByValue = new Map();
        let total = 0;
        for (const {labels, ticks} of samples) {
            const sides = ticksByValue.get(labels[this.label]) || [0, 0];
            sides[labels.side] += ticks;
            ticksByValue.set(labels[this.label], sides);
            total += ticks;
        }
        const listed = [...ticksByValue].sort(([, a], [, b]) => b[0] + b[1] - a[0] - a[1]).slice(0, this.expanded ? Infinity : MOST_CHIPS);
        const focused = [...this.row.children].findIndex(chip => chip === document.activeElement);
        this.row.replaceChildren();
        for (const [value, sides] of listed)
            this.row.append(this.chip(value, comparison ? comparison.change(sides) : percent(sides[0], total)));
        if (ticksByValue.size > MOST_CHIPS) {
            const more = element('button', 'quiet', this.expanded ? 'fewer' : `${ticksByValue.size - MOST_CHIPS} more`);
            more.addEventListener('click', () => {
                this.expanded = !this.expanded;
                this.show(samples, comparison);
            });
            this.row.append(more);
        }
        const again = this.row.children[Math.min(focused, this.row.children.length - 1)];
        if (again instanceof HTMLElement)
            again.focus({preventScroll: true});
    }
}
