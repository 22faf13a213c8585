// The questions that a study lists, on one screen. To the trial they are one control.

import { $, $$, copy, parts, say } from "./view.js";

const MOVES = { ArrowUp: -1, ArrowDown: 1 };

/** One question in its box, with "cannot answer" if it offers that. */
function askOne(screen, question, given, chose) {
	const box = copy("asking", { question: question.text });
	const out = question.cannot_answer && copy("cannot", { label: question.cannot_answer });
	const cannot = out ? $("input", out) : {};
	box.ariaLabel = question.text;
	box.dataset.name = question.name;
	screen.box.before(box);
	const control = parts[question.type]({
		...screen,
		box,
		question,
		given,
		chose(changedMind, finished) {
			cannot.checked = false;
			chose(changedMind || declined, finished);
			declined = false;
		},
	});
	let declined = Boolean(given.cannot_answer);
	if (out) box.append(out);
	// Under the name of the question's own radio buttons, which it therefore clears.
	Object.assign(cannot, { name: `q-${question.name}`, checked: declined });
	cannot.onchange = () => {
		declined = true;
		chose(answered, true);
	};
	let answered = false;

	return {
		...control,
		box,
		question,
		keys: out ? `${say("cannot-key")} · ${control.keys}` : control.keys,
		lacks: () => !cannot.checked && control.lacks(),
		answer: () => (cannot.checked ? { cannot_answer: true } : control.answer()),
		touch: () => (answered = true),
		key(name, event) {
			if (control.key(name, event)) return true;
			if (!out || name.toLowerCase() !== "x" || document.activeElement.matches(".typed")) return false;
			cannot.click();
			return true;
		},
	};
}

export function several(screen) {
	const { form, trial, given, chose } = screen;
	const alone = trial.questions.length === 1;
	const pictures = [];
	// Questions about the same options share their pictures.
	const pictureOf = (index, alt) => (pictures[index] ??= screen.pictureOf(index, alt));
	let current, heading;
	let byArrow = false;

	const asked = trial.questions.map((question) => {
		if (question.heading && question.heading !== heading) {
			screen.box.before(copy("heading", { said: question.heading }));
		}
		heading = question.heading;
		const own = (alone ? given : given.answers?.[question.name]) ?? {};
		const one = askOne({ ...screen, pictureOf }, question, own, (changedMind, finished) => {
			one.touch();
			chose(changedMind);
			const next = open()[open().indexOf(one) + 1] ?? lacking() ?? one;
			if (finished && !byArrow && !alone) turnTo(next);
			else activate(one);
		});
		one.box.onpointerdown = () => (byArrow = false);
		for (const event of ["focusin", "click"]) one.box.addEventListener(event, () => activate(one), true);
		return one;
	});
	screen.box.remove();

	// Questions without the prompt come first, and are final once it shows. A correction sees all.
	const blind = asked.filter(({ question }) => !question.show_prompt);
	const staged = trial.prompt && blind.length && (!given.answers || "veiled" in given);
	let veiled = Boolean(staged) && (given.veiled ?? true);
	const open = () => asked.filter((one) => !staged || blind.includes(one) === veiled);
	const lacking = () => open().find((one) => one.lacks());
	const answer = () =>
		alone ? asked[0].answer() : { answers: Object.fromEntries(asked.map((one) => [one.question.name, one.answer()])) };
	const [confirm, wordy] = [$(".next", form).textContent, form.matches(".wordy")];
	const [words, direction] = [$(".words", form), $(".words", form).dir];

	function activate(one) {
		if (one === current || !open().includes(one)) return;
		current = one;
		one.visited = true;
		for (const each of asked) {
			each.box.classList.toggle("current", each === one);
			each.activate?.(each === one);
		}
		$(".keys", form).textContent = one.keys;
	}

	function turnTo(one) {
		activate(one);
		one.box.focus({ preventScroll: true });
		one.box.scrollIntoView({ block: "nearest" });
	}

	function draw() {
		const shown = trial.prompt && !veiled;
		Object.assign(words, { textContent: shown ? trial.prompt : say("answer-each"), dir: shown ? direction : "auto" });
		form.classList.toggle("unprompted", !shown);
		form.classList.toggle("wordy", wordy && Boolean(shown));
		$(".next", form).textContent = veiled ? say("reveal") : confirm;
		for (const node of $(".answer", form).children) {
			if (node.matches(".asking, .heading")) node.hidden = veiled && !blind.some(({ box }) => box === node);
		}
		for (const { box } of blind) {
			if (veiled && box.previousElementSibling.matches(".heading")) box.previousElementSibling.hidden = false;
			if (staged && !veiled) for (const input of $$("input, textarea, button", box)) input.disabled = true;
		}
		if (staged && !veiled) for (const one of blind) one.freeze?.();
	}

	form.classList.toggle("several", !alone);
	if (!alone) draw();
	activate(lacking() ?? open()[0]);

	return {
		keys: current.keys,
		lacks: () => lacking()?.lacks(),
		answer,
		draft: () => ({ ...answer(), ...(staged && { veiled }) }),
		holds() {
			if (veiled && !lacking()) {
				veiled = false;
				draw();
				chose(false);
				$("#news").textContent = trial.prompt;
				turnTo(open()[0]);
				return true;
			}
			if (lacking()) turnTo(lacking());
			return current.holds?.();
		},
		key(name, event) {
			byArrow = name.startsWith("Arrow") && !current.choosesByArrow;
			if (current.key(name, event)) return true;
			const at = open().indexOf(current);
			const moves = MOVES[name] && !alone && !event.target.matches("[type=radio], .typed");
			const onwards = name === "Enter" && !current.lacks();
			const next = moves
				? open()[at + MOVES[name]]
				: onwards && open().slice(at + 1).find((one) => one.lacks() || !(one.visited || given.answers));
			if (next) turnTo(next);
			return Boolean(next);
		},
		fit() {
			for (const one of asked) one.fit?.();
			if (!form.matches(".locked")) current.box.scrollIntoView({ block: "nearest" });
		},
	};
}
