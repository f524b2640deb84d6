import * as vscode from 'vscode';
import type { Tone } from '../../../views/tone';

const colours: Partial<Record<Tone, string>> = {
  good: 'testing.iconPassed',
  warning: 'editorWarning.foreground',
  error: 'errorForeground',
  held: 'debugIcon.pauseForeground',
};

export function themeIcon(name: string, tone?: Tone): vscode.ThemeIcon {
  const colour = tone && colours[tone];
  return new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
}
