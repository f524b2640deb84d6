import { isObject, type Json } from '../../../base/json';

/** An error that the server reported, as a response or inside a stream. It may quote the key, so it is never shown raw. */
export class ServerError extends Error {
  /** The error's type and code, as one string to match against. */
  readonly codes: string;
  /** The HTTP status, or the one that an error inside a stream claims. */
  readonly status: number | undefined;

  constructor(body: Json, httpStatus?: number) {
    const error = unwrap(body);
    const { message, detail, type, code, status_code } = isObject(error) ? error : ({} as Record<string, Json>);
    const said = message ?? detail ?? error;
    super(typeof said === 'string' ? said : JSON.stringify(said));
    this.codes = [type, code].filter((word) => typeof word === 'string').join(' ');
    this.status = httpStatus ?? [status_code, code].map(Number).find((number) => number >= 400 && number < 600);
  }
}

function unwrap(body: Json): Json {
  const first = Array.isArray(body) ? (body[0] ?? body) : body;
  const inner = isObject(first) ? first.error : undefined;
  if (isObject(inner)) return inner;
  return isObject(first) && typeof inner === 'string' ? { message: inner, ...first } : first;
}
