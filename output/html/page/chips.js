// A row of switches, one for each value of a label, each with its share of the time, or its change.
import {element} from './dom.js';
import {percent, shownName} from './words.js';

/** @typedef {import('./profile.js').Sample} Sample */
/** @typedef {{name: string, mark?: HTMLElement}} ChipContent */

const MOST_CHIPS = 10;

export class Chips {
    /**
     * @param {HTMLElement} row @param {'pool' | 'state'} label @param {(value: number) => ChipContent} contentOf
     * @param {() => void} changed
     */
    constructor(row, label, contentOf, changed) {
        this.row = row;
        this.label = label;
        this.contentOf = contentOf;
        this.changed = changed;
        /** @type {Set<number>} The values that are switched differently from all others. */
        this.exceptions = new Set();
        /** Whether the other values are on. They are off after a Shift-click has picked one value. */
        this.othersOn = true;
        this.expanded = false;
    }

    /** @param {number} value */
    isOn(value) {
        return this.othersOn !== this.exceptions.has(value);
    }

    /** @param {number} value @param {boolean} alone */
    toggle(value, alone) {
        if (alone) {
            this.othersOn = !this.othersOn && this.exceptions.size === 1 && this.exceptions.has(value);
            this.exceptions = new Set(this.othersOn ? [] : [value]);
        } else if (!this.exceptions.delete(value)) {
            this.exceptions.add(value);
        }
        this.changed();
    }

    /** @param {number} value @param {string} share @param {string} meaning What the share is of. */
    chip(value, share, meaning) {
        const {name, mark} = this.contentOf(value);
        const chip = element('button', '', mark || '', element('span', 'name', shownName(name)), element('span', 'quiet', share));
        chip.title = `${shownName(name)}\n${share} ${meaning}\nClick to switch, Shift-click for this alone`;
        chip.setAttribute('aria-pressed', String(this.isOn(value)));
        chip.addEventListener('click', event => this.toggle(value, event.shiftKey));
        return chip;
    }

    /**
     * Shows the chips, the largest first.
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
        const meaning = comparison ? 'is its change' : 'of the time in this row, switched on or off';
        this.row.replaceChildren();
        for (const [value, sides] of listed)
            this.row.append(this.chip(value, comparison ? comparison.change(sides) : percent(sides[0], total), meaning));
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
