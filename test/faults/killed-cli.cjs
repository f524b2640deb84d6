// node killed-cli.cjs before|after N CLI ARGUMENTS…
// The command line as at a terminal, killed just before or just after it writes its Nth event.
const fs = require('node:fs');

const [moment, number] = process.argv.splice(1, 3).slice(1);
const { writeSync, writeFileSync } = fs;
let events = 0;
let isWriting = false;

function watched(write) {
  return (file, data, ...rest) => {
    if (isWriting || !/^\n?\{"id":"[^"]+","parent":/.test(String(data))) return write(file, data, ...rest);
    const isLast = ++events === Number(number);
    if (isLast && moment === 'before') process.kill(process.pid, 'SIGKILL');
    isWriting = true;
    const written = write(file, data, ...rest);
    isWriting = false;
    if (isLast) process.kill(process.pid, 'SIGKILL');
    return written;
  };
}

Object.assign(fs, { writeSync: watched(writeSync), writeFileSync: watched(writeFileSync) });
process.stdin.isTTY = true;
process.stderr.isTTY = true;
require(process.argv[1]);
