import type { DatabaseError } from 'pg';
import { isServerError } from '../../connection/errors';
import type { Reply } from '../../connection/exchange';
import type { Session } from '../../connection/session';
import { type Numbered, numberParameters, type Slot } from './slots';
import { integerTypes, isNumber, type Kind, numberTypes, oids, typesOfKind } from './value-types';

/*
 * On SQLite a parameter takes any value anywhere. Here it has a type, which the server infers from its place. Where
 * that fails, or would not hold the value, types are tried in turn. Preparing runs nothing, so each try is harmless.
 */

export interface Prepared extends Numbered {
  /** The types that the server has to be told. */
  types: number[];
  description: Reply;
}

/** An operator or function that is ambiguous or missing, a mismatch, or a type that stays open. */
const typeFaults = /^(42725|42883|42804|42846|42P18|42P08)$/;
const groupingFaults = /^(42803|42P10)$/;
const mostTries = 60;

/** Rejects with the server's error, and leaves the transaction usable. */
export async function prepare(session: Session, sql: string, kindOf: (name: string) => Kind): Promise<Prepared> {
  const attempt = (shared: boolean): Promise<Prepared> =>
    new TypeSearch(session, numberParameters(sql, shared), kindOf).run();
  return attempt(false).catch((error: unknown) => {
    if (isServerError(error) && groupingFaults.test(error.code ?? '')) return attempt(true);
    throw error;
  });
}

type Tried = Prepared | DatabaseError;

class TypeSearch {
  private triesLeft: number;

  constructor(
    private readonly session: Session,
    private readonly numbered: Numbered,
    private readonly kindOf: (name: string) => Kind,
  ) {
    this.triesLeft = mostTries + 4 * numbered.slots.length;
  }

  async run(): Promise<Prepared> {
    const types = this.numbered.slots.map(({ isNullTest }) => (isNullTest ? oids.text : oids.inferred));
    const found = await this.mend(types, await this.describe(types));
    if (found instanceof Error) throw found;
    return this.fit(found);
  }

  /** Gives a type to the parameter nearest the fault, and goes on if the fault is gone. */
  private async mend(types: number[], fault: Tried): Promise<Tried> {
    if (!(fault instanceof Error) || !typeFaults.test(fault.code ?? '')) return fault;
    const nextSteps: [number[], DatabaseError][] = [];
    for (const [at, slot] of this.suspectsOf(fault, types)) {
      for (const type of typesOfKind[this.kindOf(slot.name)]) {
        if (this.triesLeft-- <= 0) return fault;
        const tried = await this.describe(types.with(at, type));
        if (!(tried instanceof Error)) return tried;
        if (placeOf(tried) !== placeOf(fault)) nextSteps.push([types.with(at, type), tried]);
      }
      for (const step of nextSteps.splice(0)) {
        const found = await this.mend(...step);
        if (!(found instanceof Error) || !typeFaults.test(found.code ?? '')) return found;
      }
    }
    return fault;
  }

  private suspectsOf({ message, position }: DatabaseError, types: number[]): [number, Slot][] {
    const open = [...this.numbered.slots.entries()].filter(([at]) => types[at] === oids.inferred);
    const named = open.filter(([at]) => new RegExp(`\\$${at + 1}\\b`).test(message));
    if (named.length > 0) return named;
    const distance = ([, { offset }]: [number, Slot]): number => Math.abs(offset - Number(position ?? 0));
    return open.sort((one, other) => distance(one) - distance(other)).slice(0, position ? 3 : undefined);
  }

  /** A value gets its own type wherever the inferred one would change or refuse it, and the statement allows. */
  private async fit(found: Prepared): Promise<Prepared> {
    let best = found;
    for (const [at, slot] of this.numbered.slots.entries()) {
      if (best.types[at] !== oids.inferred) continue;
      for (const type of betterTypes(this.kindOf(slot.name), best.description.parameterTypes[at] ?? 0, slot)) {
        const tried = await this.describe(best.types.with(at, type));
        if (tried instanceof Error) continue;
        best = tried;
        break;
      }
    }
    return best;
  }

  private async describe(types: number[]): Promise<Tried> {
    const { session, numbered } = this;
    // The rollback also gives up the locks that preparing takes.
    const undo = ['ROLLBACK TO spotter_prepare', 'RELEASE spotter_prepare'].map((text) => ({ text }));
    try {
      const [, description] = await session.exchange([
        { text: 'SAVEPOINT spotter_prepare' },
        { text: numbered.text, types, describeOnly: true },
        ...undo,
      ]);
      return { ...numbered, types, description: description as Reply };
    } catch (error) {
      if (!isServerError(error) || error.code === '57014') throw error;
      await session.exchange(undo);
      return error;
    }
  }
}

function placeOf({ position, message }: DatabaseError): string {
  return position ?? message;
}

function betterTypes(kind: Kind, inferred: number, { isStored }: Slot): number[] {
  // A column refuses what it cannot hold, where a cast would round it in silence.
  if (isStored) return [];
  const own = typesOfKind[kind].filter((type) => type !== oids.text);
  if (kind === 'bool' || kind === 'bytes') return inferred === oids.text ? own : [];
  if (!isNumber(kind)) return [];
  if (!numberTypes.includes(inferred)) return inferred === oids.text || inferred === oids.date ? own : [];
  const needed = ['int2', 'int4', 'int8', 'decimal'].indexOf(kind);
  return integerTypes.includes(inferred) && integerTypes.indexOf(inferred) < needed ? own : [];
}
