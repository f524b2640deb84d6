import * as vscode from 'vscode';
import { newToolEdit, toolPlaces } from '../../../agent-file/editing/edits';
import type { YamlSource } from '../../../agent-file/yaml/yaml-source';
import type { Path } from '../../../base/problems';
import { rangeOf, sourceOf } from '../agent-file/agent-document';
import { exampleChangedError, type LessonRunner } from './lesson-runner';

export const limitPath = ['model', 'maxTokens'];
const [usualLimit, lowLimit] = [1024, 20];

const attendanceTool = {
  name: 'contar_asistencias',
  description: 'Cuenta las veces que un socio ha venido al gimnasio.',
  input: {
    type: 'object',
    properties: { socio_id: { type: 'string', description: 'ID del socio, como S001.' } },
    required: ['socio_id'],
  },
  sql: 'SELECT count(*) AS veces FROM asistencias JOIN inscripciones USING (inscripcion_id) WHERE socio_id = :socio_id',
  result: 'Asistencias de {socio_id}: {veces}.',
};

function attendanceIndex(source: YamlSource): number | undefined {
  return toolPlaces(source).find(({ name }) => name === attendanceTool.name)?.index;
}

export async function addAttendanceTool(runner: LessonRunner): Promise<void> {
  const document = await vscode.workspace.openTextDocument(runner.agent.uri);
  if (attendanceIndex(sourceOf(document)) === undefined) {
    const { start, end, text } = newToolEdit(sourceOf(document), attendanceTool);
    await replace(runner, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
  }
  await showKey(runner, ['tools', attendanceIndex(sourceOf(document)) ?? 0, 'name']);
}

export async function lowerLimit(runner: LessonRunner): Promise<void> {
  await changeLimit(runner, lowLimit, (limit) => typeof limit === 'number' && limit !== lowLimit);
  await showKey(runner, limitPath);
}

/** The keyboard stays where it is: a second Enter on the button must not land in the file. */
export async function showKey({ agent }: LessonRunner, path: Path): Promise<void> {
  const document = await vscode.workspace.openTextDocument(agent.uri);
  const selection = rangeOf(sourceOf(document).locate({ path, message: '' }));
  const options = { viewColumn: vscode.ViewColumn.Two, selection, preview: false, preserveFocus: true };
  (await vscode.window.showTextDocument(document, options)).revealRange(selection, vscode.TextEditorRevealType.AtTop);
}

/** Left low, the limit would cut every reply of a real model. */
export function restoreLimit(runner: LessonRunner): Promise<void> {
  return changeLimit(runner, usualLimit, (limit) => limit === lowLimit);
}

async function changeLimit(runner: LessonRunner, to: number, shouldChange: (limit: unknown) => boolean): Promise<void> {
  const document = await vscode.workspace.openTextDocument(runner.agent.uri);
  const source = sourceOf(document);
  if (!shouldChange(source.document.getIn(limitPath))) return;
  await replace(runner, rangeOf(source.locate({ path: limitPath, message: '' })), String(to));
}

/** The edit is on disk once this resolves. */
async function replace(runner: LessonRunner, range: vscode.Range, text: string): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(runner.agent.uri, range, text);
  if (!(await vscode.workspace.applyEdit(edit))) throw exampleChangedError();
  await runner.save();
}
