// Connects the parts. Data moves one way: profile > window and switches > call tree > bars > boxes > layout > paint.
import {callersView, callsView, leavesView} from './bars.js';
import {Captions, isMethod} from './captions.js';
import {byId, inputById} from './dom.js';
import {Graph} from './graph.js';
import {showHeading} from './heading.js';
import {listenToKeys} from './keys.js';
import {Profile} from './profile.js';
import {showQueues} from './queues.js';
import {Search} from './search.js';
import {Switches} from './switches.js';
import {followTheme} from './theme.js';
import {Timeline, rangeText} from './timeline.js';
import {CallTree, ROOT} from './tree.js';
import {clipped, percent, shownName, splitPackage, timeAndThreads} from './words.js';

/** @typedef {import('./bars.js').Bar} Bar */

class Page {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.captions = new Captions(profile);
        this.switches = new Switches(profile, () => this.rebuild());
        this.timeline = profile.times && new Timeline(profile.times, profile.states, range => {
            profile.window = range;
            this.rebuild();
        });
        this.tree = this.buildTree();
        /** @type {import('./captions.js').Caption | null} The method whose callers are shown; `all` means every leaf. */
        this.callee = null;
        /** The zoom to restore when the user leaves the view of callers. */
        this.callsZoom = callsView(this.tree);
        this.graph = new Graph(this.callsZoom, () => this.describe());
    }

    rebuild() {
        this.tree = this.buildTree();
        this.showTimeline();
        showQueues(this.profile);
        this.show(this.graph.zoom.bar);
    }

    showTimeline() {
        if (this.timeline)
            this.timeline.show(this.switches.switchedOn(this.profile.samples), this.switches.showsIdle);
    }

    buildTree() {
        return new CallTree(this.captions, this.switches.choose(), this.switches.levels);
    }

    buildView() {
        const {tree, callee} = this;
        if (!callee)
            return callsView(tree);
        return callee.kind === 'all' ? leavesView(tree) : callersView(tree, callee);
    }

    /** @param {Bar | null} zoom The zoomed bar of an earlier view. */
    show(zoom) {
        const root = this.buildView();
        this.graph.show(root, !inputById('libraries').checked, zoom || root);
        this.describe();
        this.find();
    }

    showCallers() {
        const {selected, zoom} = this.graph;
        const box = selected || zoom;
        const {caption} = box.bar;
        if (!this.callee)
            this.callsZoom = zoom.bar;
        this.callee = (isMethod(caption) || caption.kind === 'lock') && !box.isFold ? caption : this.captions.all;
        this.show(null);
    }

    showCalls() {
        if (this.callee) {
            this.callee = null;
            this.show(this.callsZoom);
        }
    }

    describe() {
        const {callee, graph: {root, zoom}, profile: {times, window: range, comparison}} = this;
        byId('calls').setAttribute('aria-pressed', String(!callee));
        byId('callers').setAttribute('aria-pressed', String(Boolean(callee)));
        const whose = callee && (callee.kind === 'all' ? 'all leaves' : clipped(splitPackage(shownName(callee.name))[1], 50));
        byId('shown').textContent = [
            times && range && rangeText(times, range),
            whose && `Callers of ${whose}`,
            zoom !== root && (comparison ? 'Zoom' : `Zoom: ${percent(zoom.bar.ticks, this.tree.ticks[ROOT])}`),
            comparison ? comparison.sentence(zoom.bar.sides) : timeAndThreads(zoom.bar.ticks, this.profile),
        ].filter(Boolean).join(' · ');
        byId('empty').hidden = root.bar.ticks > 0;
        byId('empty').textContent = this.profile.samples.length === 0 ? 'This recording has no stacks.' :
            `No time is left ${range ? 'in this window ' : ''}under these switches.`;
    }

    find() {
        const field = inputById('search');
        const total = this.tree.ticks[ROOT];
        let search = null;
        let status = '';
        try {
            search = field.value ? new Search(field.value, this.tree) : null;
        } catch (error) {
            if (!(error instanceof SyntaxError))
                throw error;
            status = `Not a regex: ${error.message.replace(/^.*: /s, '').toLowerCase()}`;
        }
        field.setAttribute('aria-invalid', String(status !== ''));
        if (search) {
            const {comparison} = this.profile;
            status = `${comparison ? comparison.fromTo(search.sides) : percent(search.ticks, total)} matched`;
            if (search.ownerTicks > 0)
                status += `, and ${comparison ? 'some' : percent(search.ownerTicks, total)} in lock owners`;
        }
        byId('matched').textContent = status;
        this.graph.search = search;
        this.graph.render();
    }
}

/** assemble.sh appends a call to this function, after all modules. */
export function main() {
    const profile = new Profile(JSON.parse(byId('profile').textContent || ''));
    showHeading(profile.written);
    const page = new Page(profile);
    const {graph} = page;
    byId('calls').addEventListener('click', () => page.showCalls());
    byId('callers').addEventListener('click', () => page.showCallers());
    byId('libraries').addEventListener('change', () => page.show(graph.zoom.bar));
    byId('search').addEventListener('input', () => page.find());
    byId('show-help').addEventListener('click', () => /** @type {HTMLDialogElement} */ (byId('help')).showModal());
    byId('reset').addEventListener('click', () => {
        graph.selected = null;
        graph.zoomTo(graph.root);
    });
    listenToKeys(graph);
    followTheme(byId('theme'), () => {
        graph.paint();
        page.showTimeline();
    });
    page.show(null);
}
