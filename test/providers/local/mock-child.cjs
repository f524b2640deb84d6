// Speaks the child's protocol without a model. The last question says how to behave.
const send = (message) => process.send(message);
let onCancel = () => {};

process.on('message', (message) => {
  if (message.cancel) return onCancel();
  const behaviour = message.call.messages.at(-1).content;
  send({ delta: { kind: 'activity', text: String(process.pid) } });
  if (behaviour === 'crash') {
    process.stderr.write('ggml: out of memory\n', () => process.exit(3));
  } else if (behaviour === 'wait for cancel') {
    onCancel = () => {
      send({ delta: { kind: 'text', text: 'too late' } });
      send({ outcome: { cancelled: true } });
    };
  } else if (behaviour === 'hang') {
    onCancel = () => {};
  } else {
    const seen = { message, pid: process.pid, environment: process.env, execArgv: process.execArgv };
    send({ outcome: { reply: { blocks: [{ text: JSON.stringify(seen) }], stopReason: 'end_turn' } } });
  }
});
