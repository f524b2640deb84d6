import type { ConverseStreamOutput } from '@aws-sdk/client-bedrock-runtime';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import { checkThinkingBudget, claudeVersion } from '../shared/claude';
import { failure, ProviderError, stalled } from '../shared/failure';
import { loadBundle } from '../shared/load-bundle';
import { adjustmentFor } from '../shared/refusals';
import { ReplyLimit } from '../shared/reply-limit';
import { type Watchdog, Watchdogs } from '../shared/watchdog';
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

/** How far a call has got, which decides how its failure is worded. */
interface Progress {
  account?: Account;
  started: boolean;
}

const identityFailures: ModelFailure['kind'][] = ['expired_login', 'bad_credentials', 'access_denied'];

export class BedrockProvider implements Provider {
  private sdk: Sdk | undefined;
  private readonly watchdogs = new Watchdogs();
  /** The models that have refused to stream a request with tools. */
  private readonly unstreamed = new Set<string>();

  constructor(private readonly options: BedrockOptions) {}

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const watchdog = this.watchdogs.forLookup(model);
    try {
      await watchdog.run(() => this.account(model));
      return undefined;
    } catch (error) {
      return this.explain(error, model, watchdog, { started: false });
    }
  }

  fit(model: ModelSettings): ModelSettings {
    return fitSettings(model);
  }

  wire(request: ModelRequest): WireRequest {
    return wireRequest(request);
  }

  async call(request: ModelRequest, { signal, onDelta, onSend }: CallOptions): Promise<ModelOutcome> {
    const watchdog = this.watchdogs.forCall(request.model, signal);
    const builder = new ReplyBuilder(onDelta);
    const limit = new ReplyLimit();
    const progress: Progress = { started: false };
    try {
      await watchdog.run(async () => {
        progress.account = await this.account(request.model);
        const body = this.wire(request);
        onSend?.(body, request.model);
        for await (const event of this.events(progress.account, body, watchdog)) {
          watchdog.progress();
          progress.started = true;
          limit.count(event);
          builder.add(event);
        }
      });
    } catch (error) {
      if (watchdog.cancelled) return { cancelled: true };
      return { failure: this.explain(error, request.model, watchdog, progress) };
    }
    const reply = builder.reply();
    return reply ? { reply } : { failure: brokenStream() };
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

  async dispose(): Promise<void> {
    this.watchdogs.cancelAll();
    this.sdk?.aws.close();
  }

  private async account(model: ModelSettings): Promise<Account> {
    if (!model.id?.trim()) {
      throw new ProviderError(
        'wrong_model',
        t`No Bedrock model is named. Set model.id in the agent file to the id or ARN of a model or an inference profile.`,
      );
    }
    checkThinkingBudget(model, claudeVersion(model.id));
    return this.loadSdk().accounts.resolve(model);
  }

  private async *events(account: Account, body: WireRequest, watchdog: Watchdog): AsyncIterable<ConverseStreamOutput> {
    const { aws } = this.loadSdk();
    if (!body.toolConfig || !this.unstreamed.has(body.modelId)) {
      try {
        watchdog.progress();
        return yield* aws.stream(account, body, watchdog.signal);
      } catch (error) {
        if (!refusesStreamedTools(error)) throw error;
        this.unstreamed.add(body.modelId);
      }
    }
    watchdog.progress();
    yield* eventsOf(await aws.converse(account, body, watchdog.signal));
  }

  private explain(error: unknown, model: ModelSettings, watchdog: Watchdog, progress: Progress): ModelFailure {
    const { account, started } = progress;
    if (watchdog.timedOut)
      return account ? stalled('Bedrock', watchdog.seconds, started) : credentialsStalled(watchdog.seconds);
    if (error instanceof ProviderError) return error.failure;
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
