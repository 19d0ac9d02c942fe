// node client.mjs COMMAND…: the official client, driven by lines of JSON. Each order gets one line back, in the order that
// they end. `cancel_at` is a text of the progress message at which the call is given up.
// With PROTOCOL, it speaks that version. With ANSWERS, it can ask its user, who gives those in turn; a result then has what was `asked`.
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [command, ...args] = process.argv.slice(2);
const transport = new StdioClientTransport({ command, args, env: process.env });
const [answers, asked] = [process.env.ANSWERS?.split(' '), []];
const client = new Client(
  { name: 'tests', version: '1' },
  {
    capabilities: answers ? { elicitation: {} } : {},
    versionNegotiation: { mode: process.env.PROTOCOL ? { pin: process.env.PROTOCOL } : 'legacy' },
  },
);
if (answers) {
  client.setRequestHandler('elicitation/create', ({ params }) => {
    asked.push(params.message);
    return { action: answers.shift(), content: {} };
  });
}
await client.connect(transport);
console.log(JSON.stringify({ pid: transport.pid, instructions: client.getInstructions() }));

async function obey({ tool, args, cancel_at }) {
  if (!tool) return client.listTools();
  const [progress, abort] = [[], new AbortController()];
  const onprogress = (news) => {
    progress.push(news);
    if (cancel_at && news.message.includes(cancel_at)) abort.abort();
  };
  const options = { onprogress, signal: abort.signal, timeout: 280_000 };
  return { ...(await client.callTool({ name: tool, arguments: args }, options)), progress, asked: asked.splice(0) };
}

for await (const line of createInterface({ input: process.stdin })) {
  obey(JSON.parse(line))
    .catch((error) => ({ thrown: String(error) }))
    .then((result) => console.log(JSON.stringify(result)));
}
await client.close();
