// Seeded random use of two tabs, against a plain model in which a document is the list of all that it has been.

import { deflateSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { Drafts } from "../../www/page/drafts.ts";
import { Place } from "../../www/page/location.ts";
import { attachment, withFiles } from "../../www/state/files.ts";
import { Session } from "../../www/state/session.ts";

const EXAMPLES = [
  { id: "first", source: "first example", files: {} },
  { id: "second", source: "second example", files: {} },
];
const LINKED = { source: "linked", deviceFile: "linked device" };

/** A revision without its files' ids, which is how the model holds one. */
function plain({ source, deviceFile, files = [], baseline }) {
  const named = Object.fromEntries(files.map(({ name, contents }) => [name, contents]));
  return { source, deviceFile, files: named, baseline: baseline && plain(baseline) };
}

function fakeStores() {
  const local = Object.create({
    getItem: (key) => local[key] ?? null,
    setItem: (key, value) => Object.assign(local, { [key]: value }),
    removeItem: (key) => delete local[key],
  });
  const kept = new Map();
  const files = {
    keys: async () => [...kept.keys()],
    getMany: async (keys) => keys.map((key) => kept.get(key)),
    setMany: async (entries) => void entries.map(([key, contents]) => kept.set(key, contents)),
    delMany: async (keys) => void keys.map((key) => kept.delete(key)),
  };
  return { local: () => local, files, kept };
}

/** The page's real state, over a browser tab's history and with no model behind it. */
class Tab {
  entries = [{ hash: "", state: null }];
  location = { pathname: "/", search: "", hash: "" };
  history = {
    state: null,
    pushState: (state) => this.#go([...this.entries, { hash: "", state: structuredClone(state) }]),
    replaceState: (state, _, url) => {
      const hash = url ? "" : this.location.hash;
      this.#go(this.entries.with(-1, { hash, state: structuredClone(state) }));
    },
  };

  constructor(stores) {
    this.stores = stores;
  }

  reload() {
    const listener = { changed() {}, finished() {}, edited: (opened) => this.place.edited(opened) };
    this.session = new Session({ examples: () => EXAMPLES, model: () => "1" }, { source: "" }, listener);
    this.place = new Place(this.session, new Drafts(this.stores), this);
    return this.place.follow();
  }

  visit(hash) {
    this.#go([...this.entries, { hash, state: null }]);
    return this.place.follow();
  }

  back() {
    this.#go(this.entries.slice(0, -1));
    return this.place.follow();
  }

  #go(entries) {
    this.entries = entries;
    this.location.hash = entries.at(-1).hash;
    this.history.state = entries.at(-1).state;
  }
}

/** Documents are never changed, only replaced. A draft is a box that holds one. */
class ModelTab {
  /** Each is a draft, or a document that has not been changed. */
  entries = [];

  constructor(drafts) {
    this.drafts = drafts;
  }

  get now() {
    return this.doc.revisions[this.doc.at];
  }

  open(entry) {
    this.entries.push(entry);
    this.reload();
  }

  start(revision, hasAddress) {
    this.open({ doc: { revisions: [plain(revision)], at: 0 }, hasAddress });
  }

  reload() {
    this.doc = this.entries.at(-1).doc;
  }

  change(parts) {
    const next = { ...this.now, ...parts };
    if (JSON.stringify(next) === JSON.stringify(this.now)) return;
    const { revisions, at } = this.doc;
    this.#save({ revisions: [...revisions.slice(0, at + 1), next], at: at + 1 });
  }

  step(by) {
    if (this.doc.revisions[this.doc.at + by]) this.#save({ ...this.doc, at: this.doc.at + by });
  }

  #save(doc) {
    const entry = this.entries.at(-1);
    if (this.drafts.includes(entry) && entry.doc === this.doc) entry.doc = doc;
    else {
      if (!entry.hasAddress) this.entries.pop();
      this.drafts.push({ doc });
      this.entries.push(this.drafts.at(-1));
    }
    this.doc = doc;
  }
}

/** Each does one thing to the real tab and to the model's. `word` is new each time, or one of a few. */
const ACTIONS = {
  type({ session }, model, word) {
    const gesture = Symbol();
    for (const letter of word) session.change({ source: session.source + letter }, gesture);
    model.change({ source: model.now.source + word });
  },
  paste({ session }, model, word) {
    session.change({ source: word });
    model.change({ source: word });
  },
  control({ session }, model) {
    session.edit(() => [{ span: { start: 0, end: 0 }, text: "hint " }]);
    model.change({ source: `hint ${model.now.source}` });
  },
  loadDevice({ session }, model, word, pick) {
    const deviceFile = pick([word, undefined]);
    session.change({ deviceFile });
    model.change({ deviceFile });
  },
  attach({ session }, model, word, pick) {
    const name = pick(["a.ptx", "b.cuh"]);
    session.change({ files: withFiles(session.doc.now.files, [attachment(name, word)]) });
    model.change({ files: { ...model.now.files, [name]: word } });
  },
  pin({ session }, model) {
    session.pin();
    model.change({ baseline: { ...model.now, baseline: undefined } });
  },
  undo({ session }, model) {
    session.undo();
    model.step(-1);
  },
  redo({ session }, model) {
    session.redo();
    model.step(1);
  },
  startNew({ session }, model) {
    session.open({ source: "" });
    model.start({ source: "" }, false);
  },
  example(tab, model, _, pick) {
    const example = pick(EXAMPLES);
    model.start({ source: example.source }, true);
    return tab.visit(`#example=${example.id}`);
  },
  link(tab, model) {
    model.start(LINKED, true);
    return tab.visit(`#v1.${deflateSync(JSON.stringify(LINKED)).toString("base64url")}`);
  },
  draft({ place }, model, _, pick) {
    const draft = pick(model.drafts);
    if (!draft) return;
    model.open(draft);
    return place.openDraft(place.drafts.list().find(({ id }) => id === draft.id));
  },
  back(tab, model) {
    if (model.entries.length < 2) return;
    model.entries.pop();
    model.reload();
    return tab.back();
  },
  reload(tab, model) {
    model.reload();
    return tab.reload();
  },
};

const SEEDS = 40;
const STEPS = 80;

test("whatever is done in two tabs, each shows its document and every draft holds its own", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    let state = seed;
    const pick = (list) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return list[Math.floor((state / 2 ** 32) * list.length)];
    };
    const stores = fakeStores();
    const drafts = [];
    const tabs = [0, 1].map(() => [new Tab(stores), new ModelTab(drafts)]);
    for (const [tab, model] of tabs) {
      await tab.reload();
      await tab.visit("#example=first");
      model.start({ source: EXAMPLES[0].source }, true);
    }
    const done = [];
    const check = (real, wanted) => {
      if (JSON.stringify(real) !== JSON.stringify(wanted)) expect(real, `seed ${seed}: ${done}`).toEqual(wanted);
    };
    for (let step = 0; step < STEPS; step++) {
      const [tab, model] = pick(tabs);
      done.push(pick(Object.keys(ACTIONS)));
      await ACTIONS[done.at(-1)](tab, model, pick([`word${step}`, "same"]), pick);
      await new Promise(setImmediate);
      if (drafts.length > 0) drafts.at(-1).id ??= tab.place.draft?.id;
      check(plain(tab.session.doc.now), model.now);
      check(tab.session.baseline?.pattern.source, model.now.baseline?.source);
    }
    const reader = new Drafts(stores);
    const stored = reader.list();
    check(stored.length, drafts.length);
    for (const draft of stored) {
      await reader.load(draft);
      const { revisions, at } = drafts.find(({ id }) => id === draft.id).doc;
      check([plain(draft.doc.now), draft.doc.past.length], [revisions[at], at]);
      await reader.delete(draft);
    }
    expect(stores.kept.size).toBe(0);
  }
});

async function tabWith(source) {
  const tab = new Tab(fakeStores());
  await tab.reload();
  tab.session.change({ source });
  return tab;
}

test("New, while a link is still being read, leaves the last draft alone", async () => {
  const tab = await tabWith("mine");
  const arrival = tab.visit(`#v1.${deflateSync(JSON.stringify(LINKED)).toString("base64url")}`);
  tab.session.open({ source: "" });
  tab.session.change({ source: "newer" });
  await arrival;
  expect(tab.session.source).toBe("newer");
  const sources = tab.place.drafts.list().map(({ doc }) => doc.now.source);
  expect(sources.sort()).toEqual(["mine", "newer"]);
});

test("undo and redo turn to the text that they change", async () => {
  const { session } = await tabWith("mine");
  session.change({ files: [attachment("a.cuh", "header")] });
  session.write("mine, longer");
  session.look({ file: "a.cuh" });
  session.write("header, longer");
  const shown = ["undo", "undo", "redo", "redo"].map((command) => {
    session[command]();
    return session.text;
  });
  expect(shown).toEqual(["header", "mine", "mine, longer", "header, longer"]);
});
