/** "spot" in ASCII, which keeps Spotter's advisory locks apart from an app's. */
const space = 1936748404;

/** Each is the two arguments of a `pg_advisory_…` function. */
export const lockKeys = {
  copy: `${space}, 1`,
  apply: `${space}, 2`,
  setup: `${space}, 3`,
  roles: `${space}, 4`,
  clock: `${space}, 5`,
};
