import type { ConverseStreamOutput } from '@aws-sdk/client-bedrock-runtime';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import type { ModelFailure, ModelOutcome, ModelRequest, ModelSettings } from '../../core/ports/model';
import { checkThinkingBudget, claudeVersion } from '../shared/claude';
import { failure, ProviderError, stalled } from '../shared/failure';
import { loadBundle } from '../shared/load-bundle';
import { withoutOpaque } from '../shared/opaque';
import { adjustmentFor } from '../shared/refusals';
import { type Attempt, type Exchange, RemoteProvider } from '../shared/remote-provider';
import type { Account } from './aws/account';
import { AccountResolver } from './aws/account-resolver';
import type { AwsClient } from './aws/client';
import { profileNames } from './aws/profiles';
import { loginRefused, type ProxyRules, type ProxySettings, proxyFor } from './aws/proxy';
import { brokenStream, callFailure, refusesStreamedTools } from './failures';
import { eventsOf, ReplyBuilder } from './reply';
import type * as Bundle from './sdk';
import { fitSettings, wireRequest } from './wire';
import type { WireRequest } from './wire-types';

export interface BedrockOptions {
  /** The folder that holds bedrock.js. */
  dist: string;
  /** Whether EC2 instance metadata may be asked. Read on every call. */
  instanceMetadata: () => boolean;
  /** The editor's proxy settings, which win over the environment's. Read on every call. */
  proxy?: () => ProxySettings | undefined;
}

interface Sdk {
  aws: AwsClient;
  accounts: AccountResolver;
}

const identityFailures: ModelFailure['kind'][] = ['expired_login', 'bad_credentials', 'access_denied'];

export class BedrockProvider extends RemoteProvider<Account, WireRequest> {
  private sdk: Sdk | undefined;
  /** The models that have refused to stream a request with tools. */
  private readonly unstreamed = new Set<string>();
  readonly fit = fitSettings;
  readonly wire = wireRequest;

  constructor(private readonly options: BedrockOptions) {
    super();
  }

  /** The profiles in the AWS config and credentials files, `default` first. Empty if the files or the SDK are missing. */
  async listProfiles(): Promise<string[]> {
    try {
      return profileNames(await this.loadSdk().aws.readProfiles());
    } catch {
      // `obstacle` tells the user what is wrong.
      return [];
    }
  }

  override async dispose(): Promise<void> {
    await super.dispose();
    this.sdk?.aws.close();
  }

  protected async resolve(model: ModelSettings): Promise<Account> {
    if (!model.id?.trim()) {
      throw new ProviderError(
        'wrong_model',
        t`No Bedrock model is named. Set model.id in the agent file to the id or ARN of a model or an inference profile.`,
      );
    }
    checkThinkingBudget(model, claudeVersion(model.id));
    return this.loadSdk().accounts.resolve(model);
  }

  protected async send(
    account: Account,
    body: WireRequest,
    _request: ModelRequest,
    exchange: Exchange,
  ): Promise<ModelOutcome> {
    const builder = new ReplyBuilder(exchange.onDelta);
    for await (const event of this.events(account, body, exchange)) {
      exchange.onPiece(event);
      exchange.onStart();
      builder.add(event);
    }
    const reply = withoutOpaque(builder.finish());
    return reply ? { reply } : { failure: brokenStream() };
  }

  private async *events(account: Account, body: WireRequest, exchange: Exchange): AsyncIterable<ConverseStreamOutput> {
    const { aws } = this.loadSdk();
    if (!body.toolConfig || !this.unstreamed.has(body.modelId)) {
      try {
        return yield* aws.stream(account, body, exchange.signal);
      } catch (error) {
        if (!refusesStreamedTools(error)) throw error;
        this.unstreamed.add(body.modelId);
      }
    }
    exchange.onPiece();
    yield* eventsOf(await aws.converse(account, body, exchange.signal));
  }

  protected explain(error: unknown, { model, watchdog, target: account, started }: Attempt<Account>): ModelFailure {
    if (watchdog.timedOut)
      return account ? stalled('Bedrock', watchdog.seconds, started) : credentialsStalled(watchdog.seconds);
    if (!account) {
      const message = t`Your AWS settings could not be read: ${messageOf(error)}. Check them, then retry.`;
      return failure('provider_error', message);
    }
    const found = callFailure(error, { modelId: model.id ?? '', account, started });
    if (identityFailures.includes(found.kind)) this.sdk?.accounts.forget(account);
    return found.kind === 'refused_request' ? { ...found, ...adjustmentFor(messageOf(error), model) } : found;
  }

  private loadSdk(): Sdk {
    if (this.sdk) return this.sdk;
    const { dist, instanceMetadata, proxy } = this.options;
    const proxyRules: ProxyRules = {
      proxyFor: (target) => proxyFor(target, proxy?.() ?? {}, process.env),
      loginRefused,
    };
    const aws = new (loadBundle<typeof Bundle>(dist, 'bedrock.js').AwsClient)(proxyRules);
    this.sdk = { aws, accounts: new AccountResolver(aws, instanceMetadata, proxyRules) };
    return this.sdk;
  }
}

/** No retry: each one would start the credential helper, or its sign-in window, once more. */
function credentialsStalled(seconds: number): ModelFailure {
  return failure(
    'stalled',
    t`Your AWS credentials did not come within ${seconds} s. Finish any sign-in that is waiting, check your network, then retry.`,
  );
}
