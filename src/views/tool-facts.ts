import { t } from '../base/l10n';
import { canRewind, isCode, mayWrite, type Tool } from '../core/log/setup';

const kindLabels = { module: t`module`, python: 'Python', mcp: 'MCP', program: t`in the program` };

/** What a tool does, in a word or two. */
export function toolKindLabel(tool: Tool): string {
  if (tool.kind === 'program') return kindLabels.program;
  if (isCode(tool)) return canRewind(tool) ? kindLabels[tool.kind] : t`${kindLabels[tool.kind]}, not rewound`;
  return mayWrite(tool) ? t`writes` : t`reads`;
}
