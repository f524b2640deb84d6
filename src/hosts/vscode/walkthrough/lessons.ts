import * as vscode from 'vscode';
import type { Outcome } from '../../../core/log/calls';
import { callsIn, placesIn, repliesIn, type Turn } from '../../../core/log/turns';
import type { Shown } from '../focus';
import { chooseModel } from '../models/model-picker';
import type { Emphasis } from './desk';
import { addAttendanceTool, limitPath, lowerLimit, restoreLimit, showKey } from './gym-edits';
import { type Example, restoreRows } from './practice-copies';
import type { Goal, Tutor } from './tutor';

/** What one button of the walkthrough does. */
export interface Lesson {
  step: string;
  example?: Example;
  emphasis?: Emphasis;
  /** Throws when it does not go as the step's text says, and resolves to false when the learner backs out. */
  run(tutor: Tutor): Promise<unknown>;
  /** What is left for the learner to do. Without it, the step is done once `run` is. */
  goal?: Goal;
}

export const questions = {
  routine: '¿Cuánto dura la rutina R002 y qué nivel tiene?',
  missing: '¿Qué me puedes decir de la rutina R999?',
  enrol: 'Inscribe a Ana en la rutina R003.',
  cancel: 'Cancela la inscripción de Luis en la rutina R002.',
  attendance: '¿Cuántas veces ha venido el socio S002?',
  long: 'Explícame con detalle cómo empezar a entrenar.',
  reserved: 'Abre el documento DOC-030.',
  misspelt: 'Busca los anexos de seguridad de ACNE.',
};

const run = vscode.commands.executeCommand;

const lastCall = (turns: Turn[]): ReturnType<typeof callsIn>[number] | undefined => callsIn(turns).at(-1);
const isAnswered: Goal = (turns) => turns.at(-1)?.ending?.status === 'answered';
const isCut: Goal = (turns) => turns.at(-1)?.ending?.status === 'cut_off';
const awaitsApproval: Goal = (turns) => lastCall(turns)?.held?.stop.at === 'approval';
const isPlayed: Goal = (turns) => repliesIn(turns).some(({ event }) => event.author === 'user');
const isDenied: Goal = (turns) => callsIn(turns).some(({ step, record }) => step && record?.outcome === 'denied');
const isBeforeWrite: Goal = (turns, selected) => {
  const keys = placesIn(turns).map(({ key }) => key);
  const write = lastCall(turns);
  return write?.step !== undefined && keys.slice(0, keys.indexOf(write.key)).includes(selected ?? '');
};

/** Asks, and sees that the answer came from a call with this outcome. */
async function askFor(tutor: Tutor, outcome: Outcome, first: string, ...others: string[]): Promise<Shown> {
  const shown = await tutor.converse(first, ...others);
  await tutor.expect((turns) => isAnswered(turns, undefined) && lastCall(turns)?.record?.outcome === outcome);
  return shown;
}

function selectCall(tutor: Tutor, shown: Shown): void {
  tutor.select(shown, lastCall(shown.turns)?.key);
}

async function cutReply(tutor: Tutor): Promise<void> {
  await lowerLimit(tutor);
  await tutor.converse(questions.long);
  await tutor.expect(isCut);
}

/** From the gym's first rows: after an Apply, the write would have nothing left to do. */
async function propose(tutor: Tutor, question: string): Promise<void> {
  await restoreRows(tutor.agent);
  await tutor.converse(question);
  await tutor.expect(awaitsApproval);
}

async function enrol(tutor: Tutor): Promise<Shown> {
  await propose(tutor, questions.enrol);
  return tutor.answer({ action: 'approve' });
}

export const lessons: Record<string, Lesson> = {
  example: { step: 'example', emphasis: 'document', run: (tutor) => showKey(tutor, ['system']) },
  loop: { step: 'loop', run: (tutor) => askFor(tutor, 'ok', questions.routine) },
  messages: {
    step: 'messages',
    emphasis: 'document',
    async run(tutor) {
      await askFor(tutor, 'ok', questions.routine);
      await run('spotter.openMessages');
    },
  },
  context: {
    step: 'context',
    emphasis: 'document',
    async run(tutor) {
      await askFor(tutor, 'empty', questions.routine, questions.missing);
      await run('spotter.openSelectedRequest');
    },
  },
  tool: {
    step: 'tool',
    emphasis: 'document',
    async run(tutor) {
      await addAttendanceTool(tutor);
      await askFor(tutor, 'ok', questions.attendance);
    },
  },
  error: { step: 'error', run: async (tutor) => selectCall(tutor, await askFor(tutor, 'empty', questions.missing)) },
  lower: { step: 'limit', emphasis: 'document', goal: isAnswered, run: cutReply },
  raise: {
    step: 'limit',
    emphasis: 'document',
    async run(tutor) {
      const shown = await tutor.resume(questions.long);
      if (!shown || !isCut(shown.turns, undefined)) await cutReply(tutor);
      await restoreLimit(tutor);
      await showKey(tutor, limitPath);
      await tutor.retry();
      await tutor.expect(isAnswered);
    },
  },
  cycle: {
    step: 'cycle',
    goal: isAnswered,
    async run(tutor) {
      const shown = await tutor.resume(questions.routine);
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
  propose: { step: 'deny', goal: isDenied, run: (tutor) => propose(tutor, questions.cancel) },
  deny: {
    step: 'deny',
    goal: isDenied,
    async run(tutor) {
      const shown = await tutor.resume(questions.cancel);
      if (!shown || !awaitsApproval(shown.turns, undefined)) await propose(tutor, questions.cancel);
      await tutor.answer({ action: 'deny' });
    },
  },
  write: {
    step: 'rewind',
    emphasis: 'database',
    goal: isBeforeWrite,
    run: async (tutor) => selectCall(tutor, await enrol(tutor)),
  },
  rewind: {
    step: 'rewind',
    emphasis: 'database',
    goal: isBeforeWrite,
    async run(tutor) {
      const shown = await tutor.resume(questions.enrol);
      selectCall(tutor, shown && isAnswered(shown.turns, undefined) ? shown : await enrol(tutor));
      await tutor.workbench.actions.walk(-1);
    },
  },
  refuse: {
    step: 'refuse',
    example: 'contracts',
    run: async (tutor) => selectCall(tutor, await askFor(tutor, 'unauthorized', questions.reserved)),
  },
  misspell: {
    step: 'refuse',
    example: 'contracts',
    goal: () => false,
    run: async (tutor) => selectCall(tutor, await askFor(tutor, 'empty', questions.misspelt)),
  },
  model: {
    step: 'own',
    async run({ agent, workbench }) {
      workbench.focus.move(agent, {});
      return chooseModel(agent);
    },
  },
};
