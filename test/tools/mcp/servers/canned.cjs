// Answers each method, or each tool, with the texts that canned.json has for it, in which ID is the request's id.
const { readFileSync } = require('node:fs');
const { createInterface } = require('node:readline');

const canned = JSON.parse(readFileSync('canned.json', 'utf8'));
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  for (const text of canned[params?.name ?? method] ?? []) console.log(text.replace('ID', id).replaceAll('\n', ''));
});
