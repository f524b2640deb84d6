/** What descriptions are judged by. Every pattern is for English and Spanish text, without accents. */
import { withoutAccents } from '../names';

const implementation = [
  /\bselect\s+(?:\*|distinct\b|count\(|\w+(?:\s*,\s*\w+)+\s+from\b)/i,
  /\b(?:SELECT|UPDATE|INSERT|DELETE|JOIN|WHERE)\b/,
  /\binsert into\b|\bupdate \w+ set \w+ ?=|\b(?:inner|left|outer) join\b|\bwhere \w+ ?= ?/i,
  /\b(?:GET|POST|PUT|PATCH|DELETE)\s+(?:\/|https?:)\S*|(?<![\w/.])\/(?:api|v\d+)\/\S*/,
  /\b(?:runs?|executes?|issues?|performs?) (?:an? |the )?(?:sql|select\b|stored procedure)\w*/i,
  /\b(?:ejecuta|lanza|hace|realiza) (?:una? |el |la )?(?:(?:consulta|sentencia) sql|sql|select\b|query|procedimiento almacenado)/i,
  /\b(?:queries|reads from|runs a query (?:on|against)) (?:the )?(?:\w+ )?(?:table|database|db)\b/i,
  /\b(?:consulta|lee de) (?:a |en |sobre )?la (?:tabla|base de datos|bd)\b/i,
  /\b(?:calls|invokes|hits|wraps|wrapper (?:for|around)) (?:the |an? )?(?:\w+ )?(?:endpoint|api|function)\b/i,
  /\b(?:llama|invoca) (?:al? )?(?:la |el |una? )?(?:endpoint|api|funcion)\b/i,
  /\b(?:json payload|payload json|http request|peticion http)\b/i,
];
const purpose =
  /\b(?:use (?:it|this)|useful|when(?:ever)?|so that|to (?:find|get|know|see|check|learn|answer)|usala|usalo|utilizala|cuando|sirve|util|para (?:que|\w+[aei]r(?:l[aeo]s?)?))\b/i;
const placeholder = /^(?:todo|tbd|fixme|x+|description|descripcion|pendiente|what it is for and when to use it|)$/;

const filler = new Set(
  `a an the of to for by in on at from with and or its it this that is are their one given all
   el la los las un una unos unas de del al para por en con y o su sus que es son este esta lo se dado dada partir todos todas`.split(
    /\s+/,
  ),
);
/** Verbs that all say "read", and so tell no two tools apart. */
const readingVerb =
  /^(?:(?:get|return|look|retrieve|give|show|find|read|list)s?|fetch(?:es)?|search(?:es)?|up|devuelve|obtiene|obtener|consultar?|buscar?|muestra|recupera|listar?|encuentra|lee|information|informacion|info|data|datos|details|detalles)$/;
const bareWord =
  /^(?:no|not|none|nothing|null|nil|empty|error|err|fail(?:ed)?|found|results?|rows?|records?|match(?:es)?|data|there|was|were|does|exists?|n|nada|ningun[ao]?|vacio|sin|hay|existen?|encontr\w+|resultados?|filas?|registros?|datos|han?|fallo|\d+)$/;

function wordsOf(text: string): string[] {
  return (
    withoutAccents(text)
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? []
  );
}

function nameWords(name: string): string[] {
  return wordsOf(name.replace(/([a-z\d])([A-Z])/g, '$1 $2'));
}

/** Whether the text is blank, a placeholder or only the name again. */
export function isUninformative(description: string, name: string): boolean {
  const said = wordsOf(description).join(' ');
  return placeholder.test(said) || /^(?:TODO\b|FIXME\b)/.test(description) || said === nameWords(name).join(' ');
}

/** The words that tell how a tool works, unless the description also tells what it is for. */
export function implementationIn(description: string, tables: string[]): string | undefined {
  const text = withoutAccents(description);
  if (purpose.test(text)) return undefined;
  const sentences = text.split(/(?<=[.;])\s+/);
  const found = sentences.map((sentence) =>
    implementation.flatMap((pattern) => pattern.exec(sentence)?.[0] ?? []).find((words) => !tables.includes(words)),
  );
  // A sentence of its own, free of such words, is taken to tell the purpose.
  const hasPlainSentence = sentences.some((sentence, index) => !found[index] && wordsOf(sentence).length >= 4);
  return hasPlainSentence ? undefined : found.find(Boolean);
}

/** The words that a model could choose a tool by. */
export function keywordsOf(description: string): Set<string> {
  const words = wordsOf(description).filter((word) => !filler.has(word) && !readingVerb.test(word));
  return new Set(words.map((word) => word.replace(/(?<=\p{L}{3})(?:es|s|e)$/u, '')));
}

/** Whether an `empty` text says only that there was nothing. */
export function isGenericEmptyText(text: string): boolean {
  return wordsOf(text).every((word) => filler.has(word) || bareWord.test(word));
}
