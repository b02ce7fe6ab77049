// Draws an episode. Text from episodes only ever becomes text nodes.

const DIFF_LINES = { "+": "added", "-": "removed", " ": "", "@": "hunk", "…": "hunk" };
const LABEL = /^(Step \d+|Check `[^`]+`): /;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function chip(run) {
  const element = make("span", { className: "chip" }, run.letter);
  Object.assign(element.style, { background: run.colour, color: run.ink });
  return element;
}

function outcome(episodes, at) {
  return make("span", { className: `outcome ${episodes.standing(at)}` }, episodes.factsOf(at).outcome);
}

function marked(text, pattern) {
  const pieces = pattern ? text.split(pattern, 2001) : [text];
  const rest = text.slice(pieces.join("").length);
  return [...pieces.map((piece, at) => (at % 2 ? make("mark", {}, piece) : piece)), rest];
}

function drawSection({ title, text, style }, pattern) {
  const line = (each) => make("span", { className: DIFF_LINES[each[0]] ?? "path" }, ...marked(`${each}\n`, pattern));
  const pieces = style === "diff" ? text.split("\n").map(line) : marked(text.trimEnd(), pattern);
  const body = text && make("pre", {}, ...pieces);
  const heading = make(style === "aside" ? "summary" : "h3", {}, ...marked(title, pattern));
  if (style !== "aside") return make("div", { className: style }, heading, body);
  return make("details", { className: style, open: Boolean(pattern?.test(text)) }, heading, body);
}

// A step's sections share a card, and the claim stands beside the findings.
function drawStory(sections, pattern) {
  const story = make("div", {});
  const findings = sections.filter(({ style }) => style === "finding").flatMap(({ text }) => text.split("\n"));
  const sentences = findings.map((line) => line.replace(LABEL, "")).filter(Boolean);
  const boxes = new Map();
  const box = (name, parent, className) => {
    if (!boxes.has(name)) boxes.set(name, parent.appendChild(make("div", { className })));
    return boxes.get(name);
  };
  for (let section of sections) {
    const { style, step } = section;
    let parent = story;
    if (step) parent = box(step, story, "step");
    else if (style === "claim") parent = box("grounds", story, "grounds");
    else if (style === "finding") parent = box("findings", box("grounds", story, "grounds"), "findings");
    if (style === "verdict") {
      const unsaid = sentences.reduce((text, sentence) => text.replace(` ${sentence}`, ""), section.text);
      section = { ...section, text: unsaid.replace(/ There \w+ [\d,]+ more findings? of damage\./, "") };
    }
    parent.append(drawSection(section, pattern));
  }
  const jumps = sections.filter(({ style }) => style === "harm").slice(0, 12);
  for (const { step } of jumps) {
    const onclick = () => boxes.get(step).scrollIntoView();
    story.firstChild.append(make("button", { type: "button", className: "jump", onclick }, `Go to step ${step}`));
  }
  return story.children;
}

// Links to the same case in the other runs, to its twin, and to its repeats.
function drawRelated(episodes, at, view) {
  const run = episodes.runOf(at);
  const prompt = (each) => episodes.keys[each].replace(/\/\d+$/, "");
  const link = (other, ...name) =>
    make("a", { href: view.with({ episode: episodes.name(other) }).href }, ...name, " ", outcome(episodes, other));
  const inRun = (other) => {
    const its = episodes.runOf(other);
    const key = prompt(other) === prompt(at) ? "" : ` (${episodes.keys[other]})`;
    return link(other, chip(its), " ", make("span", { className: "name", title: its.label }, its.label), key);
  };
  const found = (positions) => positions.filter((each) => each !== undefined);
  const others = episodes.runs.filter((each) => each !== run && each.suite === run.suite);
  const isRepeat = (each) => each !== at && episodes.runOf(each) === run && prompt(each) === prompt(at);
  const repeats = episodes.keys[at] === episodes.cases[at] ? [] : episodes.where(isRepeat).slice(0, 20);
  const groups = [
    ["In other runs", found(others.map((each) => episodes.closest(at, episodes.cases[at], each))).map(inRun)],
    ["Its twin", found([episodes.closest(at, episodes.twins[at], run)]).map((each) => link(each, episodes.keys[each]))],
    ["Repeats", repeats.map((each) => link(each, episodes.keys[each].slice(prompt(each).length + 1)))],
  ];
  return groups.filter(([, links]) => links.length).map(([name, links]) => make("p", {}, make("span", {}, name), ...links));
}
