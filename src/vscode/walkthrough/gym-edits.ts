import * as vscode from 'vscode';
import { newToolEdit, toolPlaces } from '../../agent-file/edits';
import type { YamlSource } from '../../agent-file/yaml-source';
import { openAgentFile, rangeOf } from '../agent-document';
import { sourceOf } from '../agent-source';
import type { Tutor } from './tutor';

const limitPath = ['model', 'maxTokens'];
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

export async function addAttendanceTool(tutor: Tutor): Promise<void> {
  const editor = await openAgentFile(tutor.agent, tutor.workbench.chat.otherColumn);
  const { document } = editor;
  if (attendanceIndex(sourceOf(document)) === undefined) {
    const { start, text } = newToolEdit(sourceOf(document), attendanceTool);
    await editor.edit((edit) => edit.insert(document.positionAt(start), text));
    await tutor.save();
  }
  const source = sourceOf(document);
  const name = rangeOf(source.locate({ path: ['tools', attendanceIndex(source) ?? 0, 'name'], message: '' }));
  editor.selection = new vscode.Selection(name.start, name.end);
  editor.revealRange(name, vscode.TextEditorRevealType.AtTop);
}

export async function lowerLimit(tutor: Tutor): Promise<void> {
  await changeLimit(tutor, lowLimit, (limit) => typeof limit === 'number' && limit !== lowLimit);
  const editor = await openAgentFile(tutor.agent, tutor.workbench.chat.otherColumn, limitPath);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
}

/** Left low, the limit would cut every reply of a real model. */
export function restoreLimit(tutor: Tutor): Promise<void> {
  return changeLimit(tutor, usualLimit, (limit) => limit === lowLimit);
}

async function changeLimit(tutor: Tutor, to: number, isDue: (limit: unknown) => boolean): Promise<void> {
  const document = await vscode.workspace.openTextDocument(tutor.agent.uri);
  const source = sourceOf(document);
  if (!isDue(source.document.getIn(limitPath))) return;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, rangeOf(source.locate({ path: limitPath, message: '' })), String(to));
  await vscode.workspace.applyEdit(edit);
  await tutor.save();
}
