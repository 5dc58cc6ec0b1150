// The part of the profile that the user has chosen, as `wallprof report` chooses one with --from, --to, --filter and --state.

/** @typedef {import('./profile.js').Sample} Sample */

/** @typedef {{only: boolean, names: string[]}} Choice  Only these names, or else all but these. */

/** @type {Choice} */
export const EVERYTHING = {only: false, names: []};

/** @param {Choice} choice @param {string} name */
export function chooses({only, names}, name) {
    return names.includes(name) === only;
}

/** @param {Choice} choice */
function narrows({only, names}) {
    return only || names.length > 0;
}

export class Selection {
    /**
     * @param {import('./profile.js').Profile} profile @param {import('./timeline_data.js').BucketRange | null} range
     * @param {Choice} pools @param {Choice} states
     */
    constructor(profile, range, pools, states) {
        const {times, recording, intervalNs} = profile;
        this.profile = profile;
        this.window = times && range;
        this.pools = pools;
        this.states = states;
        this.narrowsStates = narrows(states);
        this.isEverything = !this.window && !narrows(pools) && !this.narrowsStates;
        this.isOfRequests = false;
        this.statesLeftOut = recording.statesLeftOut || this.narrowsStates;
        /** @type {import('./figures.js').TickRange} */
        this.ticks = times && range ? times.ticksIn(range) : {first: 0, end: Infinity};
        this.durationNs = this.window ? (this.ticks.end - this.ticks.first) * intervalNs : recording.durationNs;
        /** Of all pools and states. */
        this.inWindow = times && range ? times.within(profile.samples, range) : profile.samples;
        this.samples = this.isEverything ? this.inWindow :
            this.inWindow.filter(({labels}) => this.hasPool(labels.pool) && this.hasState(labels.state));
        this.poolsWithTime = new Set(this.isEverything ? [] : this.samples.map(({labels}) => labels.pool));
    }

    /**
     * The same selection with the samples of some requests. They are narrowed to the chosen states.
     * @param {Sample[]} samples @returns {Selection}
     */
    withSamples(samples) {
        return Object.assign(Object.create(Selection.prototype), this,
            {isEverything: false, isOfRequests: true, statesLeftOut: true,
                samples: samples.filter(sample => this.hasState(sample.labels.state))});
    }

    /** @param {import('./requests.js').KeptRequest[]} requests @returns The chosen pools' that have a tick in the window. */
    requestsAmong(requests) {
        const first = this.ticks.first > 0 ? this.ticks.first : -Infinity;
        return requests.filter(request => request.firstTick < this.ticks.end && request.endTick > first &&
            this.hasRequestsOf(request.pool));
    }

    /** @param {number} pool A pool whose time is all left out loses its requests too. */
    hasRequestsOf(pool) {
        return this.isEverything || this.poolsWithTime.has(pool);
    }

    /** @param {number} pool */
    hasPool(pool) {
        return chooses(this.pools, this.profile.names[pool]);
    }

    /** @param {number} state */
    hasState(state) {
        return chooses(this.states, this.profile.states[state]);
    }

    /**
     * How many threads it takes to spend these ticks. 0 if the recording has no duration.
     * @param {number} ticks
     */
    threadsOf(ticks) {
        return this.durationNs > 0 ? ticks * this.profile.intervalNs / this.durationNs : 0;
    }

    /**
     * What shares are of, as in "selected busy time".
     * @param {boolean} withIdle
     */
    nameOfWhole(withIdle) {
        const name = `${withIdle ? 'busy and idle' : 'busy'} time${this.profile.recording.hasFocus ? ' in focus' : ''}`;
        return this.isEverything ? name : `selected ${name}`;
    }
}
