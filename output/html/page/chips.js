// A row of switches, one for each pool or state, each with its share of the time, or its change.
import {EVERYTHING, chooses} from './data/selection.js';
import {element, makeButton, refill, swatch} from './dom.js';
import {ticksOf} from './lists.js';
import {percent, shownName} from './words.js';

/** @typedef {import('./data/profile.js').Sample} Sample */
/** @typedef {import('./data/selection.js').Choice} Choice */

const MOST_CHIPS = 8;

/** @param {Choice} choice @param {string} name @param {boolean} alone @returns {Choice} */
function toggled({only, names}, name, alone) {
    if (alone)
        return only && names.length === 1 && names[0] === name ? EVERYTHING : {only: true, names: [name]};
    return {only, names: names.includes(name) ? names.filter(each => each !== name) : [...names, name]};
}

export class Chips {
    /**
     * @param {HTMLElement} row @param {'pool' | 'state'} label @param {import('./data/profile.js').Profile} profile
     * @param {(choice: Choice) => void} changed
     */
    constructor(row, label, profile, changed) {
        this.row = row;
        this.label = label;
        this.names = label === 'pool' ? profile.names : profile.states;
        this.comparison = profile.comparison;
        this.changed = changed;
        this.expanded = false;
    }

    /** @param {string} name @param {string} share @param {string} meaning What the share is of. @param {Choice} choice */
    chip(name, share, meaning, choice) {
        const chip = makeButton('', event => this.changed(toggled(choice, name, event.shiftKey)),
            this.label === 'state' ? swatch(name) : '', element('span', 'name', shownName(name)), element('span', 'quiet', share));
        chip.title = `${share} ${meaning}\nClick to switch, Shift-click for this alone`;
        chip.setAttribute('aria-pressed', String(chooses(choice, name)));
        return chip;
    }

    /** @param {Sample[]} samples */
    sidesByValue(samples) {
        /** @type {Map<number, number[]>} */
        const sums = new Map();
        for (const {labels, ticks} of samples) {
            const sides = sums.get(labels[this.label]) || [0, 0];
            sides[labels.side] += ticks;
            sums.set(labels[this.label], sides);
        }
        return sums;
    }

    /**
     * The order is that of the window's whole time, so that a click on a chip moves no other.
     * @param {Sample[]} inWindow @param {Sample[]} counted Those that the other row's chips let through. @param {Choice} choice
     */
    show(inWindow, counted, choice) {
        const {comparison, label} = this;
        const all = this.sidesByValue(inWindow);
        const byValue = counted.length === inWindow.length ? all : this.sidesByValue(counted);
        const values = [...all].sort(([, a], [, b]) => b[0] + b[1] - a[0] - a[1]).map(([value]) => value);
        const chosen = choice.names.map(name => this.names.indexOf(name)).filter(value => value >= 0);
        const showsAll = this.expanded || values.length === MOST_CHIPS + 1;
        const listed = [...new Set([...showsAll ? values : values.slice(0, MOST_CHIPS), ...chosen])];
        const total = ticksOf(counted);
        const meaning = comparison ? 'is its change' : `of the time in the selected window and ${label === 'pool' ? 'states' : 'pools'}`;
        const chips = listed.map(value => {
            const sides = byValue.get(value) || [0, 0];
            return this.chip(this.names[value], comparison ? comparison.change(sides) : percent(sides[0], total), meaning, choice);
        });
        const unlisted = this.expanded ? 0 : values.filter(value => !listed.includes(value)).length;
        if (unlisted > 0 || this.expanded) {
            chips.push(makeButton('quiet', () => {
                this.expanded = !this.expanded;
                this.show(inWindow, counted, choice);
            }, this.expanded ? 'fewer' : `${unlisted} more`));
        }
        if (choice.only || choice.names.length > 0)
            chips.push(makeButton('quiet', () => this.changed(EVERYTHING), `all ${label}s`));
        refill(this.row, chips);
    }
}
