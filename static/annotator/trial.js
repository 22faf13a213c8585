// What every trial shares: images, prompt, clock, keys and the button that confirms.

import { startClock } from "./clock.js";
import { enlarge, imagesOf } from "./images.js";
import * as store from "./store.js";
import { $, $$, copy, onKey, parts, say, show, submitted } from "./view.js";

function picture(image, alt) {
	const node = copy("picture");
	image.alt = alt;
	node.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
	$(".frame", node).prepend(image);
	$(".zoom", node).ariaLabel = say("enlarge", { alt });
	$(".zoom", node).onclick = image.onclick = () => enlarge(image);
	return node;
}

/** A box that holds more than it shows fades out below, and can be scrolled by keyboard. */
function markScrolling(box) {
	const hidden = box.scrollHeight - box.clientHeight;
	box.classList.toggle("continues", hidden - box.scrollTop > 4);
	box.tabIndex = hidden > 4 ? 0 : -1;
}

function present(trial, images, intro, { step, notice, given }) {
	const words = trial.prompt ?? trial.question;
	const where = $("#place").textContent;
	const form = copy("trial", { where, words, question: trial.question, notice: notice ? say(notice) : "" });
	const [nudge, next] = $(".actions", form).children;
	const box = $(".asking", form);
	box.ariaLabel = trial.question;
	form.classList.toggle("unprompted", !trial.prompt);
	form.classList.toggle("bare", !images.length);
	form.classList.toggle("wordy", words.length > 70);

	const pictureOf = (index, alt) => picture(images[index], alt);
	if (trial.images[0] && !trial.pieces) $(".stage", form).append(pictureOf(0, say("image")));
	const chose = (changedMind) => {
		clock.chose(changedMind);
		next.ariaDisabled = Boolean(control.lacks());
		nudge.textContent = "";
		if (step && control.draft) store.set(`draft/${step}`, control.draft());
	};
	given ??= store.get(`draft/${step}`) ?? {};
	const screen = { form, box, trial, question: trial, intro, given, pictureOf, chose };
	const control = parts[trial.questions ? "several" : trial.kind](screen);
	if (trial.context) parts.addContext(screen, images.length);
	$(".keys", form).textContent = control.keys;
	next.ariaDisabled = Boolean(control.lacks());
	const signal = show(form);
	const clock = startClock(signal);

	const boxes = $$("h1, .stage, .answer", form);
	const fit = () => {
		control.fit?.();
		boxes.forEach(markScrolling);
	};
	new ResizeObserver(fit).observe(form);
	// Confirming may bring more questions, or feedback.
	form.addEventListener("submit", () => setTimeout(fit));
	for (const each of boxes) each.onscroll = () => markScrolling(each);

	onKey(signal, (key, event) => {
		if (!form.matches(".locked") && control.key(key, event)) return true;
		if (key !== "Enter" || (control.lacks() && event.target.matches(".pick"))) return false;
		next.click();
		return true;
	});

	const before = JSON.stringify(control.answer());
	return new Promise((resolve) => {
		form.onsubmit = () => {
			const lack = control.lacks();
			if (lack) nudge.textContent = say(lack);
			if (control.holds?.() || lack) return;
			const value = control.answer();
			resolve({ form, answer: { ...value, ...clock.read() }, changed: JSON.stringify(value) !== before });
		};
	});
}

/** Resolves to the answer and its form; never, if another screen takes over. */
export async function ask(trial, intro, options = {}) {
	for (;;) {
		const waiting = show(copy("waiting"));
		const images = await imagesOf(trial);
		if (waiting.aborted) return new Promise(() => {});
		if (images) return present(trial, images, intro, options);
		const broken = copy("broken");
		show(broken);
		if ((await submitted(broken)) === "skip") return { answer: { skipped: "image_failed" } };
	}
}

/** Freeze an answered trial under some feedback, until they go on. */
export function giveFeedback(form, text, button = "continue") {
	form.classList.add("locked");
	for (const control of $$(".asking :is(input, button, textarea)", form)) control.disabled = true;
	$(".next", form).textContent = say(button);
	$(".feedback", form).textContent = text;
	$(".feedback", form).scrollIntoView({ block: "nearest" });
	$(".next", form).focus();
	return submitted(form);
}

export async function practise(trial, intro, last) {
	const { form } = await ask(trial, intro);
	if (form && (trial.feedback || last)) await giveFeedback(form, trial.feedback, last ? "start" : "continue");
}
