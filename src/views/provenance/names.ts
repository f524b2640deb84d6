import { type Evidence, rankOf } from './evidence';
import type { Finding } from './findings';
import {
  isCapitalized,
  maxPhraseLength,
  pairKey,
  phraseKey,
  properNounKey,
  type Token,
  withoutCaseOrAccents,
} from './tokens';

/** Words that take a capital without being anybody's name. */
const commonWords = new Set(
  `el la los las un una de del al en con por para sin sobre y o no ni si se su sus tu lo es hay este esta segun hola
  the an of in on at to for with from by and or but not is are if it its this that yes hi hello dear please
  sr sra srta dr dra don dona mr mrs ms usted ud id ids ok eur usd gbp mxn iva vat pdf sql json csv url api faq utc am pm
  null true false na nota note importante important error english spanish
  january february march april may june july august september october november december
  enero febrero marzo mayo junio agosto septiembre octubre noviembre diciembre
  monday tuesday wednesday thursday friday saturday sunday lunes martes miercoles jueves viernes sabado domingo`.split(
    /\s+/,
  ),
);

/** How many tokens a name has, and where it was seen. `findings` is empty if it was seen nowhere. */
export interface NameMatch {
  length: number;
  findings: Finding[];
}

function isNameWord(token: Token | undefined): token is Token {
  return (
    token !== undefined &&
    isCapitalized(token) &&
    token.text.length > 1 &&
    !commonWords.has(withoutCaseOrAccents(token.text))
  );
}

function continuesName(token: Token | undefined): boolean {
  return token?.gap === ' ' && isNameWord(token);
}

/** The longest whole cell that begins here, in any case, unless the name goes on past it. */
function cellAt(tokens: Token[], evidence: Evidence): NameMatch | undefined {
  const broken = tokens.findIndex(({ gap }, index) => index > 0 && gap !== ' ' && gap !== '/');
  for (let length = Math.min(broken < 0 ? tokens.length : broken, maxPhraseLength); length > 0; length--) {
    const findings = evidence.find(phraseKey(tokens.slice(0, length)));
    if (findings.length > 0 && !continuesName(tokens[length])) return { length, findings };
  }
  return undefined;
}

/** A name of several words has the origin of its least trusted pair of words. */
function findRun(run: Token[], evidence: Evidence): Finding[] {
  const pairs = run.slice(1).map((token, index) => evidence.find(pairKey(run[index] ?? token, token)));
  if (pairs.length === 0) return evidence.find(...(run[0]?.keys ?? []));
  return pairs.reduce((weakest, pair) => (rankOf(pair[0]) > rankOf(weakest[0]) ? pair : weakest));
}

/** The name that the first of these tokens begins, if it begins one. */
export function nameAt(tokens: Token[], evidence: Evidence): NameMatch | undefined {
  const [first] = tokens;
  if (!first) return undefined;
  const isKnown = evidence.has(...first.keys);
  const cell =
    isKnown && (isCapitalized(first) || !commonWords.has(withoutCaseOrAccents(first.text))) && cellAt(tokens, evidence);
  if (cell) return cell;
  if (!isNameWord(first)) return undefined;
  const stop = tokens.findIndex((token, index) => index > 0 && !continuesName(token));
  const run = stop < 0 ? tokens : tokens.slice(0, stop);
  const match = { length: run.length, findings: findRun(run, evidence) };
  const isProper = evidence.has(properNounKey(first));
  if (run.length === 1) {
    // Any word takes a capital at the start of a sentence.
    const isAcronym = /^\p{Lu}{3,}$/u.test(first.text);
    return !first.opensSentence || isProper || isAcronym ? match : undefined;
  }
  if (match.findings.length > 0 || isProper) return match;
  // In "Contrato ACME", the name may begin at the second word.
  return isKnown || (first.opensSentence && findRun(run.slice(1), evidence).length > 0) ? undefined : match;
}
