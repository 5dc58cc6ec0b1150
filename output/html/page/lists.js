// Grouping, summing and ordering.

/** @template T, K @param {Iterable<T>} items @param {(item: T) => K} keyOf @returns {Map<K, T[]>} In the order of first use. */
export function groupBy(items, keyOf) {
    /** @type {Map<K, T[]>} */
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        const group = groups.get(key);
        if (group)
            group.push(item);
        else
            groups.set(key, [item]);
    }
    return groups;
}

/** @template T @param {T[]} items @param {(item: T) => number} valueOf */
export function sumOf(items, valueOf) {
    return items.reduce((sum, item) => sum + valueOf(item), 0);
}

/** @param {{ticks: number}[]} items */
export function ticksOf(items) {
    let ticks = 0;
    for (let i = 0; i < items.length; i++)
        ticks += items[i].ticks;
    return ticks;
}

/** @template T @param {T[]} items Not empty. @param {(item: T) => number} sizeOf @returns {T} The first of the largest. */
export function largestOf(items, sizeOf) {
    return items.reduce((best, item) => (sizeOf(item) > sizeOf(best) ? item : best));
}

/** @param {string} a @param {string} b */
export function compareTexts(a, b) {
    return a < b ? -1 : Number(a > b);
}

/**
 * Five characters that stand for a text in the URL. Two texts have the same with a chance of 1 in 60 million.
 * @param {string} text
 */
export function shortHash(text) {
    let hash = 0x811c9dc5; // FNV-1a
    for (let i = 0; i < text.length; i++)
        hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return ((hash >>> 0) % 36 ** 5).toString(36).padStart(5, '0');
}

/** Remembers the latest result under each name. */
export class ResultCache {
    constructor() {
        /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
        this.latest = new Map();
    }

    /**
     * Calls `make` only if one of the inputs differs from that of the call before.
     * @template T @param {string} name @param {unknown[]} inputs @param {() => T} make @returns {T}
     */
    get(name, inputs, make) {
        let known = this.latest.get(name);
        if (!known || known.inputs.some((input, i) => input !== inputs[i])) {
            known = {inputs, value: make()};
            this.latest.set(name, known);
        }
        return /** @type {T} */ (known.value);
    }
}
