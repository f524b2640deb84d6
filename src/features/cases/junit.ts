import { formatProblem, type Problem } from '../../base/problems';
import { type CaseResult, placeOf, rateText, verdictMessage, warningsOf } from './results';

/** XML 1.0 cannot hold these, even as references. */
const illegal = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function escaped(text: string, special = /[&<>"\r]/g): string {
  return text
    .replace(illegal, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(special, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: Record<string, string | number>, content = ''): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(`${value}`, /[&<>"\t\n\r]/g)}"`);
  return `<${name}${written.join('')}${content ? `>${content}</${name}>` : '/>'}`;
}

interface Row {
  file: string;
  name: string;
  line: number;
  ms: number;
  fault?: { kind: 'failure' | 'error'; type: string; message: string; detail: string };
  output?: string;
}

function rowOf(result: CaseResult, withModel: boolean): Row {
  const { case: testCase, status, failure, difference, model, ms } = result;
  const detail = [
    failure && `Expected:\n${failure.expected}\n\nActual:\n${failure.actual}`,
    difference && `Recorded:\n${difference.expected}\nNow:\n${difference.actual}`,
  ];
  const fault: Row['fault'] = {
    kind: failure || status === 'stale' ? 'failure' : 'error',
    type: failure?.stage ?? (status === 'stale' ? 'stale' : 'error'),
    message: verdictMessage(result),
    detail: [verdictMessage(result), ...detail].filter(Boolean).join('\n\n'),
  };
  return {
    file: testCase.file,
    name: withModel ? `${testCase.name} [${model}]` : testCase.name,
    line: placeOf(result).line,
    ms,
    fault: status === 'passed' ? undefined : fault,
    output:
      result.runs > 0
        ? [
            `${result.isReplay ? 'Recording of' : 'Model'}: ${model}`,
            `Passed: ${rateText(result)}`,
            ...warningsOf(result),
          ]
            .filter(Boolean)
            .join('\n')
        : '',
  };
}

function totalsOf(rows: Row[]): Record<string, string | number> {
  const faults = (kind: string): number => rows.filter(({ fault }) => fault?.kind === kind).length;
  const time = (rows.reduce((sum, { ms }) => sum + ms, 0) / 1000).toFixed(3);
  return { tests: rows.length, failures: faults('failure'), errors: faults('error'), time };
}

/** A suite for each cases file. One that could not be read is an error, so that CI does not show it as green. */
export function junitOf(results: CaseResult[], unread: Problem[], nameOf: (file: string) => string): string {
  const withModel = results.some(({ column }) => column > 0);
  const rows = [
    ...results.map((result) => rowOf(result, withModel)),
    ...unread.map((problem): Row => {
      const { file, line, message } = problem;
      const detail = formatProblem({ ...problem, file: nameOf(file) });
      return { file, line, name: `line ${line}`, ms: 0, fault: { kind: 'error', type: 'bad file', message, detail } };
    }),
  ];
  const suites = [...new Set(rows.map(({ file }) => file))].map((path) => {
    const [own, file] = [rows.filter((row) => row.file === path), nameOf(path)];
    const cases = own.map(({ name, line, ms, fault, output }) => {
      const content = [
        fault ? element(fault.kind, { type: fault.type, message: fault.message }, escaped(fault.detail)) : '',
        output ? element('system-out', {}, escaped(output)) : '',
      ];
      const attributes = { name, classname: file, file, line, time: (ms / 1000).toFixed(3) };
      return `\n    ${element('testcase', attributes, content.join(''))}`;
    });
    return `\n  ${element('testsuite', { name: file, ...totalsOf(own) }, `${cases.join('')}\n  `)}`;
  });
  const all = element('testsuites', { name: 'spotter', ...totalsOf(rows) }, `${suites.join('')}\n`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${all}\n`;
}
