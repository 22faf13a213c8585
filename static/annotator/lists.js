// Long work: breaks, the offer of another list, and the return to one.

import { offerCode, offerLink, tell } from "./screens.js";
import { adopt, interrupt, listed, pending, request, state } from "./session.js";
import { $, copy, say, show, submitted } from "./view.js";

let rested;

/** Someone from a panel may have gone on without taking their code. */
function welcomeBack({ completion_code: code, redirect_url: url }) {
	const form = copy("welcome");
	offerCode($(".code", form), code);
	offerLink(form, url);
	show(form);
	return submitted(form);
}

/** The function that shows a pause, if one is due after `done` trials of this list. */
export function rest({ break_every: every }, done) {
	const [before, now] = [rested, `${state.list_number}/${done}`];
	rested = now;
	if (!pending().length || before === now) return;
	if (!before) return state.earned && (() => welcomeBack(state.earned));
	if (done && done % every === 0) return () => tell("break", say("so-far", { done, total: listed().length }));
}

/** Under the code and the way back, which must be seen first. */
export function offerList(screen, { lists_left: left, redirect_url: url }) {
	if (!left) return;
	const offer = copy("another", { count: say("lists-done", { done: state.list_number, left }) });
	const button = $("button", offer);
	$(".first", offer).hidden = !url;
	button.classList.toggle("primary", !url);
	button.onclick = async () => {
		button.disabled = true;
		// A session that has ended says so on reload.
		const { ok, data } = await request("POST", "/next").catch(() => new Promise(() => location.reload()));
		if (!ok) return ($(".notice", offer).textContent = data.detail);
		adopt(data);
		interrupt();
	};
	$(".receipt", screen).before(offer);
}
