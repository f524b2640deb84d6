// Answers each method, or each tool, with the texts that canned.json has for it, in which ID is the request's id.
const { readFileSync } = require('node:fs');
const { createInterface } = require('node:readline');

const canned = JSON.parse(readFileSync('canned.json', 'utf8'));
const unknown = '{"jsonrpc":"2.0","id":ID,"error":{"code":-32601,"message":"No such method"}}';
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const texts = canned[params?.name ?? method] ?? (id === undefined ? [] : [unknown]);
  for (const text of texts) console.log(text.replace('ID', JSON.stringify(id)).replaceAll('\n', ''));
});
