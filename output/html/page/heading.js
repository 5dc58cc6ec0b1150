// The top of the page: when the recording was made, or which two are compared, and the summary.
import {byId, element} from './dom.js';
import {duration, shownName, visible} from './words.js';

/** @param {import('./profile.js').Recording} recording */
function whenRecorded({startUnixNs, durationNs}) {
    if (startUnixNs <= 0)
        return durationNs > 0 ? duration(durationNs) : '';
    const start = new Date(startUnixNs / 1e6).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'long'});
    return `${duration(durationNs)} from ${start}`;
}

/** @param {string} line */
function classOfSummaryLine(line) {
    if (line === '')
        return 'gap';
    if (/^(DEADLOCK|STUCK) for /.test(line))
        return 'alert';
    const namesColumns = /^\s*[A-Z]+( +[A-Z]+){2,}( +\(.*\))?$/.test(line);
    return namesColumns ? 'heading' : '';
}

/** @param {import('./profile.js').Written} written */
export function showHeading({recordings, comparison, summary}) {
    const when = comparison ? comparison.sides.map(side => shownName(side.name)).join(' → ') : whenRecorded(recordings[0]);
    for (const part of document.querySelectorAll('.of-comparison'))
        part.toggleAttribute('hidden', !comparison);
    byId('switches').classList.toggle('compared', Boolean(comparison));
    byId('when').textContent = when;
    document.title = when ? `wallprof: ${when}` : 'wallprof';
    for (const line of summary.trimEnd().split('\n'))
        byId('summary').append(element('span', classOfSummaryLine(line), `${visible(line)}\n`));
}
