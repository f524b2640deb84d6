import { codeOf, messageOf } from '../../base/errors';
import { parseJson } from '../../base/json';
import { t } from '../../base/l10n';
import { hiddenMark } from '../../base/secrets';
import { escapeRegExp } from '../../base/text';
import type { FailureKind, ModelFailure } from '../../core/ports/model';
import { overflow as bedrockOverflow } from '../../providers/bedrock/failures';
import { brokeOff } from '../../providers/formats/shared/reply-reader';
import { failure, ProviderError, quoteError } from '../../providers/shared/failure';
import { noModel, overflow } from '../../providers/shared/http/failures';
import { ServerError } from '../../providers/shared/http/server-error';
import { header } from './headers';
import type { Head } from './program-response';

export interface Target {
  /** No more of the address is shown, since a path or a query can hold a key. */
  origin: string;
  credentials: string[];
}

const refusedKey = /invalid_api_key|UnrecognizedClient|InvalidSignature|IncompleteSignature|authentication_error/;
const noBedrockModel = /model identifier is invalid|with on-demand throughput|end of its life|ResourceNotFound/i;
const longestError = 2 ** 16;

export function statusFailure({ status, headers }: Head, body: Buffer, target: Target): ModelFailure {
  // A redirect's body repeats an address, which can carry a token.
  const text = status < 400 ? '' : body.toString('utf8', 0, longestError);
  const error = new ServerError(parseJson(text) ?? text, status);
  const words = `${header(headers, 'x-amzn-errortype') ?? ''} ${error.codes} ${error.message}`;
  return explain(t`${target.origin} answered HTTP ${status}.`, kindOf(words, status, target), error.message, target);
}

/** For a reply of status 200 that held an error, or did not come to its end. */
export function replyFailure(error: string, isCut: boolean, target: Target): ModelFailure {
  const saidNothing = error === brokeOff();
  const kind = isCut || saidNothing ? 'broken_stream' : kindOf(error, undefined, target);
  return explain(t`The reply from ${target.origin} was not completed.`, kind, saidNothing ? '' : error, target);
}

export function connectionFailure(error: unknown, target: Target): ModelFailure {
  if (error instanceof ProviderError) return error.failure;
  const code = codeOf((error as Error | undefined)?.cause) ?? codeOf(error) ?? '';
  const reached = t`${target.origin} could not be reached (${code || quote(messageOf(error), target)}).`;
  if (/CERT|^UNABLE_TO_/.test(code)) {
    return failure('unreachable', t`${reached} If you trust its certificate, name it in SSL_CERT_FILE.`);
  }
  return failure('unreachable', t`${reached} Check that the server is running, and the address and your network.`, 2);
}

function kindOf(words: string, status: number | undefined, { credentials }: Target): FailureKind {
  if (/ExpiredToken|(token|key) (has|is) expired/i.test(words)) return 'expired_login';
  if (status === 401 || refusedKey.test(words) || words.includes('MissingAuthenticationToken'))
    return credentials.length > 0 ? 'bad_credentials' : 'no_credentials';
  if (status === 402 || status === 429 || /rate.limit|throttl|insufficient_quota|credit balance/i.test(words))
    return 'throttled';
  if (status === 413 || overflow.test(words) || bedrockOverflow.test(words)) return 'context_overflow';
  if (status === 403) return 'access_denied';
  if (noModel.test(words) || noBedrockModel.test(words)) return 'wrong_model';
  return status === undefined || status === 408 || status >= 500 ? 'provider_error' : 'refused_request';
}

function explain(cause: string, kind: FailureKind, words: string, target: Target): ModelFailure {
  const [advice, retries] = adviceFor(kind);
  const said = quote(words, target);
  const message = `${cause} ${advice}`;
  return failure(kind, said ? t`${message} The server said: ${said}` : message, retries);
}

function adviceFor(kind: FailureKind): [advice: string, retries: number] {
  switch (kind) {
    case 'expired_login':
    case 'bad_credentials':
    case 'no_credentials':
      return [t`Give the program credentials that this service accepts.`, 0];
    case 'access_denied':
      return [t`Check what the program's credentials may use.`, 0];
    case 'throttled':
      return [t`Wait, or check the account's limits and credit.`, 4];
    case 'context_overflow':
      return [t`Shorten the conversation, or make the tools return less.`, 0];
    case 'wrong_model':
      return [t`Check the model that the program names.`, 0];
    case 'refused_request':
      return [t`Check the program's address and its request.`, 0];
    default:
      return [t`Try again later.`, 2];
  }
}

/** Services repeat a key whole, by its start, or with stars in its middle. AWS repeats every signed header. */
function quote(words: string, { credentials }: Target): string {
  const starts = credentials.filter((key) => key.length >= 16).map((key) => `${escapeRegExp(key.slice(0, 8))}\\S*`);
  const partOfKey = new RegExp([...starts, '(?<!\\S)\\S*\\*{3}\\S*'].join('|'), 'g');
  return quoteError(words.replace(/The Canonical String.*/s, ''), credentials).replace(partOfKey, hiddenMark);
}
