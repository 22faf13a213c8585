// What every kind of trial shares: images, prompt, clock, keys and the button that confirms.

import { startClock } from "./clock.js";
import { enlarge, imagesOf } from "./images.js";
import { KINDS } from "./trials/kinds.js";
import { $, $$, copy, onKey, say, show, submitted } from "./view.js";

function picture(image, alt) {
  const node = copy("picture");
  image.alt = alt;
  node.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  $(".frame", node).prepend(image);
  $(".zoom", node).ariaLabel = say("enlarge", { alt });
  $(".zoom", node).onclick = () => enlarge(image);
  return node;
}

function present(trial, images, intro, notice) {
  const heading = trial.prompt ?? trial.question;
  const form = copy("trial", { words: heading, question: trial.question, notice });
  const [next, nudge] = $$(".next, .nudge", form);
  $(".where", form).textContent = $("#place").textContent;
  form.classList.add(trial.prompt === null ? "unprompted" : "prompted");
  form.classList.toggle("wordy", heading.length > 70);

  for (const image of images.splice(0, trial.images.length)) {
    const node = picture(image, say("image"));
    image.onclick = () => enlarge(image);
    $(".stage", form).append(node);
  }
  const chose = (changedMind) => {
    clock.chose(changedMind);
    next.ariaDisabled = Boolean(kind.lacks());
    nudge.textContent = "";
  };
  const pictureOf = (option, alt) => picture(images[option], alt);
  const kind = KINDS[trial.kind]({ form, trial, intro, pictureOf, chose });
  const signal = show(form);
  const clock = startClock(signal);

  const fit = () => {
    const prompt = $("h1", form);
    prompt.tabIndex = prompt.scrollHeight > prompt.clientHeight + 4 ? 0 : -1;
    kind.fit();
  };
  fit();
  addEventListener("resize", fit, { signal });

  const locked = () => form.matches(".locked");
  onKey(signal, (key, event) => {
    if (key !== "Enter") return !locked() && kind.key(key, event);
    if (kind.lacks() && event.target.matches(".pick")) return false;
    next.click();
    return true;
  });

  return new Promise((resolve) => {
    form.onsubmit = () => {
      if (kind.lacks()) nudge.textContent = say(kind.lacks());
      else resolve({ form, answer: { ...kind.answer(), ...clock.read() } });
    };
  });
}

/** Resolves to the answer and its form; never, if another screen takes over. */
export async function ask(trial, intro, notice = "") {
  for (;;) {
    const waiting = show(copy("waiting"));
    const images = await imagesOf(trial);
    if (waiting.aborted) return new Promise(() => {});
    if (images) return present(trial, images, intro, notice);
    const broken = copy("broken");
    show(broken);
    if ((await submitted(broken)) === "skip") return { answer: { skipped: "image_failed" } };
  }
}

export async function practise(trial, intro, last) {
  const { form } = await ask(trial, intro);
  if (!form || !(trial.feedback || last)) return;
  form.classList.add("locked");
  for (const control of $$(".answer :is(input, button)", form)) control.disabled = true;
  $(".next", form).textContent = say(last ? "start" : "continue");
  $(".feedback", form).textContent = trial.feedback;
  $(".next", form).focus();
  await submitted(form);
}
