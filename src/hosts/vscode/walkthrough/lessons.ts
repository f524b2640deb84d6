import * as vscode from 'vscode';
import type { Outcome } from '../../../core/log/calls';
import { callsIn, placesIn, repliesIn, type Turn } from '../../../core/log/turns';
import type { ShownBranch } from '../focus';
import { chooseModel } from '../models/model-picker';
import { addAttendanceTool, limitPath, lowerLimit, restoreLimit, showKey } from './gym-edits';
import type { Emphasis } from './layout';
import type { Goal, LessonRunner } from './lesson-runner';
import { type Example, restoreRows } from './practice-copies';

/** What one button of the walkthrough does. */
export interface Lesson {
  step: string;
  example?: Example;
  emphasis?: Emphasis;
  /** Throws when it does not go as the step's text says, and resolves to false when the learner backs out. */
  run(runner: LessonRunner): Promise<unknown>;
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
async function askFor(
  runner: LessonRunner,
  outcome: Outcome,
  first: string,
  ...others: string[]
): Promise<ShownBranch> {
  const shown = await runner.askAll(first, ...others);
  await runner.expect((turns) => isAnswered(turns, undefined) && lastCall(turns)?.record?.outcome === outcome);
  return shown;
}

function selectCall(runner: LessonRunner, shown: ShownBranch): void {
  runner.select(shown, lastCall(shown.turns)?.key);
}

async function cutReply(runner: LessonRunner): Promise<void> {
  await lowerLimit(runner);
  await runner.askAll(questions.long);
  await runner.expect(isCut);
}

/** From the gym's first rows: after an Apply, the write would have nothing left to do. */
async function propose(runner: LessonRunner, question: string): Promise<void> {
  await restoreRows(runner.agent);
  await runner.askAll(question);
  await runner.expect(awaitsApproval);
}

async function enrol(runner: LessonRunner): Promise<ShownBranch> {
  await propose(runner, questions.enrol);
  return runner.answer({ action: 'approve' });
}

export const lessons: Record<string, Lesson> = {
  example: { step: 'example', emphasis: 'document', run: (runner) => showKey(runner, ['system']) },
  loop: { step: 'loop', run: (runner) => askFor(runner, 'ok', questions.routine) },
  messages: {
    step: 'messages',
    emphasis: 'document',
    async run(runner) {
      await askFor(runner, 'ok', questions.routine);
      await run('spotter.openMessages');
    },
  },
  context: {
    step: 'context',
    emphasis: 'document',
    async run(runner) {
      await askFor(runner, 'empty', questions.routine, questions.missing);
      await run('spotter.openSelectedRequest');
    },
  },
  tool: {
    step: 'tool',
    emphasis: 'document',
    async run(runner) {
      await addAttendanceTool(runner);
      await askFor(runner, 'ok', questions.attendance);
    },
  },
  error: { step: 'error', run: async (runner) => selectCall(runner, await askFor(runner, 'empty', questions.missing)) },
  lower: { step: 'limit', emphasis: 'document', goal: isAnswered, run: cutReply },
  raise: {
    step: 'limit',
    emphasis: 'document',
    async run(runner) {
      const shown = await runner.resume(questions.long);
      if (!shown || !isCut(shown.turns, undefined)) await cutReply(runner);
      await restoreLimit(runner);
      await showKey(runner, limitPath);
      await runner.retry();
      await runner.expect(isAnswered);
    },
  },
  cycle: {
    step: 'cycle',
    goal: isAnswered,
    async run(runner) {
      const shown = await runner.resume(questions.routine);
      await (shown?.stop ? runner.answer({ action: 'step' }) : runner.askAndHold(questions.routine));
    },
  },
  play: {
    step: 'play',
    goal: isPlayed,
    async run(runner) {
      await runner.askAndHold(questions.routine);
      await run('spotter.playModel');
    },
  },
  propose: { step: 'deny', goal: isDenied, run: (runner) => propose(runner, questions.cancel) },
  deny: {
    step: 'deny',
    goal: isDenied,
    async run(runner) {
      const shown = await runner.resume(questions.cancel);
      if (!shown || !awaitsApproval(shown.turns, undefined)) await propose(runner, questions.cancel);
      await runner.answer({ action: 'deny' });
    },
  },
  write: {
    step: 'rewind',
    emphasis: 'database',
    goal: isBeforeWrite,
    run: async (runner) => selectCall(runner, await enrol(runner)),
  },
  rewind: {
    step: 'rewind',
    emphasis: 'database',
    goal: isBeforeWrite,
    async run(runner) {
      const shown = await runner.resume(questions.enrol);
      selectCall(runner, shown && isAnswered(shown.turns, undefined) ? shown : await enrol(runner));
      await runner.services.actions.walk(-1);
    },
  },
  refuse: {
    step: 'refuse',
    example: 'contracts',
    run: async (runner) => selectCall(runner, await askFor(runner, 'unauthorized', questions.reserved)),
  },
  misspell: {
    step: 'refuse',
    example: 'contracts',
    goal: () => false,
    run: async (runner) => selectCall(runner, await askFor(runner, 'empty', questions.misspelt)),
  },
  model: {
    step: 'own',
    async run({ agent, services }) {
      services.focus.move(agent, {});
      return chooseModel(agent);
    },
  },
};
