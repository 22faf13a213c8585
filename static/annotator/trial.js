// What every kind of trial shares: images, prompt, clock, keys and the button that confirms.

import { startClock } from "./clock.js";
import { enlarge, imagesOf } from "./images.js";
import { $, $$, copy, onKey, say, show, submitted } from "./view.js";

const kinds = {};

/** Before the first trial, so that none waits for the network. */
export async function loadKinds(trials) {
	for (const { kind } of trials) kinds[kind] ??= (await import(`./trials/${kind}.js`))[kind];
}

function picture(image, alt) {
	const node = copy("picture");
	image.alt = alt;
	node.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
	$(".frame", node).prepend(image);
	$(".zoom", node).ariaLabel = say("enlarge", { alt });
	$(".zoom", node).onclick = image.onclick = () => enlarge(image);
	return node;
}

function present(trial, images, intro, notice) {
	const heading = trial.prompt ?? trial.question;
	const where = $("#place").textContent;
	const form = copy("trial", { where, words: heading, question: trial.question, notice });
	const [nudge, next] = $(".actions", form).children;
	form.classList.toggle("unprompted", !trial.prompt);
	form.classList.toggle("bare", !images.length);
	form.classList.toggle("wordy", heading.length > 70);

	if (trial.images[0] && !trial.pieces) $(".stage", form).append(picture(images[0], say("image")));
	const chose = (changedMind) => {
		clock.chose(changedMind);
		next.ariaDisabled = Boolean(kind.lacks());
		nudge.textContent = "";
	};
	const pictureOf = (index, alt) => picture(images[index], alt);
	const kind = kinds[trial.kind]({ form, trial, intro, pictureOf, chose });
	const signal = show(form);
	const clock = startClock(signal);

	new ResizeObserver(() => {
		kind.fit();
		for (const box of $$("h1, .texts", form)) {
			box.classList.toggle("scrolls", box.scrollHeight > box.clientHeight + 4);
		}
		$("h1", form).tabIndex = $("h1.scrolls", form) ? 0 : -1;
	}).observe(form);

	onKey(signal, (key, event) => {
		if (key !== "Enter") return !form.matches(".locked") && kind.key(key, event);
		if (kind.lacks() && event.target.matches(".pick")) return false;
		next.click();
		return true;
	});

	return new Promise((resolve) => {
		form.onsubmit = () => {
			if (kind.lacks()) nudge.textContent = say(kind.lacks());
			else resolve({ form, answer: { ...kind.answer(), ...clock.read() } });
		};
	});
}

/** Resolves to the answer and its form; never, if another screen takes over. */
export async function ask(trial, intro, notice = "") {
	for (;;) {
		const waiting = show(copy("waiting"));
		const images = await imagesOf(trial);
		if (waiting.aborted) return new Promise(() => {});
		if (images) return present(trial, images, intro, notice);
		const broken = copy("broken");
		show(broken);
		if ((await submitted(broken)) === "skip") return { answer: { skipped: "image_failed" } };
	}
}

export async function practise(trial, intro, last) {
	const { form } = await ask(trial, intro);
	if (!form || !(trial.feedback || last)) return;
	form.classList.add("locked");
	for (const control of $$(".answer :is(input, button)", form)) control.disabled = true;
	$(".next", form).textContent = say(last ? "start" : "continue");
	$(".feedback", form).textContent = trial.feedback;
	$(".next", form).focus();
	await submitted(form);
}
