import * as vscode from 'vscode';
import { type CaseResult, headlineOf, placeOf, rateText } from '../../cases/results';
import { t } from '../../core/l10n';
import type { Problem } from '../../core/problems';
import { rangeOf } from '../agent-document';

export const openRunCommand = 'spotter.openTestRun';

function locationOf(problem: Problem): vscode.Location {
  return new vscode.Location(vscode.Uri.file(problem.file), rangeOf(problem));
}

function at(problem: Problem, message: vscode.TestMessage): vscode.TestMessage {
  return Object.assign(message, { location: locationOf(problem) });
}

export function problemMessage(problem: Problem): vscode.TestMessage {
  return at(problem, new vscode.TestMessage(problem.message));
}

/** Why a case did not pass, on its line. `run` names the run for the links that open it. */
export function messagesOf(result: CaseResult, run: string | undefined): vscode.TestMessage[] {
  const { failure, difference, problems, runs } = result;
  if (problems) return problems.map(problemMessage);
  const rate = runs > 1 ? ` ${t`Passed: ${rateText(result)}.`}` : '';
  const main = failure ?? difference;
  const headline = result.lacksRecording ? noRecording() : headlineOf(result) + rate;
  const messages = [
    main ? vscode.TestMessage.diff(headline, main.expected, main.actual) : new vscode.TestMessage(headline),
  ];
  if (failure && difference && !result.hasBrokenTool) {
    const text = t`The recording is stale too. ${difference.message}`;
    messages.push(vscode.TestMessage.diff(text, difference.expected, difference.actual));
  }
  const place = placeOf(result);
  return [...messages.map((message) => at(place, message)), ...(run ? [new vscode.TestMessage(linksTo(run))] : [])];
}

function noRecording(): string {
  return t`This case has no recording yet. Right-click it, choose "Execute Using Profile…", then Record or Live.`;
}

/** Only Spotter's own words are in it, and it can run only the one command. */
function linksTo(run: string): vscode.MarkdownString {
  const link = (label: string, where: string): string =>
    `[${label}](command:${openRunCommand}?${encodeURIComponent(JSON.stringify([run, where]))})`;
  const text = new vscode.MarkdownString(
    `${link(t`Open this run in the chat`, 'chat')} · ${link(t`Debug this run`, 'debugger')}`,
  );
  text.isTrusted = { enabledCommands: [openRunCommand] };
  return text;
}

/** A line for the run's output, which is a terminal. */
export function outputLine(text: string): string {
  return `${text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ')}\r\n`;
}
