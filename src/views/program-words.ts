import { t } from '../base/l10n';
import type { CallRecord } from '../core/log/calls';
import type { Divergence } from '../core/log/endings';
import type { Exit, Notice } from '../core/log/program-events';

export function exitText({ status, signal }: Exit): string {
  return signal ?? t`exit status ${status ?? ''}`;
}

export function endedText(exit: Exit): string {
  return exit.signal ? t`The program was ended (${exit.signal}).` : t`The program ended (${exitText(exit)}).`;
}

export function divergenceText({ step, how, text = '' }: Divergence): string {
  const what = {
    question: t`it asked “${text}” instead`,
    tool: t`it no longer offers the tool ${text}`,
    skipped: t`it did not come to that step`,
    ended: t`it ended first`,
    history: t`it came with a history that it saved outside its database, which Spotter cannot put back`,
  };
  return t`The program took another path at step ${step}: ${what[how]}.`;
}

export function noticeWording(notice: Notice): { title: string; text: string } {
  switch (notice.code) {
    case 'other_database':
      return {
        title: t`Another database`,
        text: t`The program got a throwaway copy of ${notice.path}, so what it writes there is neither recorded nor kept. To follow that file instead, name it as the agent file's database.`,
      };
    case 'not_redirected':
      return {
        title: t`Database not redirected`,
        text: notice.name.startsWith('postgresql')
          ? t`The program reached ${notice.name} itself. What it writes there is real, and no rerun takes it back. To give it a copy, name that database in the agent file, as in "database: { urlEnv: DATABASE_URL }", or launch it with --database URL.`
          : t`The program reached ${notice.name} itself. What it writes there is real, and no rerun takes it back.`,
      };
    case 'wrote_file':
      return {
        title: t`Your file changed`,
        text: t`${notice.path} changed while the program ran. If the program wrote it, it did so by a way that Spotter cannot redirect: name the file as the agent file's database, and give the program its path in a variable under program.env.`,
      };
    case 'open_transaction':
      return {
        title: t`Open transaction`,
        text: t`The program called its model with a write uncommitted. Those rows show at the step that commits them.`,
      };
    case 'no_hooks':
      return {
        title: t`Database not redirected`,
        text: t`Spotter's hooks run only in Python and Node, and did not run here, so the program may have opened your real database. Give it the path or the URL in a variable under program.env.`,
      };
    case 'other_aws_key':
      return {
        title: t`Another AWS key`,
        text: t`A request had to be signed again, and the program's temporary key is its own, so one of the profile ${notice.profile} was used. If the program uses another profile, set AWS_PROFILE.`,
      };
    case 'question_unused':
      return {
        title: t`Question not used`,
        text: t`No request held the question that the program was given. Have it read standard input, or put {question} in its command.`,
      };
  }
}

/** What the relay cannot know about a program's call. */
export function programCallNotes({ shared, unseen, status, checks }: CallRecord): string[] {
  const mismatch = status && checks.find(({ name, state }) => name === 'input' && state === 'failed')?.reason;
  return [
    mismatch && t`The arguments do not meet the program's own schema: ${mismatch}`,
    unseen && t`No model call followed, so its result is not known.`,
    shared === 'calls' && t`The calls of this reply share their rows, which are listed under the first.`,
    shared === 'conversations' &&
      t`Another conversation's calls ran at the same time, and some of these rows may be theirs.`,
  ].filter((note) => typeof note === 'string');
}
