// The marks of a review: kept in the browser, saved as CSV and loaded from it.
// A row is [id, key], where the key is a hash of its cells, or "" if that is not known. A pair is two rows.
class ReviewMarks {
  isKept = true; // whether the browser lets the page store anything
  #storageKey;
  #tables;
  #own = new Map(); // [pair, label], by the pair's name
  #foreign = []; // stored marks on rows that these tables do not have

  constructor(identity, tables) {
    this.#storageKey = `wordmover-review-${identity}`;
    this.#tables = tables.map(({ keys, isNumbered }) => {
      const list = keys.split(" ");
      return { isNumbered, keys: list, places: new Map(list.map((key, at) => [key, at])) };
    });
    this.read();
  }

  get size() {
    return this.#own.size;
  }

  pairs() {
    return [...this.#own.values()].map(([pair]) => pair);
  }

  label(pair) {
    return this.#own.get(this.#name(pair))?.[1];
  }

  // Takes a list of [pair, label], where no label clears the mark. Returns the list that undoes it.
  change(changes) {
    this.read(); // another tab may have added marks
    const before = changes.map(([pair]) => [pair, this.label(pair)]);
    for (const [pair, label] of changes) {
      if (label === undefined) this.#own.delete(this.#name(pair));
      else this.#own.set(this.#name(pair), [pair, label]);
    }
    const all = [...this.#foreign, ...this.#own.values()];
    this.#stored(() => localStorage.setItem(this.#storageKey, JSON.stringify(all)));
    return before;
  }

  read() {
    this.#stored(() => {
      const all = JSON.parse(localStorage.getItem(this.#storageKey)) ?? [];
      this.#own.clear();
      this.#foreign = [];
      for (const [stored, label] of all) {
        const pair = this.#placed(stored);
        if (pair) this.#own.set(this.#name(pair), [pair, label]);
        else this.#foreign.push([stored, label]);
      }
    });
  }

  toCsv() {
    const needsKeys = this.#tables.some((table) => table.isNumbered);
    const lines = [needsKeys ? "left_id,right_id,label,left_key,right_key" : "left_id,right_id,label"];
    for (const [pair, label] of this.#own.values()) {
      const ids = pair.map(([id]) => `"${id.replaceAll('"', '""')}"`);
      const keys = pair.map(([, key], side) => (this.#table(side).isNumbered ? key : ""));
      lines.push([...ids, label, ...(needsKeys ? keys : [])].join());
    }
    return `${lines.join("\r\n")}\r\n`;
  }

  // Returns the [pair, label] of each row of a saved review, with no pair if the tables lack its rows.
  fromCsv(text) {
    const [header, ...rows] = ReviewMarks.#parse(text);
    const column = (name) => header?.indexOf(name) ?? -1;
    if (["left_id", "right_id", "label"].some((name) => column(name) < 0)) {
      throw new Error("It lacks the columns left_id, right_id and label.");
    }
    return rows.map((cells) => {
      const label = cells[column("label")];
      if (label !== "0" && label !== "1") throw new Error("Each label must be 1 or 0.");
      const pair = ["left", "right"].map((name, side) => {
        // A spreadsheet may have dropped the apostrophe that keeps an id from being a formula.
        const id = (cells[column(`${name}_id`)] ?? "").replace(/^(?=[=@]|[-+](?![\d.]*$))/, "'");
        const { isNumbered, keys } = this.#table(side);
        return [id, isNumbered && id ? cells[column(`${name}_key`)] || (keys[id] ?? "none") : ""];
      });
      return [this.#placed(pair), Number(label)];
    });
  }

  static #parse(text) {
    const separator = text.match(/[,;\t]/)?.[0] ?? ",";
    const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r?\\n|$)`, "gy");
    const rows = [[]];
    for (const [, quoted, bare, end] of text.matchAll(cell)) {
      rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare.trim());
      if (end !== separator) rows.push([]);
    }
    return rows.filter((cells) => cells.some(Boolean));
  }

  #table(side) {
    return this.#tables[side] ?? this.#tables[0];
  }

  // In one table, a pair is the same whichever row comes first.
  #name(pair) {
    const ids = pair.map(([id]) => id);
    return JSON.stringify(this.#tables.length === 1 ? ids.sort() : ids);
  }

  // Returns the pair with the numbers that its rows have now, or null if a row is gone or has changed.
  #placed(pair) {
    const rows = pair.map(([id, key], side) => {
      const { isNumbered, places } = this.#table(side);
      if (key && !places.has(key)) return null;
      return [key && isNumbered ? String(places.get(key)) : id, key];
    });
    return rows.includes(null) ? null : rows;
  }

  #stored(action) {
    try {
      if (this.isKept) action();
    } catch {
      this.isKept = false;
    }
  }
}
