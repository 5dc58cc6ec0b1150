// The controls that decide which samples are shown, and with which levels.
import {Chips} from './chips.js';
import {byId, inputById, swatch} from './dom.js';
import {ticksOf} from './profile.js';
import {percent} from './words.js';

/** @typedef {import('./profile.js').Sample} Sample */

export class Switches {
    /** @param {import('./profile.js').Profile} profile @param {() => void} changed */
    constructor(profile, changed) {
        const {names, states, labels, written: {comparison}} = profile;
        this.profile = profile;
        this.pools = new Chips(byId('pools'), 'pool', pool => ({name: names[pool]}), changed);
        this.states = new Chips(byId('states'), 'state', state => ({name: states[state], mark: swatch(states[state])}), changed);
        const isUseful = {
            idle: labels.some(each => each.idle),
            inferred: labels.some(each => each.idleInferred),
            owners: labels.some(each => each.hops.length > 0),
            threads: labels.some(each => each.thread !== undefined),
        };
        for (const [id, useful] of Object.entries(isUseful)) {
            const box = inputById(id);
            box.addEventListener('change', changed);
            box.disabled = !useful;
            /** @type {HTMLElement} */ (box.parentElement).hidden = !useful && id !== 'idle';
        }
        inputById('idle').checked = Boolean(comparison && comparison.withIdle && isUseful.idle);
    }

    get withIdle() {
        return inputById('idle').checked;
    }

    get showsIdle() {
        return this.withIdle || inputById('inferred').checked;
    }

    /**
     * Whether the switches for idle time let a sample with these labels through.
     * @param {import('./profile.js').Labels} labels
     */
    offers(labels) {
        return !labels.idle || this.withIdle || (labels.idleInferred && inputById('inferred').checked);
    }

    get levels() {
        return {threads: inputById('threads').checked, owners: inputById('owners').checked};
    }

    /**
     * The samples that are switched on and have ticks.
     * @param {Sample[]} samples
     */
    switchedOn(samples) {
        const {pools, states} = this;
        return samples.filter(({labels, ticks}) =>
            ticks > 0 && this.offers(labels) && pools.isOn(labels.pool) && states.isOn(labels.state));
    }

    /** @param {Sample[]} samples */
    showIdleShare(samples) {
        const sides = this.profile.written.recordings.map((_, side) => {
            const own = samples.filter(({labels}) => labels.side === side);
            const dropped = this.profile.droppedIdleInWindow(side);
            return {dropped, idle: dropped + ticksOf(own.filter(({labels}) => labels.idle)), total: dropped + ticksOf(own)};
        });
        let status = this.withIdle ? 'shown' : 'hidden';
        if (sides.some(side => side.dropped > 0))
            status = 'not in this file';
        const shares = sides.map(({idle, total}) => percent(idle, total)).join(' → ');
        byId('idle-share').textContent = sides.some(side => side.idle > 0) ? `(${shares} of all time, ${status})` : '(none)';
    }

    /** The samples in the window that are switched on. Brings the shares beside the switches up to date. */
    choose() {
        const samples = this.profile.samplesInWindow();
        this.showIdleShare(samples);
        const offered = samples.filter(sample => this.offers(sample.labels));
        this.pools.show(offered, this.profile.comparison);
        this.states.show(offered, this.profile.comparison);
        return this.switchedOn(offered);
    }
}
