import { UserError } from '../base/errors';
import { t } from '../base/l10n';
import type { Agent } from '../core/agent';
import type { Program } from '../core/ports/program';

export function requireProgram({ program }: Pick<Agent, 'program'>): Program {
  if (!program) throw new UserError(t`This agent file has no program. Add one, or ask it a question.`);
  return program;
}
