// Speaks the child's protocol without a model. The last question says how to behave.
const report = (delta) => process.send({ progress: { delta } });
const reply = (value) => process.send({ value });
let onStop = () => {};

process.on('message', ({ language, stop, argument: message }) => {
  if (language) return;
  if (stop) return onStop();
  const behaviour = message.call.messages.at(-1).content;
  report({ kind: 'activity', text: String(process.pid) });
  if (behaviour === 'crash') {
    process.stderr.write('ggml: out of memory\n', () => process.exit(3));
  } else if (behaviour === 'wait for cancel') {
    onStop = () => {
      report({ kind: 'text', text: 'too late' });
      reply({ cancelled: true });
    };
  } else if (behaviour === 'hang') {
    onStop = () => {};
  } else {
    const seen = { message, pid: process.pid, environment: process.env, execArgv: process.execArgv };
    reply({ reply: { blocks: [{ text: JSON.stringify(seen) }], stopReason: 'end_turn' } });
  }
});
