// Under the completion code: a few of the annotator's ratings beside the others' average.

import { call, urls } from "./api.js";
import { state } from "./session.js";
import { $, copy, say } from "./view.js";

const number = (value) =>
	value.toLocaleString(document.documentElement.lang, { maximumFractionDigits: 2 });

function row({ prompt, image, rating, others, mean }, scale) {
	const node = copy("compared", { described: prompt });
	const [low, high] = [scale[0].value, scale.at(-1).value];
	const { label } = scale.find(({ value }) => value === rating);
	$("img", node).src = image;
	$(".legend .yours", node).textContent = say("yours", { rating: `${number(rating)} (${label})` });
	$(".legend .theirs", node).textContent = say("theirs", { others, mean: number(mean) });
	for (const [whose, value] of [["yours", rating], ["theirs", mean]]) {
		$(`.track .${whose}`, node).style.left = `${(100 * (value - low)) / (high - low)}%`;
	}
	return node;
}

export async function compare(screen, { scale }) {
	const { ok, data } = await call("GET", `${urls.session}/comparison`, undefined, state.token);
	if (!ok) return;
	const section = copy("comparison");
	$(data.items.length ? ".none" : ".some", section).remove();
	$("ul", section).append(...data.items.map((item) => row(item, scale)));
	$("link", section).onload = () => (section.hidden = false);
	$(".prose", screen).after(section);
}
