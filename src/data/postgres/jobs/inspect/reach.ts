import { memoByObject } from '../../../../base/memo';
import { keywordOf, type SqlToken } from '../../../sql/tokens';
import { contentOf } from '../../dialect/names';
import { mentionAt, rowLocksIn, writesIn } from '../code-facts';
import type { ParsedStatement } from '../statement-rules';
import { codeOf, type Definitions, type Linked, type Routine, type Uses } from './definitions';

export const codeOfRoutine = memoByObject(({ body, language }: Routine) => codeOf(body, language));

/** All that some SQL can read, write and call. It goes by names and runs nothing, so it errs on the wide side. */
export class Reach {
  readonly relations = new Set<Linked>();
  readonly written = new Set<Linked>();
  readonly routines = new Set<Routine>();
  writes = false;
  /** It runs SQL that is put together at the time, which can read any table, or also write to any. */
  readsAny = false;
  writesAny = false;
  private readonly pending: (() => void)[] = [];

  /** A policy only withholds rows, so what it reads is not within the model's reach. */
  constructor(
    private readonly definitions: Definitions,
    private readonly author: 'user' | 'model' = 'user',
  ) {}

  addStatement({ tokens, verb, writes }: ParsedStatement): this {
    this.writes ||= writes;
    if (verb !== 'DO') this.addCode(tokens, false);
    else for (const token of tokens) if (token.kind === 'string') this.addBody(codeOf(contentOf(token), 'plpgsql'));
    return this.settle();
  }

  add(uses: Uses): this {
    this.use(uses);
    return this.settle();
  }

  /** In a loop, since a chain of foreign keys can be longer than the stack. */
  private settle(): this {
    for (let next = this.pending.pop(); next; next = this.pending.pop()) next();
    return this;
  }

  private addBody({ tokens, isDynamic }: ReturnType<typeof codeOf>): void {
    const words = tokens.map(keywordOf);
    const changesSchema = words.some(
      (word, at) =>
        /^(CREATE|ALTER|DROP|REFRESH|LOCK)$/.test(word) && /^(;|BEGIN|THEN|LOOP)$/.test(words[at - 1] ?? ';'),
    );
    // A read-only transaction refuses FOR UPDATE too, and a function's text cannot be changed.
    this.writes ||= changesSchema || rowLocksIn(tokens).length > 0;
    this.readsAny ||= isDynamic;
    this.writesAny ||= isDynamic && writesIn(tokens).length > 0;
    this.addCode(tokens, true);
  }

  private addCode(tokens: SqlToken[], isInBody: boolean): void {
    const { definitions } = this;
    for (const at of tokens.keys())
      for (const relation of definitions.relationsNamed(mentionAt(tokens, at), isInBody)) this.read(relation);
    for (const routine of definitions.routinesIn(tokens, this.author === 'model')) this.call(routine);
    const cascades = tokens.some((token) => keywordOf(token) === 'CASCADE');
    for (const target of writesIn(tokens)) {
      this.writes = true;
      for (const relation of definitions.relationsNamed(target, isInBody)) this.write(relation, cascades);
    }
  }

  private use({ relations, routines }: Uses): void {
    for (const relation of this.linked(relations)) this.read(relation);
    for (const routine of routines.flatMap((oid) => this.definitions.routines.get(oid) ?? [])) this.call(routine);
  }

  private read(relation: Linked): void {
    this.once(this.relations, relation, () => {
      // A materialized view has rows of its own, so reading it calls nothing.
      this.use(relation.kind === 'm' ? { ...relation.query, routines: [] } : relation.query);
      if (this.author === 'user') this.use(relation.policies);
      this.use({ relations: relation.children, routines: [] });
    });
  }

  /** With TRUNCATE … CASCADE any foreign key passes the write on. */
  private write(relation: Linked, alongAnyKey: boolean): void {
    this.read(relation);
    this.once(this.written, relation, () => {
      const { query, onWrite, children, neighbours, cascades } = relation;
      this.use({ ...onWrite, relations: neighbours });
      const next = [...query.relations, ...onWrite.relations, ...children, ...(alongAnyKey ? neighbours : cascades)];
      for (const each of this.linked(next)) this.write(each, alongAnyKey);
    });
  }

  private call(routine: Routine): void {
    this.once(this.routines, routine, () => {
      this.writes ||= routine.isBuiltIn && /^(nextval|setval)$/.test(routine.name);
      this.addBody(codeOfRoutine(routine));
      this.use({ relations: [], routines: routine.parts });
    });
  }

  private once<T>(seen: Set<T>, item: T, follow: () => void): void {
    if (!seen.has(item)) this.pending.push(follow);
    seen.add(item);
  }

  private linked(oids: number[]): Linked[] {
    return oids.flatMap((oid) => this.definitions.relations.get(oid) ?? []);
  }
}
