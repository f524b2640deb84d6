import { codeOf, messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import type { FailureKind, ModelFailure } from '../../core/ports/model';
import { failure, quoteError } from '../shared/failure';
import type { Account } from './aws/account';
import { describeSource } from './aws/credential-failures';

export interface CallContext {
  modelId: string;
  account: Account;
  /** Whether part of the reply had come. */
  started: boolean;
}

export const overflow =
  /input is too long|prompt is too long|exceed context limit|too many total text bytes|input tokens exceeded|maximum context length/i;
const refusedKeys = /^(UnrecognizedClient|InvalidSignature|IncompleteSignature|MissingAuthenticationToken)/;
const networkCode = /^E(?!RR_)[A-Z_]+$|CERT|TLS|SSL|^UNABLE_TO_/;

export function refusesStreamedTools(error: unknown): boolean {
  return /tool use in streaming mode/i.test(messageOf(error));
}

/** Classifies whatever the SDK threw, and words it for the user. */
export function callFailure(error: unknown, context: CallContext): ModelFailure {
  const name = error instanceof Error ? error.name : '';
  const said = quote(messageOf(error), context.account);
  return (
    identityFailure(name, said, context) ??
    requestFailure(name, said, context) ??
    serviceFailure(name, statusOf(error), said, context) ??
    transportFailure(error, said, context)
  );
}

export function brokenStream(): ModelFailure {
  return failure('broken_stream', t`Bedrock's reply broke off before its end, so none of it was used. Retry.`, 2);
}

/** AWS's text about a signature repeats the request's headers, so it is not quoted. */
function identityFailure(name: string, said: string, { account, modelId }: CallContext): ModelFailure | undefined {
  const from = describeSource(account);
  const denied = name === 'AccessDeniedException';
  const renewal =
    account.source === 'environment' || account.source === 'api-key'
      ? t`Set new ones, and start VS Code or the command again so that it sees them.`
      : t`Sign in again or replace them, then retry.`;
  if (/^ExpiredToken/.test(name) || (denied && /(token|key) (has|is) expired/i.test(said))) {
    return failure('expired_login', t`The credentials from ${from} have expired. ${renewal}`);
  }
  if (refusedKeys.test(name) && /signature (expired|not yet current)/i.test(said)) {
    // The SDK has noted the difference, and signs the next attempt with AWS's time.
    return failure('bad_credentials', t`This computer's clock is too far from AWS's. Set it right, then retry.`, 1);
  }
  if (refusedKeys.test(name) || (denied && /api key/i.test(said))) {
    const cause = t`AWS does not accept the credentials from ${from} in ${account.region}.`;
    return failure('bad_credentials', `${cause} ${renewal}`);
  }
  if (!denied) return undefined;
  if (/guardrail/i.test(said)) {
    const remedy = t`Check model.guardrail, and ask for the permission bedrock:ApplyGuardrail on it.`;
    return failure(
      'access_denied',
      t`The credentials from ${from} were refused over a guardrail. ${remedy} Bedrock said: ${said}`,
    );
  }
  return failure(
    'access_denied',
    t`The credentials from ${from} may not use ${modelId} in ${account.region}. Ask for the permissions bedrock:InvokeModelWithResponseStream and bedrock:InvokeModel on it, and check the access to this model in the Bedrock console. Bedrock said: ${said}`,
  );
}

function requestFailure(name: string, said: string, { account, modelId }: CallContext): ModelFailure | undefined {
  if (name !== 'ValidationException' && name !== 'ResourceNotFoundException') return undefined;
  const { region } = account;
  const explain = (kind: FailureKind, advice: string): ModelFailure =>
    failure(kind, t`${advice} Bedrock said: ${said}`);
  const listing = t`"aws bedrock list-inference-profiles --region ${region}" lists the ids.`;

  const advice = featureAdvice(said, modelId, region);
  if (advice) return explain('refused_request', advice);
  if (/with on-demand throughput/i.test(said)) {
    const example = modelId.startsWith('arn:') ? '' : t`, such as ${geographyOf(region)}.${modelId}`;
    return failure(
      'wrong_model',
      t`${modelId} is served only through an inference profile. Set model.id to a profile's id${example}. ${listing}`,
    );
  }
  if (/use case details/i.test(said)) {
    return explain(
      'access_denied',
      t`This account may not use ${modelId} yet. Fill in the form in the Bedrock console.`,
    );
  }
  if (/end of its life|marked by provider as legacy/i.test(said)) {
    return failure('wrong_model', t`${modelId} has been retired. Set model.id to a current model. ${listing}`);
  }
  if (name === 'ResourceNotFoundException' || /model identifier is invalid|at 'modelId'|invalid ARN/i.test(said)) {
    return explain(
      'wrong_model',
      t`There is no model ${modelId} in ${region}. Check model.id and model.region. ${listing}`,
    );
  }
  if (overflow.test(said)) {
    return explain(
      'context_overflow',
      t`The conversation is too long for ${modelId}. Start a new one, or make the tools return less.`,
    );
  }
  if (/(doesn.t|does not) support tool use/i.test(said)) {
    return explain('wrong_model', t`${modelId} cannot call tools. Set model.id to a model that can.`);
  }
  return explain(
    'refused_request',
    t`Bedrock refused the request. Check the model settings and tools in the agent file.`,
  );
}

/** Comes first, because these texts can also speak of an invalid ARN, or of something that was not found. */
function featureAdvice(said: string, modelId: string, region: string): string | undefined {
  if (/guardrail/i.test(said)) {
    return t`Bedrock cannot use this guardrail. Check model.guardrail against "aws bedrock list-guardrails --region ${region}".`;
  }
  if (/max_tokens.{0,40}budget_tokens/i.test(said)) return t`Set model.maxTokens above model.reasoningTokens.`;
  if (/budget_tokens|thinking\.type|\[thinking\]/i.test(said)) {
    return t`${modelId} does not take this budget for thinking. Remove model.reasoningTokens from the agent file.`;
  }
  if (/cachePoint|prompt caching|available to cache/i.test(said)) {
    return t`${modelId} does not take cache points here. Remove model.cache from the agent file.`;
  }
  return undefined;
}

function serviceFailure(
  name: string,
  status: number | undefined,
  said: string,
  { account, modelId }: CallContext,
): ModelFailure | undefined {
  const explain = (kind: FailureKind, advice: string, retries: number): ModelFailure =>
    failure(kind, t`${advice} Bedrock said: ${said}`, retries);
  const quota = t`Wait and retry, or ask for more in the Service Quotas console.`;

  if (name === 'ModelNotReadyException') return explain('throttled', t`${modelId} is starting. Wait and retry.`, 4);
  if (name === 'ServiceQuotaExceededException' || /tokens per day/i.test(said)) {
    return explain('throttled', t`This account has used up its quota for ${modelId} in ${account.region}. ${quota}`, 0);
  }
  if (name === 'ThrottlingException' || status === 429) {
    return explain('throttled', t`Bedrock is limiting calls to ${modelId} in ${account.region}. ${quota}`, 4);
  }
  if (/^Model(Timeout|Error|StreamError)Exception$/.test(name)) {
    return explain('provider_error', t`${modelId} failed to finish its reply. Retry, or raise model.maxTokens.`, 1);
  }
  if (/^(InternalServer|ServiceUnavailable)Exception$/.test(name)) {
    return explain('provider_error', t`Bedrock had a fault of its own. Retry, or try another region.`, 3);
  }
  if (status === undefined || status < 300) return undefined;
  const from = t`The Bedrock endpoint answered HTTP ${status}${throughProxy(account)}. Retry, and check your proxy and any AWS_ENDPOINT_URL setting.`;
  return failure('provider_error', t`${from} The error was: ${said}`, status >= 500 ? 3 : 0);
}

function transportFailure(error: unknown, said: string, { account, started }: CallContext): ModelFailure {
  if (started || statusOf(error) !== undefined || /truncated event|checksum/i.test(said)) return brokenStream();
  const code = codeOf(error) ?? '';
  if (networkCode.test(code)) {
    const certificate = !/^E(?!RR_)/.test(code);
    const remedy = certificate
      ? t`If a proxy inspects your traffic, name its certificate in NODE_EXTRA_CA_CERTS.`
      : t`Check your network, your proxy, the region and any AWS_ENDPOINT_URL setting.`;
    const message = t`Bedrock in ${account.region} could not be reached${throughProxy(account)} (${code}: ${said}). ${remedy}`;
    return failure('unreachable', message, certificate ? 0 : 2);
  }
  if (code === 'ERR_INVALID_CHAR') {
    const message = t`The credentials from ${describeSource(account)} hold a character that cannot be sent. Copy them again.`;
    return failure('bad_credentials', message);
  }
  return failure('provider_error', t`The call to Bedrock failed: ${said}. Retry, and check your AWS settings.`);
}

function throughProxy({ proxy }: Account): string {
  return proxy ? t` through the proxy ${proxy.origin} from ${proxy.namedBy}` : '';
}

function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | null)?.$metadata?.httpStatusCode;
}

function geographyOf(region: string): string {
  return /^(us-gov|us|eu)-/.exec(region)?.[1] ?? 'global';
}

function quote(text: string, { identity, proxy }: Account): string {
  const keys =
    'apiKey' in identity ? [identity.apiKey] : [identity.sessionToken, identity.secretAccessKey, identity.accessKeyId];
  // A very short key is a placeholder, and hiding it would garble the words that classify the failure.
  const realKeys = keys.filter((key) => key && key.length >= 8);
  const said = text.replace(/\s*Deserialization error:.*/s, '').replace(/Signature=[0-9a-f]+/g, 'Signature=[hidden]');
  return quoteError(said, [...realKeys, proxy?.login?.token, proxy?.login?.password]);
}
