import * as store from "./store.js";
import { $, copy, show, submitted } from "./view.js";

function profileField({ name, question, options, required }) {
	const few = options?.length <= 7;
	const field = copy(!options?.length ? "free" : few ? "few" : "many", { asked: question });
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
	for (const [name, text] of store.get("draft/profile") ?? []) form.elements[name].value = text;
	form.oninput = () => store.set("draft/profile", [...new FormData(form)]);
	show(form);
	await submitted(form);
	const given = [...new FormData(form)].map(([name, text]) => [name.slice(2), text.trim()]);
	return Object.fromEntries(given.filter(([, text]) => text));
}
