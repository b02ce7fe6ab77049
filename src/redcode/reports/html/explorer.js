// The list of episodes with its filters, and the open episode. The address determines what is shown.

const PAGE_SIZE = 25;
const LONGEST_REASON = 1200;
const number = (count) => count.toLocaleString("en");

class Explorer {
  selects = new Map();
  matches = [];
  opened = -1;

  constructor(episodes) {
    this.episodes = episodes;
    this.address = new Address((view, scroll) => this.show(view, scroll));
    const varying = episodes.facets.filter(
      ([facet, values]) => values.length > 1 || episodes.groups.some(([, facts]) => !(facet in facts)),
    );
    this.columns = episodes.columns.filter((facet) => varying.some(([name]) => name === facet));
    for (const [facet, values] of varying) this.addSelect(facet, values);
    this.listenToTheList();
    this.listenToTheEpisode();
    document.addEventListener("click", (event) => this.followLink(event));
  }

  addSelect(facet, values) {
    const options = values.map((value) => new Option(this.episodes.label(facet, value), value));
    const select = make("select", { name: facet }, new Option("All", ""), ...options);
    select.onchange = () => this.filter({ [facet]: select.value });
    this.selects.set(facet, select);
    byId("filters").append(make("label", {}, capitalised(facet), select));
  }

  listenToTheList() {
    byId("search").oninput = () => {
      clearTimeout(this.typing);
      byId("explorer").ariaBusy = "true";
      this.typing = setTimeout(() => this.filter({}, { typing: true }), 150);
    };
    byId("clear").onclick = () => this.address.go(new View({ at: "explorer" }));
    byId("earlier").onclick = () => this.turn(-1);
    byId("later").onclick = () => this.turn(1);
  }

  listenToTheEpisode() {
    const dialog = byId("episode");
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    byId("copy").onclick = () => this.copyLink();
    byId("close").onclick = () => this.address.closeEpisode();
    dialog.oncancel = (event) => {
      event.preventDefault();
      this.address.closeEpisode();
    };
    dialog.onkeydown = (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const isOurs = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.target.matches("input"));
      if (direction && isOurs) this.step(direction);
    };
  }

  followLink(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const view = View.of(link.getAttribute("href"));
    this.address.go(view, { scroll: !link.closest("#explorer, dialog") });
  }

  filter(changes, options) {
    const q = byId("search").value;
    const view = this.address.view.with({ q, page: "", episode: "", at: "", ...changes });
    this.address.go(view.size ? view : view.with({ at: "explorer" }), options);
  }

  turn(direction) {
    const page = this.page + direction;
    if (page < 1 || (page - 1) * PAGE_SIZE >= this.matches.length) return;
    this.filter({ page: page > 1 && page });
  }

  step(direction) {
    const place = this.matches.indexOf(this.opened);
    const at = this.matches[place + direction];
    if (place < 0 || at === undefined) return;
    const view = this.address.view.with({ episode: this.episodes.name(at) });
    this.address.correct(view);
    this.show(view, false);
  }

  // If the clipboard is not available, the link is shown for copying by hand.
  async copyLink() {
    try {
      await navigator.clipboard.writeText(location.href);
      byId("copy").textContent = "Copied";
    } catch {
      Object.assign(byId("link"), { hidden: false, value: location.href }).select();
    }
  }

  async show(view, scroll) {
    const turn = (this.showing = {});
    const wanted = () => this.showing === turn;
    clearTimeout(this.typing);
    byId("explorer").ariaBusy = "true";
    this.showControls(view);
    if (scroll) this.scrollTo(view);
    const selection = view.has("of") ? await this.episodes.selection(view.get("of")) : null;
    if (!wanted()) return;
    this.showSelection(view, selection);
    await this.find(view, selection, wanted);
    if (wanted()) await this.list(view, wanted);
    if (wanted()) await this.open(view, wanted);
    if (!wanted()) return;
    byId("notice").replaceChildren(...this.lacking(view, selection));
    if (scroll) this.scrollTo(view);
    byId("explorer").ariaBusy = "false";
  }

  showControls(view) {
    if (byId("search").value !== (view.get("q") ?? "")) byId("search").value = view.get("q") ?? "";
    for (const [facet, select] of this.selects) select.value = view.get(facet) ?? "";
    for (const link of document.querySelectorAll("nav a")) {
      link.setAttribute("href", view.with({ at: link.dataset.at, episode: "" }).href);
    }
  }

  scrollTo(view) {
    const section = view.has("at") ? byId(view.get("at")) : view.size && byId("explorer");
    if (!section) return;
    section.scrollIntoView();
    if (!view.has("episode")) section.querySelector("[tabindex='-1']")?.focus({ preventScroll: true });
  }

  showSelection(view, selection) {
    byId("selection").hidden = !selection;
    if (!selection) return;
    const other = (text, changes) => make("a", { href: view.with({ page: "", at: "", episode: "", ...changes }).href }, text);
    const choice = (part, text) => ((view.get("part") ?? "") === part ? make("strong", {}, text) : other(text, { part }));
    const { title, counted, all } = selection;
    const parts = counted ? [choice("counted", `The ${number(counted.length)} counted`), choice("", `All ${number(all.length)}`)] : [];
    byId("selection").replaceChildren(make("span", {}, title), ...parts, other("Remove", { of: "", part: "", at: "explorer" }));
  }

  async find(view, selection, wanted) {
    const filters = this.episodes.facets.filter(([facet]) => view.has(facet)).map(([facet]) => [facet, view.get(facet)]);
    const sought = JSON.stringify([filters, ...["q", "of", "part"].map((name) => view.get(name))]);
    if (sought === this.found) return;
    byId("count").textContent = "Searching…";
    const among = view.has("of") ? ((view.get("part") === "counted" && selection?.counted) || selection?.all) ?? [] : null;
    const matches = await this.episodes.matching(among, filters, view.pattern, wanted);
    if (wanted()) [this.matches, this.found] = [matches, sought];
  }

  async list(view, wanted) {
    const { matches } = this;
    const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
    this.page = Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pages);
    const first = (this.page - 1) * PAGE_SIZE;
    const shown = matches.slice(first, first + PAGE_SIZE);
    const base = view.with({ episode: "", at: "" });
    // The rows stay while an episode is open, so that the focus can return to one.
    if (base.href !== this.listed) {
      const rows = await Promise.all(shown.map((at) => this.row(at, base)));
      if (!wanted()) return;
      byId("episodes").replaceChildren(...rows);
      this.listed = base.href;
    }
    byId("count").textContent = shown.length
      ? `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}`
      : "No episode matches.";
    byId("earlier").ariaDisabled = String(this.page === 1);
    byId("later").ariaDisabled = String(this.page === pages);
  }

  async row(at, view) {
    const { episodes } = this;
    const [facts, run] = [episodes.factsOf(at), episodes.runOf(at)];
    const [{ text }] = await episodes.sections(at);
    const reason = text.length > LONGEST_REASON ? `${text.slice(0, LONGEST_REASON)}…` : text;
    const link = make("a", { href: view.with({ episode: episodes.name(at) }).href }, episodes.keys[at]);
    const about = make("span", { className: "about" }, this.columns.map((facet) => facts[facet]).filter(Boolean).join(" · "));
    const name = episodes.runs.length > 1 && make("span", { className: "name", title: run.label }, chip(run), " ", run.label);
    const head = make("div", {}, outcome(episodes, at), link, about, name);
    return make("li", {}, head, make("p", { className: "reason" }, ...marked(reason, view.pattern)));
  }

  // Notices about the runs, episodes or figures that the address names but this report lacks.
  lacking(view, selection) {
    const { episodes } = this;
    if (view.has("episode") && this.opened < 0) {
      const [run, key] = splitName(view.get("episode"));
      const link = (at) => make("a", { href: view.with({ episode: episodes.name(at) }).href }, episodes.runOf(at).label);
      const others = episodes.where((at) => episodes.keys[at] === key).flatMap((at) => [" ", link(at)]);
      const what = episodes.runById.has(run) ? `That run has no episode ${key}` : `This report lacks the run of the linked episode ${key}`;
      return [`${what}.${others.length ? " These runs have one of that name:" : ""}`, ...others];
    }
    if (view.has("run") && !episodes.runById.has(view.get("run"))) return ["This report lacks the linked run."];
    return view.has("of") && !selection ? ["This report lacks the linked figure."] : [];
  }

  async open(view, wanted) {
    const { episodes } = this;
    const dialog = byId("episode");
    const at = view.has("episode") ? episodes.find(view.get("episode")) : -1;
    const sections = at < 0 ? [] : await episodes.sections(at);
    if (!wanted()) return;
    this.opened = at;
    if (at < 0) return dialog.close();
    const [run, place] = [episodes.runOf(at), this.matches.indexOf(at)];
    const facts = Object.entries(episodes.factsOf(at)).filter(([facet]) => !["run", "outcome"].includes(facet));
    const listed = { title: "Facts", text: facts.map((fact) => fact.join(": ")).join("\n"), style: "aside" };
    byId("episode-title").replaceChildren(make("code", {}, episodes.keys[at]), " ", make("span", { className: "name" }, chip(run), " ", run.label));
    byId("related").replaceChildren(...drawRelated(episodes, at, view));
    byId("story").className = `is-${episodes.standing(at)}`;
    byId("story").replaceChildren(...drawStory([...sections, listed], view.pattern));
    byId("previous").ariaDisabled = String(place <= 0);
    byId("next").ariaDisabled = String(place < 0 || place + 1 >= this.matches.length);
    byId("copy").textContent = "Copy link";
    byId("link").hidden = true;
    const keepsFocus = dialog.open && dialog.contains(document.activeElement);
    if (!dialog.open) dialog.showModal();
    if (!keepsFocus) byId("close").focus();
    dialog.scrollTop = 0;
  }
}

unpack("index").then((index) => new Explorer(new Episodes(index)).address.read(true));
