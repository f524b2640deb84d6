import patterns from '../../../resources/export/python-formats.json';
import type { Tool } from '../../core/agent';

/**
 * A pattern in Python's syntax for each format of text that the tools' schemas name. They are those of ajv-formats
 * (MIT), with patterns in place of its code for dates, times and `uri`. toolkit/schemas.py checks the other formats.
 */
export function formatPatterns(tools: Tool[]): Record<string, string> {
  const schemas = JSON.stringify(tools.map(({ input, output }) => [input, output]));
  return Object.fromEntries(Object.entries(patterns).filter(([name]) => schemas.includes(`"format":"${name}"`)));
}
