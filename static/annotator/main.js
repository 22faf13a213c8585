// The order of the study. Each turn shows the first step that is not done.

import { accepted, call, Refusal, urls } from "./api.js";
import { lookAhead } from "./images.js";
import { askComment, askConsent, showCode, showEnd, tell, tellOnce } from "./screens.js";
import * as session from "./session.js";
import * as store from "./store.js";
import { ask, practise } from "./trial.js";
import { $, $$, copy, focusScreen, parts, say, show, showProgress } from "./view.js";

let intro;

async function arrive() {
	intro = accepted(await call("GET", urls.intro));
	for (const { innerHTML } of $$(".about")) intro.instructions_html += innerHTML;
	for (const { href } of $$(".part")) Object.assign(parts, await import(href));
	const preview = "preview" in store.params;
	$("#preview").hidden = !preview;
	if (await session.resume(!preview && location.search)) return;
	if (!intro.open && !preview) throw new Refusal({ code: "study_closed" });
	lookAhead(intro.practice);
	await askConsent(intro);
	await session.begin();
}

async function brief() {
	if (intro.instructions_html) await tell("instructions", intro.instructions_html);
	const total = intro.practice.length;
	for (const [i, trial] of intro.practice.entries()) {
		showProgress(0, 1, say("practice", { n: i + 1, total }));
		await practise(trial, intro, i + 1 === total);
	}
	store.set("briefed", true);
}

async function answer(trial, step, done, total) {
	await tellOnce(`before-${trial.kind}`);
	showProgress(done, total, say("progress", { n: done + 1, total }));
	return (await ask(trial, intro, { step, notice: session.refused.has(step) && "again" })).answer;
}

async function finish() {
	show(copy("saving"));
	const result = await session.complete();
	if (!result) return;
	const screen = showCode(intro, result, session.state.receipt);
	parts.tellFailure?.(screen);
	parts.offerList?.(screen, result);
	// The code is on screen, whatever becomes of this.
	if (intro.compare) import("./comparison.js").then((it) => it.compare(screen, intro), () => {});
	await session.overtaken();
}

function leave() {
	$("#tools").hidden = true;
	show(copy("leaving"));
	return session.withdraw();
}

/** The function that shows the next step, and the step's name if the server keeps it. */
function nextStep() {
	if (store.get("leaving")) return [leave];
	const { isDone, refused, state } = session;
	const pending = session.pending();
	const [trial] = pending;
	const total = session.listed().length;
	const done = Math.max(0, total - pending.length);
	const first = state.list_number === 1;
	const fresh = first && trial === state.trials[0] && !store.get("briefed");
	lookAhead(fresh ? [...intro.practice, ...pending] : pending);
	showProgress(done, total || 1, "");
	if (intro.profile.length && !isDone("profile")) {
		return [() => parts.askProfile(intro.profile, refused.get("profile")), "profile"];
	}
	if (fresh) return [brief];
	const aside = parts.revisit?.(intro) ?? parts.qualify?.(intro) ?? parts.rest?.(intro, done);
	if (aside) return [aside];
	if (trial?.locked) return [parts.unlock];
	const step = trial && session.stepOf(trial);
	if (trial) return [() => answer(trial, step, done, total), step];
	if (first && !isDone("comment")) return [() => askComment(refused.get("comment")), "comment"];
	return [finish];
}

function offerTools() {
	$("#help .prose").innerHTML = intro.instructions_html;
	$("#tools").hidden = false;
	$("#open-help").hidden = !intro.instructions_html;
	$("#open-leave").hidden = !session.state.can_withdraw;
	for (const id of ["help", "leave"]) {
		$(`#open-${id}`).onclick = () => {
			$(`#${id}`).showModal();
			// A framed page is refused autofocus.
			$(`#${id} :is([tabindex], button)`).focus();
		};
	}
	addEventListener("close", focusScreen, true);
	$("#leave .danger").onclick = () => {
		// Stored first, so that it outlasts a closed tab.
		store.set("leaving", true);
		session.interrupt();
	};
}

try {
	show(copy("waiting"));
	await arrive();
	offerTools();
	for (;;) {
		const [run, step] = nextStep();
		const elsewhere = session.overtaken(step);
		await Promise.race([elsewhere, run().then((body) => step && void session.give(step, body))]);
	}
} catch (error) {
	if (!error.code) console.error(error);
	$("#tools").hidden = true;
	showEnd(error, intro);
}
