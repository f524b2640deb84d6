// A program that uses a server and never disposes of the host.
import type { CodeScope, McpSource } from '../../../../src/core/ports/tool-host';
import { McpHost } from '../../../../src/tools/mcp/host';

const [dist, server, tool] = process.argv.slice(2);
const source: McpSource = { kind: 'mcp', folder: process.cwd(), server: JSON.parse(server) };
const scope = { limits: { toolSeconds: 50 }, signal: new AbortController().signal } as CodeScope;
void new McpHost({ dist }).call(source, tool, {}, scope).then((outcome) => console.log(JSON.stringify(outcome)));
