import { keywordOf, type SqlToken } from '../../sql/tokens';
import { identifierOf } from '../dialect/names';

export interface GuardedTable {
  /** Without its schema. */
  name: string;
  shown: string[];
  hidden: string[];
}

/** Words that can follow a table and are no alias. Any other word is taken for one. */
const afterTable =
  /^(JOIN|LEFT|RIGHT|INNER|FULL|CROSS|ON|USING|WHERE|GROUP|HAVING|ORDER|LIMIT|OFFSET|UNION|EXCEPT|INTERSECT|TABLESAMPLE)$/;

/**
 * Whether the text proves that it uses only the table's shown columns. SQL can also get at a column without its name:
 * by a star, a whole row, a list of new names or a natural join. Whatever could be one of these gives false.
 */
export function usesOnlyShown(tokens: SqlToken[], { name, shown, hidden }: GuardedTable): boolean {
  const [names, words] = [tokens.map(identifierOf), tokens.map(keywordOf)];
  if (!names.includes(name)) return true;
  if (names.some((each) => hidden.includes(each)) || words.includes('NATURAL') || words.includes('TABLE')) return false;
  const brackets = openingBrackets(words);
  /** Where a name stands by itself, as it does for a relation and for its whole row. */
  const placesOf = (wanted: string): number[] =>
    [...names.keys()].filter(
      (at) => names[at] === wanted && !(words[at + 1] === '.' && shown.includes(names[at + 2] ?? '')),
    );
  const isInFrom = (at: number): boolean => {
    if (words[at - 1] === '.') return isInFrom(at - 2);
    return words[at - 1] === 'JOIN' || (words[at - 1] === 'FROM' && words[at - 2] !== 'DISTINCT');
  };
  const isPlain = (at: number): boolean => {
    const bracket = brackets[at];
    // A join in brackets can have an alias, and so a whole row, of its own.
    if (bracket !== undefined && !/^(SELECT|WITH)$/.test(words[bracket + 1] ?? '')) return false;
    return (
      !/^[*.]$/.test(words[at + 1] ?? '') && !brackets.some((each, star) => each === bracket && selectsAll(words, star))
    );
  };

  // A result column can be given the table's name, as in `count(*) AS users`.
  const places = placesOf(name).filter((at) => words[at - 1] !== 'AS');
  // A name that stands only once cannot be both the table and its row.
  if (!places.every(isPlain) || (places.length > 1 && !places.every(isInFrom))) return false;
  const aliases = places
    .filter((at) => names[at + 1] && !afterTable.test(words[at + 1] ?? ''))
    .map((at) => (words[at + 1] === 'AS' ? at + 2 : at + 1));
  return aliases.every((at) => {
    // Whether the server folds the case of other letters depends on its encoding.
    const alias = /^\w+$/.exec(names[at] ?? '')?.[0];
    return alias && words[at + 1] !== '(' && placesOf(alias).every((each) => aliases.includes(each));
  });
}

function selectsAll(words: string[], at: number): boolean {
  return words[at] === '*' && words[at - 1] !== '.' && /^(,|FROM|INTO)$/.test(words[at + 1] ?? '');
}

/** For each token, the place of the innermost bracket that is open there. */
function openingBrackets(words: string[]): (number | undefined)[] {
  const open: number[] = [];
  return words.map((word, at) => {
    if (word === ')') open.pop();
    if (word === '(') open.push(at);
    return open.at(-1);
  });
}
