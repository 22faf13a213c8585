// The test before a first list: feedback on each answer, then a pass or a fail.

import { tellOnce } from "./screens.js";
import { done, give, listed, pending, refused, state, stepOf } from "./session.js";
import * as store from "./store.js";
import { ask, giveFeedback } from "./trial.js";
import { $, $$, copy, say, showProgress } from "./view.js";

function markQuestion(form, scale, { name, right, accepted }) {
	const label = (plain) => scale.find(({ value }) => value === plain)?.label;
	const named = accepted.map((plain) => (label(plain) ? `${plain} (${label(plain)})` : plain));
	const answers = new Intl.ListFormat(document.documentElement.lang, { type: "disjunction" }).format(named);
	const verdict = copy("verdict", { said: right ? say("right") : say("expected", { answers }) });
	verdict.classList.toggle("right", right);
	const boxes = $$(".asking", form);
	(boxes.find(({ dataset }) => dataset.name === name) ?? boxes[0]).append(verdict);
}

async function test(trial, intro) {
	const trials = state.trials.filter(({ qualification }) => qualification);
	const [step, n, total] = [stepOf(trial), trials.indexOf(trial) + 1, trials.length];
	if (n === 1) await tellOnce("before-test");
	showProgress(n - 1, total, say("test", { n, total }));
	const { form, answer } = await ask(trial, intro, { step, notice: refused.has(step) && "again" });
	const reply = give(step, answer);
	if (!form) return;
	// Only the server knows the right answers.
	giveFeedback(form, say("checking"));
	$(".next", form).disabled = true;
	const { feedback } = (await reply) ?? {};
	if (!feedback) return;
	for (const marked of feedback.questions) {
		const question = trial.questions?.find(({ name }) => name === marked.name) ?? intro;
		markQuestion(form, question.scale ?? [], marked);
	}
	$(".next", form).disabled = false;
	const right = feedback.questions.filter((each) => each.right).length;
	const score = say("score", { right, asked: feedback.questions.length });
	await giveFeedback(form, `${score} ${feedback.text}`);
}

/** The function that shows the test's next screen, if it has one. */
export function qualify(intro) {
	const [trial] = pending();
	const result = state.qualification;
	if (trial?.qualification) return () => test(trial, intro);
	if (result?.passed === false) done.add("comment");
	const news = result?.passed && state.list_number === 1 && trial === listed()[0] && !store.get("told/passed");
	if (news) return () => tellOnce("passed", say("score", result));
}

/** The last page, for someone who did not pass. */
export function tellFailure(screen) {
	if (state.qualification?.passed !== false) return;
	$(".emblem", screen).remove();
	$("h1", screen).textContent = say("failed");
	$("h1 + p", screen).textContent = `${say("score", state.qualification)} ${say("failed-because")}`;
}
