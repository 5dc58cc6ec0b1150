// The controls that decide which samples are shown, and with which levels. They hold no state of their own.
import {Chips} from './chips.js';
import {byId, inputById} from './dom.js';
import {ticksOf} from './lists.js';
import {VIEW_FLAGS} from './view.js';
import {percent} from './words.js';

export class Switches {
    /** @param {import('./data/profile.js').Profile} profile @param {import('./view.js').Go} go */
    constructor(profile, go) {
        const {samples, labels, times, requests} = profile;
        this.pools = new Chips(byId('pools'), 'pool', profile, pools => go({pools}));
        this.states = new Chips(byId('states'), 'state', profile, states => go({states}));
        const hasThreads = labels.some(each => each.thread !== undefined);
        const isUseful = {
            idle: samples.some(sample => sample.hasStack && sample.labels.idle),
            inferred: samples.some(sample => sample.hasStack && sample.labels.idleInferred),
            owners: labels.some(each => each.hops.length > 0 || each.lock !== undefined || each.peer !== undefined),
            threads: hasThreads || labels.some(each => each.hops.some(hop => hop.thread !== undefined)),
            libraries: true,
            lanes: times !== null && (hasThreads || requests.length > 0),
            wide: true,
        };
        for (const flag of VIEW_FLAGS) {
            const box = inputById(flag);
            box.addEventListener('change', () => go({[flag]: box.checked}));
            box.disabled = !isUseful[flag];
            /** @type {HTMLElement} */ (box.parentElement).hidden = !isUseful[flag] && flag !== 'idle';
        }
    }

    /** @param {import('./model.js').Model} model */
    showIdleShare({profile, selection, view}) {
        const sides = profile.written.recordings.map((_, side) => {
            const own = selection.samples.filter(({labels}) => labels.side === side && !labels.outOfFocus);
            return {idle: ticksOf(own.filter(({labels}) => labels.idle)), total: ticksOf(own)};
        });
        let status = view.idle ? 'shown' : 'hidden';
        if (inputById('idle').disabled)
            status = 'not in this file';
        const whole = selection.isEverything ? 'all time' : 'selected time';
        const shares = `${sides.map(({idle, total}) => percent(idle, total)).join(' → ')} of ${whole}`;
        byId('idle-share').textContent = sides.some(side => side.idle > 0) ? `(${shares}, ${status})` : '(none)';
    }

    /** @param {import('./model.js').Model} model Its selection, or its idle time, has changed. */
    showShares(model) {
        const {selection, view, profile} = model;
        const offered = model.offered(selection.inWindow);
        this.pools.show(offered, offered.filter(({labels}) => selection.hasState(labels.state)), view.pools);
        this.states.show(offered, offered.filter(({labels}) => selection.hasPool(labels.pool)), view.states);
        this.showIdleShare(model);
        const share = `% of ${model.showsIdle ? 'all' : 'busy'} time`;
        for (const note of document.querySelectorAll('.chips-are'))
            note.textContent = profile.comparison ? `change, ${profile.comparison.unitText}` : share;
    }

    /** @param {import('./view.js').View} view */
    showFlags(view) {
        for (const flag of VIEW_FLAGS)
            inputById(flag).checked = view[flag] && !inputById(flag).disabled;
        document.body.classList.toggle('wide', view.wide);
    }
}
