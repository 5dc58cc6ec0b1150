package strange.hikari.pool;

/** Has the name of HikariCP's wrapper, but none of its fields. */
public final class HikariProxyConnection {}
