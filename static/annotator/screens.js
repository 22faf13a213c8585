// The screens around the trials. Every `…_html` was made safe by the server.

import { $, copy, onKey, say, show, submitted } from "./view.js";

function card(id, { contact }, html) {
	const screen = copy(id);
	if (html) $(".prose", screen).innerHTML = html;
	if (contact) screen.append(copy("contact", { who: contact }));
	return screen;
}

function offerLink(screen, url) {
	if (url) Object.assign($(".panel", screen), { href: url, hidden: false });
}

export async function askConsent(intro) {
	for (;;) {
		const form = card("consent", intro, intro.consent_html);
		$(".minutes", form).textContent = say(intro.minutes > 1 ? "minutes" : "minute", intro);
		show(form);
		if ((await submitted(form)) === "agree") return show(copy("waiting"));
		const declined = card("declined", intro);
		offerLink(declined, intro.decline_url);
		show(declined);
		await submitted(declined);
	}
}

export function tell(id, html) {
	const form = card(id, {}, html);
	onKey(show(form), (key) => key === "Enter" && !form.requestSubmit());
	return submitted(form);
}

function profileField({ name, question, options, required }) {
	const few = options?.length <= 7;
	const field = copy(!options?.length ? "free" : few ? "few" : "many", { question });
	$(".optional", field).hidden = required;
	for (const option of options ?? []) {
		if (few) {
			const choice = field.appendChild(copy("choice", { label: option }));
			$("input", choice).value = option;
		} else {
			$("select", field).add(new Option(option, option));
		}
	}
	for (const input of field.querySelectorAll("input, select")) {
		Object.assign(input, { name: `q-${name}`, required });
	}
	return field;
}

export async function askProfile(questions, { detail = "" } = {}) {
	const form = copy("profile", { notice: detail });
	$(".fields", form).append(...questions.map(profileField));
	show(form);
	await submitted(form);
	const given = [...new FormData(form)].map(([name, text]) => [name.slice(2), text.trim()]);
	return Object.fromEntries(given.filter(([, text]) => text));
}

export async function askComment({ detail = "", body } = {}) {
	const form = copy("comment", { notice: detail, typed: body?.comment ?? "" });
	show(form);
	await submitted(form);
	const comment = $("textarea", form).value;
	return comment.trim() && { comment };
}

export function showCode(intro, { completion_code: code, redirect_url: url }) {
	const screen = card("finished", intro, intro.debrief_html);
	$("code", screen).textContent = code;
	$(".code", screen).hidden = !code;
	offerLink(screen, url);
	$(".copy", screen).onclick = async ({ target }) => {
		getSelection().selectAllChildren($("code", screen));
		// Plain-http pages have no clipboard API.
		const copied = await navigator.clipboard?.writeText(code).then(() => true, () => false);
		if (copied || document.execCommand("copy")) target.textContent = say("copied");
	};
	show(screen);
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
