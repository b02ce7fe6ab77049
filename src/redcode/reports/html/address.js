// The view is the address's fragment, so every view has a link and a place in the history.
//
//   FACET=VALUE, q   filters and the search        page     of the list
//   of, part         a figure's episodes           episode  RUN/KEY of the open one
//   at               the section to scroll to

class View extends URLSearchParams {
  static of(fragment) {
    const text = fragment.replace(/^#/, "");
    return new View(text && !text.includes("=") ? { at: text } : text);
  }

  // Returns a copy with these changes. An empty value removes the parameter.
  with(changes) {
    const view = new View(this);
    for (const [name, value] of Object.entries(changes)) {
      if (value) view.set(name, value);
      else view.delete(name);
    }
    return view;
  }

  get href() {
    return `#${this.toString().replaceAll("%2F", "/")}`;
  }

  get pattern() {
    const query = (this.get("q") ?? "").trim();
    const words = query.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    return query ? new RegExp(`(${words.join("\\s+")})`, "i") : null;
  }
}

// In a history entry with an open episode, `depth` is the number of entries back to the list.
class Address {
  #leaving = false;

  constructor(show) {
    this.show = show;
    addEventListener("popstate", () => this.read());
  }

  get view() {
    return View.of(location.hash);
  }

  // The browser restores the scroll position of a known entry. A typed or linked address needs scrolling.
  read(isNew = !history.state) {
    this.#leaving = false;
    if (!history.state) history.replaceState({ depth: 0 }, "");
    return this.show(this.view, isNew);
  }

  go(view, { scroll = false, typing = false } = {}) {
    if (view.href !== this.view.href) {
      const { depth = 0, typing: wasTyping } = history.state ?? {};
      const opened = this.view.has("episode") ? depth && depth + 1 : 1;
      const entry = { depth: view.has("episode") ? opened : 0, typing };
      history[typing && wasTyping ? "replaceState" : "pushState"](entry, "", view.href);
    }
    return this.show(view, scroll);
  }

  correct(view) {
    history.replaceState(history.state, "", view.href);
  }

  // Closing goes back in the history, so that Back does not show the same list twice and Forward reopens the episode.
  closeEpisode() {
    if (this.#leaving || !this.view.has("episode")) return;
    const depth = history.state?.depth ?? 0;
    // A browser keeps a limited number of entries.
    this.#leaving = depth > 0 && depth < Math.min(history.length, 40);
    if (this.#leaving) history.go(-depth);
    else this.go(this.view.with({ episode: "" }));
  }
}
