import { setTimeout as pause } from 'node:timers/promises';
import * as vscode from 'vscode';
import { callsIn, placesIn, repliesIn, type TurnStory } from '../../conversation/views/story';
import { openAgentFile } from '../agent-document';
import type { Shown } from '../focus';
import { type Emphasis, openWalkthrough } from './desk';
import { addAttendanceTool, lowerLimit } from './gym-edits';
import type { Example } from './practice-copies';
import type { Goal, Tutor } from './tutor';

/** What one button of the walkthrough does. */
export interface Lesson {
  /** The id of its step in package.json. */
  step: string;
  example?: Example;
  emphasis?: Emphasis;
  run(tutor: Tutor): Promise<unknown>;
  /** Without one, the step is complete once `run` is. */
  goal?: Goal;
}

const questions = {
  routine: '¿Cuánto dura la rutina R002 y qué nivel tiene?',
  missing: '¿Qué me puedes decir de la rutina R999?',
  enrol: 'Inscribe a Ana en la rutina R003.',
  cancel: 'Cancela la inscripción de Luis en la rutina R002.',
  attendance: '¿Cuántas veces ha venido el socio S002?',
  long: 'Explícame con detalle cómo empezar a entrenar.',
  reserved: 'Abre el documento DOC-030.',
  misspelt: 'Busca los anexos de seguridad de ACNE.',
};

const timeToSeeMs = 2000;
const run = vscode.commands.executeCommand;

const lastCall = (turns: TurnStory[]): ReturnType<typeof callsIn>[number] | undefined => callsIn(turns).at(-1);
const isAnswered: Goal = (turns) => turns.at(-1)?.ending?.status === 'answered';
const isPlayed: Goal = (turns) => repliesIn(turns).some(({ event }) => event.author === 'user');
const isDenied: Goal = (turns) => callsIn(turns).some(({ step, record }) => step && record?.outcome === 'denied');
const isBeforeWrite: Goal = (turns, selected) => {
  const keys = placesIn(turns).map(({ key }) => key);
  const write = lastCall(turns);
  return write?.step !== undefined && keys.slice(0, keys.indexOf(write.key)).includes(selected ?? '');
};

async function showCall(tutor: Tutor, question: string): Promise<void> {
  const shown = await tutor.converse(question);
  tutor.select(shown, lastCall(shown.turns)?.key);
}

/** The panel takes room from the walkthrough, whose step must be scrolled back into sight. */
async function showDatabase({ workbench }: Tutor): Promise<void> {
  await run('spotter.database.focus');
  await run('workbench.action.focusThirdEditorGroup');
  await openWalkthrough(workbench.context, 'rewind');
}

async function enrol(tutor: Tutor): Promise<Shown> {
  const asked = await tutor.converse(questions.enrol);
  const shown = asked.stop ? await tutor.answer({ action: 'approve' }) : asked;
  tutor.select(shown, lastCall(shown.turns)?.key);
  await showDatabase(tutor);
  return shown;
}

export const lessons: Record<string, Lesson> = {
  example: {
    step: 'example',
    emphasis: 'document',
    run: ({ agent, workbench }) => openAgentFile(agent, workbench.chat.otherColumn, 1),
  },
  loop: { step: 'loop', run: (tutor) => tutor.converse(questions.routine) },
  messages: {
    step: 'messages',
    emphasis: 'document',
    async run(tutor) {
      if (!(await tutor.showing(questions.routine))) await tutor.converse(questions.routine);
      await run('spotter.openMessages');
    },
  },
  context: {
    step: 'context',
    emphasis: 'document',
    async run(tutor) {
      await tutor.converse(questions.routine, questions.missing);
      await run('spotter.openSelectedRequest');
    },
  },
  tool: {
    step: 'tool',
    emphasis: 'document',
    async run(tutor) {
      await addAttendanceTool(tutor);
      await tutor.converse(questions.attendance);
    },
  },
  error: { step: 'error', run: (tutor) => showCall(tutor, questions.missing) },
  limit: {
    step: 'limit',
    emphasis: 'document',
    async run(tutor) {
      await lowerLimit(tutor);
      await tutor.converse(questions.long);
    },
  },
  cycle: {
    step: 'cycle',
    goal: isAnswered,
    async run(tutor) {
      const shown = await tutor.showing(questions.routine);
      await (shown?.stop ? tutor.answer({ action: 'step' }) : tutor.hold(questions.routine));
    },
  },
  play: {
    step: 'play',
    goal: isPlayed,
    async run(tutor) {
      await tutor.hold(questions.routine);
      await run('spotter.playModel');
    },
  },
  propose: { step: 'deny', goal: isDenied, run: (tutor) => tutor.converse(questions.cancel) },
  deny: {
    step: 'deny',
    goal: isDenied,
    async run(tutor) {
      const shown = await tutor.showing(questions.cancel);
      if (shown?.stop?.hold.stop.at !== 'approval') await tutor.converse(questions.cancel);
      await tutor.answer({ action: 'deny' });
    },
  },
  write: { step: 'rewind', goal: isBeforeWrite, run: enrol },
  rewind: {
    step: 'rewind',
    goal: isBeforeWrite,
    async run(tutor) {
      let shown = await tutor.showing(questions.enrol);
      if (!shown || !isAnswered(shown.turns, undefined)) {
        shown = await enrol(tutor);
        await pause(timeToSeeMs);
      }
      await showDatabase(tutor);
      tutor.select(shown, lastCall(shown.turns)?.key);
      await tutor.workbench.actions.walk(-1);
    },
  },
  refuse: { step: 'refuse', example: 'contracts', run: (tutor) => showCall(tutor, questions.reserved) },
  misspell: {
    step: 'refuse',
    example: 'contracts',
    goal: () => false,
    run: (tutor) => showCall(tutor, questions.misspelt),
  },
  model: { step: 'own', run: () => Promise.resolve(run('spotter.chooseModel')) },
};
