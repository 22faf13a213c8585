// The annotator's session, and the queue that takes each step to the server.
// A step is named by its path: "profile", "answers/7", "comment"; a correction as "answers/7#1".

import { accepted, call, Refusal, urls } from "./api.js";
import * as store from "./store.js";
import { $ } from "./view.js";

const UNSENT = "unsent/";
export const done = new Set();
const sending = new Map();
let watcher;

export let state;
/** What the server would not take, by step, so that it can be asked again. */
export const refused = new Map();

export const stepOf = (trial) => `answers/${trial.position}`;
export const isDone = (step) => state.completed || done.has(step);
export const pending = () => state.trials.filter((trial) => !isDone(stepOf(trial)));
export const listed = () => state.trials.filter((trial) => !trial.qualification);
const trialAt = ({ position }) => state?.trials.find((trial) => trial.position === position);

/** Resolves if `step` gets done in another tab or browser; rejects if the session ends. */
export const overtaken = (step) =>
	new Promise((resolve, reject) => (watcher = { step, resolve, reject }));

export const interrupt = () => watcher?.resolve();

/** Names with a slash hold what was answered or seen. */
const forget = () => store.under("").forEach((name) => name.includes("/") && store.remove(name));

function end(error) {
	if (error.code === "withdrawn") forget();
	watcher?.reject(error);
}

function moveOn() {
	if (watcher?.step && isDone(watcher.step)) interrupt();
}

export function adopt(body) {
	if (body.list_number < state?.list_number) return;
	if (body.preview && !state) store.keepNothing();
	if (!state && store.get("annotator") !== body.annotator) {
		// After a study's reset, what is kept here belongs to other trials.
		forget();
		["briefed", "leaving"].forEach(store.remove);
		store.set("annotator", body.annotator);
	}
	store.set("token", body.token);
	// A preview stores nothing, so it would lock them again.
	const trials = body.trials.map((trial) => (trial.locked && trialAt(trial)) || trial);
	const finished = state?.completed && state.list_number === body.list_number;
	state = { ...body, trials, completed: body.completed || finished };
	if (body.profile_done) done.add("profile");
	for (const trial of body.trials) if (trial.answered) done.add(stepOf(trial));
	if (!store.get("leaving")) store.under(UNSENT).forEach(send);
	moveOn();
}

const enter = (consent) =>
	call("POST", urls.sessions, {
		consent,
		params: store.params,
		resume_key: store.get("key") ?? store.keyInAddress,
	});

export async function begin() {
	// Saved first, so that a lost reply takes no second place.
	const key = crypto.getRandomValues(new Uint32Array(6)).join("");
	store.set("key", store.get("key") ?? key);
	adopt(accepted(await enter(true)));
}

/** Find an earlier session, never making one, or learn that this link cannot get one. */
export async function resume(byLink) {
	const token = store.get("token");
	let reply = token && (await call("GET", urls.session, undefined, token));
	if (!reply?.ok) {
		if (!(byLink || token || store.get("key") || store.keyInAddress)) return false;
		reply = await enter(false);
		if (reply.data.full) throw new Refusal({ code: "study_full" });
		if (reply.data.code === "consent_required") return false;
	}
	if (reply.data.code === "withdrawn") forget();
	adopt(accepted(reply));
	return true;
}

export async function request(method, path, body) {
	const attempt = () => call(method, urls.session + path, body, state.token);
	let reply = await attempt();
	if (reply.data.code === "unauthorized") {
		const again = await enter(false);
		if (again.status === 409) accepted(again);
		if (again.data.annotator !== state.annotator) throw new Refusal(reply.data);
		adopt(again.data);
		reply = await attempt();
	}
	if (reply.status === 401) accepted(reply);
	return reply;
}

export const refresh = async () => adopt(accepted(await request("GET", "")));

async function deliver(step, body) {
	const { ok, status, data } = await request("PUT", `/${step}`, body);
	store.remove(UNSENT + step);
	sending.delete(step);
	for (const trial of data.unlocked ?? []) Object.assign(trialAt(trial), trial, { locked: false });
	if (!ok) store.remove(`last/${step.split("#")[0]}`);
	if (!ok && status !== 409 && !body.revision) {
		done.delete(step);
		refused.set(step, { body, detail: data.detail });
	} else if (status !== 201 && step.includes("/")) {
		// It was there already, so this tab may be behind.
		if (!ok && data.code !== "locked") $("#dropped").hidden = false;
		await refresh();
	}
	return data;
}

function send(step) {
	const body = store.get(UNSENT + step);
	done.add(step);
	if (!body || sending.has(step)) return;
	sending.set(step, deliver(step, body));
	return sending.get(step).catch(end);
}

/** Record a step, and resolve to the reply. Without a body there is nothing to send. */
export function give(step, body) {
	refused.delete(step);
	store.remove(`draft/${step}`);
	$("#dropped").hidden = true;
	// As on the server, the first answer stays.
	if (body && !store.get(UNSENT + step)) {
		store.set(UNSENT + step, body);
		if ($("#back")) store.set(`last/${step.split("#")[0]}`, body);
	}
	return send(step);
}

export function sendAll() {
	store.under(UNSENT).forEach(send);
	return Promise.all(sending.values());
}

/** The code, once the server holds everything; nothing if a step must be asked again. */
export async function complete() {
	await sendAll();
	if (![...refused.keys()].every(isDone)) return;
	const reply = await request("POST", "/complete");
	if (reply.data.missing) {
		for (const position of reply.data.missing) done.delete(stepOf({ position }));
		await refresh();
		if (pending().length) return;
	}
	const result = accepted(reply);
	state.completed = true;
	return result;
}

export async function withdraw() {
	forget();
	const reply = await request("DELETE", "");
	store.remove("leaving");
	accepted(reply);
	throw new Refusal({ code: "withdrawn" });
}

store.onOtherTab((name) => {
	if (name === "leaving") interrupt();
	if (!state || !name.startsWith(UNSENT)) return;
	// That tab sends it; if it closes first, `complete` does.
	done.add(name.slice(UNSENT.length));
	moveOn();
});

document.addEventListener("visibilitychange", () => {
	if (state && !document.hidden) refresh().catch(end);
});
