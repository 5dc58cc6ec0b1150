// The top of the page: when the recording was made, or which two are compared, and the summary.
import {byId, element} from './dom.js';
import {duration, shownName, visible} from './words.js';

/** @param {import('./profile.js').Written} written */
export function showHeading({recordings: [{startUnixNs, durationNs}], comparison, summary}) {
    const start = new Date(startUnixNs / 1e6).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'long'});
    const recorded = startUnixNs > 0 ? `${duration(durationNs)} from ${start}` : durationNs > 0 ? duration(durationNs) : '';
    const when = comparison ? comparison.sides.map(side => shownName(side.name)).join(' → ') : recorded;
    for (const part of document.querySelectorAll('.of-comparison'))
        part.toggleAttribute('hidden', !comparison);
    byId('switches').classList.toggle('compared', Boolean(comparison));
    byId('when').textContent = when;
    document.title = when ? `wallprof: ${when}` : 'wallprof';
    for (const line of summary.trimEnd().split('\n')) {
        const namesColumns = /^\s*[A-Z]+( +[A-Z]+){2,}\s*$/.test(line);
        byId('summary').append(element('span', namesColumns ? 'heading' : line === '' ? 'gap' : '', `${visible(line)}\n`));
    }
}
