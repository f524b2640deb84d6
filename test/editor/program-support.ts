import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import Database from 'libsql';
import { stringify } from 'yaml';
import { programFolder } from '../conversation/program/support';
import { askR002 } from '../support/gym';
import type { Workbench } from './workbench';

export const python = resolve(
  '.cache',
  'python',
  ...(process.platform === 'win32' ? ['Scripts', 'python.exe'] : ['bin', 'python']),
);
export const noStrands = existsSync(python) ? undefined : 'needs the environment that npm run test:python makes';

const tools = `import sqlite3

from strands import tool


@tool
def consultar_rutina(rutina_id: str) -> str:
    """Consulta una rutina por su ID."""
    with sqlite3.connect("gimnasio.db") as conexion:
        nombre, semanas = conexion.execute(
            "SELECT nombre, duracion_semanas FROM rutinas WHERE rutina_id = ?", (rutina_id,)
        ).fetchone()
    return f"{nombre}: {semanas} semanas."


@tool
def inscribir(socio_id: str, rutina_id: str) -> str:
    """Inscribe a un socio en una rutina."""
    with sqlite3.connect("gimnasio.db") as conexion:
        conexion.execute("INSERT INTO inscripciones (socio_id, rutina_id) VALUES (?, ?)", (socio_id, rutina_id))
    return "Inscrito."
`;

const main = `from strands import Agent
from strands.models import BedrockModel

from herramientas import consultar_rutina, inscribir

agente = Agent(
    model=BedrockModel(model_id="us.anthropic.claude-haiku-4-5-20251001-v1:0", region_name="us-east-2"),
    system_prompt="Eres el asistente virtual de un gimnasio.",
    tools=[consultar_rutina, inscribir],
)
agente("${askR002}")
`;

/** A Strands program that knows nothing of Spotter, with its database and no agent file. */
export function writeGymProgram(folder: string) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'main.py'), main);
  writeFileSync(join(folder, 'herramientas.py'), tools);
  const database = new Database(join(folder, 'gimnasio.db'));
  database.exec(readFileSync('resources/examples/gym/gimnasio.sql', 'utf8'));
  database.close();
}

/** A Node program on a stand-in for a chat service, which the user has never accepted as an endpoint. */
export async function copyNodeProgram(folder: string, body: string, entry: object) {
  const made = await programFolder(body);
  for (const name of ['main.cjs', 'shop.db']) copyFileSync(join(made.folder, name), join(folder, name));
  const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
  const program = { command: ['node', 'main.cjs'], env: { OPENAI_BASE_URL, OPENAI_API_KEY }, ...entry };
  writeFileSync(join(folder, 'main.agent.yaml'), stringify({ spotter: 1, program }));
}

export async function openFile(editor: Workbench, name: string) {
  await editor.page.locator('.explorer-folders-view').getByRole('treeitem', { name, exact: true }).dblclick();
  await editor.editor(name).waitFor();
}

export async function terminalText({ page }: Workbench) {
  const rows = await page.locator('.terminal-wrapper.active .xterm-rows > div').allTextContents();
  return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd()).join('\n');
}

/** The terminal is otherwise drawn on a canvas, where a test cannot read it. */
export const settings = { 'terminal.integrated.gpuAcceleration': 'off' };

export const debugToolbar = ({ page }: Workbench) => page.locator('.debug-toolbar');
