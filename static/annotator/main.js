// The order of the study. Each turn shows the first step that is not done.

import { accepted, call, Refusal, urls } from "./api.js";
import { decodeAhead, fetchAll } from "./images.js";
import { askComment, askConsent, showCode, showEnd, tell } from "./screens.js";
import * as session from "./session.js";
import * as store from "./store.js";
import { ask, loadKinds, practise } from "./trial.js";
import { $, copy, focusScreen, say, show, showProgress } from "./view.js";

let intro, askProfile, unlock;

async function arrive() {
	intro = accepted(await call("GET", urls.intro));
	const preview = "preview" in store.params;
	const open = intro.open || preview;
	$("#preview").hidden = !preview;
	if (await session.resume(!open && Boolean(location.search))) return;
	if (!open) throw new Refusal({ code: "study_closed" });
	decodeAhead(intro.practice);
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

async function answer(trial, done, total) {
	const { kind, position } = trial;
	const first = session.state.trials.find((other) => other.kind === kind).position === position;
	const notice = session.refused.has(session.stepOf(trial)) ? say("again") : "";
	if (!done && !store.get("briefed")) await brief();
	if (first && !notice && $(`#before-${kind}`)) await tell(`before-${kind}`);
	showProgress(done, total, say("progress", { n: done + 1, total }));
	return (await ask(trial, intro, notice)).answer;
}

async function finish() {
	show(copy("saving"));
	const result = await session.complete();
	if (!result) return;
	const screen = showCode(intro, result, session.state.receipt);
	// The code is on screen, whatever becomes of this.
	if (intro.compare) import("./comparison.js").then((it) => it.compare(screen, intro), () => {});
	await session.overtaken();
}

/** The next step's name, if the server keeps it, and the function that asks for it. */
function nextStep() {
	const { isDone, refused, state } = session;
	const pending = session.pending();
	const total = state.trials.length;
	const done = total - pending.length;
	decodeAhead(pending);
	showProgress(done, total || 1, "");
	if (intro.profile.length && !isDone("profile")) {
		return ["profile", () => askProfile(intro.profile, refused.get("profile"))];
	}
	if (pending[0]?.locked) return [null, unlock];
	if (pending.length) {
		return [session.stepOf(pending[0]), () => answer(pending[0], done, total)];
	}
	if (!isDone("comment")) return ["comment", () => askComment(refused.get("comment"))];
	return [null, finish];
}

function offerTools() {
	$("#help .prose").innerHTML = intro.instructions_html;
	$("#tools").hidden = false;
	$("#open-help").hidden = !intro.instructions_html;
	$("#open-leave").hidden = !session.state.can_withdraw;
	for (const id of ["help", "leave"]) $(`#open-${id}`).onclick = () => $(`#${id}`).showModal();
	addEventListener("close", focusScreen, true);
	$("#leave .danger").onclick = () => {
		show(copy("waiting"));
		session.withdraw();
	};
}

try {
	show(copy("waiting"));
	await arrive();
	await loadKinds([...intro.practice, ...session.state.trials]);
	if (intro.profile.length) ({ askProfile } = await import("./profile.js"));
	if ($("#unlock")) ({ unlock } = await import("./trials/unlock.js"));
	offerTools();
	fetchAll([...intro.practice, ...session.pending()]);
	for (;;) {
		const [step, run] = nextStep();
		const elsewhere = session.overtaken(step);
		await Promise.race([elsewhere, run().then((body) => step && session.give(step, body))]);
	}
} catch (error) {
	if (!error.code) console.error(error);
	$("#tools").hidden = true;
	showEnd(error, intro);
}
