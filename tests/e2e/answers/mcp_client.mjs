// Makes tool calls with the official SDK's client, which checks each answer against its schema, and
// prints the tools and the results as JSON.
//
//   node mcp_client.mjs NODE_MODULES HEAPTAG '[{"name": "summary", "arguments": {}}]'
import { createRequire } from "node:module";
import process from "node:process";

const [modules, command, calls] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "heaptag-tests", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));
const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(calls)) {
    results.push(await client.callTool(call).catch((error) => ({ thrown: error.message })));
}
await client.close();
process.stdout.write(JSON.stringify({ tools, results }));
