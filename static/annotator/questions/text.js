import { $, copy, say } from "../view.js";

// What names the image after it, such as "A." or "(2)" or "Option C:", must stay beside it.
const LABEL = /(?:^|\s)(?:(?:Option|Image|Figure) )?\(?[A-Za-z\d][.:)]\s*$/;

/** A benchmark's question, with each image where it is named. */
function showPassage({ form, trial, pictureOf }) {
	const passage = copy("passage");
	form.classList.add("asked");
	form.classList.remove("wordy");
	passage.dataset.images = trial.images.length;
	$(".words", form).textContent = say("question");

	const placed = new Set();
	let words = "";
	const endParagraph = (said) => {
		// A full stop or comma that follows an image would get a line of its own.
		if (!/^[.,]?$/.test(said.trim())) passage.append(copy("paragraph", { said: said.trim() }));
		words = "";
	};
	for (const piece of trial.pieces) {
		const name = say("numbered-image", { n: piece + 1 });
		if (typeof piece === "string") words += piece;
		else if (placed.has(piece)) words += `[${name}]`;
		else {
			const several = trial.images.length > 1;
			const caption = (several && words.match(LABEL)?.[0]) || "";
			endParagraph(words.slice(0, words.length - caption.length));
			const figure = copy("figure", { caption: caption.trim(), name: several ? name : "" });
			figure.append(pictureOf(piece, name));
			passage.append(figure);
			placed.add(piece);
		}
	}
	endParagraph(words);
	$(".stage", form).append(passage);
}

export function text(screen) {
	const { box, question, given, chose } = screen;
	const field = $("textarea", box.appendChild(copy("reply")));
	if (question.pieces) showPassage(screen);
	else field.ariaLabel = question.text;
	$(".field > span", box).hidden = !question.pieces;
	if (question.required === false) field.placeholder = say("optional");
	Object.assign(field, { maxLength: question.limit, value: given.text ?? "" });
	field.oninput = () => chose(false);
	// Shift+Enter starts a line, and an input method confirms its word with Enter.
	field.onkeydown = (event) => {
		if (event.shiftKey || event.isComposing) event.stopPropagation();
	};

	const answer = () => ({ text: field.value });
	return {
		keys: say("text-keys"),
		lacks: () => question.required !== false && !field.value.trim() && "type-answer",
		answer,
		draft: answer,
		key(name) {
			if (/^\S$/.test(name)) field.focus();
			return false;
		},
	};
}
