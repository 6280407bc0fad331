// An agent's tool calls, put through a Penchant server. docs/serving.md says how to run it.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./penchant.js";

type Arguments = Record<string, unknown>;

const penchant = createClient<paths>({
  baseUrl: process.env.PENCHANT_URL ?? "http://127.0.0.1:8000",
  headers: { Authorization: `Bearer ${process.env.PENCHANT_TOKEN}` },
});

async function result<T>(request: Promise<{ data?: T; error?: components["schemas"]["Error"] }>): Promise<T> {
  const { data, error } = await request;
  if (error) throw new Error(`${error.error.type}: ${error.error.message}`);
  return data as T;
}

function bookFlight({ to, cabin }: Arguments): string {
  return `Booked ${cabin} to ${to}.`;
}

/** Run one of the model's calls, and give what the model should be told. */
async function call(user: string, messages: unknown[], args: Arguments): Promise<string> {
  const attempt = { tool: "book_flight", arguments: args, messages };
  const ruling = await result(penchant.POST("/v1/admit", { body: { user, attempt } }));
  if (ruling.action !== "run") return ruling.message; // A question for the user, or why it is blocked.
  const booked = bookFlight(ruling.arguments);
  await result(penchant.POST("/v1/learn", { body: { ruling } }));
  return `${booked} ${ruling.message}`;
}

// Show these to the model in place of the tools' own definitions.
const definitions = JSON.parse(readFileSync("tools.json", "utf8"));
console.log(JSON.stringify(await result(penchant.POST("/v1/prepare", { body: { definitions } }))));

// What a model might write for each request.
const turns: [string, Arguments][] = [
  ["Always economy from now on. Book me to Rome.", { to: "Rome", cabin: "economy" }],
  ["A flight to Lisbon", { to: "Lisbon" }],
  ["Business class to Oslo, for up to 900", { to: "Oslo", cabin: "business", max_price: 900 }],
];
await result(penchant.POST("/v1/require", { body: { user: "ana", tool: "book_flight", rule: "max_price <= 400" } }));
for (const [content, args] of turns) console.log(await call("ana", [{ role: "user", content }], args));
