import { expect, onTestFinished } from 'vitest';
import type { Program } from './catalog';
import { Project } from './project';
import type { Received } from './service/service';

export const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
export const uuidsIn = (text: string) => text.match(uuid) ?? [];
export const placed = (id: string) => `Placed order ${id}.`;
export const kettle = (currency = 'euros') => `Kettle costs 30 ${currency}.`;

/** It lasts for one test, in which its service must refuse nothing. */
export async function use(making: Promise<Project>): Promise<Project> {
  const project = await making;
  onTestFinished(() => {
    project.dispose();
    expect(project.service.refusals).toEqual([]);
  });
  return project;
}

export const useProject = (program: Program) => use(Project.create(program));

/** The JSON of a command that must succeed. */
export async function done(running: ReturnType<Project['spotter']>) {
  const result = await running;
  expect(result.status, `${result.stderr}\n${result.stdout}`).toBe(0);
  return result.json;
}

/** `model`, or a tool's name. */
export const stepNames = ({ steps }) => steps.map(({ kind, name }) => name ?? kind);
export const stepOf = ({ steps }, name: string) => steps.find((step) => step.name === name).id;
export const callAt = (project: Project, step: string) => project.events().find(({ id }) => id === step).call;

/** The orders that a step inserted, each as its id, product and quantity. */
export function ordersAt(project: Project, step: string) {
  const orders = callAt(project, step).changes?.tables.find(({ table }) => table === 'orders');
  return (orders?.rows ?? []).map(({ after }) => after);
}

/** Edits `find_product`, and takes its step again. Also gives the requests that this sent to the service. */
export async function rerunEdited(project: Project, report) {
  project.editTools('euros', 'EUR');
  const before = project.service.requests.length;
  const rerun = await done(project.spotter('rerun', stepOf(report, 'find_product'), '--approve'));
  return { rerun, requests: project.service.requests.slice(before) };
}

/** The orders in the user's file, once the branch is applied. */
export async function applied(project: Project, branch: string) {
  await done(project.spotter('apply', branch));
  return project.orders();
}

/** Headers that belong to one connection, or are new in each run. The service checks the key itself. */
const varying = /^(:.*|host|connection|authorization|x-amz-date|amz-sdk-invocation-id|x-amz-content-sha256)$/;
/** What Node's `fetch` adds by itself, below the program and its SDK. */
const addedByFetch = { 'accept-encoding': 'gzip, deflate', 'accept-language': '*', 'sec-fetch-mode': 'cors' };

/** A request as it would be in any run. */
export function comparable({ url, headers, body }: Received) {
  const kept = Object.entries(headers).filter(([name]) => !varying.test(name) && addedByFetch[name] !== headers[name]);
  const text = JSON.stringify({ url, headers: Object.fromEntries(kept), body });
  // botocore lists its features in a random order.
  return JSON.parse(masked(text).replace(/(?<= m\/)[\w,]+/, (features) => String(features.split(',').sort())));
}

export const masked = (text: string) => text.replace(uuid, 'UUID').replace(/_standin\d+/g, '_ID');
