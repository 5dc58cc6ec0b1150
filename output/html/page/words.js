// Formats names and numbers for display.

const LONGEST_NAME = 600;
/** Control characters, and the characters that break a line or reorder the text around them. */
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {string} text */
export function visible(text) {
    return text.replace(UNSEEN, character => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * The start of a text, with no half of a surrogate pair at its end.
 * @param {string} text @param {number} length
 */
export function clipped(text, length) {
    return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** @param {string} name */
export function shownName(name) {
    return name === '' ? '(no name)' : visible(clipped(name, LONGEST_NAME));
}

/**
 * "java.util.HashMap.get" as its package, "java.util.", and the rest.
 * @param {string} name
 */
export function splitPackage(name) {
    const [prefix] = /^(?:[a-z_][\w$]*\.)+(?=[^.]+\.[^.])/.exec(name) || [''];
    return [prefix, name.slice(prefix.length)];
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
    const share = whole > 0 ? 100 * part / whole : 0;
    if (share > 0 && share < 0.1)
        return '<0.1%';
    return share > 99.9 && share < 100 ? '>99.9%' : `${Number(share.toFixed(1))}%`;
}

/** @param {number} ns @returns {[string, number]} The unit's name, and its length in ns. */
function timeUnitFor(ns) {
    if (ns >= 7200e9)
        return ['h', 3600e9];
    if (ns >= 600e9)
        return ['min', 60e9];
    if (ns >= 1e9)
        return ['s', 1e9];
    return ns > 0 && ns < 1e5 ? ['µs', 1e3] : ['ms', 1e6];
}

/** @param {number} ns */
export function duration(ns) {
    const [unit, size] = timeUnitFor(ns);
    const value = ns / size;
    return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${unit}`;
}

/**
 * The time since a recording's start, to the millisecond: "4.5 s", "2 min 30 s".
 * @param {number} ns
 */
export function elapsed(ns) {
    const ms = Math.round(ns / 1e6);
    const parts = {h: Math.floor(ms / 3600e3), min: Math.floor(ms / 60e3) % 60, s: ms % 60e3 / 1e3};
    return Object.entries(parts).filter(([, count]) => count > 0).map(([unit, count]) => `${count} ${unit}`).join(' ') || '0 s';
}

/**
 * "14:05:09.300", in the reader's time zone.
 * @param {number} startUnixNs @param {number} laterNs
 */
export function clockTime(startUnixNs, laterNs) {
    const date = new Date(Math.round(startUnixNs / 1e6 + laterNs / 1e6));
    const fields = [date.getHours(), date.getMinutes(), date.getSeconds()].map(field => String(field).padStart(2, '0'));
    return `${fields.join(':')}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

/** @param {number} threads */
export function threadCount(threads) {
    if (threads >= 1 || threads === 0)
        return threads.toFixed(1);
    return threads < 0.01 ? '<0.01' : threads.toFixed(2);
}

/**
 * "12 s · 1.5 threads on average"
 * @param {number} ticks @param {import('./profile.js').Profile} profile
 */
export function timeAndThreads(ticks, profile) {
    const {intervalNs, durationNs} = profile;
    const time = duration(ticks * intervalNs);
    return durationNs > 0 ? `${time} · ${threadCount(ticks * intervalNs / durationNs)} threads on average` : time;
}
