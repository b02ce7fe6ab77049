// The packed episodes, and the ways to find them. An episode is known by its position.
"use strict";

const BLOCKS_KEPT = 30;
const byId = (id) => document.getElementById(id);

function unpack(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

class Episodes {
  #blocks = new Map();
  #selections;

  constructor(index) {
    Object.assign(this, index);
    this.runById = new Map(this.runs.map((run) => [run.id, run]));
  }

  standing = (at) => this.groups[this.groupOf[at]][0];
  factsOf = (at) => this.groups[this.groupOf[at]][1];
  runOf = (at) => this.runById.get(this.factsOf(at).run);
  name = (at) => `${this.factsOf(at).run}/${this.keys[at]}`;
  label = (facet, value) => (facet === "run" ? (this.runById.get(value)?.label ?? value) : value);
  where = (test) => [...this.keys.keys()].filter(test);

  find(name) {
    const [run, key] = splitName(name);
    return this.keys.findIndex((each, at) => each === key && this.factsOf(at).run === run);
  }

  // The episode of that case and run which is most like the one at `like`, in language, format and repeat.
  closest(like, caseId, run) {
    const rest = (at) => this.keys[at].slice(this.cases[at].length).split("/");
    const wanted = rest(like);
    const likeness = (at) => rest(at).reduce((sum, part, n) => 2 * sum + (part === wanted[n]), 0);
    const found = this.where((at) => this.cases[at] === caseId && this.factsOf(at).run === run.id);
    return found.sort((a, b) => likeness(b) - likeness(a))[0];
  }

  async sections(at) {
    const block = this.blockStarts.findLastIndex((start) => start <= at);
    if (!this.#blocks.has(block)) {
      if (this.#blocks.size >= BLOCKS_KEPT) this.#blocks.delete(this.#blocks.keys().next().value);
      this.#blocks.set(block, unpack(`block-${block}`));
    }
    const rows = (await this.#blocks.get(block))[at - this.blockStarts[block]];
    return rows.map(([title, text, style, step]) => ({ title, text, style, step }));
  }

  // The episodes behind a figure: `all` of them, and for a rate those `counted`.
  async selection(id) {
    const { selections, lists } = await (this.#selections ??= unpack("selections"));
    if (!Object.hasOwn(selections, id)) return null;
    const positions = (list, at = 0) => lists[list]?.map((gap) => (at += gap));
    const { title, all, counted } = selections[id];
    return { title, all: positions(all), counted: positions(counted) };
  }

  // Returns the matching positions, or null once `wanted` reports that a newer search has begun.
  async matching(among, filters, pattern, wanted) {
    const items = (facts, facet) => (this.lists.includes(facet) && facts[facet]?.split(", ")) || [facts[facet]];
    const fits = this.groups.map(([, facts]) => filters.every(([facet, value]) => items(facts, facet).includes(value)));
    const named = this.groups.map(([, facts]) => Object.entries(facts).some((fact) => pattern?.test(this.label(...fact))));
    const holds = ({ title, text }) => pattern.test(text) || pattern.test(`${title} ${text.slice(0, 200)}`);
    const found = [];
    for (const at of among ?? this.keys.keys()) {
      const group = this.groupOf[at];
      if (!fits[group]) continue;
      if (!pattern || named[group] || pattern.test(this.keys[at]) || (await this.sections(at)).some(holds)) found.push(at);
      if (!wanted()) return null;
    }
    return found;
  }
}

function splitName(name) {
  const [run, ...key] = name.split("/");
  return [run, key.join("/")];
}
