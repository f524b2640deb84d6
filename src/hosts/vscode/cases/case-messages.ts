import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import type { Problem } from '../../../base/problems';
import { type CaseResult, placeOf, rateText, verdictMessage } from '../../../features/cases/results';
import { rangeOf } from '../agent-file/agent-document';

function locationOf(problem: Problem): vscode.Location {
  return new vscode.Location(vscode.Uri.file(problem.file), rangeOf(problem));
}

function at(problem: Problem, message: vscode.TestMessage): vscode.TestMessage {
  return Object.assign(message, { location: locationOf(problem) });
}

export function problemMessage(problem: Problem): vscode.TestMessage {
  return at(problem, new vscode.TestMessage(problem.message));
}

/**
 * Why a case did not pass, on the line of the expectation. It is one message, since a peek shows only one. `run` goes
 * to the buttons that open the run.
 */
export function messagesOf(result: CaseResult, run: string | undefined): vscode.TestMessage[] {
  const { failure, difference, problems, runs } = result;
  if (problems) return problems.map(problemMessage);
  const rate = runs > 1 ? ` ${t`Passed: ${rateText(result)}.`}` : '';
  const main = failure ?? difference;
  const headline = result.lacksRecording ? noRecording() : withProfileHint(verdictMessage(result), result) + rate;
  const message = main
    ? vscode.TestMessage.diff(headline, main.expected, main.actual)
    : new vscode.TestMessage(headline);
  return [Object.assign(at(placeOf(result), message), { contextValue: run })];
}

/** The runner's message names only the command line's flag. */
export function withProfileHint(message: string, result: CaseResult | undefined): string {
  if (!result?.needsOutside) return message;
  return `${message} ${t`To allow it here, right-click the case in the Testing view, choose "Execute Using Profile…", then one with outside effects.`}`;
}

function noRecording(): string {
  return t`This case has no recording yet. Right-click it, choose "Execute Using Profile…", then Record or Live.`;
}

/** For the run's output, which is a terminal. */
export function outputLines(text: string): string {
  return text
    .split('\n')
    .map((line) => `${line.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ')}\r\n`)
    .join('');
}
