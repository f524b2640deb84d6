import { isObject, type Json, type JsonObject, sameJson } from '../../base/json';
import { isSecretName } from '../../base/secret-values';
import { hiddenMark, Secrets, withoutSecretParts } from '../../base/secrets';

/** What the model reads, in which a name such as `token` is the user's data. */
const conversation = new Set(['messages', 'input', 'system', 'instructions']);
const schemas = /^(input_?schema|schema|properties|input_examples)$/i;
const credentialHolders = /^(authorization|authentication|(\w+_)?headers|connection_string)$/i;
/** Local servers are given keys such as `ollama`, and hiding that word would garble a conversation. */
const shortestKey = 16;

/** A body without the credentials that it holds for others, such as an MCP server. */
export function scrubbed(body: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(body).map(([name, value]) => [name, conversation.has(name) ? value : scrub(name, value)]),
  );
}

/** A tool's result can repeat the request's own key. */
export function withoutKeys<Shown extends object>(shown: Shown, credentials: string[]): Shown {
  const keys = credentials.filter((key) => key.length >= shortestKey);
  const text = keys.length > 0 ? JSON.stringify(shown) : '';
  const secrets = new Secrets();
  for (const key of keys) if (text.includes(key)) secrets.note(key, ['credential'], 'environment');
  return secrets.hideCredentialsIn(shown as JsonObject) as Shown;
}

/** The same object if it has none, so that the program's own bytes are passed on. */
export function withoutPasswords(body: JsonObject, passwords: string[]): JsonObject {
  if (passwords.length === 0) return body;
  const hidden = new Secrets().notePasswords(passwords).hideCredentialsIn(body) as JsonObject;
  return sameJson(hidden, body) ? body : hidden;
}

function scrub(name: string, value: Json, isCredential = false): Json {
  if (schemas.test(name) && !isCredential) return value;
  const isHidden = isCredential || credentialHolders.test(name);
  if (Array.isArray(value)) return value.map((item) => scrub(name, item, isHidden));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, scrub(key, item, isHidden)]));
  if (typeof value !== 'string') return value;
  // A stop token is no secret.
  if (isHidden || (isSecretName(name) && !/^(stop|eos|bos|pad)_/.test(name))) return hiddenMark;
  return /url$/i.test(name) ? scrubAddress(value) : value;
}

/** Hosted MCP servers take a key in the user name, the path or the query. */
function scrubAddress(address: string): string {
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return address;
  const { origin, pathname, search, username, password } = new URL(address);
  const path = withoutSecretParts(pathname);
  const isPlain = path === pathname && !search && !username && !password;
  return isPlain ? address : `${origin}${path}${search && `?${hiddenMark}`}`;
}
