import * as v from 'valibot';
import { t } from '../../../../base/l10n';
import type { Cell, Journal } from '../../../../core/log/rows';
import type { ApplyStep, Conflict } from '../../../../core/ports/engine';
import { stepConflict } from '../../../apply/conflicts';
import type { Session } from '../../connection/session';
import { textOf } from '../../values';
import { refusalOf } from './rerun';
import { columnNames, isSame, pick, type Tables } from './tables';

const digits = v.pipe(v.string(), v.regex(/^-?\d+$/));
/** By sequence: an unbroken run of values that Spotter has drawn, and that nobody else can get. */
export const Drawn = v.record(v.string(), v.object({ first: digits, last: digits }));
export type Drawn = v.InferOutput<typeof Drawn>;

type Draw = Journal['sequences'][number];

/** A sequence whose values must come out as approved. Its amounts count from the first value that the plan drew. */
interface Claim {
  name: string;
  first: bigint;
  increment: bigint;
  cache: bigint;
  /** How many values the whole plan drew. */
  needed: bigint;
  /** How many of them Spotter has drawn from the source so far. */
  owned: bigint;
  /** What was owned when this connection first drew. It has the rest of its cache to itself. */
  ownedAtFirst?: bigint;
}

/**
 * Gets the branch's ids from the source's sequences, by `nextval` alone. Drawing outlives a rollback, so what was drawn
 * is remembered for the next attempt. A sequence that only triggers' rows take from is left to give what it will.
 */
export class Ids {
  private claims: Claim[] | undefined;

  constructor(
    private readonly session: Session,
    private readonly steps: ApplyStep[],
    private readonly earlier: Drawn,
  ) {}

  get names(): string[] {
    return this.all.map(({ name }) => name);
  }

  get drawn(): Drawn {
    const runs = this.all.flatMap(({ name, first, increment, cache, owned, ownedAtFirst = owned }) => {
      const amount = ownedAtFirst + ((owned - ownedAtFirst + cache - 1n) / cache) * cache;
      return amount > 0 ? [[name, { first: String(first), last: String(first + (amount - 1n) * increment) }]] : [];
    });
    return { ...this.earlier, ...Object.fromEntries(runs) };
  }

  private get all(): Claim[] {
    return this.claims ?? [];
  }

  async choose(tables: Tables): Promise<void> {
    if (this.claims) return;
    const draws = this.steps.flatMap(drawsOf);
    const names = [
      ...new Set(this.steps.flatMap((step) => drawsOf(step).filter(isInOwnRows(step, tables))).map(nameOf)),
    ];
    const { rows } = await this.session.query(
      `SELECT name, seqincrement, seqcache FROM unnest($1::text[]) name
      LEFT JOIN pg_sequence ON seqrelid = to_regclass(name)`,
      [names],
    );
    this.claims = rows.flatMap(([name, step, cache]) => {
      const own = draws.filter((draw) => draw.name === name);
      if (!name || !own[0]) return [];
      const { before } = own[0];
      const increment = BigInt(step ?? 1);
      const first = BigInt(before.last) + (before.isCalled ? increment : 0n);
      const claim = { name, first, increment, cache: BigInt(cache ?? 1), needed: 0n, owned: 0n };
      const run = this.earlier[name];
      if (run && countTo(claim, run.first) <= 1n && countTo(claim, run.last) > 0n)
        claim.owned = countTo(claim, run.last);
      return { ...claim, needed: countTo(claim, own.at(-1)?.after.last) };
    });
  }

  /** For the step's sequences that others have drawn from. It draws nothing. */
  async taken(step: ApplyStep, tables: Tables): Promise<Conflict[]> {
    const conflicts: Conflict[] = [];
    for (const claim of this.claimsIn(step).filter(({ ownedAtFirst }) => ownedAtFirst === undefined)) {
      const { rows } = await this.session.query('SELECT pg_sequence_last_value(to_regclass($1))', [claim.name]);
      const [last] = rows[0] ?? [];
      const isNew = this.steps.flatMap(drawsOf).find(({ name }) => name === claim.name)?.before.isCalled === false;
      const used = last ? countTo(claim, last) : isNew ? 0n : -1n;
      // A crash or a restore has set it back.
      if (used < claim.owned) claim.owned = 0n;
      if (claim.owned < claim.needed && used !== claim.owned) conflicts.push(takenId(step, claim.name, tables));
    }
    return conflicts;
  }

  /** Takes note of what a step's SQL or triggers drew. Unless they ran to their end, only a single value is certain. */
  async noteRun(step: ApplyStep, hasEnded: boolean): Promise<void> {
    for (const claim of this.claimsIn(step)) {
      const draws = drawsOf(step).filter(({ name }) => name === claim.name);
      const { last, isCalled } = draws[0]?.before ?? {};
      const amount = countTo(claim, draws.at(-1)?.after.last) - countTo(claim, last) + (isCalled ? 0n : 1n);
      // It fails if this connection has drawn nothing yet.
      await refusalOf(this.session, async () => {
        const reached = countTo(claim, (await this.session.query('SELECT currval($1)', [claim.name])).rows[0]?.[0]);
        if (reached === claim.owned + 1n || (hasEnded && reached === claim.owned + amount)) own(claim, reached);
      });
    }
  }

  /** Draws what the step still lacks of these sequences, or what the whole plan does. */
  async reserve(step: ApplyStep, names: string[], reach: 'step' | 'plan', tables: Tables): Promise<Conflict[]> {
    for (const claim of this.all.filter(({ name }) => names.includes(name))) {
      const end = drawsOf(step).findLast(({ name }) => name === claim.name)?.after.last;
      const needed = reach === 'plan' ? claim.needed : end ? countTo(claim, end) : 0n;
      if (claim.owned >= needed) continue;
      const query = 'SELECT nextval($1) FROM generate_series(1, $2::int8)';
      const { rows } = await this.session.query(query, [claim.name, String(needed - claim.owned)]);
      if (countTo(claim, rows.at(-1)?.[0]) !== needed) return [takenId(step, claim.name, tables)];
      own(claim, needed);
    }
    return [];
  }

  private claimsIn(step: ApplyStep): Claim[] {
    return this.all.filter((claim) => drawsOf(step).some(({ name }) => name === claim.name));
  }
}

function own(claim: Claim, amount: bigint): void {
  claim.ownedAtFirst ??= claim.owned;
  claim.owned = amount;
}

/** How many values there are from the claim's first up to this one. */
function countTo({ first, increment }: Claim, value: string | null | undefined): bigint {
  return (BigInt(value ?? first - increment) - first + increment) / increment;
}

export function drawsOf({ changes }: ApplyStep): Draw[] {
  return changes?.journal?.sequences ?? [];
}

const nameOf = ({ name }: Draw): string => name;

export function wasDrawn({ before, after }: Draw, cell: Cell | undefined): boolean {
  const text = textOf(cell ?? null) ?? '';
  if (!/^-?\d+$/.test(text) || (before.isCalled && text === before.last)) return false;
  return (BigInt(text) - BigInt(before.last)) * (BigInt(text) - BigInt(after.last)) <= 0n;
}

/** The step's tables that have a column which the sequence fills. */
export function filledBy({ changes }: ApplyStep, sequence: string, tables: Tables): [table: string, column: string][] {
  return (changes?.journal?.counts ?? []).flatMap(({ table }) =>
    Object.entries(tables.find(table)?.sequences ?? {}).flatMap(([column, name]): [string, string][] =>
      name === sequence ? [[table, column]] : [],
    ),
  );
}

/** Whether the values may stand in a row that a statement wrote. Through a view, an added row is a trigger's. */
function isInOwnRows(step: ApplyStep, tables: Tables): (draw: Draw) => boolean {
  const direct = step.changes?.journal?.direct ?? [];
  const mayAdd = !step.statements?.every(({ sql }) => /^\s*(?:UPDATE|DELETE)\b/i.test(sql));
  return (draw) => {
    const columns = filledBy(step, draw.name, tables);
    const holdsOne = ([name, column]: [string, string]): boolean => {
      const cellIn = (cells: Cell[]): Cell[] => pick(tables.get(name), [column], cells);
      return direct.some(
        ({ table, before, after }) => table === name && after && !isSame(cellIn(after), before && cellIn(before)),
      );
    };
    return columns.length === 0 || (direct.length === 0 && mayAdd) || columns.some(holdsOne);
  };
}

function takenId(step: ApplyStep, sequence: string, tables: Tables): Conflict {
  const [table = ''] = filledBy(step, sequence, tables)[0] ?? [];
  const wanted = step.changes?.tables.find((each) => each.table === table)?.rows.find(({ before }) => !before)?.after;
  if (!wanted) return stepConflict(t`drew a number from ${sequence}, which has handed it out since`);
  const reason = t`has an id that ${sequence} has handed out since`;
  return { table, columns: columnNames(tables.get(table)), reason, wanted };
}
