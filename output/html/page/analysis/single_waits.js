// How long single waits at each cause last. As analysis/request/single_waits.c.
import {isBusy} from '../data/profile.js';
import {groupBy, sumOf} from '../lists.js';

/** @typedef {import('../data/requests.js').KeptRequest} KeptRequest */

/** @param {KeptRequest[]} waits At one cause, the shortest first. */
function sumOfWaits(waits) {
    const count = sumOf(waits, wait => wait.weight);
    const longest = waits[waits.length - 1];
    let before = 0;
    return {
        count,
        medianTicks: (waits.find(wait => (before += wait.weight) >= count / 2) || longest).ticks,
        /** @type {import('./distribution.js').Length} */
        longest: {ticks: longest.ticks, kind: longest.isOpen || longest.mayBeOlder ? 'at_least' : 'about'},
        hasWholeWait: waits.some(wait => !(wait.isOpen && wait.mayBeOlder)),
    };
}

/** @param {import('../data/selection.js').Selection} selection */
export function findSingleWaits(selection) {
    const waits = selection.requestsAmong(selection.profile.waits).filter(({steps: [step]}) => isBusy(step))
        .sort((a, b) => a.ticks - b.ticks || Number(a.isOpen || a.mayBeOlder) - Number(b.isOpen || b.mayBeOlder));
    return new Map([...groupBy(waits, wait => wait.steps[0].place.cause)].map(([cause, own]) => [cause, sumOfWaits(own)]));
}
