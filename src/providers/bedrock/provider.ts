import { setMaxListeners } from 'node:events';
import type { ConverseStreamOutput } from '@aws-sdk/client-bedrock-runtime';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import { ownTurn } from '../../base/workers/slices';
import type {
  CallOptions,
  ModelFailure,
  ModelOutcome,
  ModelRequest,
  ModelSettings,
  Provider,
} from '../../core/ports/model';
import { checkBudget, claudeVersion } from '../claude';
import { Failed } from '../failed';
import { loadBundle } from '../load-bundle';
import { concessionFor } from '../refusals';
import { ReplyLimit } from '../reply-limit';
import { Watchdog } from '../watchdog';
import { type Account, Accounts } from './account';
import { brokenStream, callFailure, refusesStreamedTools } from './call-failures';
import type { AwsClient } from './client';
import { profileNames } from './profiles';
import { type ProxySettings, Route } from './proxy';
import { eventsOf, ReplyBuilder } from './reply';
import type * as Bundle from './sdk';
import { fitSettings, type WireRequest, wireRequest } from './wire';

export interface BedrockOptions {
  /** The folder that holds bedrock.js. */
  dist: string;
  /** Whether EC2 instance metadata may be asked. Read on every call. */
  instanceMetadata: () => boolean;
  /** The editor's proxy settings, which win over the environment's. Read on every call. */
  proxy?: () => ProxySettings | undefined;
}

/** Past this many messages, building, converting and sending a request would add up to a block of the thread. */
const longHistory = 1000;

interface Sdk {
  aws: AwsClient;
  accounts: Accounts;
}

/** How far a call has got, which decides how its failure is worded. */
interface Progress {
  account?: Account;
  started: boolean;
}

/** A model can think for minutes and send nothing. */
const defaultIdleSeconds = 300;
const longestObstacleSeconds = 10;
const identityFailures: ModelFailure['kind'][] = ['expired_login', 'bad_credentials', 'access_denied'];

export class BedrockProvider implements Provider {
  private sdk: Sdk | undefined;
  private loading: Promise<AwsClient> | undefined;
  private readonly disposal = new AbortController();
  /** The models that have refused to stream a request with tools. */
  private readonly unstreamed = new Set<string>();

  constructor(private readonly options: BedrockOptions) {
    // Every running call listens, and Node would warn about the eleventh.
    setMaxListeners(0, this.disposal.signal);
  }

  async obstacle(model: ModelSettings): Promise<ModelFailure | undefined> {
    const seconds = Math.min(model.idleSeconds ?? defaultIdleSeconds, longestObstacleSeconds);
    const watchdog = new Watchdog(seconds, [this.disposal.signal]);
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
    const watchdog = new Watchdog(request.model.idleSeconds ?? defaultIdleSeconds, [signal, this.disposal.signal]);
    const builder = new ReplyBuilder(onDelta);
    const limit = new ReplyLimit();
    const progress: Progress = { started: false };
    try {
      await watchdog.run(async () => {
        progress.account = await this.account(request.model);
        const isLong = request.messages.length > longHistory;
        if (isLong) await ownTurn();
        const body = this.wire(request);
        onSend?.(body, request.model);
        if (isLong) await ownTurn();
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
      return profileNames(await (await this.load()).aws.readProfiles());
    } catch {
      // `obstacle` tells the user what is wrong.
      return [];
    }
  }

  async dispose(): Promise<void> {
    this.disposal.abort();
    this.sdk?.aws.close();
  }

  private async account(model: ModelSettings): Promise<Account> {
    if (!model.id?.trim()) {
      throw new Failed(
        'wrong_model',
        t`No Bedrock model is named. Set model.id in the agent file to the id or ARN of a model or an inference profile.`,
      );
    }
    checkBudget(model, claudeVersion(model.id));
    const route = new Route(this.options.proxy?.(), process.env);
    const account = await (await this.load()).accounts.resolve(model, route);
    // A proxy that cannot be used is an obstacle, and is found before anything is sent.
    route.proxyFor(new URL(account.endpoint ?? `https://bedrock-runtime.${account.region}.amazonaws.com`));
    return account;
  }

  private async *events(account: Account, body: WireRequest, watchdog: Watchdog): AsyncIterable<ConverseStreamOutput> {
    const { aws } = await this.load();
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
    if (watchdog.timedOut) return stalled(watchdog.seconds, progress);
    if (error instanceof Failed) return error.failure;
    if (!account) {
      const message = t`Your AWS settings could not be read: ${messageOf(error)}. Check them, then retry.`;
      return { kind: 'provider_error', message, retries: 0 };
    }
    const failure = callFailure(error, { modelId: model.id ?? '', account, started });
    if (identityFailures.includes(failure.kind)) this.sdk?.accounts.forget(account);
    return failure.kind === 'refused_request' ? { ...failure, ...concessionFor(messageOf(error), model) } : failure;
  }

  private async load(): Promise<Sdk> {
    if (this.sdk) return this.sdk;
    this.loading ??= loadBundle<typeof Bundle>(this.options.dist, 'bedrock.js')
      .newAwsClient()
      .finally(() => {
        this.loading = undefined;
      });
    const aws = await this.loading;
    this.sdk ??= { aws, accounts: new Accounts(aws, this.options.instanceMetadata) };
    return this.sdk;
  }
}

function stalled(seconds: number, { account, started }: Progress): ModelFailure {
  if (!account) {
    // No retry: each one would start the credential helper, or its sign-in window, once more.
    const message = t`Your AWS credentials did not come within ${seconds} s. Finish any sign-in that is waiting, check your network, then retry.`;
    return { kind: 'stalled', message, retries: 0 };
  }
  const cause = started
    ? t`Bedrock fell silent for ${seconds} s in the middle of its reply, so none of it was used.`
    : t`Bedrock did not answer within ${seconds} s.`;
  return { kind: 'stalled', message: t`${cause} Retry, or raise model.idleSeconds in the agent file.`, retries: 1 };
}
