import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { RunEnd } from './record/closing';

/** A run of a program that left no conversation. */
export class NothingRecorded extends UserError {
  /** Without an end, the program was not started, since the user did not agree to repeat its tools. */
  constructor(readonly end?: RunEnd) {
    super(
      end
        ? reasonOf(end)
        : t`The program was not started again, since its earlier tools would run again too. Accept that with --approve, or give it "effects: database" if they touch only the database.`,
    );
  }
}

export function onlyProgramRunsTools(): UserError {
  return new UserError(
    t`This agent is a program, whose tools run only when its model calls them. To call or serve a tool by itself, name it under module or python in another agent file.`,
  );
}

function reasonOf({ exit, isStopped, failure }: RunEnd): string {
  if (isStopped) return t`The program was stopped before it called a model.`;
  if (failure?.cause?.code === 'program_silent')
    return t`The program called no model in ${failure.cause.seconds} seconds, so it was ended. If it needs longer, raise limits.toolSeconds in the agent file.`;
  if (failure?.message) return failure.message;
  if (exit.status !== 0)
    return t`The program ended (${exit.signal ?? t`exit status ${exit.status ?? ''}`}) before it called a model. Its own output should say why. If it lacks a key, choose one of Spotter's models (--model).`;
  return t`The program ended without calling a model. Spotter sees calls to Bedrock Converse, chat completions, Responses and Anthropic Messages: check that it makes one.`;
}
