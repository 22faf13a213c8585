// Screens and wording come from the page's <template> elements.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** The exports of the modules that only some studies load, such as each type of question. */
export const parts = {};

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** By most words. A browser goes by the first, which may be a Latin name in an Arabic sentence. */
function direction(text) {
	const words = text?.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
	const lead = 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length - words.length;
	return lead > 0 ? "rtl" : lead ? "ltr" : "auto";
}

/** Copy a template, putting text into its elements by class name. */
export function copy(id, texts = {}) {
	const node = $(`#${id}`).content.firstElementChild.cloneNode(true);
	for (const [name, text] of Object.entries(texts)) {
		const element = $(`.${name}`, node);
		element.textContent = text;
		if (element.dir) element.dir = direction(text);
	}
	return node;
}

export function say(name, values) {
	const phrase = $$(".phrases").map(({ content }) => $(`[data-say=${name}]`, content)).find(Boolean);
	return phrase.textContent.replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

export function announce(name, values) {
	$("#news").textContent = say(name, values);
}

let shown;

/** Replace the screen. The signal aborts when this one is replaced in turn. */
export function show(screen) {
	shown?.abort();
	shown = new AbortController();
	$("#enlarged").close();
	$("main").replaceChildren(screen);
	// The second half of a double tap must not land on the new screen.
	screen.classList.add("fresh");
	setTimeout(() => screen.classList.remove("fresh"), 300);
	scrollTo(0, 0);
	focusScreen();
	return shown.signal;
}

export const focusScreen = () => $("main h1").focus({ preventScroll: true });

export const submitted = (form) =>
	new Promise((resolve) => (form.onsubmit = (event) => resolve(event.submitter?.value)));

/** Pass on the keys meant for the screen; `handle` returns true for those it used. */
export function onKey(signal, handle) {
	const listener = (event) => {
		const { ctrlKey, metaKey, altKey, target, code, key } = event;
		if (ctrlKey || metaKey || altKey || !target.matches("body, main *")) return;
		if (key === "Enter" && target.matches("a, button:not(.pick)")) return;
		// By position, since some layouts need Shift for digits.
		if (handle(code.match(/^Digit(\d)/)?.[1] ?? key, event)) event.preventDefault();
	};
	addEventListener("keydown", listener, { signal });
}

export function showProgress(done, total, label) {
	$("#progress").value = done / total;
	$("#place").textContent = label;
}

addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault());

// A held key must not run on into the next screen.
addEventListener("keydown", (event) => {
	const moves = /^(Arrow|Page|Tab)/.test(event.key) || event.target.matches(".typed");
	if (event.repeat && !moves) {
		event.preventDefault();
		event.stopPropagation();
	}
}, true);
