// All that the summary says about a selection. This folder repeats the sums of the C code in analysis/, so that they can
// follow the user's choice. tests/page/agreement.js checks that the two agree.
import {isBusy} from '../data/profile.js';
import {TRAIT} from '../data/written.js';
import {ticksOf} from '../lists.js';
import {CallerFinder} from './callers.js';
import {findCauses} from './causes.js';
import {findHangs} from './hangs.js';
import {Latencies} from './latencies.js';
import {CHAIN_END, OwnerFinder} from './owners.js';
import {findPauses, findThrottling} from './pauses.js';
import {findPools} from './pools.js';
import {findSingleWaits} from './single_waits.js';
import {findSpikes} from './spikes.js';
import {findTails} from './tails.js';

const ROOT_CAUSES_KEPT = 10;

/** Where some busy time went. */
export class CauseFindings {
    /** @param {import('../data/selection.js').Selection} selection */
    constructor(selection) {
        this.selection = selection;
        this.profile = selection.profile;
        this.busy = selection.samples.filter(isBusy);
        /** What the shares of causes are of. */
        this.busyTicks = ticksOf(this.busy);
        this.callers = new CallerFinder(selection);
        this.owners = new OwnerFinder(selection, this.callers);
        this.causes = findCauses(this.busy);
        this.roots = this.owners.find(this.busy, CHAIN_END, ROOT_CAUSES_KEPT);
        this.singleWaits = findSingleWaits(selection);
    }
}

export class Findings extends CauseFindings {
    /** @param {import('../data/selection.js').Selection} selection */
    constructor(selection) {
        super(selection);
        const {profile, samples} = selection;
        this.ticks = ticksOf(samples);
        this.idleTicks = ticksOf(samples.filter(({labels}) => labels.idle));
        this.noStackTicks = ticksOf(samples.filter(({traits}) => traits & TRAIT.noStack));
        this.pools = findPools(selection);
        this.spikes = findSpikes(selection, this.causes);
        const {deadlocks, stuck, longWaits} = findHangs(selection);
        this.hangs = [...deadlocks, ...stuck];
        this.longWaits = longWaits;
        this.pauses = findPauses(profile.figures, selection.ticks);
        this.throttling = findThrottling(profile.figures, selection.ticks);
        this.latencies = new Latencies(selection);
        this.tails = findTails(this.latencies);
    }
}
