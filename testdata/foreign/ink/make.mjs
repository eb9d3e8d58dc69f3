// Writes the two ink saves in this folder. It needs `npm install inkjs@2.4.0`.
import { readFileSync, writeFileSync } from "node:fs";
import { Compiler } from "inkjs/full";

const story = new Compiler(readFileSync("story.ink", "utf8")).Compile();
story.ContinueMaximally();
writeFileSync("marsh.json", story.state.toJson());
story.ChooseChoiceIndex(0);
story.ContinueMaximally();
writeFileSync("cave.json", story.state.toJson());
