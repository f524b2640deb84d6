import { own } from '../../../base/json';
import { multisetDifference } from '../../../base/multiset';
import { type Secrets, wholeWordPattern } from '../../../base/secrets';
import type { ExpectedChange, ListedRow, Row, Value } from '../case';
import { type NewFile, rowFileFor } from '../file/row-files';
import { anyText, argumentMask, maskTimes } from '../masks';
import type { ChangedRow, ChangedRows, NetChanges } from '../run/net-changes';

const mostListedRows = 20;
const mostListedCharacters = 4000;

/** What decides whether a value can be written down as it is. */
interface MaskingInput {
  /** What the same turn wrote in other runs. */
  samples: NetChanges[];
  /** And in a run at another time. */
  later?: NetChanges;
  isUnsteady?(text: string): boolean;
  /** The arguments that the model composed, by name. */
  prose: [name: string, text: string][];
  secrets: Secrets;
  /** The calls' arguments and SQL, which the case and the agent file hold anyway. */
  known: string;
  /** The rows were written at the real time, and not at the case's. */
  hasOwnTimes: boolean;
}

interface ExpectedChanges {
  changes: Record<string, ExpectedChange>;
  files: NewFile[];
  /** The columns that need only have some value. */
  unchecked: string[];
}

/** Every row and value that a turn wrote. A long list goes to a file of its own. */
export function expectedChanges(
  casesFile: string,
  { lists, schema }: NetChanges,
  masking: MaskingInput,
): ExpectedChanges {
  const changes = new Map<string, ExpectedChange>([...schema].map(([name, sql]) => [name, { schema: sql }]));
  const unchecked = new Set<string>();
  const files: NewFile[] = [];
  for (const list of lists) {
    const rows = listedRows(list, masking, unchecked);
    const isShort = rows.length <= mostListedRows && JSON.stringify(rows).length <= mostListedCharacters;
    const apart = isShort ? undefined : rowFileFor(casesFile, rows);
    if (apart) files.push(apart.file);
    changes.set(list.table, { ...changes.get(list.table), [list.kind]: apart?.entry ?? rows });
  }
  return { changes: Object.fromEntries(changes), files, unchecked: [...unchecked] };
}

function listedRows(list: ChangedRows, masking: MaskingInput, unchecked: Set<string>): ListedRow[] {
  const { table, kind, secret } = list;
  const rowsIn = ({ lists }: NetChanges): ChangedRow[] =>
    lists.find((each) => each.table === table && each.kind === kind)?.rows ?? [];
  const [versions, later] = [masking.samples.map(rowsIn), masking.later && rowsIn(masking.later)];
  const maskedRow = (
    side: 'before' | 'after',
    columnsOf: (row: ChangedRow) => string[],
  ): ((row: ChangedRow) => Row) => {
    const columns = new Set(list.rows.flatMap(columnsOf));
    const random = [...columns].filter((column) => {
      const valuesIn = (rows: ChangedRow[] = []): Value[] => rows.map((row) => row[side][column] ?? null);
      const [first, written] = [valuesIn(versions[0]), valuesIn(list.rows)];
      const masked = [written, first].map((values) => values.map((value) => maskText(value, masking)));
      const isUnmaskedTime = later && varies([first, valuesIn(later)]) && varies(masked);
      return isUnmaskedTime || varies(versions.map(valuesIn));
    });
    const masked = (column: string, value: Value): Value => {
      const isSecret = secret.includes(column) && value !== '' && !wholeWordPattern(String(value)).test(masking.known);
      const holdsSecret = masking.secrets.hide(String(value)) !== String(value);
      const isRandom = random.includes(column) || masking.isUnsteady?.(String(value));
      if (value === null || !(isSecret || holdsSecret || isRandom)) return maskText(value, masking);
      unchecked.add(`${table}.${column}`);
      return anyText;
    };
    return (row) =>
      Object.fromEntries(columnsOf(row).map((name) => [name, masked(name, own(row[side], name) ?? null)]));
  };
  const [where, set] = [maskedRow('before', (row) => row.where), maskedRow('after', (row) => row.set)];
  return list.rows.map((row) =>
    kind === 'updated' ? { where: where(row), set: set(row) } : kind === 'deleted' ? where(row) : set(row),
  );
}

function varies([first = [], ...others]: unknown[][]): boolean {
  return others.some((values) => multisetDifference(values, first, (value) => JSON.stringify(value)).length > 0);
}

function maskText(value: Value, { prose, known, hasOwnTimes }: MaskingInput): Value {
  if (typeof value !== 'string') return value;
  const composed = prose.find(([, text]) => value.includes(text));
  const text = composed ? value.replaceAll(composed[1], argumentMask(composed[0])) : value;
  return hasOwnTimes ? maskTimes(text, known) : text;
}
