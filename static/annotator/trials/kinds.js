// A kind fills the trial's `form`, calls `chose(changedMind)` at each choice, and returns:
//   lacks()  the phrase for what is still needed, if anything
//   answer() the body to send
//   key(name, event)  true if it used the key
//   fit()    adapts to the window

import { ranking } from "./ranking.js";
import { rating } from "./rating.js";

export const KINDS = { rating, ranking };
