// The screens around the trials. Every `…_html` was made safe by the server.

import * as store from "./store.js";
import { $, copy, onKey, say, show, submitted } from "./view.js";

function card(id, { contact }, html) {
	const screen = copy(id);
	if (html) $(".prose", screen).innerHTML = html;
	if (contact) screen.append(copy("contact", { who: contact }));
	return screen;
}

export function offerLink(screen, url) {
	if (url) Object.assign($(".panel", screen), { href: url, hidden: false });
}

export async function askConsent(intro) {
	for (;;) {
		const form = card("consent", intro, intro.consent_html);
		$(".minutes", form).textContent = say(intro.minutes > 1 ? "minutes" : "minute", intro);
		show(form);
		if ((await submitted(form)) === "agree") return show(copy("waiting"));
		const declined = card("declined", intro);
		show(declined);
		await submitted(declined);
	}
}

export function tell(id, html) {
	const form = card(id, {}, html);
	onKey(show(form), (key) => key === "Enter" && !form.requestSubmit());
	return submitted(form);
}

/** If the page has that screen. */
export async function tellOnce(id, html) {
	if (!$(`#${id}`) || store.get(`told/${id}`)) return;
	await tell(id, html);
	store.set(`told/${id}`, true);
}

export async function askComment({ detail = "", body } = {}) {
	const form = copy("comment", { notice: detail, typed: body?.comment ?? store.get("draft/comment") ?? "" });
	form.oninput = ({ target }) => store.set("draft/comment", target.value);
	show(form);
	await submitted(form);
	const comment = $("textarea", form).value;
	return comment.trim() && { comment };
}

export function offerCode(box, code, more = "") {
	$("code", box).textContent = code;
	box.hidden = !code;
	$(".copy", box).onclick = async ({ target }) => {
		getSelection().selectAllChildren($("code", box));
		// Plain-http pages have no clipboard API.
		const copied = await navigator.clipboard?.writeText(code + more).then(() => true, () => false);
		if (copied || document.execCommand("copy")) target.textContent = say("copied");
	};
}

export function showCode(intro, { completion_code: code, redirect_url: url }, receipt) {
	const screen = card("finished", intro, intro.debrief_html);
	const link = $(".receipt a", screen);
	const address = (link.textContent = new URL(link.href, location).href);
	offerCode($(".code", screen), code);
	offerCode($(".receipt", screen), receipt, `\n${address}`);
	offerLink(screen, url);
	show(screen);
	return screen;
}

export function showEnd({ code, message }, intro = {}) {
	const known = code && document.getElementById(`end-${code}`);
	const screen = card(known ? known.id : "end-error", intro);
	if (!known) {
		$(".muted", screen).textContent = code ? message : "";
		submitted(screen).then(() => location.reload());
	}
	show(screen);
}
