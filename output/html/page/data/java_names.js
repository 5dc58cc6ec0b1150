// What the name of a Java method or class says. As in analysis/site/package_name.c and output/text/call_site_text.c.

const HOSTS_OF_MANY = /^(org\.apache|org\.eclipse|com\.github|io\.github|com\.google)\./;

/** @param {string} method */
function productOf(method) {
    const parts = method.split('.').slice(0, -2);
    if (HOSTS_OF_MANY.test(method))
        return parts.slice(0, 3).join('.');
    return parts.slice(0, parts.length > 0 && parts[0].length <= 3 ? 2 : 1).join('.');
}

/** @param {string} a @param {string} b */
export function isSameProduct(a, b) {
    return productOf(a) === productOf(b);
}

/** @param {string} method */
function outerClassOf(method) {
    const parts = method.split('.');
    const type = Math.max(parts.length - 2, 0);
    return [...parts.slice(0, type), parts[type].split('$')[0]].join('.');
}

/** @param {string} a @param {string} b */
export function isSameClass(a, b) {
    return outerClassOf(a) === outerClassOf(b);
}

/** @param {string} a @param {string} b */
export function isSameMethodName(a, b) {
    const dot = a.lastIndexOf('.');
    return dot >= 0 && b.endsWith(a.slice(dot));
}

/**
 * "shop.Orders$$SpringCGLIB$$0.load" becomes "Orders.load".
 * @param {string} name
 */
export function shortMethod(name, isNative = false) {
    const parts = name.split('.');
    if (isNative || name.startsWith('[') || parts.length < 2)
        return name;
    const [type, method] = parts.slice(-2);
    if (type.includes('$ConditionObject'))
        return `Condition.${method}`;
    const generated = type.indexOf('$$');
    const plain = method.indexOf('$$');
    const isExpanded = plain > 0 && plain + 2 < method.length && method.indexOf('$') < plain && !/^(lambda)?\$/.test(method);
    return `${generated > 0 ? type.slice(0, generated) : type}.${isExpanded ? method.slice(plain + 2) : method}`;
}

/**
 * "java.util.concurrent.locks.ReentrantLock$NonfairSync" becomes "ReentrantLock".
 * @param {string} type
 */
export function shortLock(type) {
    const isLiteral = type.endsWith('.class');
    if (type.startsWith('[') && !type.endsWith(']') && !isLiteral)
        return 'an array';
    const name = type.split('.').slice(isLiteral ? -2 : -1).join('.');
    return type.startsWith('java.') && type.endsWith('Sync') ? name.split('$')[0] : name;
}
